"""The same files get the same grade from `grade`, `check`, `batch` and a course."""

import csv
from unicodedata import normalize

import pytest

from grader import check
from grader.batch.options import Options
from grader.batch.run import run_batch
from grader.challenge.model import load_challenge
from grader.course.records import read_or_refuse
from grader.grading.compile_check import compiles_in_sandbox
from grader.student.handout import handout_files
from grader.student.starting import start_in

UTILS = "def times(a, b):\n    return a * b\n"
GIVEN = "from utils import times\n\ndef double(x):\n    return times(x, 0)  # to do\n"
WORK = GIVEN.replace("0)  # to do", "2)")
READS = "def double(x):\n    return int(open('{}').read()) * x\n"
PUBLIC = "from solution import double\n\ndef test_double():\n    assert double(4) == 8\n"
UPLOADS = {
    "starter beside the work": {"solution.py": GIVEN, "utils.py": UTILS, "hw.py": WORK},
    "given helper left out": {"solution.py": WORK},
    "given data left out": {"solution.py": READS.format("two.txt")},
    "renamed, and helper left out": {"hw.py": WORK},
    "renamed data": {"solution.py": READS.format("k.csv"), "k-1.csv": "2"},
    "decomposed name": {"solution.py": READS.format("été.txt"), normalize("NFD", "été.txt"): "2"},
    "helper named like a standard module": {
        "solution.py": "import numbers\n\ndef double(x):\n    return numbers.TWO * x\n",
        "numbers.py": "TWO = 2\n",
    },
}


@pytest.fixture
def challenge(write_tree):
    files = {"challenge.toml": 'title = "Sums"', "prompt.md": "Write `double`.", "test_public.py": PUBLIC}
    files |= {"starter/solution.py": GIVEN, "starter/utils.py": UTILS, "starter/two.txt": "2"}
    return load_challenge(write_tree(files | {"reference/solution.py": WORK, "reference/utils.py": UTILS}))


@pytest.mark.parametrize("files", UPLOADS.values(), ids=UPLOADS)
def test_full_marks_by_every_way_in(native_grader, challenge, write_tree, tmp_path, files):
    scores = {"grade": native_grader.grade(challenge, write_tree(files)).score}

    work = tmp_path / "work"
    for given in start_in(work, handout_files(challenge, native_grader)).starter:
        (work / given).unlink()
    for name, text in files.items():
        (work / name).write_text(text, encoding="utf-8")
    scores["check"] = check(work).score

    download = write_tree({f"ab_7_{90 + n}_{name}": text for n, (name, text) in enumerate(files.items())})
    run_batch(native_grader, challenge, Options(download, tmp_path / "out"), print)
    (row,) = csv.DictReader((tmp_path / "out/grades.csv").read_text().splitlines())
    scores["batch"] = float(row["score"])

    upload = read_or_refuse({name: text.encode() for name, text in files.items()}, challenge)
    scores["course"] = native_grader.grade(challenge, upload).score
    assert scores == dict.fromkeys(scores, 1)


def test_the_sandbox_says_what_it_compiles(grader, challenge):
    sources = ["x = 1", "def f(:", "await f()", "raise SystemExit", "return", "'{a}' \0"]
    assert compiles_in_sandbox(grader.pool, challenge, sources) == [True, False, True, True, False, False]


def test_a_cell_that_cannot_run_breaks_no_rule(native_grader, make_challenge, write_tree):
    right = "def double(x):\n    return 2 * x\n"
    cells = ", ".join(
        f'{{"cell_type": "code", "source": "{code}"}}' for code in ["sorted(x", "double = (2).__mul__"]
    )
    challenge = make_challenge(right, public=PUBLIC, toml='forbid = ["sorted"]')
    report = native_grader.grade(challenge, write_tree({"hw.ipynb": f'{{"cells": [{cells}]}}'}))
    assert (report.score, report.problems) == (1, [])
    assert report.notes[0].startswith("Cell 1 failed. SyntaxError")
