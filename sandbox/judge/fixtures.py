"""The fixtures that we offer, and pytest's temporary folders moved to where the submission can reach them."""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from subprocess import CompletedProcess

import numpy as np
import pytest

from sandbox.judge import standins


def case_seed(seed: int, case_id: str, purpose: str) -> int:
    """Purposes differ, so that the seed which the submission is given says nothing about a test's data."""
    return int.from_bytes(hashlib.sha256(f"{seed} {case_id} {purpose}".encode()).digest()[:8])


class TemporaryFolders:
    def getbasetemp(self) -> Path:
        return standins.current().folder

    def mktemp(self, basename: str, numbered: bool = True) -> Path:
        # The submission can write here, so the name must be one that it cannot have taken.
        path = self.getbasetemp() / (f"{basename}-{secrets.token_hex(4)}" if numbered else basename)
        path.mkdir()
        return path


class Fixtures:
    seed = 0

    @pytest.fixture
    def rng(self, request: pytest.FixtureRequest) -> np.random.Generator:
        return np.random.default_rng(case_seed(self.seed, request.node.nodeid, "rng"))

    @pytest.fixture
    def run_script(self) -> Callable[..., CompletedProcess[str]]:
        def run(
            args: Sequence[object] = (), stdin: str = "", module: str | None = None
        ) -> CompletedProcess[str]:
            student = standins.current()
            return student.run_script(module or student.suite["module"], [str(arg) for arg in args], stdin)

        return run

    @pytest.fixture(scope="session")
    def tmp_path_factory(self) -> TemporaryFolders:
        return TemporaryFolders()

    @pytest.fixture
    def tmp_path(self, tmp_path_factory: TemporaryFolders) -> Path:
        return tmp_path_factory.mktemp("tmp")

    @pytest.fixture
    def tmpdir(self, tmp_path: Path) -> object:
        from _pytest.compat import legacy_path

        return legacy_path(tmp_path)
