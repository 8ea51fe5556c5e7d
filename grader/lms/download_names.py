"""How each LMS names the files and folders at the top of its download."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from posixpath import splitext
from statistics import median_low
from typing import Literal

from grader.lms.person_names import sounds_like_a_group

Lms = Literal["folder", "canvas", "moodle", "blackboard", "brightspace"]

ANONYMOUS = "anon"
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)_(?P<rest>.+)")
_CANVAS = re.compile(r"(?P<name>.*?)_(?P<late>LATE_|late_)?(?P<id>[0-9]+)_(?P<rest>.+)")
_CANVAS_GROUP = re.compile(r"(?P<name>(?>.*?_[0-9]+(?=_)))_(?P<late>LATE_|late_)?(?P<id>[0-9]+)_(?P<rest>.+)")
_CANVAS_REST = re.compile(r"(?P<attachment>[0-9]+)_(?P<file>.+)|(?:text|link)\.html")
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>[0-9]+))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(
    r"(?P<owner>.+?_.+?)_(?P<word>[^_\d]+)_(?P<time>[0-9]{4}(?:-[0-9]{2}){5})(?:_(?P<file>.+)|\.txt)"
)
_BRIGHTSPACE = re.compile(
    r"(?P<prefix>(?P<owner>(?P<id>[0-9]+)-[0-9]+) ?- (?P<name>.+?) ?- "
    r"(?P<time>(?:(?! - ).)*\b20[0-9]{2}\b(?:(?! - ).)*))(?: - (?P<file>.+))?"
)
_BRIGHTSPACE_TIMES = [
    f"{day} {clock}"
    for day in ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d")
    for clock in ("%I:%M %p", "%H:%M")
]


@dataclass(frozen=True, slots=True)
class Label:
    """What was parsed from one file or folder name."""

    owner: str
    """Equal for two names only if they belong to one student."""
    name: str
    lms_id: str | None
    file: str
    """What the student called it. Empty for a folder that the LMS made, and for a receipt."""
    feedback_name: str | None = None
    late: bool = False
    attempt: str = ""
    submitted: datetime | None = None
    attachment: int = 0
    word: str = ""
    """Blackboard's "attempt", in the language of whoever downloaded it."""


def canvas(name: str, numbered_group: bool = False) -> Label | None:
    """Parses a Canvas name. With `numbered_group`, the first number is read as the end of a group's name."""
    if numbered_group:
        found = None if _CANVAS_ANONYMOUS.fullmatch(name) else _CANVAS_GROUP.fullmatch(name)
    else:
        found = _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name)
    if not found or not (rest := _CANVAS_REST.fullmatch(found["rest"])):
        return None
    # Canvas finds the student by the user's and the file's id, and shows the feedback under that file's name.
    prefix = name.removesuffix(rest["file"]) if rest["file"] else None
    return Label(
        owner=found["id"],
        name=found["name"],
        lms_id=found["id"],
        file=rest["file"] or rest[0],
        feedback_name=prefix and f"{prefix}feedback{splitext(name)[1].lower()}",
        late=bool(found["late"]),
        attachment=int(rest["attachment"] or 0),
    )


def canvas_labels(file_names: Sequence[str]) -> list[Label | None]:
    """Parses each Canvas name, using the others to tell a student from a group with a numbered name.

    In a_1_101_9001_b.py, either user 1 handed in 9001_b.py, or user 101 handed in b.py for the group a_1.
    """
    readings = [(canvas(name), canvas(name, numbered_group=True)) for name in file_names]
    plain = [first for first, second in readings if first and not second]
    attachments = [label.attachment for label in plain if label.attachment]
    usual = median_low(attachments) if attachments else 0
    owners = {(label.name, label.owner) for label in plain}
    namesakes = defaultdict(set)
    for first, second in readings:
        if first and second:
            namesakes[first.name].add(first.owner)

    def is_group(student: Label, group: Label) -> bool:
        if (student.name, student.owner) in owners or 0 < group.attachment < student.attachment:
            return False
        # Files that were uploaded within weeks of each other have ids of a size.
        near = [usual / 2 <= label.attachment <= usual * 2 for label in (student, group)]
        if near[0] != near[1]:
            return near[1]
        is_numbered = len(student.owner) < 3 or len(namesakes[student.name]) > 1
        return is_numbered or sounds_like_a_group(student.name)

    return [
        second if first and second and is_group(first, second) else first or second
        for first, second in readings
    ]


def moodle(name: str) -> Label | None:
    if not (found := _MOODLE.fullmatch(name)):
        return None
    # Moodle splits at underscores and skips hidden files. Old and new releases both take the flat form.
    shown = found["name"].replace("_", " ").lstrip(".~")
    feedback_name = f"{shown}_{found['id']}_assignsubmission_file_feedback.html"
    # The default group has no id, and so can be sent no file.
    owner = found["id"] or found["name"]
    return Label(owner, found["name"], found["id"], found["file"] or "", found["id"] and feedback_name)


def blackboard(name: str) -> Label | None:
    """Parses a Blackboard name. `owner` is `<assignment>_<username>`, which only the receipt can split."""
    if not (found := _BLACKBOARD.fullmatch(name)):
        return None
    submitted = _parse_time(found["time"], ["%Y-%m-%d-%H-%M-%S"])
    file = found["file"] or ""
    return Label(
        found["owner"], "", None, file, attempt=found["time"], submitted=submitted, word=found["word"]
    )


def brightspace(name: str) -> Label | None:
    if not (found := _BRIGHTSPACE.fullmatch(name)):
        return None
    # The colon is dropped from the time, so "926 PM" is 9:26 and "126 PM" is 1:26.
    time = re.sub(r"(\d{1,2})[_:]?(\d\d)( ?[AP]M)?$", r"\1:\2\3", " ".join(found["time"].split()).upper())
    return Label(
        owner=found["owner"],
        name=found["name"],
        lms_id=found["id"],
        file=found["file"] or "",
        feedback_name=found["prefix"] + (" - " if found["file"] else "/") + "feedback.html",
        attempt=found["time"],
        submitted=_parse_time(re.sub("[,.]", "", time).replace("SEPT ", "SEP "), _BRIGHTSPACE_TIMES),
    )


def _parse_time(text: str, formats: list[str]) -> datetime | None:
    for form in formats:
        try:
            return datetime.strptime(text, form)
        except ValueError:
            continue
    return None


# Canvas comes last: its pattern is the loosest, and a student's file name could fit it.
PARSERS: dict[Lms, Callable[[str], Label | None]] = {
    "moodle": moodle,
    "blackboard": blackboard,
    "brightspace": brightspace,
    "canvas": canvas,
}
