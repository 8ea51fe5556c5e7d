"""What a batch remembers between runs. Every other file in its folder is made from this one.

A student has up to two records: the settled one, from the last run that finished, and a pending one from
since. So a resumed regrade still knows each score as it was before.
"""

import json
import re
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

from grader.batch.record import History, Result, StudentResults, code_digest
from grader.challenge.model import Challenge
from grader.challenge.stored import restore_challenge
from grader.errors import InputError
from grader.formats.json import compact
from grader.lms.downloads import Entry
from grader.report import Report
from grader.results.adjustments import Mark
from grader.results.answers import answers_from_json
from grader.results.markbook import LogEntry, Markbook
from grader.results.review import Decisions
from grader.results.rulings import Ruling
from grader.submission.model import Submission

VERSION = 3
"""Raise it when the tables or the JSON in them change, and go on reading the older ones."""
_CREATE = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS challenge (name TEXT NOT NULL, title TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS records (
    student TEXT NOT NULL,
    settled INTEGER NOT NULL,
    adjustments TEXT NOT NULL,  -- JSON
    record BLOB NOT NULL,       -- JSON, compressed with zlib
    PRIMARY KEY (student, settled)
);
-- Notebooks, data and the challenge's files, each once. Records and facts name them by digest.
CREATE TABLE IF NOT EXISTS contents (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS marking_log (
    number INTEGER PRIMARY KEY, kind TEXT, question TEXT, student TEXT, work TEXT,
    value TEXT, who TEXT, at REAL
);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_DIGEST = re.compile(r"[0-9a-f]{64}")
_ENTRY_FIELDS = ("name", "lms", "lms_id", "late", "attempts", "feedback_name")


class LastRun(NamedTuple):
    """What the last finished run worked with."""

    challenge: Challenge
    blank: Report
    absent: list[str]


class Store:
    """A batch's SQLite database. It is thread-safe, and each change is committed at once."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = RLock()

    @cached_property
    def book(self) -> Markbook:
        return Markbook(self)

    def challenge(self) -> tuple[str, str] | None:
        """The name and title of the challenge that these results are for."""
        return next(iter(self._run("SELECT name, title FROM challenge")), None)

    def set_challenge(self, name: str, title: str) -> None:
        self._run("REPLACE INTO challenge (rowid, name, title) VALUES (1, ?, ?)", name, title)

    def last_run(self) -> LastRun | None:
        if not (stored := self._fact("setting")):
            return None
        challenge = restore_challenge(stored["name"], Path(stored["folder"]), self._files(stored["files"]))
        return LastRun(challenge, Report.model_validate(stored["blank"]), stored["absent"])

    def set_last_run(self, last_run: LastRun) -> None:
        challenge, blank, absent = last_run
        place = {
            "name": challenge.name,
            "folder": str(challenge.folder),
            "files": self._keep(challenge.files),
        }
        self._set_fact("setting", place | {"blank": blank.model_dump(), "absent": absent})

    def has_unpublished_marks(self) -> bool:
        """Whether markers have changed a grade since the folder's files were written."""
        since = self.book.entries[self._fact("published") or 0 :]
        return any(e.kind in ("release", "ruling") or e.question in self.book.released for e in since)

    def set_published(self, entries: int) -> None:
        self._set_fact("published", entries)

    def students(self) -> set[str]:
        return {student for (student,) in self._run("SELECT student FROM records")}

    def marks(self) -> dict[str, list[Mark]]:
        rows = self._run("SELECT student, adjustments FROM records ORDER BY settled DESC")
        return {student: _marks(text) for student, text in rows}

    def history(self, student: str) -> History:
        rows = self._run("SELECT settled, adjustments, record FROM records WHERE student = ?", student)
        found = {row[0]: self._record(student, *row[1:]) for row in rows}
        return History(found.get(1), found.get(0))

    def save(self, record: StudentResults, *, settled: bool = False) -> None:
        entry = record.entry
        data = {
            "entry": {field: getattr(entry, field) for field in _ENTRY_FIELDS},
            "submitted": entry.submitted and entry.submitted.isoformat(),
            "result": self._result_data(record.result),
            "kept": record.kept and self._result_data(record.kept),
            "rulings": record.given.rulings,
        }
        adjustments = json.dumps([mark._asdict() for mark in record.given.marks])
        blob = zlib.compress(compact(data), level=1)
        self._run("REPLACE INTO records VALUES (?, ?, ?, ?)", entry.student, settled, adjustments, blob)

    def rename(self, old: str, new: str) -> None:
        with self._transaction():
            for table in ("records", "marking_log"):
                self._run(f"UPDATE {table} SET student = ? WHERE student = ?", new, old)
        vars(self).pop("book", None)

    def forget(self, student: str) -> None:
        self._run("DELETE FROM records WHERE student = ?", student)

    def has_pending(self) -> bool:
        return bool(self._run("SELECT 1 FROM records WHERE NOT settled LIMIT 1"))

    def settle(self) -> None:
        """Makes the pending records the settled ones, and drops the contents that nothing names any more."""
        self._run("UPDATE OR REPLACE records SET settled = 1 WHERE NOT settled")
        unused = {digest for (digest,) in self._run("SELECT digest FROM contents")}
        unused -= set(self._fact("setting")["files"].values())
        for (blob,) in self._run("SELECT record FROM records") if unused else ():
            unused -= set(_DIGEST.findall(zlib.decompress(blob).decode()))
        for digest in unused:
            self._run("DELETE FROM contents WHERE digest = ?", digest)

    def read(self, after: int) -> list[LogEntry]:
        rows = self._run("SELECT * FROM marking_log WHERE number > ? ORDER BY number", after)
        return [LogEntry(*row) for row in rows]

    def append(self, entries: Sequence[LogEntry]) -> bool:
        # Unlike a result, a mark cannot be made again after a power cut.
        self._run("PRAGMA synchronous = FULL")
        with self._transaction():
            self._database.executemany("INSERT INTO marking_log VALUES (?, ?, ?, ?, ?, ?, ?, ?)", entries)
        return True

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, self._database:
            self._database.execute("BEGIN")
            yield

    def _fact(self, name: str) -> Any:
        rows = self._run("SELECT value FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def _set_fact(self, name: str, value: object) -> None:
        if self._fact(name) != json.loads(text := json.dumps(value)):
            self._run("REPLACE INTO facts VALUES (?, ?)", name, text)

    def _keep(self, files: Mapping[str, bytes]) -> dict[str, str]:
        digests = {path: sha256(content).hexdigest() for path, content in files.items()}
        for path, digest in digests.items():
            self._run("INSERT OR IGNORE INTO contents VALUES (?, ?)", digest, files[path])
        return digests

    def _files(self, digests: Mapping[str, str]) -> dict[str, bytes]:
        query = "SELECT content FROM contents WHERE digest = ?"
        return {path: self._run(query, digest)[0][0] for path, digest in digests.items()}

    def _result_data(self, result: Result) -> dict[str, Any]:
        work = result.code
        code = work and {
            "files": {p: c.decode(errors="replace") for p, c in work.files.items() if p.endswith(".py")},
            "cells": work.cells,
            "original_names": work.original_names,
            "other_files": self._keep({p: c for p, c in work.files.items() if not p.endswith(".py")}),
            "notebooks": self._keep(work.notebooks),
            "unused": sorted(work.unused),
            "supplied": sorted(work.supplied),
            "places": work.places,
        }
        return {
            "stamp": result.stamp,
            "report": result.report,
            "code": code,
            "work": result.work,
            "answers": result.answers,
        }

    def _record(self, student: str, adjustments: str, blob: bytes) -> StudentResults:
        data = json.loads(zlib.decompress(blob))
        submitted = data["submitted"] and datetime.fromisoformat(data["submitted"])
        entry = Entry(student, submitted=submitted, **data["entry"])
        result, marks = self._result(data["result"]), _marks(adjustments)
        if "lower" not in data:
            given = Decisions(tuple(marks), tuple(Ruling(*ruling) for ruling in data["rulings"]))
            return StudentResults(
                entry, result, given, self.book, data["kept"] and self._result(data["kept"])
            )
        # Format 1. Its adjustments name no work, and are for the result that counted.
        work = None if result.report.status == "grader_error" else result.work
        given = Decisions(tuple(mark._replace(work=work) for mark in marks))
        newest, kept = (self._result(data["lower"]), result) if data["lower"] else (result, None)
        return StudentResults(entry, newest, given, self.book, kept)

    def _result(self, data: dict[str, Any]) -> Result:
        stored = data["code"]
        code = stored and Submission(
            {path: text.encode() for path, text in stored["files"].items()}
            | self._files(stored.get("other_files", {})),
            {path: [(n, text) for n, text in cells] for path, cells in stored["cells"].items()},
            stored["original_names"],
            unused=frozenset(stored.get("unused", ())),
            supplied=frozenset(stored.get("supplied", ())),
            notebooks=self._files(stored.get("notebooks", {})),
            places=stored.get("places", []),
        )
        report = Report.model_validate(data["report"])
        work, answers = data.get("work", code_digest(report)), answers_from_json(data.get("answers", {}))
        return Result(data["stamp"], report, code, work, answers)


@contextmanager
def open_store(path: Path, *, dry_run: bool = False) -> Iterator[Store]:
    """Opens the store and keeps other runs out until the block ends. A dry run gets a temporary copy."""
    try:
        with closing(_connect("" if dry_run and not path.exists() else path)) as database:
            version = _prepare(database, path)
            if not dry_run:
                if version < VERSION:
                    database.executescript(_CREATE)
                yield Store(database)
                return
            with closing(_connect("")) as copy:
                database.backup(copy)
                copy.executescript(_CREATE)
                yield Store(copy)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(
                f"Another `grader batch` or `grader mark` is using {path.parent}. Let it finish, or stop it."
            ) from None
        if isinstance(error, sqlite3.OperationalError) and "no such" not in str(error):
            raise InputError(f"{path} cannot be used: {error}. Mend that, or choose another --out.") from None
        raise damaged(path, str(error)) from None


def damaged(path: Path, how: str) -> InputError:
    return InputError(
        f"{path} is damaged and cannot be used: {how}. The grades and reports beside it are left as they "
        "are. Restore it from a backup, or grade into another --out, with your --adjustments file."
    )


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)


def _prepare(database: sqlite3.Connection, path: Path) -> int:
    """Locks and checks the database, creating it if new. Returns the format that it was written in."""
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
    """Raises InputError for any damage now, since halfway through a run the folder is half rewritten."""
    (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise damaged(path, verdict.splitlines()[-1])
    for student, adjustments, blob in database.execute("SELECT student, adjustments, record FROM records"):
        try:
            _marks(adjustments)
            zlib.decompress(blob)  # It holds a checksum.
        except (ValueError, TypeError, zlib.error):
            raise damaged(path, f"the record of {student!r} cannot be read") from None


def _marks(text: str) -> list[Mark]:
    return [Mark(**fields) for fields in json.loads(text)]
