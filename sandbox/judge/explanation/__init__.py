"""Describes a failed case for the student, and digests it for diagnosis."""
