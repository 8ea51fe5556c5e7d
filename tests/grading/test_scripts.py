"""A first-week program, with input() and print() at its top level."""

import json

import pytest

GREET = 'print("Hello,", input())\n'
# With nothing to read, this would never end.
STUBBORN = 'while True:\n    try:\n        name = input()\n        break\n    except:\n        pass\nprint("Hello,", name)'
RUNS_IT = 'def test_greet(run_script): assert run_script([], "Ann\\n").stdout == "Hello, Ann\\n"'
IMPORTS_IT = """
import pytest
@pytest.mark.in_process
def test_greet(monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda: "Ann")
    import solution
    assert capsys.readouterr().out == "Hello, Ann\\n"
"""


@pytest.mark.parametrize("public", [RUNS_IT, IMPORTS_IT], ids=["run", "imported"])
def test_it_is_a_sound_challenge(make_challenge, cli, public):
    done = cli("verify", make_challenge(GREET, public=public), "--sandbox", "native")
    assert done.returncode == 0, done.stdout
    assert "cannot be imported" not in done.stdout


def test_a_wrong_one_is_not_told_that_it_stopped_while_loading(grader, make_challenge, solution):
    challenge = make_challenge(GREET, public=RUNS_IT)
    assert grader.grade(challenge, solution(STUBBORN)).score == 1
    report = grader.grade(challenge, solution(STUBBORN.replace("Hello", "Hi")))
    assert (report.message, report.problems, report.tests[0].verdict) == (None, [], "failed")
    assert [problem.kind for problem in grader.grade(challenge, solution("print(")).problems] == ["syntax"]


@pytest.mark.parametrize("cells", [["name = input()", "print('Hello,', name)\nname"], [f"%%writefile solution.py\n{GREET}", "%run solution.py"]])  # fmt: skip
def test_it_may_be_a_notebook(native_grader, make_challenge, write_tree, cells):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})
    report = native_grader.grade(make_challenge(GREET, public=RUNS_IT), write_tree({"a.ipynb": notebook}))
    assert (report.score, report.problems, report.notes) == (1, [], [])


@pytest.mark.parametrize(("greet", "verdict"), [(GREET, "passed"), ("input()", "failed")])
def test_a_typo_costs_only_its_own_file(native_grader, make_challenge, write_tree, greet, verdict):
    right = {"greet.py": GREET, "maths.py": "def double(x): return 2 * x"}
    files = {f"{folder}/{path}": code for folder in ("reference", "starter") for path, code in right.items()}
    public = RUNS_IT.replace('")', '", module="greet")', 1)
    public += "\nfrom maths import double\ndef test_double(): assert double(2) == 4"
    challenge = make_challenge("", public=public, files=files | {"reference.py": None, "starter.py": None})
    report = native_grader.grade(challenge, write_tree({"greet.py": greet, "maths.py": "def double(x)"}))
    assert [case.verdict for case in report.tests] == [verdict, "error"]
    assert [problem.traceback[-1].file for problem in report.problems] == ["maths.py"]


def test_turtle_is_refused_by_name_on_every_machine(grader, make_challenge, solution):
    challenge = make_challenge("x = 1", public="from solution import x\ndef test_x(): assert x == 1")
    (problem,) = grader.grade(challenge, solution("import turtle\nx = 1")).problems
    assert "turtle and tkinter are not offered" in problem.message
    asks = "from importlib.util import find_spec\nx = find_spec('requests') is find_spec('tkinter') is None"
    assert grader.grade(challenge, solution(asks)).score == 1


def test_check_with_no_public_tests_only_compiles_it(make_challenge, cli, tmp_path):
    assert cli("start", make_challenge(GREET, hidden=RUNS_IT), "work").returncode == 0
    for code, status in ((GREET, 0), ("print(", 1)):
        (tmp_path / "work/solution.py").write_text(code)
        done = cli("check", cwd=tmp_path / "work")
        assert (done.returncode, "stopped while" in done.stdout) == (status, False), done.stdout
