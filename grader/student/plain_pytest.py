"""Lets plain `pytest` run the public tests in this folder. It is not graded, and you need not change it."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tomllib
import warnings
from collections.abc import Callable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
MODULE = tomllib.loads((HERE / "challenge.toml").read_text(encoding="utf-8-sig")).get("module", "solution")
SCRIPT_SECONDS = 60
collect_ignore = ["data"]


def pytest_configure(config: pytest.Config) -> None:
    for mark in ("points(value)", "question(value)", "hint(value)", "in_process"):
        config.addinivalue_line("markers", f"{mark}: read by the grader")
    sys.meta_path.insert(0, Notebooks())
    disarm_check()


def pytest_collectstart() -> None:
    # The tests and your code read data/... from here, wherever pytest was started.
    os.chdir(HERE)


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    """The numbers that `grader check` draws for this case."""
    case = f"{request.path.name}::{request.node.nodeid.partition('::')[2]}"
    return np.random.default_rng(int.from_bytes(hashlib.sha256(f"0 {case} rng".encode()).digest()[:8]))


@pytest.fixture
def run_script() -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs your code as a program."""

    def run(
        args: Sequence[object] = (), stdin: str = "", module: str = MODULE
    ) -> subprocess.CompletedProcess[str]:
        # This file, run as a program, runs a notebook.
        program = [__file__, module] if notebook_of(module) else [f"{module}.py"]
        command = [sys.executable, "-X", "utf8", *program, *map(str, args)]
        return subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", timeout=SCRIPT_SECONDS
        )

    return run


class Notebooks(MetaPathFinder, Loader):
    """Lets a test import a notebook in this folder as if it were a .py file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == MODULE and notebook_of(name) else None

    def exec_module(self, module: ModuleType) -> None:
        run_notebook(HERE / f"{module.__name__}.ipynb", vars(module))


def disarm_check() -> None:
    """Your code may call `grader.check()`. Under test that does nothing, as when it is graded."""
    if not (HERE / "grader.py").exists():
        vars(sys.modules.setdefault("grader", ModuleType("grader")))["check"] = lambda *_, **__: None


def notebook_of(module: str) -> Path | None:
    path = HERE / f"{module}.ipynb"
    return path if path.is_file() and not path.with_suffix(".py").exists() else None


def run_notebook(path: Path, names: dict[str, object]) -> None:
    """A cell that fails is reported, and the others still run."""
    names.update(__file__=str(path), display=lambda *values, **_: print(*values, sep="\n"))
    for number, cell in enumerate(json.loads(path.read_bytes())["cells"], start=1):
        if cell["cell_type"] == "code":
            place = f"{path.name}, cell {number}"
            try:
                exec(compile(without_magics("".join(cell["source"])), place, "exec"), names)
            except Exception as error:
                warnings.warn(f"{place} failed: {error!r}", stacklevel=1)


def without_magics(source: str) -> str:
    try:
        compile(source, "", "exec")
    except SyntaxError:
        if re.match(r"\s*%%(?!(time|capture|prun)\s)", source):
            return ""
        source = re.sub(r"(?m)^([ \t]*)%time[ \t]+", r"\1", source)
        return re.sub(r"(?m)^([ \t]*)(\w+ *= *)?(!(?!=)|%[%A-Za-z]).*", r"\1pass", source)
    return source


if __name__ == "__main__":
    sys.argv.pop(0)
    disarm_check()
    run_notebook(HERE / f"{sys.argv[0]}.ipynb", {"__name__": "__main__"})
