"""What a batch remembers between runs. Every other file in its folder is made from this one.

A student has up to two records: the settled one, from the last run that finished, and a pending one from
since. So a resumed regrade still knows each score as it was before.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.batch.record import History, Record, Result, code_digest
from grader.errors import InputError
from grader.lms.downloads import Entry
from grader.report import Report
from grader.results.adjustments import Mark
from grader.results.review import Decisions
from grader.results.rulings import Ruling
from grader.submission.model import Submission

VERSION = 2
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

    def marks(self) -> dict[str, list[Mark]]:
        rows = self._database.execute("SELECT student, adjustments FROM records ORDER BY settled DESC")
        return {student: _marks(text) for student, text in rows}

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
            "kept": record.kept and _result_data(record.kept),
            "rulings": record.decisions.rulings,
        }
        adjustments = json.dumps([mark._asdict() for mark in record.decisions.marks])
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
            version = _prepare(database, path)
            if not dry_run:
                if version < VERSION:
                    database.execute(f"PRAGMA user_version = {VERSION}")
                yield Store(database)
                return
            with closing(_connect("")) as copy:
                database.backup(copy)
                yield Store(copy)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"Another `grader batch` is using {path.parent}. Let it finish.") from None
        if isinstance(error, sqlite3.OperationalError) and "no such" not in str(error):
            raise InputError(f"{path} cannot be used: {error}. Mend that, or choose another --out.") from None
        raise damaged(path, str(error)) from None


def damaged(path: Path, how: str) -> InputError:
    return InputError(
        f"{path} is damaged and cannot be used: {how}. The grades and reports beside it are left as they "
        "are. Restore it from a backup, or grade into another --out, with your --adjustments file."
    )


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0, isolation_level=None)


def _prepare(database: sqlite3.Connection, path: Path) -> int:
    """Returns the format that it was written in."""
    # Held exclusively, a write-ahead log needs no shared memory, so it works on a network drive too.
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise InputError(f"{path.parent} was written by a newer grader. Upgrade, or choose another --out.")
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; COMMIT;")
    if version == 0:
        database.executescript(_CREATE)
    _check_whole(database, path)
    return version or VERSION


def _check_whole(database: sqlite3.Connection, path: Path) -> None:
    """Damage that showed only halfway through a run would leave the folder half rewritten."""
    (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise damaged(path, verdict.splitlines()[-1])
    for student, adjustments, blob in database.execute("SELECT student, adjustments, record FROM records"):
        try:
            _marks(adjustments)
            zlib.decompress(blob)  # It holds a checksum.
        except (ValueError, TypeError, zlib.error):
            raise damaged(path, f"the record of {student!r} cannot be read") from None


def _result_data(result: Result) -> dict[str, Any]:
    code = result.code and {
        # Only what the pages show.
        "files": {p: c.decode(errors="replace") for p, c in result.code.files.items() if p.endswith(".py")},
        "cells": result.code.cells,
        "original_names": result.code.original_names,
    }
    return {"stamp": result.stamp, "report": result.report.model_dump(), "code": code, "work": result.work}


def _record(student: str, adjustments: str, blob: bytes) -> Record:
    data = json.loads(zlib.decompress(blob))
    submitted = data["submitted"] and datetime.fromisoformat(data["submitted"])
    entry = Entry(student, submitted=submitted, **data["entry"])
    result, marks = _result(data["result"]), _marks(adjustments)
    if "lower" in data:
        return _from_format_1(entry, result, data["lower"] and _result(data["lower"]), marks)
    decisions = Decisions(tuple(marks), tuple(Ruling(*ruling) for ruling in data["rulings"]))
    return Record(entry, result, decisions, data["kept"] and _result(data["kept"]))


def _from_format_1(entry: Entry, counting: Result, lower: Result | None, marks: list[Mark]) -> Record:
    """Its adjustments name no work, and are for the result that counted."""
    work = None if counting.report.status == "grader_error" else counting.work
    decisions = Decisions(tuple(mark._replace(work=work) for mark in marks))
    return Record(entry, lower, decisions, counting) if lower else Record(entry, counting, decisions)


def _result(data: dict[str, Any]) -> Result:
    code = data["code"] and Submission(
        {path: text.encode() for path, text in data["code"]["files"].items()},
        {path: [(n, text) for n, text in cells] for path, cells in data["code"]["cells"].items()},
        data["code"]["original_names"],
    )
    report = Report.model_validate(data["report"])
    return Result(data["stamp"], report, code, data.get("work", code_digest(report)))


def _marks(text: str) -> list[Mark]:
    return [Mark(**fields) for fields in json.loads(text)]
