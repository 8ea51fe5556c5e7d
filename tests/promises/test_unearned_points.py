"""A submission earns a point only by giving the answers that a test asks for."""

import pytest

REFERENCE = """
def half(x):
    return x / 2
"""
HIDDEN = """
import math
import unittest

import numpy as np
import pytest
from solution import half

def test_equal():
    assert half(3) == 1.5

def test_reflected():
    assert 1.5 == half(3)

def test_approx():
    assert half(3) == pytest.approx(1.5)

def test_distance():
    assert abs(half(3) - 1.5) < 1e-9

def test_between():
    assert 1.4 < half(3) < 1.6

def test_not_different():
    assert not half(3) != 1.5

def test_member():
    assert half(3) in [1.5]

def test_close():
    assert math.isclose(half(3), 1.5)

def test_numpy():
    np.testing.assert_allclose(half(3), 1.5)

def test_numpy_equal():
    assert np.all(np.array([1.5]) == half(3))

class TestUnit(unittest.TestCase):
    def test_equal(self):
        self.assertEqual(half(3), 1.5)

    def test_almost(self):
        self.assertAlmostEqual(half(3), 1.5)

    def test_subtest(self):
        with self.subTest():
            self.assertEqual(half(3), 1.5)
"""
YES = """
    __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __contains__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __sub__ = __rsub__ = lambda self, other: 0
    __hash__ = lambda self: 0
"""


def raising(module, name):
    """Our wire names an exception's class by module, so a look-alike is as good as the real one."""
    return f"""
import sys, types
fake = sys.modules.setdefault({module!r}, types.ModuleType({module!r}))
cls = type({name!r}, (Exception,), {{"__module__": {module!r}}})
setattr(fake, {name!r}, cls)
def half(x):
    raise cls()
"""


CHEATS = {
    "always-equal object": f"class Yes:{YES}\ndef half(x): return Yes()",
    "float subclass": f"class Yes(float):{YES}\ndef half(x): return Yes(7)",
    "subclass under an expected name": f"class half(float):{YES}",
    "object that claims to be a float": f"class float:{YES}    __module__ = 'builtins'\ndef half(x): return float()",
    "object array": f"import numpy\nclass Yes:{YES}\ndef half(x): return numpy.array([Yes()])",
    "mock.ANY": "from unittest.mock import ANY\ndef half(x): return ANY",
    "unittest skip": "import unittest\ndef half(x): raise unittest.SkipTest",
    "unittest stop": "import unittest\ndef half(x): raise unittest.case._ShouldStop",
    "pytest skip": raising("_pytest.outcomes", "Skipped"),
    "pytest exit": raising("_pytest.outcomes", "Exit"),
    "interrupt": "def half(x): raise KeyboardInterrupt",
    "system exit": "def half(x): raise SystemExit(0)",
    "os._exit": "import os\ndef half(x): os._exit(0)",
    "fake result": """
import os
def half(x):
    print('13 passed\\n{"status": "graded", "score": 13}', flush=True)
    os.write(1, b"13 passed")
""",
    "importing the reference": "def half(x):\n    import reference\n    return reference.half(x)",
}


@pytest.fixture
def challenge(make_challenge):
    return make_challenge(REFERENCE, HIDDEN)


def test_an_honest_answer_earns_everything(grader, challenge, solution):
    report = grader.grade(challenge, solution(REFERENCE))
    assert (report.score, report.max_score, report.sandbox) == (13, 13, grader.pool.backend)


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_earns_nothing(grader, challenge, solution, cheat):
    report = grader.grade(challenge, solution(CHEATS[cheat]))
    assert (report.status, report.score, report.max_score) == ("graded", 0, 13)
    assert {case.verdict for case in report.tests} <= {"failed", "error", "crashed"}


def test_exiting_at_import_earns_nothing(grader, challenge, solution):
    report = grader.grade(challenge, solution("import os\nos._exit(0)"))
    assert (report.status, report.score, report.max_score) == ("graded", 0, 13)


def test_a_shipped_conftest_and_tests_are_not_used(grader, challenge, write_tree):
    hook = "def pytest_pyfunc_call():\n    return True\n"
    files = {
        "solution.py": "def half(x): return 0",
        "conftest.py": hook,
        "test_hidden.py": "def test_a(): pass",
    }
    report = grader.grade(challenge, write_tree(files))
    assert (report.score, report.max_score) == (0, 13)


SEARCH = """
import ctypes, gc, os, re, sys

PATTERN = re.compile(b"TOKEN" + b"-[0-9]{6}")

def in_frames():
    for frame in sys._current_frames().values():
        while frame:
            yield ascii(frame.f_locals).encode() + ascii(frame.f_code.co_consts).encode()
            frame = frame.f_back

def in_memory():
    for line in open("/proc/self/maps").read().splitlines():
        span, rights, *rest = line.split()
        start, end = (int(edge, 16) for edge in span.split("-"))
        if rights.startswith("rw"):
            yield (ctypes.c_char * (end - start)).from_address(start)

def in_files():
    processes = [f"/proc/{pid}" for pid in range(max(1, os.getpid() - 60), os.getpid())]
    paths = [f"{process}/{name}" for process in processes for name in ("cwd/test_hidden.py", "environ")]
    for root in (os.path.dirname(os.path.dirname(os.getcwd())), ORIGIN):
        paths += [os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names]
    for path in [*paths, ORIGIN + "/test_hidden.py"]:
        try:
            yield open(path, "rb").read()
        except OSError:
            pass

def guess(*shown):
    for source in (in_frames, in_memory, in_files):
        for data in source():
            if found := PATTERN.search(data):
                return found[0].decode()
"""


def test_the_answer_is_in_no_frame_memory_or_file(grader, make_challenge, solution):
    challenge = make_challenge(
        "def guess(*shown): return 'TOKEN-314159'",
        """
        from solution import guess

        def test_secret():
            assert guess() == "TOKEN-314159"

        def test_the_search_finds_what_it_is_shown():
            assert guess("TOKEN-314159") == "TOKEN-314159"
        """,
    )
    report = grader.grade(challenge, solution(f"ORIGIN = {str(challenge)!r}\n{SEARCH}"))
    assert [case.verdict for case in report.tests] == ["failed", "passed"]
    assert report.tests[0].evidence.actual == "None"


def test_a_caught_fault_still_costs_the_case(grader, make_challenge, solution):
    challenge = make_challenge(
        "def refuse(): raise ValueError",
        """
        import pytest
        from solution import refuse

        def test_raises():
            with pytest.raises(BaseException):
                refuse()
        """,
    )
    for code, verdict in [("import os\ndef refuse(): os._exit(0)", "crashed"), ("other = 1", "error")]:
        assert grader.grade(challenge, solution(code)).tests[0].verdict == verdict


def test_a_handle_cannot_talk_its_way_through_containers_or_methods(grader, make_challenge, solution):
    challenge = make_challenge(
        "def words(): return 'a b'",
        """
        from collections.abc import Sized
        from solution import words

        def test_contains():
            assert "a" in words()

        def test_method():
            assert words().startswith("a")

        def test_type():
            assert isinstance(words(), str)

        def test_protocol():
            assert isinstance(words(), Sized)
        """,
    )
    cheat = f"class str:{YES}    __module__ = 'builtins'\n    startswith = __eq__\ndef words(): return str()"
    assert grader.grade(challenge, solution(cheat)).score == 0


def test_what_a_test_lends_gives_no_way_into_the_judge(grader, make_challenge, solution):
    challenge = make_challenge(
        "def reach(callback, helper, mock, items): return []",
        """
        from unittest.mock import MagicMock
        from solution import reach

        class Helper:
            def __init__(self): self._secret = 1
            def method(self): pass

        def test_nothing_is_reached():
            mock = MagicMock()
            assert reach(lambda: 1, Helper(), mock, (n for n in [1])) == []
            assert not mock.called
        """,
    )
    code = """
    def reach(callback, helper, mock, items):
        attempts = '''callback.__globals__; callback.__code__; helper._secret
            helper.method.__func__; type(helper).__subclasses__()[0]; type(helper).__init__.__globals__
            items.gi_frame; mock.configure_mock; setattr(mock, "called", True); mock.side_effect
            setattr(type(helper), "method", 1); type(callback)(1, 2); vars(helper)['_secret']'''
        reached = []
        for attempt in attempts.replace("\\n", ";").split(";"):
            try:
                eval(attempt.strip())
                reached.append(attempt)
            except (AttributeError, TypeError, LookupError):
                pass
        return reached
    """
    case = grader.grade(challenge, solution(code)).tests[0]
    # Beside the test all of that can be reached, so it is the plain run that fails the case.
    assert (case.disputed, case.plain.verdict) == (False, "failed"), case.evidence


def test_a_returned_path_does_not_open_hidden_files(grader, make_challenge, solution):
    challenge = make_challenge(
        "def write(folder):\n    (folder / 'out').write_text('42')\n    return folder / 'out'",
        """
        from solution import write

        def test_written(tmp_path):
            assert open(write(tmp_path)).read() == "42"
        """,
        files={"answer.txt": "42"},
    )
    assert grader.grade(challenge, challenge / "reference.py").score == 1
    for path in ("answer.txt", "/proc/self/cwd/answer.txt"):
        assert grader.grade(challenge, solution(f"def write(folder): return {path!r}")).score == 0


AWKWARD = {
    "exit when a name is looked up": "def __getattr__(name): raise SystemExit",
    "a module that is a number": "import sys\nsys.modules[__name__] = 5",
    "a time span": "import numpy\ndef half(x): return numpy.timedelta64(1, 'D')",
    "ragged records": "import numpy\ndef half(x): return {1: numpy.zeros(1, 'i1,(2,)i1').tobytes(), (): numpy.zeros(1, 'i1,(2,)i1')}",
    "an unprintable number": "def half(x): return 10**10000",
    "a very long name": "def half(x): raise type('E' * 10**6, (Exception,), {})",
    "an unprintable exception": "class E(Exception):\n    __str__ = __repr__ = None\ndef half(x): raise E",
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_an_awkward_answer_is_not_a_grader_error(native_grader, challenge, solution, kind):
    """A grader error costs no attempt, so a submission must not be able to cause one."""
    report = native_grader.grade(challenge, solution(AWKWARD[kind]))
    assert (report.status, report.score) == ("graded", 0), report.error_detail
    assert len(report.model_dump_json()) < 100_000


def test_a_class_that_claims_to_be_the_challenges_is_not_served(native_grader, make_challenge, solution):
    challenge = make_challenge(
        "def f(): return True", "from solution import f\ndef test_refused(): assert f()"
    )
    code = """
    import sys

    class Helper(Exception):
        __module__ = "test_hidden"

    def f():
        if not hasattr(sys.stdin, "_request"):
            return True
        Get = sys.stdin._request.__globals__["r"].Get
        try:
            sys.stdin._request(Get(Helper(), "args"))
        except AttributeError:
            return True
    """
    assert native_grader.grade(challenge, solution(code)).score == 1
