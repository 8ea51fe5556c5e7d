import json

import pytest

from grader.report import Frame
from grader.submission.forbid import find_forbidden
from grader.submission.reader import read_upload

RULES = ["sklearn", "numpy.linalg.norm", "sorted", "sum", "statistics"]


def frames(files):
    submission = read_upload({name: text.encode() for name, text in files.items()}, ["solution"])
    return [problem.traceback[0] for problem in find_forbidden(submission, RULES)]


@pytest.mark.parametrize(
    "code",
    [
        "import sklearn",
        "import os, sklearn.metrics as m",
        "from sklearn.metrics import f1_score",
        "from sklearn import *",
        "from numpy.linalg import norm as length",
        "import numpy as np\nnp.linalg.norm(x)",
        "import numpy.linalg\nf = numpy.linalg.norm",
        "from numpy import linalg as la\nla.norm(x)",
        "from numpy.linalg import *\nnorm(x)",
        "from numpy import *\nlinalg.norm(x)",
        "import numpy as np\nla, n = np.linalg, 1\nla.norm(x)",
        "def f(x):\n    import numpy as q\n    return q.linalg.norm(x)",
        "def g():\n    global np\n    import numpy as np\ndef f(x): return np.linalg.norm(x)",
        "sorted(x)",
        "sorted = sorted(x)",
        "def f(sum=sum): pass",
        "def g(sorted): pass\ndef f(x): return sorted(x)",
        "class A:\n    def sum(self, x):\n        return sum(x)",
        "[sum for sum in x]\nsum(x)",
        "f'{sum(x)}'",
        "import builtins\nbuiltins.sorted(x)",
        "__builtins__['sorted'](x)",
        "__import__('sklearn.metrics')",
        "__import__('numpy.random').linalg.norm(x)",
        "from importlib import import_module as load\nload('numpy.linalg').norm(x)",
        "import numpy as np\ngetattr(np.linalg, 'norm')(x)",
        "import sys\nsys.modules['sklearn']",
    ],
)
def test_found_once_on_the_last_line(code):
    assert [frame.line for frame in frames({"solution.py": code})] == [code.count("\n") + 1]


@pytest.mark.parametrize(
    "code",
    [
        "# import sklearn\n'''sorted(x)'''",
        "import sklearn_extra",
        "import numpy as np\nnp.linalg.normalise(x), np.sum(x), x.sum(), f(sorted=True)",
        "def f(x): return sorted(x)\ndef sorted(x): return x",
        "def f(xs):\n    sum = 0\n    for x in xs:\n        sum += x\n    return sum",
        "sum = 0\nprint(sum)",
        "def f():\n    sum = 0\n    def g():\n        nonlocal sum\n        sum += 1\n        return sum",
        "def f(xs):\n    [(sum := x) for x in xs]\n    return sum",
        "[sum * 2 for sum in xs], lambda sorted: sorted",
        "import numpy as np\ndef f(np): return np.linalg.norm",
        "from numpy.linalg import *\ndef norm(x): pass\nnorm(1)",
        "from numpy import *\nsum(x)",
        "from scipy.stats import norm\nnorm.pdf(0)",
        "statistics = {}\nstatistics.get(1)\ndef f(): return sklearn",
        "a = b\nb = a\na.norm",
        "import sklearn\ndef f(:",
        "x = " + "+".join(["1"] * 900),
    ],
    ids=lambda code: code[:60],
)
def test_no_false_alarm(code):
    assert frames({"solution.py": code}) == []


def test_helpers_count_but_files_that_never_run_do_not():
    files = {"solution.py": "import helper", "helper.py": "import sklearn", "scratch.py": "import sklearn"}
    assert [frame.file for frame in frames(files)] == ["helper.py"]


@pytest.mark.parametrize(
    "code", ["from helper import np\nnp", "from helper import *\nnp", "import helper\nhelper.np"]
)
def test_aliases_are_followed_through_a_helper(code):
    found = frames({"solution.py": f"{code}.linalg.norm(x)", "helper.py": "import numpy as np"})
    assert [(frame.file, frame.line) for frame in found] == [("solution.py", 2)]


def test_the_students_own_module_is_not_the_library():
    code = "import statistics\nfrom statistics import *\nstatistics.mean(sum(x))"
    assert frames({"solution.py": code, "statistics.py": "def mean(x): pass\ndef sum(x): pass"}) == []


@pytest.mark.parametrize(
    "code", ["from sklearn.svm import SVC", "import sklearn.svm", "import sklearn\nsklearn.svm.SVC()"]
)
def test_an_empty_file_named_like_the_library_hides_nothing(code):
    assert len(frames({"solution.py": code, "sklearn.py": ""})) == 1


def test_a_notebook_is_reported_by_cell_under_its_own_name():
    sources = ["import numpy as np", "def f(:", "%%time\nnp.linalg.norm(x)"]
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})
    assert frames({"hw.ipynb": notebook}) == [
        Frame(file="hw.ipynb", line=2, cell=3, code="np.linalg.norm(x)")
    ]
