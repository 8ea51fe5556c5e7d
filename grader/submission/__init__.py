"""Reads what a student hands in: files, notebooks and zips."""
