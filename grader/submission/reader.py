"""Turns whatever a student handed in into a `Submission`, or says why it cannot be graded."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from grader.errors import InputError, Rejected
from grader.submission import limits
from grader.submission.choice import choose, may_be_the_work, name_some, stem
from grader.submission.code import CODE_ENDING, Code, is_notebook, read_code
from grader.submission.imports import ImportGraph, imports_any
from grader.submission.listing import Member, list_folder, list_zip
from grader.submission.model import Submission
from grader.submission.unpack import Upload, unpack

_HANDOUT = {"prompt.md", "challenge.toml", "handout.json", "conftest.py", "test_public.py"}
_TEST = re.compile(r"test_.*|.*_test|conftest\b.*", re.IGNORECASE)
_NOT_CODE = {
    "a PDF": (".pdf",),
    "a Word document": (".doc", ".docx"),
    "a text document": (".odt", ".pages", ".rtf"),
    "a web page": (".html", ".htm"),
    "a picture": (".png", ".jpg", ".jpeg", ".heic"),
    "an archive, but not a .zip": (".rar", ".7z", ".tar", ".gz", ".tgz"),
}


def read_submission(path: Path, modules: Sequence[str]) -> Submission:
    """Reads a .py, .ipynb, .zip or folder. Raises `Rejected` if it holds nothing to grade."""
    try:
        if path.is_dir():
            return read_members(_folder_members(path, modules), modules)
        if not path.is_file():
            raise InputError(f"There is no file or folder named {path}.")
        if path.suffix.lower() == ".zip":
            with path.open("rb") as stream:
                return read_members(list_zip(stream, path.name), modules)
        return read_members([Member(path.name, path.stat().st_size, path.read_bytes)], modules)
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def read_upload(files: Mapping[str, bytes], modules: Sequence[str]) -> Submission:
    """The same for files in memory, by the names that the student gave them."""
    return read_members([Member(name, len(c), partial(bytes, c)) for name, c in files.items()], modules)


def read_members(members: Iterable[Member], modules: Sequence[str]) -> Submission:
    """The same for files that are listed but not yet read, so that the limits apply first."""
    upload = unpack(members)
    code, faults = _read_all_code(upload.files)
    sources = _candidates(code, modules)
    # An unreadable file stays a candidate: else a lesser one would be graded in its place.
    chosen = choose(sources | {path: f"# {path}" for path in faults if path in sources}, modules)
    if not chosen:
        raise Rejected(_why_nothing(upload, modules, list(sources)))
    origins = _lay_out(upload.files, chosen)
    python = {
        path: code[origin] for path, origin in origins.items() if path.endswith(".py") and origin in code
    }
    graded = [path for path in python if path.split("/")[0].removesuffix(".py") in chosen]
    used = ImportGraph({path: c.source for path, c in python.items()}).reachable(graded)
    for path in sorted(used):
        if origins[path] in faults:
            raise faults[origins[path]]
    if not any(python[path].source.strip() or any(c for _, c in python[path].cells or ()) for path in graded):
        raise Rejected(f"{name_some(list(chosen.values()))} is empty. Save your work and hand it in again.")
    dropped = {path for path in python.keys() - used if _is_test(path) or origins[path] in faults}
    python = {path: c for path, c in python.items() if path not in dropped}
    notes = _choice_notes(chosen, modules, sources.keys() - {origins[path] for path in used})
    return Submission(
        files={
            path: python[path].source.encode() if path in python else upload.files[origin]
            for path, origin in sorted(origins.items())
            if path not in dropped
        },
        cells={path: c.cells for path, c in python.items() if c.cells is not None},
        original_names={
            path: name
            for path in graded
            if (name := posixpath.basename(origins[path])) != path.split("/")[-1]
        },
        notes=[*upload.notes, *notes, *(n for p in graded for n in python[p].notes)],
        unused=frozenset(python.keys() - used),
    )


def _folder_members(folder: Path, modules: Sequence[str]) -> Iterable[Member]:
    name = folder.resolve().name
    if name in modules and (folder / "__init__.py").is_file():
        return [replace(member, path=f"{name}/{member.path}") for member in list_folder(folder)]
    return list_folder(folder)


def _read_all_code(files: Mapping[str, bytes]) -> tuple[dict[str, Code], dict[str, Rejected]]:
    """A file that cannot be read matters only if it turns out to be needed."""
    code, faults, size = {}, {}, 0
    for path, content in files.items():
        if CODE_ENDING.search(path):
            try:
                code[path] = read_code(path, content)
            except Rejected as fault:
                code[path], faults[path] = Code(""), fault
            size += len(code[path].source) if is_notebook(path, content) else len(content)
            if size > limits.MAX_CODE_MEGABYTES << 20:
                raise limits.too_much_code()
    return code, faults


def _candidates(code: Mapping[str, Code], modules: Sequence[str]) -> dict[str, str]:
    """A name like `ab_test.py` is the work only where nothing else can be, and it tests no module."""
    sources = {path: c.source for path, c in code.items() if stem(path) in modules or not _is_test(path)}
    return sources or {
        path: c.source
        for path, c in code.items()
        if posixpath.basename(path) not in _HANDOUT and not imports_any(c.source, modules)
    }


def _lay_out(files: Mapping[str, bytes], chosen: Mapping[str, str]) -> dict[str, str]:
    """For each path in the work folder, the uploaded file that goes there."""
    root = min((posixpath.dirname(choice.removesuffix("/")) for choice in chosen.values()), key=len)
    prefix = f"{root}/" if root else ""
    moved: dict[str, str] = {}
    for module, choice in chosen.items():
        if choice.endswith("/"):
            inside = [path for path in files if path.startswith(choice)]
            moved |= {f"{module}/{path.removeprefix(choice)}": path for path in inside}
        else:
            moved[f"{module}.py"] = choice
    taken = set(moved.values())
    # Python would import a package in place of the file that was chosen.
    left_out = _HANDOUT | {f"{module}/__init__.py" for module in chosen}
    rest = {
        path.removeprefix(prefix): path for path in files if path.startswith(prefix) and path not in taken
    }
    return {
        path: origin
        for path, origin in rest.items()
        if path not in left_out and path.split("/")[0] not in moved and not path.lower().endswith(".ipynb")
    } | moved


def _is_test(path: str) -> bool:
    return bool(_TEST.fullmatch(stem(path)))


def _choice_notes(chosen: Mapping[str, str], modules: Sequence[str], not_run: set[str]) -> Iterable[str]:
    yield from (f"{module}.py was not handed in." for module in modules if module not in chosen)
    if passed_over := sorted(filter(may_be_the_work, not_run)):
        yield f"Graded {name_some(list(chosen.values()))}, and not {name_some(passed_over, 'or')}."


def _why_nothing(upload: Upload, modules: Sequence[str], candidates: list[str]) -> str:
    wanted = name_some([f"{module}.py" for module in modules])
    if candidates:
        return f"None of {wanted} is among {name_some(candidates)}. Give your files those names."
    if not upload.files:
        return " ".join([*upload.notes[:3], f"The submission is empty. Hand in {wanted}."])
    for kind, endings in _NOT_CODE.items():
        for path in upload.files:
            if path.lower().endswith(endings):
                return f"{path} is {kind}, which cannot be run. Hand in your code as {wanted}."
    return (
        f"There is no Python file or notebook to grade in {name_some(list(upload.files))}; "
        f"tests do not count. Hand in your code as {wanted}."
    )
