"""The process that holds the submission. Nothing that it says is trusted."""
