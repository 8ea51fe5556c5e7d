"""A small challenge and class, graded by the real batch on a warm sandbox."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

from grader.batch.options import Options
from grader.batch.run import run_batch
from grader.challenge.model import load_challenge
from grader.grading.engine import Grader

RIGHT = "def size(x):\n    return abs(x)\n"
SAME = "def size(x):\n    return x\n"
NEGATED = "def size(x):\n    return -x\n"
HIDDEN = '''\
import pytest
from solution import size

def test_positive():
    """A positive number"""
    assert size(2) == 2

def test_zero():
    """Zero"""
    assert size(0) == 0

@pytest.mark.points(2)
def test_negative():
    """A negative number"""
    assert size(-31337) == 31337
'''
WRONG_HIDDEN = HIDDEN.replace("== 31337", "== -31337")
"""With SAME as the reference, this rewards the wrong answer."""


@dataclass
class Course:
    grader: Grader
    challenge: Path
    submissions: Path
    out: Path
    said: str = ""
    failures: int = 0

    def run(self, **options):
        """Returns the scores in grades.csv."""
        asked = Options(**{"submissions": self.submissions, "out": self.out} | options)
        self.failures = run_batch(self.grader, load_challenge(self.challenge), asked, self._hear)
        return None if asked.dry_run else {student: row["score"] for student, row in self.rows().items()}

    def rows(self):
        with (self.out / "grades.csv").open(encoding="utf-8", newline="") as grades:
            return {row["student"]: row for row in csv.DictReader(grades)}

    def report(self, student):
        return json.loads((self.out / f"reports/{student}.json").read_text())

    def feedback(self, student):
        return (self.out / f"feedback/{student}.html").read_text()

    def set_tests(self, hidden, reference):
        (self.challenge / "test_hidden.py").write_text(hidden)
        (self.challenge / "reference.py").write_text(reference)

    def sheet(self, text):
        path = self.out.parent / "sheet.csv"
        path.write_text(text, encoding="utf-8")
        return path

    def _hear(self, text):
        self.said = text


def files_in(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
