"""Lets tests in this process use a submission in another."""
