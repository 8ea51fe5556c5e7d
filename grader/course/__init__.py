"""A course: its folder, its rules, and the database of what was handed in."""
