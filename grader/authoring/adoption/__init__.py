"""The parts of `grader new --from`: one reader for each kind of folder, and the trial that follows."""
