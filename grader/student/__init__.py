"""The student's own loop: a hand-out, a work folder, and the public tests on their own computer."""
