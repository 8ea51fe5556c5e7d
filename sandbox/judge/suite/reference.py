"""Imports a reference of several modules, whose `import other` must mean its own and not the student's."""

import builtins
import sys
from collections.abc import Collection
from importlib import import_module
from types import ModuleType
from typing import Any

from sandbox.own_builtins import BuiltinsFinder


def reference_finder(roots: Collection[str]) -> BuiltinsFinder:
    def import_own(name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0) -> Any:
        root = name.partition(".")[0]
        if level or root not in roots:
            return __import__(name, scope, local, names, level)
        module = __import__(f"reference.{name}", scope, local, names)
        return module if names else sys.modules[f"reference.{root}"]

    return BuiltinsFinder("reference", vars(builtins) | {"__import__": import_own})


def has_reference(files: Collection[str]) -> bool:
    return any(path == "reference.py" or path.startswith("reference/") for path in files)


def reference_module(files: Collection[str], module: str) -> ModuleType:
    return import_module("reference" if "reference.py" in files else f"reference.{module}")
