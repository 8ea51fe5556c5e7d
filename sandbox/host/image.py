"""What the sandbox image holds, and its name, which follows from that."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from sandbox.host.pythons import DEFAULT_PYTHON

REPOSITORY = "challenge-grader"
DEFAULT_BASE = "python:{python}-slim-trixie"
_PACKAGE = Path(__file__).parent.parent


def base_image(python: str | None = None) -> str:
    template = os.environ.get("GRADER_BASE_IMAGE") or DEFAULT_BASE
    return template.replace("{python}", python or DEFAULT_PYTHON)


def dockerfile() -> Path:
    """The Dockerfile's path: in this package for a wheel, and at the root for a checkout."""
    packaged = _PACKAGE / "host/Dockerfile"
    return packaged if packaged.exists() else _PACKAGE.parent / "Dockerfile"


@cache
def _own_files() -> dict[str, bytes]:
    paths = [*_PACKAGE.rglob("*.py"), _PACKAGE / "requirements.txt"]
    inside = {
        f"sandbox/{path.relative_to(_PACKAGE).as_posix()}": path
        for path in paths
        if path.parent.name != "host"
    }
    return {name: path.read_bytes() for name, path in sorted((inside | {"Dockerfile": dockerfile()}).items())}


def build_context(packages: Sequence[str]) -> dict[str, bytes]:
    return _own_files() | {"packages.txt": "\n".join(packages).encode()}


@cache
def _own_files_digest() -> str:
    digest = hashlib.sha256()
    for name, content in _own_files().items():
        digest.update(f"{name} {len(content)}\n".encode() + content)
    return digest.hexdigest()


def contents_digest(packages: Sequence[str] = (), python: str | None = None) -> str:
    contents = [_own_files_digest(), base_image(python), python, *packages]
    return hashlib.sha256(ascii(contents).encode()).hexdigest()[:16]


def image_tag(packages: Sequence[str] = (), python: str | None = None) -> str:
    return f"{REPOSITORY}:{contents_digest(packages, python)}"
