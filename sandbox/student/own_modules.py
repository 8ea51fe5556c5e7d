"""Lets a submission import its own numbers.py, as `python solution.py` would, though ours is loaded."""

import builtins
import os
import sys
from importlib.machinery import FrozenImporter
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any


def prefer_own_modules(folder: str) -> None:
    """Only the submission's own `import` statements are affected: libraries keep the standard module."""
    stems = [name.removesuffix(".py") for name in os.listdir(folder) if name.endswith(".py")]  # noqa: PTH208
    taken = {
        name: f"{folder}{os.sep}{name}.py"
        for name in sys.stdlib_module_names.intersection(stems) - {"sys", "builtins"}
        if name in sys.modules and not FrozenImporter.find_spec(name)
    }
    if not taken:
        return
    usual, loaded = builtins.__import__, dict[str, ModuleType]()

    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        importer = str((globals or {}).get("__file__"))
        if level or name not in taken or importer == taken[name] or not importer.startswith(folder):
            return usual(name, globals, locals, fromlist, level)
        if name not in loaded:
            spec = spec_from_file_location(name, taken[name])
            assert spec and spec.loader
            loaded[name] = module_from_spec(spec)
            # Where the standard module is built in, as `math` is on Windows, it is the one that they meant.
            vars(loaded[name])["__getattr__"] = lambda attribute: _public(sys.modules[name], attribute)
            spec.loader.exec_module(loaded[name])
        return loaded[name]

    vars(builtins)["__import__"] = import_


def _public(module: ModuleType, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(module, name)
