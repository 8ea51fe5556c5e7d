"""The fixtures that we offer, and pytest's temporary folders moved into the work folder."""

import hashlib
import random
import secrets
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from subprocess import CompletedProcess

import numpy as np
import pytest

from sandbox.judge import internals

_seed_python, _seed_numpy = random.seed, np.random.seed
RunScript = Callable[[str | None, list[str], str], CompletedProcess[str]]


def case_seed(seed: int, case_id: str, purpose: str) -> int:
    """Purposes differ, so that the seed which the submission is given says nothing about a test's data."""
    return int.from_bytes(hashlib.sha256(f"{seed} {case_id} {purpose}".encode()).digest()[:8])


def seed_globals(seed: int) -> None:
    """Seeds this process's own generators."""
    _seed_python(seed % 2**32)
    _seed_numpy(seed % 2**32)
    if "hypothesis.core" in sys.modules:
        internals.seed_hypothesis(seed)


class TemporaryFolders:
    def __init__(self, work_folder: Callable[[], Path]) -> None:
        self.getbasetemp = work_folder

    def mktemp(self, basename: str, numbered: bool = True) -> Path:
        # The submission can write here, so the name must be one that it cannot have taken.
        path = self.getbasetemp() / (f"{basename}-{secrets.token_hex(4)}" if numbered else basename)
        path.mkdir()
        return path


class Fixtures:
    def __init__(self, work_folder: Callable[[], Path], run_script: RunScript) -> None:
        self.rng_seed = 0
        self._work_folder = work_folder
        self._run_script = run_script

    @pytest.fixture
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.rng_seed)

    @pytest.fixture
    def run_script(self) -> Callable[..., CompletedProcess[str]]:
        def run(
            args: Sequence[object] = (), stdin: str = "", module: str | None = None
        ) -> CompletedProcess[str]:
            return self._run_script(module, [str(arg) for arg in args], stdin)

        return run

    @pytest.fixture(scope="session")
    def tmp_path_factory(self) -> TemporaryFolders:
        return TemporaryFolders(self._work_folder)

    @pytest.fixture
    def tmp_path(self, tmp_path_factory: TemporaryFolders) -> Path:
        return tmp_path_factory.mktemp("tmp")

    @pytest.fixture
    def tmpdir(self, tmp_path: Path) -> object:
        return internals.legacy_path(tmp_path)
