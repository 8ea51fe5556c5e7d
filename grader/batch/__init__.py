"""Grades a whole class into a folder, and grades it again when something changes."""
