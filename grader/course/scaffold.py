"""Writes a new course folder."""

import json
from collections.abc import Sequence
from pathlib import Path

from grader.challenge.model import load_challenge
from grader.course.folder import ROSTER_FILE, SETTINGS_FILE
from grader.errors import InputError
from sandbox.folders import write_files

_SETTINGS = """\
title = {title}
# url = "https://grader.example.edu"   # where students reach the server; it goes into their links
# time_zone = "Europe/Berlin"          # for times below that have no offset

# Every folder in challenges/ is open, without limits, unless a table like this says otherwise.
# [challenges.{example}]
# opens = 2027-03-01T09:00:00+01:00
# due = 2027-03-08T23:59:59+01:00
# closes = 2027-03-11T23:59:59+01:00
# late_percent_per_day = 10
# attempts = 5
# counts = "best"                      # or "last"
# reveal = "immediately"               # or "after_close"
# extensions.s001 = {{ days = 2 }}
"""


def write_course(folder: Path, title: str, challenges: Sequence[str]) -> None:
    loaded = [load_challenge(name) for name in challenges]
    example = loaded[0].name if loaded else "alert-report"
    settings = _SETTINGS.format(title=json.dumps(title, ensure_ascii=False), example=example)
    files = {SETTINGS_FILE: settings.encode(errors="replace"), ROSTER_FILE: b"student,name,email\n"}
    files |= {f"challenges/{c.name}/{path}": content for c in loaded for path, content in c.files.items()}
    try:
        for path in files:
            if (folder / path).exists():
                raise InputError(f"{folder / path} exists already. Choose a new folder.")
        (folder / "challenges").mkdir(parents=True, exist_ok=True)
        write_files(folder, files)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
