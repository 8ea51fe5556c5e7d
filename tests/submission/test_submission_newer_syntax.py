"""The sandbox's Python may be newer than the one that reads a submission."""

import ast
import json

import pytest

from grader.errors import Rejected
from grader.submission.backport import as_older_python
from grader.submission.forbid import find_forbidden
from grader.submission.magics import plain_python
from grader.submission.reader import read_upload
from grader.submission.tokens import read_tokens

NEWER = [
    "def first[T: (int, str), *Ts, **P](xs: list[T]) -> T:\n    return USE(xs)",
    "class Box[\n    T = int,  # any\n](USE([])): pass",
    "type Pair[T] = tuple[T, T]\nif x: type Name = str\nUSE(x)",
    'x = f"{d["a"]} {"\\n".join(USE(d))!r:>{w["("]}}" "tail"',
    'x = f"{f"{f"{USE(x)=}"}"}"',
    'x = f"{\n    a  # it\'s (\n    % 3\n}{{sorted(x)}} \\N{DASH} {x:{USE(x)}}"',
    'x = rf"\\N{USE(x)} {"\'"}"',
    "x = t'{USE(x)} sorted(x)' t'{y!s}'",
    "try: pass\nexcept* A, b.B: USE(x)",
    "lazy import os\nlazy from os import path; USE(x)",
    "x = {**d for d in ds}, [*row for row in USE(rows)]",
]
# No Python has this, so it stands for what a later one may add.
UNKNOWN = (
    "def f(xs, sum):\n    total = sum\n    repeat xs until USE(xs) $ 'sorted':\n        x.sorted ?? sum\n"
)


def submitted(files):
    return read_upload({name: text.encode() for name, text in files.items()}, ["solution"])


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})


def lines(files, compiles=None):
    found = find_forbidden(submitted(files), ["sorted", "sum", "numpy.sort"], compiles)
    return [problem.traceback[0].line for problem in found]


@pytest.mark.parametrize("code", NEWER)
def test_the_rule_holds_in_newer_syntax_and_costs_honest_work_nothing(code):
    line = code[: code.index("USE")].count("\n") + 1
    assert lines({"solution.py": code.replace("USE", "sorted")}) == [line]
    assert lines({"solution.py": code.replace("USE", "list")}) == []


@pytest.mark.parametrize("code", NEWER)
def test_the_rewritten_code_is_python_3_11_on_the_same_lines(code):
    assert "".join(token.text for token in read_tokens(code)) == code
    older = as_older_python(code)
    assert ast.parse(older, feature_version=(3, 11)).body
    assert older.count("\n") == code.count("\n")


def test_scopes_are_kept():
    assert lines({"solution.py": "def f[T](sum: T):\n    return f'{sum['a']}'\nsum(x)"}) == [3]


@pytest.mark.parametrize("code", NEWER)
def test_a_cell_in_newer_syntax_stays_whole_among_magics_and_in_the_script(code):
    assert plain_python(f"%pwd\n{code}\n!ls") == f"\n{code}\n"
    assert code in submitted({"a.ipynb": notebook(code)}).files["solution.py"].decode()


@pytest.mark.parametrize("odd", ["type A = int", "$"])
@pytest.mark.parametrize(
    "imports",
    ["import os; import t_test", "from t_test import (\n    a,\n)", "if a: lazy import t_test", "exec(a)"],
)
def test_helpers_are_found(odd, imports):
    files = {"solution.py": f"{odd}\n{imports}", "t_test.py": "sorted(x)"}
    assert lines(files) == [1]


def test_a_driver_in_newer_syntax_is_not_taken_for_the_work():
    with pytest.raises(Rejected, match="not clear"):
        submitted({"try.py": 'import hw\nprint(f"{hw.f("a")}")', "hw.py": "def f(x): return x"})


def test_unknown_syntax_counts_only_where_the_sandbox_compiles_it():
    uses, honest = (UNKNOWN.replace("USE", name) for name in ("sorted", "list"))
    assert lines({"solution.py": uses}, lambda sources: [True]) == [3]
    assert lines({"solution.py": honest}, lambda sources: [True]) == []
    assert lines({"solution.py": uses}, lambda sources: [False]) == []
    cells = notebook("import numpy as q; $", "q.sort(x)", "sorted(x")
    assert lines({"a.ipynb": cells}, lambda sources: ["$" in source for source in sources]) == [1]


@pytest.mark.parametrize(
    "code",
    [
        "try: sorted(x)\nexcept A, B as e: pass",
        "print(f'{sorted(x)')",
        "x = f'{sorted(x)}\ny = 1",
        "x = f'{}{sorted(x)}' +",
        "def f[T(x): sorted(x)",
        "print sorted(x)",
    ],
)
def test_a_syntax_error_is_no_forbidden_use(code):
    assert lines({"solution.py": code}) == []
