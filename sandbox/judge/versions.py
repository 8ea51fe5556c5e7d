"""The versions that a run depends on."""

import platform

import numpy as np
import pytest


def runtime_versions() -> dict[str, str]:
    return {"python": platform.python_version(), "numpy": np.__version__, "pytest": pytest.__version__}
