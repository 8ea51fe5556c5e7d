"""A notebook that is right after "Restart and run all" is right here, and a fault in one is said once."""

import json
import subprocess
import sys

import pytest
from jupyter_client.manager import start_new_kernel

from grader.course.disclosure import public_part

# Each habit is some cells, and the value that they leave in `x`. A real kernel vouches for the values.
HABITS = {
    "writefile": (["%%writefile a.py\nN = 1", "%%writefile -a a.py\nN += 1", "from a import N as x"], 2),
    "run": (["%%file b.py\nimport sys\nx = __name__, sys.argv[1]", "%run b.py 7"], ("__main__", "7")),
    "cd": (["%cd data", "x = open('k.txt').read()", "cd .."], "2"),
    "import after cd": (["%cd data", "%%writefile c.py\nx = 3", "from c import x", "%cd -"], 3),
    "automagic": (["env WHO=pump", "import os\nx = os.environ['WHO']"], "pump"),
    "display": (["from IPython.display import *\nclear_output()\ndisplay(HTML('<p>'))\nx = 4"], 4),
    "get_ipython": (["get_ipython().run_cell_magic('time', '', 'x = 5')"], 5),
    "main guard": (["if __name__ == '__main__':\n    x = 6"], 6),
    "time": (["%%time\ny = %time 3 + 4\nx = y"], 7),
    "timeit": (["t = %timeit -n 2 -r 3 -o -q 1 + 1\nx = t.best >= 0"], True),
    "capture": (["%%capture out\nprint('a')\ndisplay(8)", "x = out.stdout, out.outputs[0].data['text/plain']"], ("a\n", "8")),
    "last value": (["4 + 5", "x = _"], 9),
    "prompts": ([">>> x = (1 +\n...  9)"], 10),
    "margin": (["\n   x = 10\n   x += 1"], 11),
    "await": (["import asyncio\nx = await asyncio.sleep(0, 12)"], 12),
    "shell": (["!echo a \\\n  b\nlines = !true\nx = list(lines)"], []),
    "extensions": (["%load_ext autoreload\n%autoreload 2\nlen?\nx = 13"], 13),
    "future": (["from __future__ import annotations", "def f(a: Later): pass\nx = f.__annotations__"], {"a": "Later"}),
    "pickle": (["import pickle\nclass P: n = 14\nx = pickle.loads(pickle.dumps(P())).n"], 14),
    "not on Colab": (["try:\n    import google.colab\n    x = True\nexcept ImportError:\n    x = False"], False),
    "find_spec": (["import importlib.util\nx = importlib.util.find_spec('no_such_module')"], None),
}  # fmt: skip
VALUES = {name: value for name, (_, value) in HABITS.items()}
OBJECTS = """
class Empty(Exception): pass
class Stack:
    def pop(self): raise Empty("none")
def first_line(path): return open(path).readline()
"""
CELLS = [
    "seen = {}",
    *(cell for name, (cells, _) in HABITS.items() for cell in [*cells, f"seen[{name!r}] = x"]),
    OBJECTS,
]
PUBLIC = f"""
import inspect, pytest
from unittest import mock
from solution import Empty, Stack, first_line, seen
both_runs = pytest.mark.parametrize("run", [0, pytest.param(1, marks=pytest.mark.in_process)])
@both_runs
def test_habits(run): assert seen == {VALUES!r}
@both_runs
def test_objects(run):
    with pytest.raises(Empty): Stack().pop()
    assert inspect.getsource(Stack).startswith("class Stack:")
    assert "raise Empty" in inspect.getsource(Stack.pop)
    with mock.patch("builtins.open", mock.mock_open(read_data="a")): assert first_line("none") == "a"
@both_runs
def test_script(run, run_script): assert run_script().returncode == 0
"""
SUMS = "def double(x):\n    return 2 * x\ndef triple(x):\n    return 3 * x\n"
SUMS_TESTS = "import solution\ndef test_2(): assert solution.double(2) == 4\ndef test_3(): assert solution.triple(2) == 6"
BOTH_RUNS = (
    f"import pytest\n{SUMS_TESTS}\n@pytest.mark.in_process\ndef test_plain(): assert solution.double(3) == 6"
)


def notebook(*cells):
    """A cell is its code, or (type, text)."""
    pairs = [("code", cell) if isinstance(cell, str) else cell for cell in cells]
    return json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in pairs]}).encode()


def failures(report):
    assert report.status == "graded", report.error_detail or report.message
    return [(case.node_id, case.message, case.evidence) for case in report.tests if case.verdict != "passed"]


def in_a_kernel(cells, expression, folder, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(folder / name))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    manager, client = start_new_kernel(cwd=str(folder))
    try:
        for cell in cells:
            reply = client.execute_interactive(cell, output_hook=id, timeout=60, user_expressions={"it": expression})  # fmt: skip
            assert reply["content"]["status"] == "ok", cell
        return eval(reply["content"]["user_expressions"]["it"]["data"]["text/plain"])
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def plain_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not in_process"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


@pytest.fixture
def habits(make_challenge):
    return make_challenge(f"seen = {VALUES!r}{OBJECTS}", public=PUBLIC, files={"data/k.txt": "2"})


@pytest.fixture
def grade(native_grader, make_challenge, write_tree):
    """Grades cells, or one .py file, against the sums."""

    def run(*cells, script=None, public=BOTH_RUNS, **more):
        challenge = make_challenge(SUMS, public=public, **({"files": {"data/k.txt": "2"}} | more))
        files = {"solution.py": script.encode()} if script else {"hw.ipynb": notebook(*cells)}
        return native_grader.grade(challenge, write_tree(files))

    return run


def test_a_real_kernel_gives_those_values(write_tree, monkeypatch):
    assert in_a_kernel(CELLS, "seen", write_tree({"data/k.txt": "2"}), monkeypatch) == VALUES


def test_grading_gives_them_in_both_runs(grader, habits, write_tree):
    report = grader.grade(habits, write_tree({"hw.ipynb": notebook(*CELLS)}))
    assert (failures(report), report.problems) == ([], [])
    (note,) = report.notes
    assert note.startswith("Shell commands and Colab's own calls do nothing")


def test_so_do_check_and_plain_pytest(habits, cli, tmp_path):
    assert cli("start", habits, "work").returncode == 0
    work = tmp_path / "work"
    (work / "solution.py").unlink()
    (work / "solution.ipynb").write_bytes(notebook(*CELLS))
    assert "6 of 6" in cli("check", cwd=work).stdout
    # There, no file holds the cells for `inspect` to find a class in.
    (work / "test_public.py").write_text(PUBLIC.replace("assert inspect.getsource(Stack)", "# "))
    assert "3 passed, 3 deselected in" in plain_pytest(work)


def test_each_cell_starts_with_no_figure_and_none_is_drawn(
    native_grader, make_challenge, write_tree, tmp_path, monkeypatch
):
    reference = "import matplotlib.pyplot as plt\nbars, drawn = [2, 1, 3], []\ndef plot():\n    plt.figure(); plt.plot([1]); plt.show()"
    cells = [
        "%matplotlib inline\nimport matplotlib.pyplot as plt\nbars, drawn = [], []\nplt.bar([1], [1])",
        "plt.bar([1, 2], [1, 2])\nbars.append(len(plt.gca().patches))\nplt.show()\nplt.bar([1], [1])\nbars.append(len(plt.gca().patches))",
        "plt.gcf().canvas.mpl_connect('draw_event', drawn.append)\nbars.append(len(plt.bar([1, 2, 3], 1)[0].axes.patches))\nplt.gcf()",
        "def plot():\n    plt.figure(); plt.plot([1]); plt.show()",
    ]
    assert in_a_kernel(cells, "bars", tmp_path, monkeypatch) == [2, 1, 3]
    public = """
    import pytest, solution
    def test_bars(): assert (solution.bars, solution.drawn) == ([2, 1, 3], [])
    @pytest.mark.in_process
    def test_plot():
        import matplotlib.pyplot as plt
        test_bars()
        solution.plot()
        assert len(plt.gca().lines) == 1
    """
    challenge = make_challenge(reference, public=public, toml='packages = ["matplotlib"]')
    assert failures(native_grader.grade(challenge, write_tree({"a.ipynb": notebook(*cells)}))) == []


@pytest.mark.parametrize(
    "cells",
    [
        [f"from google.colab import drive\nimport google.colab.files, math\ndrive.mount('/content/drive')\n{SUMS}"],
        [f"%pip install a\n%tensorflow_version 2.x\n%load_ext absent\n%matplotlib inline\n%cd /content\n{SUMS}"],
        ["%%bash\nexit 1", "ls", "%reset -f", SUMS],
        [f"%%writefile solution.py\n{SUMS}"],
        ["%%writefile solution.py\nold = 1", "import solution", f"%%writefile -a solution.py\n{SUMS}"],
        ["%cd data", "def double(x): return int(open('k.txt').read()) * x\ntriple = (3).__mul__"],
    ],
)  # fmt: skip
def test_nothing_is_lost_to(grade, cells):
    report = grade(*cells)
    assert (failures(report), report.problems) == ([], [])
    assert [note for note in report.notes if not note.startswith("Shell commands")] == []


def test_a_notebook_and_the_file_that_it_wrote_are_one_piece_of_work(
    native_grader, make_challenge, write_tree
):
    code = "def double(x):\n    return x / 0\n"
    work = write_tree({"solution.py": code, "solution.ipynb": notebook(f"%%writefile solution.py\n{code}")})
    frame = native_grader.grade(make_challenge(SUMS, public=SUMS_TESTS), work).tests[0].evidence.traceback[-1]
    assert (frame.file, frame.cell, frame.line, frame.code) == ("solution.ipynb", 1, 3, "return x / 0")


@pytest.mark.parametrize(
    "script",
    [
        f"# In[1]:\n\n\nget_ipython().run_line_magic('matplotlib', 'inline')\n1 / 0\n\n# In[ ]:\n\nget_ipython().run_cell_magic('time', '', {SUMS!r})",
        '"""a.ipynb\n\nAutomatically generated by Colab.\n"""\n!pip install a\nfrom google.colab import drive\ndrive.mount("a")\n'
        "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n"
        + "".join(f"# {line}\n" for line in SUMS.splitlines()),
        f"from IPython.display import clear_output\nclear_output()\n{SUMS}",
    ],
    ids=["Jupyter", "Colab", "by hand"],
)  # fmt: skip
def test_an_exported_script(grade, script):
    assert failures(grade(script=script)) == []


def test_an_ordinary_file_gets_no_shell_even_after_a_notebook(grade):
    grade(SUMS)
    check = "import builtins, sys\nassert 'IPython' not in sys.modules and not hasattr(builtins, 'display')\n"
    assert failures(grade(script=f"'''\n!pip\n'''\n{check}{SUMS}")) == []


@pytest.mark.parametrize("ending", ["while True: pass", "import os; os._exit(3)"])
def test_a_cell_that_ends_the_process_keeps_what_it_had_defined(grade, ending):
    cell = f"\n%%time\n!echo a \\\n b\n{SUMS}@eval\n@lambda f: f()\ndef stuck():\n    {ending}\ndouble = None"
    report = grade(cell, toml="[limits]\nimport_cpu_seconds = 0.3")
    assert (failures(report), report.problems) == ([], [])
    assert "It stopped at `@eval`" in report.notes[-1]


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (
            ["k = int(open('/content/drive/MyDrive/k.txt').read())", "two = k", "double = two.__mul__", "triple = (k + 1).__mul__"],
            ["'data/k.txt'", "Cells 2, 3 and 4 failed for the same reason", "`double` and `triple` undefined"],
        ),
        ([f"import numpy\nnumpy.loadtxt('/content/k.txt')\n{SUMS}"], ["'data/k.txt'"]),
        ([f"from google.colab import files\nfiles.upload()['k.txt']\n{SUMS}"], ["'data/k.txt'"]),
        ([f"import os\nos.chdir('/content/drive/MyDrive')\n{SUMS}"], ["Google Drive", "'data/'"]),
        ([f"print(k)\n{SUMS}", "k = 2"], ["`k` is defined only later, in cell 2", "Restart and Run All"]),
        ([("markdown", "```\ndef double(x):"), ("raw", "triple = 3"), "a = 1"], ["`double` is in text cell 1 and `triple` is in raw cell 2"]),
        ([f"input()\n{SUMS}"], ["nobody is there to type when a notebook is graded"]),
        ([SUMS.replace("):", ")", 1), "double(1)"], ["SyntaxError", "Cell 2 failed for the same reason"]),
        (["%%capture\nk = 1 / 0", "def double(x): return k * x\ntriple = double"], ["Cell 1 failed. ZeroDivisionError"]),
    ],
)  # fmt: skip
def test_one_cause_is_said_once(grade, cells, said):
    report = grade(*cells, public=SUMS_TESTS)
    (problem,) = report.problems
    assert [words for words in said if words not in problem.message] == [], problem.message
    assert not any("failed" in note for note in report.notes)
    assert not any("__main__" in (case.message or "") for case in report.tests)


def test_a_failing_cell_that_costs_nothing_is_a_note(grade):
    report = grade("print(1 / 0)", SUMS.replace("3 *", "4 *"), public=SUMS_TESTS)
    assert (report.score, report.problems) == (1, [])
    assert report.notes[0].startswith("Cell 1 failed. ZeroDivisionError")


def test_whether_a_cell_is_a_note_tells_nothing_of_hidden_cases(grade):
    hidden = "import solution\ndef test_big(): assert solution.double(9) == 18"
    right, wrong = (
        grade("k = 1 / 0", f"{SUMS}def double(x): return 2 * x if x < {limit} else k", public=SUMS_TESTS, hidden=hidden)
        for limit in (99, 9)
    )  # fmt: skip
    assert right.score > wrong.score
    assert public_part(right, "Friday") == public_part(wrong, "Friday")


@pytest.mark.parametrize(
    "cell",
    [
        "%time abs(1)",
        "time abs(1)",
        "%timeit -n 1 abs(1)",
        "%%timeit a = abs(1)\npass",
        "%%capture\n%prun -q abs(1)",
        ">>> abs(1)",
        "/abs 1",
        "abs(1)\nglobals()['a'] = !ls",
        "get_ipython().run_cell_magic('capture', '', 'abs(1)')",
        "%%writefile helper.py\nabs(1)",
    ],
)
def test_forbid_sees_the_code_that_magics_run(grade, cell):
    report = grade(SUMS, cell, public=SUMS_TESTS, toml='forbid = ["abs"]')
    assert [(problem.kind, problem.traceback[0].cell) for problem in report.problems] == [("forbidden", 2)]


@pytest.mark.parametrize("helper", ["tools.ipynb", "my-tools.ipynb", "my-tools.py"])
def test_what_run_names_is_run_and_read(native_grader, make_challenge, write_tree, helper):
    content = notebook("%pwd", f"{SUMS}abs(1)") if helper.endswith(".ipynb") else f"{SUMS}abs(1)"
    work = write_tree({"solution.ipynb": notebook(f"%run ./{helper}"), helper: content})
    assert failures(native_grader.grade(make_challenge(SUMS, public=SUMS_TESTS), work)) == []
    strict = make_challenge(SUMS, public=SUMS_TESTS, toml='forbid = ["abs"]')
    assert [problem.kind for problem in native_grader.grade(strict, work).problems] == ["forbidden"]
