"""Gives a package's modules built-in names of their own."""

import builtins
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from sandbox.bytecode import ArchiveLoader


class BuiltinsFinder:
    """An import hook. Modules inside `package` get `names` in place of the `builtins` module."""

    def __init__(self, package: str, names: dict[str, Any]) -> None:
        class Loader(ArchiveLoader):
            def exec_module(self, module: ModuleType) -> None:
                vars(module)["__builtins__"] = names
                super().exec_module(module)

        self._prefix = f"{package}."
        self._loader = Loader

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(self._prefix) else None
        if spec and spec.origin:
            spec.loader = self._loader(name, spec.origin)
        return spec


def protect_from_patches() -> None:
    """Keeps a test's patch of a built-in, such as `zip`, from our code. Call it before importing the rest."""
    sys.meta_path.insert(0, BuiltinsFinder("sandbox", dict(vars(builtins))))
