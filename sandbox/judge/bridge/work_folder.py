"""The folder that the tests and the submission both work in."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath

from sandbox.folders import remove_folder
from sandbox.judge.limits.process import Launcher
from sandbox.protocol import Program, Suite


def given_paths(suite: Suite) -> set[str]:
    """The challenge's files that students have: data/, and any others that it names."""
    return {path for path in suite["files"] if path.startswith("data/")}.union(suite.get("given", ()))


def given_files(suite: Suite, program: Program) -> dict[str, bytes]:
    """What a work folder starts with: those, and the submission's files that fit beside them."""
    data = {path: suite["files"][path] for path in given_paths(suite)}
    return files_beside(program["files"], data) | data


def files_beside(files: dict[str, bytes], taken: Iterable[str]) -> dict[str, bytes]:
    """Those of `files` that can be written in one folder with the `taken` ones, and with each other."""
    names = set(taken)
    folders = _folders(names)
    kept = {}
    for path, content in files.items():
        parents = _folders([path])
        too_long = (
            any(len(part.encode(errors="replace")) > 255 for part in path.split("/")) or len(path) > 1000
        )
        if path not in folders and names.isdisjoint(parents) and not too_long:
            kept[path] = content
            names.add(path)
            folders |= parents
    return kept


def _folders(paths: Iterable[str]) -> set[str]:
    inner = {path.rpartition("/")[0] for path in paths} - {""}
    return inner | {str(parent) for folder in inner for parent in PurePosixPath(folder).parents[:-1]}


class SharedFolder:
    def __init__(self, launcher: Launcher, files: dict[str, bytes], given: set[str]) -> None:
        self._given = given
        self.path = launcher.new_folder(files)
        self._launcher = launcher
        self._files = files

    @cached_property
    def sources(self) -> Path:
        """A copy of the submission's code that it cannot rewrite."""
        return self._launcher.new_folder({p: code for p, code in self._files.items() if p.endswith(".py")})

    @cached_property
    def data_paths(self) -> set[str]:
        """The given files, and every file and folder that data/ started with."""
        files = {path for path in self._files if path.startswith("data/")} | self._given
        return files | _folders(files)

    def holds_source(self, path: str) -> bool:
        return path.endswith(".py") and path in self._files

    def change_times(self) -> dict[str, int | None]:
        return {path: _change_time(f"{self.path}/{path}") for path in self.data_paths}

    def remove(self) -> None:
        remove_folder(self.path)
        if "sources" in vars(self):
            remove_folder(self.sources)


def _change_time(path: str) -> int | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_size))
