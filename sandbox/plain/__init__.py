"""The plain run: pytest and the submission in one confined process. Nothing that it says is trusted."""
