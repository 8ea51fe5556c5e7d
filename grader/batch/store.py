"""What a batch remembers between runs. Every other file in its folder is made from this one.

A student has up to two records: the settled one, from the last run that finished, and a pending one from
since. So a resumed regrade still knows each score as it was before.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from grader.errors import InputError
from grader.lms.downloads import Entry
from grader.report import Adjustment, Report
from grader.submission.model import Submission

VERSION = 1
"""Raise it when the tables or the JSON in them change, and go on reading the older ones."""
_CREATE = f"""
BEGIN;
CREATE TABLE challenge (name TEXT NOT NULL, title TEXT NOT NULL);
CREATE TABLE records (
    student TEXT NOT NULL,
    settled INTEGER NOT NULL,
    adjustments TEXT NOT NULL,  -- JSON
    record BLOB NOT NULL,       -- JSON, compressed with zlib
    PRIMARY KEY (student, settled)
);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_ENTRY_FIELDS = ("name", "lms", "lms_id", "late", "attempts", "feedback_name")


@dataclass(frozen=True)
class Result:
    stamp: str
    """Equal for two results only if grading again would change nothing."""
    report: Report
    """As the grader made it, without adjustments."""
    code: Submission | None


@dataclass(frozen=True)
class Record:
    entry: Entry
    result: Result
    """The one that counts."""
    adjustments: Sequence[Adjustment] = ()
    lower: Result | None = None
    """A newer result that `--never-lower` turned down."""


class History(NamedTuple):
    settled: Record | None
    pending: Record | None

    @property
    def latest(self) -> Record | None:
        return self.pending or self.settled


class Store:
    """For one thread. Each change is committed at once."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def challenge(self) -> tuple[str, str] | None:
        """The name and title of the challenge that these results are for."""
        row: tuple[str, str] | None = self._database.execute("SELECT name, title FROM challenge").fetchone()
        return row

    def set_challenge(self, name: str, title: str) -> None:
        self._database.execute("REPLACE INTO challenge (rowid, name, title) VALUES (1, ?, ?)", (name, title))

    def students(self) -> set[str]:
        return {student for (student,) in self._database.execute("SELECT student FROM records")}

    def adjustments(self) -> dict[str, list[Adjustment]]:
        rows = self._database.execute("SELECT student, adjustments FROM records ORDER BY settled DESC")
        return {student: _adjustments(text) for student, text in rows}

    def history(self, student: str) -> History:
        query = "SELECT settled, adjustments, record FROM records WHERE student = ?"
        found = {row[0]: _record(student, *row[1:]) for row in self._database.execute(query, (student,))}
        return History(found.get(1), found.get(0))

    def save(self, record: Record) -> None:
        entry = record.entry
        data = {
            "entry": {field: getattr(entry, field) for field in _ENTRY_FIELDS},
            "submitted": entry.submitted and entry.submitted.isoformat(),
            "result": _result_data(record.result),
            "lower": record.lower and _result_data(record.lower),
        }
        adjustments = json.dumps([adjustment.model_dump() for adjustment in record.adjustments])
        self._database.execute(
            "REPLACE INTO records VALUES (?, 0, ?, ?)",
            (entry.student, adjustments, zlib.compress(json.dumps(data).encode(), level=1)),
        )

    def rename(self, old: str, new: str) -> None:
        self._database.execute("UPDATE records SET student = ? WHERE student = ?", (new, old))

    def forget(self, student: str) -> None:
        self._database.execute("DELETE FROM records WHERE student = ?", (student,))

    def has_pending(self) -> bool:
        return self._database.execute("SELECT 1 FROM records WHERE NOT settled").fetchone() is not None

    def settle(self) -> None:
        self._database.execute("UPDATE OR REPLACE records SET settled = 1 WHERE NOT settled")


@contextmanager
def open_store(path: Path, *, dry_run: bool = False) -> Iterator[Store]:
    """Keeps other runs out until the block ends. A dry run works on a temporary copy."""
    try:
        with closing(_connect("" if dry_run and not path.exists() else path)) as database:
            _prepare(database, path)
            if not dry_run:
                yield Store(database)
                return
            with closing(_connect("")) as copy:
                database.backup(copy)
                yield Store(copy)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"Another `grader batch` is using {path.parent}. Let it finish.") from None
        raise InputError(f"{path} cannot be used: {error}. Mend that, or choose another --out.") from None


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0, isolation_level=None)


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    # Held exclusively, a write-ahead log needs no shared memory, so it works on a network drive too.
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise InputError(f"{path.parent} was written by a newer grader. Upgrade, or choose another --out.")
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; COMMIT;")
    if version == 0:
        database.executescript(_CREATE)


def _result_data(result: Result) -> dict[str, Any]:
    code = result.code and {
        # Only what the pages show.
        "files": {p: c.decode(errors="replace") for p, c in result.code.files.items() if p.endswith(".py")},
        "cells": result.code.cells,
        "original_names": result.code.original_names,
    }
    return {"stamp": result.stamp, "report": result.report.model_dump(), "code": code}


def _record(student: str, adjustments: str, blob: bytes) -> Record:
    data = json.loads(zlib.decompress(blob))
    submitted = data["submitted"] and datetime.fromisoformat(data["submitted"])
    return Record(
        Entry(student, submitted=submitted, **data["entry"]),
        _result(data["result"]),
        _adjustments(adjustments),
        data["lower"] and _result(data["lower"]),
    )


def _result(data: dict[str, Any]) -> Result:
    code = data["code"] and Submission(
        {path: text.encode() for path, text in data["code"]["files"].items()},
        {path: [(n, text) for n, text in cells] for path, cells in data["code"]["cells"].items()},
        data["code"]["original_names"],
    )
    return Result(data["stamp"], Report.model_validate(data["report"]), code)


def _adjustments(text: str) -> list[Adjustment]:
    return [Adjustment(**fields) for fields in json.loads(text)]
