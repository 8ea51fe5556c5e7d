"""What the starter tells the reader: which file is the work, and what was left out."""

import json

import pytest

from grader.errors import Rejected
from grader.submission.reader import read_upload
from grader.submission.starter import Starter

GIVEN = '"""Sums."""\nRATE = 2\n\ndef double(x):\n    """Twice x."""\n    return 0  # to do\n'
WORK = "def double(x):\n    return 2 * x\n"
SCRATCH = "def doodle():\n    return 1\n"
UTILS = "def times(a, b):\n    return a * b\n"


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})


def encoded(files):
    return {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}


def read(files, given=None, modules=("solution",), finished=(), names=None):
    given = encoded({"solution.py": GIVEN} if given is None else given)
    return read_upload(encoded(files), modules, Starter(given, names or {"solution": ["double"]}, finished))


@pytest.mark.parametrize(
    "untouched",
    [
        GIVEN,
        "\ufeff" + GIVEN.replace("\n", "\r\n"),
        "# A. Student\n" + GIVEN.replace("Sums.", "Mine.").replace(" = ", "="),
        "import math\n\ndef double(x):\n    raise NotImplementedError('an earlier starter')\n",
        "",
    ],
    ids=["as given", "saved on Windows", "comments and layout", "stubs", "emptied"],
)
@pytest.mark.parametrize(
    "name", ["hw.py", "solution (1).py", "solution_final.py", "mine/solution.py", "solution.ipynb", "a.ipynb"]
)
def test_work_is_graded_and_not_the_starter_beside_it(untouched, name):
    work = notebook(WORK) if name.endswith(".ipynb") else WORK
    submission = read({"solution.py": untouched, name: work, "scratch.py": SCRATCH})
    assert submission.files["solution.py"].decode().strip() == WORK.strip()
    assert submission.notes[0].startswith(f"Graded {name}, and not ")


def test_a_starter_notebook_that_was_only_run_is_untouched():
    given = notebook("%matplotlib inline", GIVEN, "import grader\ngrader.check()")
    ran = json.loads(given)
    ran["cells"][1] |= {"outputs": [{"text": "0"}], "execution_count": 1}
    ran["cells"].append({"cell_type": "code", "source": ""})
    submission = read({"solution.ipynb": json.dumps(ran), "hw.py": WORK}, {"solution.ipynb": given})
    assert (submission.files, submission.cells) == ({"solution.py": WORK.encode()}, {})


def test_a_starter_under_another_name_is_no_rival():
    assert read({"starter.py": GIVEN, "hw.py": WORK}).files["solution.py"] == WORK.encode()


@pytest.mark.parametrize("other", [SCRATCH, "from solution import double\nprint(double(2))\n"])
def test_a_starter_may_earn_points_so_a_file_that_is_not_the_work_does_not_replace_it(other):
    assert read({"solution.py": GIVEN, "other.py": other}).files["solution.py"] == GIVEN.encode()


def test_an_edited_starter_is_the_work():
    edited = GIVEN.replace("return 0", "return x + x")
    assert read({"solution.py": edited, "hw.py": WORK}).files["solution.py"] == edited.encode()


def test_a_helper_that_the_untouched_file_imports_stays_a_helper():
    given = "from answers import double\n"
    submission = read({"solution.py": given, "answers.py": WORK}, {"solution.py": given})
    assert submission.files == encoded({"solution.py": given, "answers.py": WORK})


def test_work_with_a_syntax_error_is_still_the_work():
    assert read({"solution.py": GIVEN, "hw.py": "def double(x:\n"}).files["solution.py"] == b"def double(x:\n"


def test_a_script_replaces_a_blank_starter():
    blank = {"solution.py": "# Your code here.\n"}
    assert read(blank | {"hw.py": "print(input())"}, blank).files == {"solution.py": b"print(input())"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.py": WORK, "b.py": WORK + "x = 1"}, "a.py or b.py"),
        ({"hw.py": "from solution import RATE\n" + WORK}, "still the starter, and hw.py imports it"),
        ({"hw.py": WORK.encode() + b"x = '\xe9'"}, "hw.py is not UTF-8"),
    ],
)
def test_in_doubt_the_starter_is_not_graded(files, message):
    with pytest.raises(Rejected, match=message):
        read({"solution.py": GIVEN} | files)


def test_each_of_several_modules_finds_its_own_work():
    given = {"stack.py": "def push(): return 0\ndef top(): return 0", "heap.py": "def push(): return 1\ndef least(): return 1"}  # fmt: skip
    mine = "def push(): return 2\ndef least(): return 2"
    submission = read(given | {"part2.py": mine}, given, ["heap", "stack"])
    assert submission.files == encoded({"stack.py": given["stack.py"], "heap.py": mine})


@pytest.mark.parametrize("name", ["solution.py", "hw.py", "utils_homework.py", "work/a.ipynb"])
def test_what_came_with_the_starter_is_supplied(name):
    given = {"solution.py": GIVEN, "utils.py": UTILS, "words/a.txt": "a\r\n"}
    work = notebook(WORK) if name.endswith(".ipynb") else WORK
    submission = read({name: work}, given, ["solution", "utils"], finished=["utils"])
    assert submission.files.pop("solution.py").decode().strip() == WORK.strip()
    assert submission.files == encoded({"utils.py": UTILS, "words/a.txt": "a\r\n"})
    assert submission.notes == ["Not handed in, and taken from the starter: utils.py and words/a.txt."]


def test_the_students_version_of_a_given_file_is_kept_even_without_its_folder():
    given = {"solution.py": GIVEN, "utils.py": UTILS, "words/a.txt": "a"}
    files = read({"solution.py": WORK, "utils.py": SCRATCH, "a.txt": "mine"}, given).files
    assert (files["utils.py"], files["words/a.txt"]) == (SCRATCH.encode(), b"mine")


@pytest.mark.parametrize("name", ["cart.py", "shop/cart.py", "week 3/cart.py"])
def test_one_file_of_a_package_goes_to_its_place(name):
    given = {"shop/__init__.py": "", "shop/cart.py": GIVEN, "shop/prices.py": UTILS}
    assert read({name: WORK}, given, ["shop"]).files == encoded(given | {"shop/cart.py": WORK})


def test_nothing_is_supplied_over_a_module_of_another_shape_or_a_file_in_the_way():
    given = {"shop/__init__.py": "", "shop/cart.py": GIVEN, "words/a.txt": "a", "notes": "b"}
    files = {"shop.py": WORK, "words": "c", "notes/d.txt": "d"}
    assert read(files, given, ["shop"]).files == encoded(files)


def test_the_starter_does_not_make_an_empty_upload_gradable():
    with pytest.raises(Rejected, match="is empty"):
        read({"solution.py": ""}, {"solution.py": GIVEN, "utils.py": UTILS})


def test_a_corrected_helper_does_not_make_the_same_upload_a_new_attempt():
    starters = [{"solution.py": GIVEN} | more for more in ({}, {"utils.py": UTILS}, {"utils.py": SCRATCH})]
    assert len({read({"solution.py": WORK}, given).digest for given in starters}) == 1
