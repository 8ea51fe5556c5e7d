"""Decides which of the files handed in is each of the challenge's modules. In doubt it rejects."""

import ast
import posixpath
import re
from collections.abc import Mapping, Sequence

from grader.errors import Rejected
from grader.submission.code import CODE_ENDING
from grader.submission.imports import ImportGraph
from grader.submission.syntax import parse
from grader.submission.unpack import is_data

_DEFAULT_MODULE = "solution"
_NEVER_THE_WORK = {"__init__", "__main__", "setup"}
_COPY_MARKS = re.compile(r"^copy[ _]of[ _]|(?:[ _-]{0,3}(?:\(\d+\)|copy)|[ -]\d+){1,4}\s?$")


def choose(sources: Mapping[str, str], modules: Sequence[str]) -> dict[str, str]:
    """For each module that was handed in: its file, or its package's folder with a final slash."""
    chosen = {}
    for module in modules:
        others = [path for path in sources if stem(path) == module or stem(path) not in modules]
        if choice := _by_name(module, others, sources, modules):
            chosen[module] = choice
    if len(modules) == 1 and not chosen and (choice := _by_role(modules[0], sources)):
        chosen[modules[0]] = choice
    return chosen


def stem(path: str) -> str:
    return CODE_ENDING.sub("", posixpath.basename(path))


def may_be_the_work(path: str) -> bool:
    return stem(path) not in _NEVER_THE_WORK and not is_data(path)


def _by_name(module: str, paths: list[str], sources: Mapping[str, str], modules: Sequence[str]) -> str | None:
    packages = _packages(module, sources, modules)
    paths = [path for path in paths if not path.startswith(tuple(packages))]
    exact = packages + [path for path in paths if stem(path) == module]
    copies = [
        p for p in paths if stem(p) != module and _COPY_MARKS.sub("", stem(p).lower()) == module.lower()
    ]
    word = re.compile(rf"(?<![a-z]){re.escape(module.lower())}(?![a-z])")
    similar = [p for p in paths if word.search(stem(p).lower()) and p not in exact and p not in copies]
    if exact:
        top = min(map(_depth, exact))
        best = [p for p in exact if _depth(p) == top] + [p for p in copies if _depth(p) < top]
    elif copies or (similar and len(modules) > 1):
        helpers = _helpers(sources)
        best = copies + [path for path in similar if path not in helpers]
    else:
        return None
    return _only(best, module, sources) if best else None


def _by_role(module: str, sources: Mapping[str, str]) -> str | None:
    """Under any other name, the work is the one file that is not a helper of another."""
    paths = [path for path in sources if may_be_the_work(path)]
    if len(paths) > 1:
        helpers = _helpers({path: sources[path] for path in paths})
        tops = [path for path in paths if path not in helpers]
        # A script that only tries the work out imports it just as the work imports a helper.
        if tops and not any(_only_drives(path, sources[path]) for path in tops):
            paths = tops
    return _only(paths, module, sources) if paths else None


def _packages(module: str, sources: Mapping[str, str], modules: Sequence[str]) -> list[str]:
    """Folders of the module's name that are the module, and not merely wrapped around it."""
    folders = {
        "/".join(parts[: index + 1]) + "/"
        for parts in (path.split("/") for path in sources)
        for index, name in enumerate(parts[:-1])
        if name == module
    }
    packages = []
    for folder in sorted(folders):
        inside = [path.removeprefix(folder) for path in sources if path.startswith(folder)]
        init = sources.get(f"{folder}__init__.py")
        if module == _DEFAULT_MODULE:
            is_package = bool(init and init.strip())
        else:
            names = {_COPY_MARKS.sub("", stem(path.split("/")[0]).lower()) for path in inside}
            wraps = bool(names & {name.lower() for name in modules}) or len(inside) == len(modules) == 1
            is_package = init is not None or not wraps
        if is_package:
            packages.append(folder)
    return packages


def _helpers(sources: Mapping[str, str]) -> set[str]:
    graph = ImportGraph(sources)
    return {helper for path in sources for helper in graph.imported_by(path)} if len(sources) > 1 else set()


def _only_drives(path: str, source: str) -> bool:
    if stem(path).lower() in ("test", "tests", "run", "demo"):
        return True
    tree = parse(source)
    return tree is not None and all(
        node.name == "main" or node.name.lower().startswith("test")
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    )


def _only(paths: list[str], module: str, sources: Mapping[str, str]) -> str:
    """Copies of the same code leave nothing to decide."""
    if len({sources.get(path, path).strip() for path in paths}) == 1:
        return min(paths, key=lambda path: (_depth(path), len(path), path))
    raise Rejected(
        f"It is not clear which to grade: {name_some(sorted(paths), 'or')}. "
        f"Name the right one {module}.py (or {module}.ipynb), and remove or rename other versions of it."
    )


def name_some(paths: Sequence[str], conjunction: str = "and") -> str:
    *first, last = [*paths[:5], f"{len(paths) - 5} more"] if len(paths) > 6 else paths
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def _depth(path: str) -> int:
    return path.removesuffix("/").count("/")
