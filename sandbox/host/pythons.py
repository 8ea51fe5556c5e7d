"""The versions of Python that a sandbox can have."""

import sys

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
"""Those for which every pin in sandbox/requirements.txt has a wheel, oldest first."""
DEFAULT_PYTHON = PYTHONS[-1]
OWN_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
"""What the grader runs on, and so the `native` and `unsafe` sandboxes too."""


def minor_version(version: str) -> tuple[int, int]:
    """(3, 12) for "3.12" or "3.12.1"."""
    major, minor, *_ = version.split(".")
    return int(major), int(minor)
