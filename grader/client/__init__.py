"""Talks to a course server. It needs nothing from the `server` extra."""
