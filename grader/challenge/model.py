"""A loaded challenge: a snapshot of its folder, so that later edits cannot change a run."""

import ast
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from grader.challenge import catalog
from grader.challenge.catalog import MASTER_FILE
from grader.challenge.config import Config, read_settings, without_rubrics
from grader.challenge.public_names import public_names
from grader.challenge.scripts import find_scripts
from grader.challenge.solutions import explanation_of, parse, solution_files, solutions_in
from grader.digest import digest_files
from grader.errors import ChallengeError
from grader.submission.imports import module_name
from grader.submission.model import Submission
from grader.submission.starter import Starter
from sandbox.protocol import INPUTS_FILE, PUBLIC_TESTS, Suite

MAX_MEGABYTES = 200
_PUBLIC_TEXTS = (catalog.CONFIG_FILE, "prompt.md", PUBLIC_TESTS)
_STARTERS = ("starter.py", "starter.ipynb", "starter")
_OWN_FILES = {
    *(*_PUBLIC_TEXTS, *_STARTERS, MASTER_FILE, INPUTS_FILE, catalog.HANDOUT_FILE),
    *("reference.py", "reference", "mistakes", "accepted", "test_hidden.py", "conftest.py", "pytest.ini"),
}


@dataclass(frozen=True)
class Challenge:
    name: str
    folder: Path
    config: Config
    files: dict[str, bytes]
    """Everything in the folder, by POSIX path."""

    @property
    def title(self) -> str:
        return self.config.title

    @property
    def prompt(self) -> str:
        return self.files["prompt.md"].decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @cached_property
    def digest(self) -> str:
        return digest_files(self.files)

    @cached_property
    def reference(self) -> Submission:
        return Submission(solution_files(self.files, "reference", self.config.module))

    @cached_property
    def starter_files(self) -> dict[str, bytes]:
        """The starter under the names that the student gets it by."""
        if "starter.ipynb" in self.files:
            return {f"{self.config.module}.ipynb": self.files["starter.ipynb"]}
        return solution_files(self.files, "starter", self.config.module)

    @cached_property
    def starter(self) -> Starter:
        """What the reader of submissions needs to know."""
        given = self.starter_files
        differing = [path for path, content in self.reference.files.items() if given.get(path) != content]
        to_write = {module_name(path).partition(".")[0] for path in differing}
        return Starter(given, self.names, sorted(set(self.modules) - to_write) if to_write else ())

    @cached_property
    def modules(self) -> list[str]:
        """The top-level modules that a submission provides and tests import."""
        return sorted({module_name(path).partition(".")[0] for path in self._reference_trees})

    @cached_property
    def public_files(self) -> dict[str, bytes]:
        """The allow-list of what students get, the starter aside."""
        given = set(self.given)
        return {
            path: content
            for path, content in self._without_rubrics.items()
            if path in _PUBLIC_TEXTS or path.startswith("data/") or path in self.images or path in given
        }

    @cached_property
    def given(self) -> list[str]:
        """The files that `files` in challenge.toml adds to data/."""
        paths: set[str] = set()
        for name in self.config.files:
            found = files_under(name, self.files)
            if not found or any(map(is_own_file, found)):
                why = "holds the challenge itself" if found else "is not in the folder"
                raise ChallengeError(f"{self.folder / catalog.CONFIG_FILE}: files: {name!r} {why}.")
            paths.update(found)
        return sorted(paths)

    def answer_cells(self, question: str, cells: Sequence[Mapping[str, Any]]) -> list[int] | None:
        """The indices of a student's cells that answer a manual question, where the challenge can tell."""
        return None

    def mark_scheme(self, question: str) -> str:
        """A manual question's mark scheme in Markdown, for markers only."""
        return ""

    @cached_property
    def images(self) -> dict[str, bytes]:
        """The images that the prompt shows."""
        from grader.challenge.prompt import named_images

        return {path: self.files[path] for path in named_images(self.prompt, self.files)}

    @cached_property
    def mistakes(self) -> dict[str, Submission]:
        return solutions_in(self.files, "mistakes", self.config.module, self.reference)

    @cached_property
    def accepted(self) -> dict[str, Submission]:
        return solutions_in(self.files, "accepted", self.config.module, self.reference)

    @cached_property
    def explanation(self) -> Callable[[str], str]:
        """Gives what a student who makes the named mistake is told: the first module docstring in it."""
        return cache(lambda mistake: explanation_of(self.files, mistake, self.config.module, self.reference))

    @property
    def has_inputs(self) -> bool:
        return INPUTS_FILE in self.files

    @cached_property
    def names(self) -> dict[str, list[str]]:
        public = [self._without_rubrics[path] for path in _PUBLIC_TEXTS if path in self.files]
        text = b"\n".join([*public, *self.starter_files.values()]).decode(errors="replace")
        trees = {module_name(path): tree for path, tree in self._reference_trees.items()}
        return public_names(trees, set(re.findall(r"\w+", text)))

    @cached_property
    def suite(self) -> Suite:
        """What the judge needs."""
        unused = {"mistakes", "accepted", *_STARTERS}
        files = {
            path: content
            for path, content in self._without_rubrics.items()
            if path.split("/")[0] not in unused
        }
        suite = make_suite(self.digest, files, self.config, self.names)
        suite["origin"], suite["given"] = str(self.folder), self.given
        return suite

    def check_files(self) -> None:
        """Raises ChallengeError if a needed file is missing or cannot be read."""
        folder = self.folder
        if "prompt.md" in self.files:
            catalog.read_text(folder / "prompt.md")
        elif MASTER_FILE not in self.files:
            raise ChallengeError(f"{folder} has no prompt.md.")
        if not self.starter_files:
            raise ChallengeError(f"{folder} has no starter.py, starter.ipynb or starter/ folder.")
        for name, content in self.files.items():
            if name.endswith(".py") and b"\0" in content:
                raise ChallengeError(f"{folder / name} is not UTF-8 text. Save it again as UTF-8.")
        if not self.modules:
            raise ChallengeError(f"{folder} has no reference.py or reference/ folder.")
        # A fault in one of these is reported now, not while grading.
        _ = self.mistakes, self.accepted, self.given

    @cached_property
    def _without_rubrics(self) -> dict[str, bytes]:
        return {
            path: without_rubrics(content) if path == catalog.CONFIG_FILE else content
            for path, content in self.files.items()
        }

    @cached_property
    def _reference_trees(self) -> dict[str, ast.Module]:
        several = "reference.py" not in self.files
        return {
            path: parse(source, str(self.folder / (f"reference/{path}" if several else "reference.py")))
            for path, source in self.reference.files.items()
            if path.endswith(".py")
        }


def make_suite(key: str, files: dict[str, bytes], config: Config, names: dict[str, list[str]]) -> Suite:
    return Suite(
        key=key,
        python=config.python,
        files=files,
        module=config.module,
        packages=config.packages,
        names=names,
        scripts=find_scripts(files, names),
        test_cpu_seconds=config.limits.test_cpu_seconds,
        after_timeout_cpu_seconds=config.limits.after_timeout_cpu_seconds,
        import_cpu_seconds=config.limits.import_cpu_seconds,
        memory_mb=config.limits.memory_mb,
    )


def load_challenge(path: str | os.PathLike[str]) -> Challenge:
    """Loads a challenge from its folder, or by its name in ./challenges or among the bundled ones."""
    folder = catalog.find(path)
    config = read_settings(folder / catalog.CONFIG_FILE, Config)
    challenge = make_challenge(folder.resolve().name, folder.resolve(), config, read_folder(folder))
    challenge.check_files()
    return challenge


def make_challenge(name: str, folder: Path, config: Config, files: dict[str, bytes]) -> Challenge:
    """Builds the kind of challenge that its settings and files call for."""
    if config.student_tests:
        from grader.challenge.student_tests import StudentTestsChallenge

        return StudentTestsChallenge(name, folder, config, files)
    challenge = Challenge(name, folder, config, files)
    # A challenge that is whole without it may keep a notebook of that name.
    if MASTER_FILE in files and not (
        "prompt.md" in files and challenge.reference.files and challenge.starter_files
    ):
        from grader.challenge.master.challenge import load_master

        return load_master(name, folder, config, files)
    return challenge


def files_under(name: str, files: Iterable[str]) -> list[str]:
    return [path for path in files if PurePosixPath(path).is_relative_to(name)]


def is_own_file(path: str) -> bool:
    """Whether the path has a meaning in a challenge or a work folder, and so cannot be given as data."""
    return path.partition("/")[0] in _OWN_FILES


def read_folder(folder: Path) -> dict[str, bytes]:
    """Reads a challenge's files, by POSIX path."""
    try:
        paths = list(walk_files(folder, follow_links=True))
        if sum(path.stat().st_size for path in paths) > MAX_MEGABYTES << 20:
            raise ChallengeError(f"{folder} holds more than the limit of {MAX_MEGABYTES} MB.")
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(paths)}
    except OSError as error:
        raise ChallengeError(f"{error.filename} cannot be read: {error.strerror}.") from None


def walk_files(folder: Path, *, follow_links: bool) -> Iterator[Path]:
    """Every file in the folder but caches, virtual environments and dot files."""
    for parent, folders, names in os.walk(folder, followlinks=follow_links):
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and name != "__pycache__" and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        yield from (Path(parent, name) for name in names if name[0] != ".")
