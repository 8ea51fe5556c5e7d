"""Starts sandboxes and talks to them, from the grader's process."""
