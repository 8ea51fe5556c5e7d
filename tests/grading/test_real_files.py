"""A file as students really hand it in gets the same grade as a clean one."""

import io
import json
import zipfile

import pytest

from grader import load_challenge

RIGHT = load_challenge("alert-report").reference.files["solution.py"].decode()


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        for name, content in files.items():
            out.writestr(name, content)
    return archive.getvalue()


def notebook(*sources):
    cells = [
        {"cell_type": "code", "source": s, "metadata": {}, "outputs": [], "execution_count": None}
        for s in sources
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}).encode()


FILES = {
    "BOM and CRLF": ("solution.py", ("# 🔧 é\n" + RIGHT).replace("\n", "\r\n").encode("utf-8-sig")),
    "declared encoding": ("solution.py", ("# coding: latin-1\nname = 'é'\n" + RIGHT).encode("latin-1")),
    "download's name": ("solution (1).py", RIGHT),
    "library's name": ("numpy.py", RIGHT),
    "bytes on stdout": (
        "a.py",
        RIGHT + "import os, sys\nsys.stdout.buffer.write(b'\\xff')\nos.write(1, b'\\xff')",
    ),
    "main block": ("a.py", RIGHT + "if __name__ == '__main__':\n    input()"),
    "thread at import": (
        "a.py",
        RIGHT + "import threading, time\nthreading.Thread(target=time.sleep, args=[99]).start()",
    ),
    "closed stdout": ("a.py", RIGHT + "import sys\nsys.stdout.close()"),
    "helpers named like our modules": (
        "work.zip",
        zipped(
            {
                "work/solution.py": "from sandbox import alert_report",
                "work/sandbox.py": "from msgpack import alert_report",
                "work/msgpack.py": RIGHT,
                "__MACOSX/work/._solution.py": "\0",
                "work/.ipynb_checkpoints/solution-checkpoint.py": "old",
            }
        ),
    ),
    "notebook": (
        "a.ipynb",
        notebook(
            "!pip install numpy",
            "%%time\n" + RIGHT,
            "display(alert_report([], [], 0))",
            "import asyncio\nawait asyncio.sleep(0)",
        ),
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_full_marks(grader, write_tree, kind):
    name, content = FILES[kind]
    report = grader.grade("alert-report", write_tree({name: content}) / name)
    assert report.percent == 100, report.message
    assert report.problems == []


def test_a_failing_cell_is_named_and_the_others_count(grader, make_challenge, write_tree):
    hidden = "from solution import a, b\ndef test_a(): assert a == 1\ndef test_b(): assert b() == 2"
    challenge = make_challenge("a = 1\ndef b(): return 2", hidden, toml="[limits]\nimport_cpu_seconds = 0.3")
    cells = notebook("a = 1", "x = 1\n1 / 0", "def (", "while True: pass", "def b(): return a + 1")
    report = grader.grade(challenge, write_tree({"work.ipynb": cells}))
    assert report.score == 2
    assert report.problems == []
    assert [note[:6] for note in report.notes] == ["Cell 2", "Cell 3", "Cell 4"]
    assert "It stopped at `1 / 0`" in report.notes[0]
