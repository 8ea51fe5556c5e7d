"""Imports a reference of several modules, whose `import other` must mean its own and not the student's."""

import builtins
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any


class ReferenceFinder:
    def __init__(self, roots: set[str]) -> None:
        def import_own(
            name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0
        ) -> Any:
            root = name.partition(".")[0]
            if level or root not in roots:
                return __import__(name, scope, local, names, level)
            module = __import__(f"reference.{name}", scope, local, names)
            return module if names else sys.modules[f"reference.{root}"]

        self._builtins = vars(builtins) | {"__import__": import_own}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith("reference.") else None
        if spec and spec.origin:
            own_builtins = self._builtins

            class Loader(SourceFileLoader):
                def exec_module(self, module: ModuleType) -> None:
                    vars(module)["__builtins__"] = own_builtins
                    super().exec_module(module)

            spec.loader = Loader(name, spec.origin)
        return spec


def reference_module(files: dict[str, bytes], module: str) -> ModuleType:
    return import_module("reference" if "reference.py" in files else f"reference.{module}")
