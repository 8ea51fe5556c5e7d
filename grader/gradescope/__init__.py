"""An autograder for Gradescope, which carries the grader with it."""
