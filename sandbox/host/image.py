"""The sandbox image, built from the installed files and named for their contents."""

import hashlib
import io
import os
import tarfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from sandbox.protocol import SandboxError

if TYPE_CHECKING:
    from docker import APIClient

REPOSITORY = "challenge-grader"
DEFAULT_BASE = "python:3.11-slim-bookworm"
_PACKAGE = Path(__file__).parent.parent
_building = Lock()


def base_image() -> str:
    return os.environ.get("GRADER_BASE_IMAGE") or DEFAULT_BASE


@cache
def _own_files() -> dict[str, bytes]:
    # A wheel carries the Dockerfile here; a checkout keeps it at its root.
    dockerfile = next(
        path for path in (_PACKAGE / "host/Dockerfile", _PACKAGE.parent / "Dockerfile") if path.exists()
    )
    paths = [*_PACKAGE.rglob("*.py"), _PACKAGE / "requirements.txt"]
    inside = {
        f"sandbox/{path.relative_to(_PACKAGE).as_posix()}": path
        for path in paths
        if path.parent.name != "host"
    }
    return {name: path.read_bytes() for name, path in sorted((inside | {"Dockerfile": dockerfile}).items())}


def _context(packages: Sequence[str]) -> dict[str, bytes]:
    return _own_files() | {"packages.txt": "\n".join(packages).encode()}


def contents_digest(packages: Sequence[str] = ()) -> str:
    digest = hashlib.sha256(base_image().encode())
    for name, content in _context(packages).items():
        digest.update(f"{name} {len(content)}\n".encode() + content)
    return digest.hexdigest()[:16]


def image_tag(packages: Sequence[str] = ()) -> str:
    return f"{REPOSITORY}:{contents_digest(packages)}"


def build_image(client: "APIClient", packages: Sequence[str], notify: Callable[[str], None]) -> None:
    tag = image_tag(packages)
    with _building:
        if client.images(tag, quiet=True):
            return
        notify(f"Building the sandbox image {tag}. This happens once.")
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, content in _context(packages).items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
        archive.seek(0)
        log = []
        for event in client.build(
            fileobj=archive,
            custom_context=True,
            tag=tag,
            buildargs={"BASE_IMAGE": base_image()},
            network_mode=os.environ.get("GRADER_BUILD_NETWORK"),
            rm=True,
            forcerm=True,
            decode=True,
        ):
            log.append(event.get("stream", ""))
            if log[-1].startswith("Step "):
                notify(f"  {log[-1].strip()[:76]}")
            if "error" in event:
                errors = [line for line in "".join(log).splitlines() if "ERROR" in line][-2:]
                raise SandboxError(
                    f"The sandbox image could not be built: {' '.join(errors) or event['error']}"
                )
