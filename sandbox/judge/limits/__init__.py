"""Starts a process that holds a submission, measures it, and stops it at a limit."""
