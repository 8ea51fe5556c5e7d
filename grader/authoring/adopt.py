"""Turns a folder with a solution and its tests into a challenge's files."""

import ast
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import packages_distributions
from pathlib import Path, PurePosixPath

from grader.authoring.scaffold import settings_file
from grader.authoring.starter import starter_for
from grader.challenge.catalog import CONFIG_FILE
from grader.challenge.model import read_folder
from grader.errors import InputError
from sandbox.protocol import PUBLIC_TESTS

_TEST = re.compile(r"(tests?|test_\w*|\w+_tests?)\.py")
# unittest also collects testShapes.py, but testdata.py is a helper.
_MAYBE_TEST = re.compile(r"test\w+\.py")
_TEST_HELPER = re.compile(r"conftest|.*(helper|fixture|util).*|test.*")
_ROOTS = re.compile(r"^(src|tests?)/")
_ALWAYS_THERE = {"numpy", "pytest", "hypothesis", "reference", *sys.stdlib_module_names}
_PROJECT_FILES = {"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "__init__.py", "README.md"}


def adopt(source: Path, title: str, named: Sequence[str]) -> tuple[dict[str, bytes], list[str]]:
    """Gives the files, and remarks on what the instructor should look at."""
    original = read_folder(source)
    if CONFIG_FILE in original:
        raise InputError(f"{source} is a challenge already. Copy the folder to start from it.")
    files = _flattened(original, source)
    tests = [path for path, content in files.items() if _is_test(path, content)]
    if not tests:
        raise InputError(f"There is no test_*.py or *_test.py in {source}, or in its tests folder.")
    code = _Code(files, source)
    beside_tests = {_module_of(_ROOTS.sub("", path)) for path in original if re.match("tests?/", path)}
    modules = _student_modules(code, tests, named, beside_tests)
    if not modules:
        raise InputError(
            f"The tests import no module that lies in {source}. Name the solution with --module."
        )

    solution = [path for path in files if _module_of(path) in modules]
    tested = set(re.findall(r"\w+", b" ".join(files[path] for path in tests).decode(errors="replace")))
    starters = {path: starter_for(code.tree(path), tested) for path in solution if path.endswith(".py")}
    used = code.reachable([*map(_module_of, tests), "conftest", *modules])
    packages = _distributions(used - code.modules - _ALWAYS_THERE)
    one_file = solution == [f"{modules[0]}.py"]

    def place(stem: str, path: str) -> str:
        return f"{stem}.py" if one_file else f"{stem}/{path}"

    others = {path: files[path] for path in files if path not in solution and path not in tests}
    challenge = {
        "prompt.md": _prompt(title, starters),
        **{place("starter", path): text.encode() for path, text in starters.items()},
        **others,
        **{_test_name(path, tests): files[path] for path in tests},
        **{place("reference", path): files[path] for path in solution},
        CONFIG_FILE: settings_file(title, modules[0], packages),
    }
    return challenge, _remarks(modules, challenge, packages)


class _Code:
    """The folder's Python, parsed only where it is used: a broken scratch file stops nothing."""

    def __init__(self, files: Mapping[str, bytes], source: Path) -> None:
        self._files = {path: content for path, content in files.items() if path.endswith(".py")}
        self._source = source
        self.modules = set(map(_module_of, self._files))

    def tree(self, path: str) -> ast.Module:
        try:
            return ast.parse(self._files[path])
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{path} in {self._source} is not valid UTF-8 Python: {error}.") from None

    def imports(self, module: str) -> set[str]:
        nodes = [n for path in self._files if _module_of(path) == module for n in ast.walk(self.tree(path))]
        names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module and not n.level]
        return {name.partition(".")[0] for name in names}

    def reachable(self, modules: Iterable[str]) -> set[str]:
        found = set(modules)
        while new := {name for module in found & self.modules for name in self.imports(module)} - found:
            found |= new
        return found - {"conftest"}


def _student_modules(
    code: _Code, tests: list[str], named: Sequence[str], beside_tests: set[str]
) -> list[str]:
    """The main one first, then the modules of the folder that it needs."""
    chosen = [name.removesuffix(".py") for name in named]
    if unknown := [name for name in chosen if name not in code.modules]:
        raise InputError(f"There is no module {unknown[0]}. There are: {', '.join(sorted(code.modules))}.")
    if not chosen:
        own = set(map(_module_of, tests))
        imported = {name for module in [*own, "conftest"] for name in code.imports(module)} & code.modules
        candidates = sorted(imported - own - beside_tests - {"reference"})
        chosen = [name for name in candidates if not _TEST_HELPER.fullmatch(name)] or candidates
    return list(dict.fromkeys([*chosen, *sorted(code.reachable(chosen) & code.modules)]))


def _flattened(original: Mapping[str, bytes], source: Path) -> dict[str, bytes]:
    """src/ and tests/ merge into the top folder, where pytest would have imported them from."""
    files: dict[str, bytes] = {}
    for path, content in original.items():
        flat = _ROOTS.sub("", path)
        if flat in _PROJECT_FILES or ".egg-info/" in flat:
            continue
        if files.setdefault(flat, content) != content:
            raise InputError(f"{source} has two files named {flat}. Merge them, or rename one.")
    return files


def _is_test(path: str, content: bytes) -> bool:
    return bool(_TEST.fullmatch(path) or (_MAYBE_TEST.fullmatch(path) and b"def test" in content))


def _module_of(path: str) -> str:
    return PurePosixPath(path).parts[0].removesuffix(".py")


def _test_name(path: str, tests: list[str]) -> str:
    if path != PUBLIC_TESTS and len(set(tests) - {PUBLIC_TESTS}) == 1:
        return "test_hidden.py"
    return path if path.startswith("test_") or path.endswith("_test.py") else f"test_{path}"


def _distributions(imported: set[str]) -> list[str]:
    """By the name that pip knows, where the library is installed here to ask."""
    installed = packages_distributions() if imported else {}
    return sorted({installed.get(name, [name])[0] for name in imported})


def _prompt(title: str, starters: Mapping[str, str]) -> bytes:
    blocks = [
        f"Complete `{path}`:\n\n```python\n{text}```\n" for path, text in starters.items() if text.strip()
    ]
    return "\n".join([f"# {title}\n", *blocks]).encode()


def _remarks(modules: list[str], files: Mapping[str, bytes], packages: list[str]) -> list[str]:
    remarks = [
        f"Students write: {', '.join(modules)}. If that is wrong, adopt it again with --module.",
        "Read prompt.md and the starter before you hand them out: they quote your signatures and docstrings.",
    ]
    if PUBLIC_TESTS not in files:
        remarks.append(f"Every case is hidden. Move some to {PUBLIC_TESTS} for students to run.")
    if any(path.startswith("data/") for path in files):
        remarks.append("Students get all of data/. Move held-out data to another folder.")
    if packages:
        remarks.append(f"The sandbox will install {', '.join(packages)}. Check those names in {CONFIG_FILE}.")
    return remarks
