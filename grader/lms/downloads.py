"""A class's submissions: a plain folder, or an LMS's download as it comes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from unicodedata import normalize

from grader.errors import InputError
from grader.formats.wording import some
from grader.lms.download_names import PARSERS, Label, Lms, canvas_labels
from grader.lms.feedback_files import best_canvas_name
from grader.lms.keys import slug, unique_keys
from grader.lms.tree import Item, open_tree
from grader.lms.unknown_download import check_plain_folder
from grader.submission.clutter import is_clutter
from grader.submission.code import CODE_ENDING
from grader.submission.file_names import CANVAS_SUFFIX
from grader.submission.members import Member
from grader.submission.model import Submission
from grader.submission.reader import read_members
from grader.submission.starter import NO_STARTER, Starter

_Part = tuple[Label, Item]

# In a plain folder these are a student's work too, though only to be told that it cannot be run.
_WRONG_FORMAT = re.compile(r"\.(pdf|docx?|odt|pages|rtf|rar|7z|tgz|tar(\.gz)?)$", re.IGNORECASE)
_ZIP = re.compile(r"\.zip$", re.IGNORECASE)
_CANVAS_COLLISION = re.compile(rf"{CANVAS_SUFFIX}(?=\.(py|ipynb|zip)$)", re.IGNORECASE)
_RECEIPT_NAME = re.compile(r"[^:\n]*:\s*(?P<name>.*?) ?\((?P<username>[^()\n]+)\)\s*$", re.MULTILINE)
_MAX_RECEIPT_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Entry:
    """One student's latest attempt."""

    student: str
    """Unique in the download, in any letter case, and safe as a file name."""
    name: str
    lms: Lms = "folder"
    lms_id: str | None = None
    late: bool = False
    """Only Canvas says so in its download."""
    submitted: datetime | None = None
    attempts: int = 1
    feedback_name: str | None = None
    """The path in a feedback zip by which the LMS knows this student; None if it takes none for them."""
    parts: Sequence[_Part] = field(default=(), repr=False, compare=False)

    def members(self) -> Iterator[Member]:
        """Every file of the attempt, as it was handed in."""
        return _members(self.parts, self.lms)

    def load(self, modules: Sequence[str], starter: Starter = NO_STARTER) -> Submission:
        """Reads the attempt. Raises `Rejected` for the student's fault, `InputError` for the download's."""
        parts, notes = _canvas_files(self.parts, modules) if self.lms == "canvas" else (self.parts, [])
        try:
            submission = read_members(
                _members(parts, self.lms), modules, starter, from_canvas=self.lms == "canvas"
            )
        except OSError as error:
            raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None
        return replace(submission, notes=[*notes, *submission.notes])


@dataclass(frozen=True)
class Download:
    lms: Lms
    entries: list[Entry]
    """Sorted by `student`."""
    unmatched: list[str]
    """Files, folders and links that belong to no student."""
    warnings: list[str] = field(default_factory=list)


@contextmanager
def open_download(path: Path, lms: Lms | None = None) -> Iterator[Download]:
    """Opens a zip or folder and sorts its files by student. `lms` overrides the detection.

    Entries can be loaded, from any thread, until the block ends.
    """
    with open_tree(path) as top:
        is_guess = lms is None
        lms, items = _recognise(_without_clutter(top), lms, is_zip=not path.is_dir())
        labels = _labels(lms, items)
        owners: dict[str, list[_Part]] = {}
        unmatched = []
        for label, item in zip(labels, items, strict=True):
            if label and not item.is_link:
                owners.setdefault(label.owner, []).append((label, item))
            elif (lms, item.name) != ("brightspace", "index.html"):
                unmatched.append(item.name)
        if not owners:
            raise InputError(
                f"{path} holds no submissions. Give an LMS's download, "
                "or a folder with a .py, .ipynb, .zip or folder for each student."
            )
        names = [item.name for parts in owners.values() for _, item in parts]
        warnings = check_plain_folder(names) if lms == "folder" and is_guess else []
        yield Download(lms, _entries(lms, owners), sorted(unmatched), warnings)


def _labels(lms: Lms, items: list[Item]) -> list[Label | None]:
    if lms == "folder":
        return _plain_labels(items)
    names = [item.name for item in items]
    return canvas_labels(names) if lms == "canvas" else list(map(PARSERS[lms], names))


def _without_clutter(items: list[Item]) -> list[Item]:
    def is_wanted(name: str) -> bool:
        # A student's full name may start with a dot.
        return not is_clutter(name) or (not name.startswith("._") and bool(PARSERS["moodle"](name)))

    return sorted((item for item in items if is_wanted(item.name)), key=lambda item: item.name)


def _recognise(items: list[Item], lms: Lms | None, is_zip: bool) -> tuple[Lms, list[Item]]:
    """The LMS and its items, which may lie in a wrapper folder."""
    inner, levels = items, [items]
    while lms != "folder" or is_zip:
        for candidate in PARSERS:
            if lms in (None, candidate) and _fits(candidate, inner, forced=lms is not None):
                return candidate, inner
        if len(inner) != 1 or not inner[0].is_folder or len(levels) > 3:
            break
        inner = _without_clutter(inner[0].children())
        levels.append(inner)
    # Zipping a class's folder wraps it; but a lone folder with a solution in it is one student's.
    if is_zip and len(levels) > 1 and not any(_stem(item) == "solution" for item in levels[1]):
        items = levels[1]
    return lms or "folder", items


def _fits(lms: Lms, items: list[Item], forced: bool) -> bool:
    labels = list(zip(_labels(lms, items), items, strict=True))
    matched = [label for label, _ in labels if label]
    if forced or not matched:
        return bool(matched)
    # Names such as cs_101_2026_name.py fit Canvas's pattern, but Canvas never gives two files one id.
    if lms == "canvas" and len(matched) >= 2 * len({(label.owner, label.attachment) for label in matched}):
        return False
    # In hw_1_ada_2026-09-30-10-00-00_a.py the student's name stands where Blackboard has its word.
    if len({label.word for label in matched}) > 1:
        return False
    return len(matched) >= sum(_is_work(item) for label, item in labels if not label)


def _is_work(item: Item) -> bool:
    return item.is_folder or bool(CODE_ENDING.search(item.name) or _ZIP.search(item.name))


def _stem(item: Item) -> str:
    if not item.is_folder:
        for ending in (CODE_ENDING, _ZIP, _WRONG_FORMAT):
            if found := ending.search(item.name):
                return item.name[: found.start()]
    return item.name


def _plain_labels(items: list[Item]) -> list[Label | None]:
    works = Counter(_stem(item) for item in items if _is_work(item))

    def label(item: Item) -> Label | None:
        stem = _stem(item)
        if not _is_work(item) and (stem == item.name or stem in works):
            return None
        # a.py and a.ipynb may be two students, so each keeps its full name.
        owner = item.name if works[stem] > 1 else stem
        return Label(owner, stem, None, "" if item.is_folder else item.name)

    return [label(item) for item in items]


def _entries(lms: Lms, owners: dict[str, list[_Part]]) -> list[Entry]:
    drafts = {owner: _latest_attempt(lms, parts) for owner, parts in owners.items()}
    if lms == "blackboard":
        drafts = _with_usernames(drafts)
    keys = unique_keys({owner: draft.student for owner, draft in drafts.items()})
    entries = [replace(draft, student=keys[owner]) for owner, draft in drafts.items()]
    if lms in ("folder", "blackboard"):
        entries = [replace(entry, feedback_name=f"{entry.student}.html") for entry in entries]
    return sorted(entries, key=lambda entry: entry.student)


def _latest_attempt(lms: Lms, parts: list[_Part]) -> Entry:
    attempts = {label.attempt: label.submitted for label, _ in parts}
    if lms == "canvas" and len({label.name for label, _ in parts}) > 1:
        raise InputError(
            f"These have one Canvas id under different names: {some([item.name for _, item in parts])}. "
            "Give one assignment's download, or put each student's files in a folder of their own."
        )
    if len(attempts) > 1 and None in attempts.values():
        raise InputError(
            f"It is not clear which attempt is the latest: {', '.join(item.name for _, item in parts)}. "
            "Download with the LMS's language set to English, or remove the earlier attempts."
        )
    label = max((label for label, _ in parts), key=lambda it: (it.submitted or datetime.min, it.attachment))
    is_named = label.lms_id or lms == "moodle"
    feedback_names = [other.feedback_name for other, _ in parts if other.feedback_name]
    return Entry(
        student="_".join(filter(None, [slug(label.name), label.lms_id])) if is_named else label.owner,
        name=label.name,
        lms=lms,
        lms_id=label.lms_id,
        late=label.late,
        submitted=label.submitted,
        attempts=len(attempts),
        feedback_name=best_canvas_name(feedback_names) if lms == "canvas" else label.feedback_name,
        parts=[part for part in parts if part[0].attempt == label.attempt],
    )


def _with_usernames(drafts: dict[str, Entry]) -> dict[str, Entry]:
    """Splits Blackboard's `<assignment>_<username>` by the receipts, or else by what all the names share."""
    receipts = {owner: found for owner, draft in drafts.items() if (found := _read_receipt(owner, draft))}
    prefixes = [owner.removesuffix(username) for owner, (_, username) in receipts.items()]
    words = zip(*(owner.split("_")[:-1] for owner in drafts), strict=False)
    common = "".join(f"{column[0]}_" for column in takewhile(lambda column: len(set(column)) == 1, words))
    shared = prefixes[0] if prefixes else common
    named = {}
    for owner, draft in drafts.items():
        name, username = receipts.get(owner) or (owner.removeprefix(shared),) * 2
        named[owner] = replace(draft, student=username, name=name, lms_id=username)
    return named


def _read_receipt(owner: str, entry: Entry) -> tuple[str, str] | None:
    for receipt in (member for label, item in entry.parts if not label.file for member in item.members()):
        text = receipt.read().decode("utf-8-sig", "replace") if receipt.size < _MAX_RECEIPT_BYTES else ""
        # Chinese and Japanese receipts have full-width colons and brackets.
        if (found := _RECEIPT_NAME.match(normalize("NFKC", text[:500]))) and owner.endswith(
            f"_{found['username']}"
        ):
            return found["name"], found["username"]
    return None


def _canvas_files(parts: Sequence[_Part], modules: Sequence[str]) -> tuple[list[_Part], list[str]]:
    """Undoes Canvas's renaming and keeps each file's last upload. Returns the files and notes on them.

    Canvas calls a file `helper-1.py` if the student ever uploaded a `helper.py`, which breaks imports.
    """
    versions: dict[str, list[_Part]] = {}
    for part in sorted(parts, key=lambda part: part[0].attachment):
        versions.setdefault(_CANVAS_COLLISION.sub("", part[0].file), []).append(part)
    kept, notes = [], []
    for file, group in versions.items():
        names = [label.file for label, _ in group]
        if len(set(names)) > 1 and file not in names and file.rpartition(".")[0] not in modules:
            kept += group  # part-1.py and part-2.py are the student's own names.
            continue
        label, item = group[-1]
        kept.append((replace(label, file=file), item))
        if len(group) > 1:
            notes.append(f"Of {len(group)} versions of {file}, the last one uploaded was used: {label.file}.")
    return kept, notes


def _members(parts: Sequence[_Part], lms: Lms) -> Iterator[Member]:
    for label, item in parts:
        if item.is_folder:
            prefix = f"{label.file}/" if label.file else ""
            yield from (replace(member, path=prefix + member.path) for member in item.members())
        elif label.file or lms != "blackboard":
            yield from (replace(member, path=label.file or member.path) for member in item.members())
