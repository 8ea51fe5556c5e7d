import json
import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest

from grader.batch.format_1 import is_same_notebook
from grader.errors import Rejected
from grader.lms.downloads import open_download
from grader.submission.magics import read_magics
from grader.submission.model import Submission
from grader.submission.reader import read_submission, read_upload


def notebook(*sources):
    cells = [nbformat.v4.new_markdown_cell("# Title"), *map(nbformat.v4.new_code_cell, sources)]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode()


@pytest.mark.parametrize(
    ("cell", "plain", "skipped"),
    [
        ("%%time\nx = 1", "\nx = 1", []),
        ("\n%%capture out\n!ls\nx = 1", "\n\n\nx = 1", ["!ls"]),
        ("%%bash\nx=1\n", "\n\n", ["%%bash"]),
        ("%%writefile a.py\nx = 1", "\nx = 1", []),
        ("%%writefile a.txt\nx = 1", "\n", []),
        ("%run -i lib/helper.py 3", "from helper import *", []),
        (">>> x = (1,\n... 2)", "x = (1,\n2)", []),
        ("%time x = f()", "x = f()", []),
        ("x = %time f()", "x = f()", []),
        ("%time x = f(1,\n  2)", "x = f(1,\n  2)", []),
        ("x = !ls\ny = 1", "\ny = 1", ["x = !ls"]),
        ("np.sum?\n??f\ny = 1", "\n\ny = 1", []),
        ("if x:\n    !pip install a\ny = 1", "if x:\n    pass\ny = 1", ["!pip install a"]),
        ("!pip install a \\\n  b\ny = 1", "\n\ny = 1", ["!pip install a \\"]),
        ("pip install a\ny = 1", "\ny = 1", ["pip install a"]),
        ("!echo it's (\n%pwd\ny = 1", "\n\ny = 1", ["!echo it's ("]),
        ("get_ipython().system('ls')\ny = 1", "pass\ny = 1", ["!ls"]),
        ("  x = 1\n  y = 2", "x = 1\ny = 2", []),
    ],
)
def test_magics(cell, plain, skipped):
    assert read_magics(cell) == (plain, tuple(skipped))


@pytest.mark.parametrize(
    "code",
    [
        "x = (7\n     % 3)",
        "x = (a\n!= b)",
        "x = 7 \\\n  % 3",
        "x = '''\n%time\n!ls\nwhy?\n'''",
        'x = ["\\")", # )\n     a\n%b]',
        "x = 'a\\\n!b'",
        "x = a != b  # really?",
        "x = '%d' %n",
        "print('a=%time b')",
    ],
)
def test_python_that_looks_like_a_magic_is_untouched(code):
    assert read_magics(code) == (code, ())
    assert read_magics(f"%pwd\n{code}\n%pwd") == (f"\n{code}\n", ())


def test_cells_keep_their_numbers_and_a_broken_one_stays_out_of_the_script():
    upload = notebook("!pip install a\nx = 1", "def f(:", "from __future__ import annotations\ny = x + 1")
    submission = read_upload({"Untitled.ipynb": upload}, ["solution"])
    assert submission.cells["solution.py"][:2] == [(2, "!pip install a\nx = 1"), (3, "def f(:")]
    assert [note.partition("skipped: ")[2] for note in submission.notes] == ["`!pip install a` (cell 2)."]
    assert submission.shown_name("solution.py") == "Untitled.ipynb"
    assert list(submission.files) == ["solution.py"]
    names = {}
    exec(submission.files["solution.py"], names)
    assert names["y"] == 2


@pytest.mark.parametrize("name", ["a.ipynb", "a.ipynb.json", "a.ipynb.txt", "solution.py"])
def test_a_notebook_under_any_ending_and_with_a_bom(name):
    submission = read_upload({name: b"\xef\xbb\xbf" + notebook("x = 'é'\r\ny = 2")}, ["solution"])
    assert submission.cells == {"solution.py": [(2, "x = 'é'\ny = 2")]}


def test_an_old_format_is_converted():
    cell = {"cell_type": "code", "input": ["x = 1"], "language": "python", "outputs": [], "metadata": {}}
    old = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": [cell]}]}
    assert read_upload({"a.ipynb": json.dumps(old).encode()}, ["solution"]).cells["solution.py"] == [
        (1, "x = 1")
    ]


@pytest.mark.parametrize("content", [b"", b"[]", b"3", b'{"cells": [3]}', b'{"worksheets": 1}', b"[" * 9999])
def test_a_damaged_notebook(content):
    with pytest.raises(Rejected, match="not a readable notebook"):
        read_upload({"a.ipynb": content}, ["solution"])


def test_git_conflict_markers_are_named():
    conflicted = notebook("x = 1").replace(b' "cells"', b'<<<<<<< HEAD\r\n=======\n>>>>>>> main\n "cells"')
    with pytest.raises(Rejected, match=r"git conflict markers .* from line 2\. Open it in a text editor"):
        read_upload({"a.ipynb": conflicted}, ["solution"])


def test_a_notebook_with_code_only_in_text_cells_is_told_so():
    content = json.dumps({"cells": [{"cell_type": "markdown", "source": ["def f():\n", "    return 1"]}]})
    with pytest.raises(Rejected, match="has its code in text cell 1"):
        read_upload({"a.ipynb": content.encode()}, ["solution"])


@pytest.mark.parametrize("how", ["file", "folder", "zip", "download"])
def test_a_20_mb_notebook_of_plots_is_read_and_its_plots_stay_out(how, tmp_path):
    plot = {"output_type": "display_data", "data": {"image/png": "iVBORw0K" * 25_000}, "metadata": {}}
    cells = [{"cell_type": "code", "source": f"x{n} = {n}", "outputs": [plot]} for n in range(105)]
    path = tmp_path / "work/plots.ipynb"
    path.parent.mkdir()
    path.write_text(json.dumps({"cells": cells}))
    assert path.stat().st_size > 20 << 20
    packed = shutil.make_archive(tmp_path / "a_1_2_work", "zip", path.parent)
    if how == "download":
        with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
            archive.write(packed, "a_1_2_work.zip")
            archive.write(path, "b_3_4_plots.ipynb")
        with open_download(tmp_path / "class.zip") as download:
            submissions = [entry.load(["solution"]) for entry in download.entries]
    else:
        given = {"file": path, "folder": path.parent, "zip": Path(packed)}[how]
        submissions = [read_submission(given, ["solution"])]
    script = "".join(f"x{n} = {n}\n\n" for n in range(105)).encode()
    assert {tuple(submission.files.items()) for submission in submissions} == {(("solution.py", script),)}


@pytest.mark.parametrize(("last", "same"), [("x = 1", True), ("x = 2", False), ("x = 1\n%cd a", False)])
def test_a_notebook_stored_without_its_magics_is_recognised(last, same):
    typed = [
        "%matplotlib inline\n!ls\nfrom IPython.display import HTML\n%timeit f()",
        "%%writefile a.py\ny = 1",
    ]
    stored = Submission({"solution.py": b""}, {"solution.py": [(2, "\n\n\n"), (3, "\n"), (4, "\nx = 1")]})
    now = read_upload({"a.ipynb": notebook(*typed, f"%%time\n{last}")}, ["solution"])
    assert is_same_notebook(stored, now) is same
