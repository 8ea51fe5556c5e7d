"""A challenge with every kind of question, and a student's work folder for it."""

import json

import pytest

from grader import load_challenge
from grader.student.handout import handout_files
from grader.student.starting import start_in

REFERENCE = """\
import sys

def double(x):
    return 2 * x

def total():
    return sum(map(int, open("data/numbers.txt")))

if __name__ == "__main__":
    print(double(int(input())), *sys.argv[1:])
"""
WRONG = REFERENCE.replace("2 * x", "x * x")
PUBLIC = """
    import pytest
    from solution import double, total

    @pytest.mark.question("basics")
    @pytest.mark.hint("Twice, not squared")
    @pytest.mark.parametrize("x", [2, 3])
    def test_double(x):
        assert double(x) == x + x

    @pytest.mark.question("strict")
    def test_data():
        assert total() == 6

    @pytest.mark.question("strict")
    def test_random(rng):
        x = int(rng.integers(10, 10**9))
        assert double(x) == x + x

    @pytest.mark.points(0.1)
    def test_script(run_script):
        done = run_script(["é"], "2\\n")
        assert (done.returncode, done.stdout) == (0, "4 é\\n")
"""
HIDDEN = '''
    import pytest
    from solution import double

    @pytest.mark.question("basics")
    @pytest.mark.hint("SECRET")
    @pytest.mark.parametrize("x", [pytest.param(0, id="SECRET")])
    def test_SECRET(x):
        """SECRET"""
        assert double(x) == 0

    @pytest.mark.question("strict")
    @pytest.mark.points(2)
    def test_zero():
        assert double(0) == 0

    @pytest.mark.question("unseen")
    def test_two():
        assert double(2) == 4
'''
SETTINGS = """
    forbid = ["numpy.multiply"]
    [limits]
    test_cpu_seconds = 0.3
    [questions.basics]
    points = 10
    [questions.strict]
    points = 8
    all_or_nothing = true
    [questions.unseen]
    [questions.essay]
    points = 5
    manual = true
"""
PRIVATE = {
    "conftest.py": """
        # SECRET
        import pytest

        def pytest_collection_modifyitems(items):
            for item in items:
                if item.name == "test_double[3]":
                    item.add_marker(pytest.mark.points(4))
    """,
    "held_out.csv": "SECRET",
    "mistakes/squares.py": f'"""SECRET"""\n{WRONG}',
    "accepted/adds.py": f"# SECRET\n{REFERENCE}",
}


@pytest.fixture
def challenge(make_challenge):
    files = PRIVATE | {"data/numbers.txt": "1\n2\n3\n", "prompt.md": "Write `double` and `total`."}
    return make_challenge(f"# SECRET\n{REFERENCE}", HIDDEN, PUBLIC, SETTINGS, files)


@pytest.fixture
def start(native_grader, tmp_path):
    def start(challenge):
        start_in(tmp_path / "work", handout_files(load_challenge(challenge), native_grader))
        return tmp_path / "work"

    return start


@pytest.fixture
def work(start, challenge):
    folder = start(challenge)
    (folder / "solution.py").write_text(REFERENCE)
    return folder


def notebook(*cells):
    code = [
        {"cell_type": "code", "source": cell, "metadata": {}, "outputs": [], "execution_count": None}
        for cell in cells
    ]
    return json.dumps({"cells": code, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
