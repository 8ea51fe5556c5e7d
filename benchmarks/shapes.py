"""Challenges that each use one feature at a given size, with a submission."""

import json
import random
from base64 import b64encode
from collections.abc import Callable
from typing import NamedTuple

_DOUBLE = "def double(n):\n    return 2 * n\n"
_STACK = """class Stack:
    def __init__(self): self.items = []
    def push(self, item): self.items.append(item)
    def pop(self): return self.items.pop()
"""
_PLOT = """import matplotlib.pyplot as plt
def bars(heights):
    ax = plt.subplots()[1]
    ax.bar(range(len(heights)), heights)
    return ax
"""


class Sample(NamedTuple):
    challenge: dict[str, str]
    work: dict[str, str]


def _sample(solution: str, case: str, count: int = 1, settings: str = "", marks: str = "") -> Sample:
    """`case` is the body of a test that runs for each `n` below `count`, once in public and once hidden."""
    tests = "import pytest, solution\n" if "solution." in case else "import pytest\n"
    tests += f"{marks}\n@pytest.mark.parametrize('n', range({count}))\n"
    tests += f"def test_it(n{', run_script' * ('run_script' in case)}):\n    {case}\n"
    files = {"challenge.toml": f'title = "Sample"\n{settings}', "prompt.md": solution, "starter.py": ""}
    files |= {"reference.py": solution, "test_public.py": tests, "test_hidden.py": tests}
    return Sample(files, {"solution.py": solution})


def _cell(source: str, **more: object) -> dict[str, object]:
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": 1} | more


def _notebook(cells: list[dict[str, object]]) -> str:
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def exact(cases: int, settings: str = "") -> Sample:
    return _sample(_DOUBLE, "assert solution.double(n) == 2 * n", cases // 2, settings)


def failing(cases: int) -> Sample:
    return exact(cases)._replace(work={"solution.py": _DOUBLE.replace("2 *", "-1 +")})


def checked(cases: int, marks: str = "") -> Sample:
    return _sample(_STACK, "s = solution.Stack(); s.push(n); assert s.pop() == n", cases // 2, marks=marks)


def in_process(cases: int) -> Sample:
    return checked(cases, "@pytest.mark.in_process")


def scripts(cases: int) -> Sample:
    return _sample(
        "print(2 * int(input()))", "assert int(run_script([], str(n)).stdout) == 2 * n", cases // 2
    )


def plots(cases: int) -> Sample:
    case = "assert [bar.get_height() for bar in solution.bars([n, 5]).patches] == [n, 5]"
    return _sample(_PLOT, case, cases // 2, 'packages = ["matplotlib"]')


def data_files(count: int, size: int = 100) -> Sample:
    reading = "def size(n):\n    with open(f'data/{n}.txt') as file:\n        return len(file.read())\n"
    sample = _sample(reading, f"assert solution.size(0) == {size}", 10)
    sample.challenge.update({f"data/{n}.txt": random.randbytes(size // 2).hex() for n in range(count)})
    return sample


def data_mb(size: int) -> Sample:
    return data_files(1, size << 20)


def long_file(lines: int) -> Sample:
    helpers = "".join(f"def helper_{n}(x):\n    return math.sqrt(x) + {n}\n" for n in range(lines // 2))
    return exact(2, 'forbid = ["numpy"]')._replace(work={"solution.py": f"import math\n{helpers}{_DOUBLE}"})


def notebook(cells: int) -> Sample:
    sources = [f"%%time\nvalue_{n} = sum(range({n}))\nprint(value_{n})" for n in range(cells - 1)] + [_DOUBLE]
    return exact(2)._replace(work={"solution.ipynb": _notebook(list(map(_cell, sources)))})


def saved_plots(count: int) -> Sample:
    images = (b64encode(b"\x89PNG\r\n\x1a\n" + random.randbytes(100_000)).decode() for _ in range(count))
    outputs = ([{"output_type": "display_data", "data": {"image/png": image}}] for image in images)
    cells = [_cell(_DOUBLE), *(_cell("x = 1", outputs=each) for each in outputs)]
    return exact(2)._replace(work={"solution.ipynb": _notebook(cells)})


def master(questions: int) -> Sample:
    cells, answered = [], []
    for n in range(questions):
        answer = f"def times_{n}(x):\n    ### BEGIN SOLUTION\n    return {n} * x\n    ### END SOLUTION"
        public = f"assert times_{n}(1) == {n}"
        hidden = f"\n### BEGIN HIDDEN TESTS\nassert times_{n}(3) == {3 * n}\n### END HIDDEN TESTS"
        solution = {"nbgrader": {"grade_id": f"answer_{n}", "solution": True}}
        test = {"nbgrader": {"grade_id": f"test_{n}", "grade": True, "points": 1}}
        cells += [_cell(answer, metadata=solution), _cell(public + hidden, metadata=test)]
        answered += [_cell(f"def times_{n}(x):\n    return x * {n}", metadata=solution)]
        answered += [_cell(public, metadata=test)]
    files = {"challenge.toml": 'title = "Sample"', "master.ipynb": _notebook(cells)}
    return Sample(files, {"solution.ipynb": _notebook(answered)})


def student_tests(faults: int) -> Sample:
    """The student writes one case for each fault."""
    files = exact(2 * faults, "student_tests = true").challenge | {"starter.py": _DOUBLE}
    del files["test_public.py"]
    files["test_reference.py"] = files.pop("test_hidden.py")
    for n in range(faults):
        files[f"mistakes/at_{n}.py"] = f'"""Fault {n}."""\n{_DOUBLE.rstrip()} + (n == {n})\n'
    return Sample(files, {"test_solution.py": files["test_reference.py"]})


SHAPES: dict[str, tuple[Callable[[int], Sample], int, int]] = {
    "exact cases": (exact, 10, 1000),
    "failing cases": (failing, 10, 1000),
    "checked cases": (checked, 10, 1000),
    "in_process cases": (in_process, 10, 1000),
    "script cases": (scripts, 2, 40),
    "plot cases": (plots, 2, 40),
    "data files": (data_files, 1, 1000),
    "MB of data": (data_mb, 1, 20),
    "lines": (long_file, 100, 10_000),
    "cells": (notebook, 2, 500),
    "saved plots": (saved_plots, 1, 100),
    "master questions": (master, 2, 200),
    "faults for tests": (student_tests, 2, 40),
}
"""What is counted: its sample, a small size and a large one."""
