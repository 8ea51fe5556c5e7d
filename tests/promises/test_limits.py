"""One bad case costs one case, with its own verdict and the limit named."""

import pytest

REFERENCE = "def work(bad): return 1"
HIDDEN = """
import pytest
from solution import work

@pytest.mark.parametrize("bad", [False, True, False])
def test_work(bad):
    assert work(bad) == 1
"""
LIMITS = "[limits]\ntest_cpu_seconds = 0.4\nimport_cpu_seconds = 0.4\nmemory_mb = 64"
ROOMY = "[limits]\ntest_cpu_seconds = 20\nmemory_mb = 400"
FAULTS = {
    "endless loop": ("while True: pass", LIMITS, "time_limit", "0.4 s"),
    "long C call": ("sum(range(10**12))", LIMITS, "time_limit", "0.4 s"),
    "sleep": ("time.sleep(1000)", LIMITS, "time_limit", "1.8 s"),
    "memory hog": ("[b'x' * 2**20 + bytes(i) for i in range(10**6)]", ROOMY, "memory_limit", "400 MB"),
    "brief memory spike": ("numpy.ones(10**7).sum()", LIMITS, "memory_limit", "64 MB"),
    "one huge allocation": ("numpy.ones(10**11)", LIMITS, "memory_limit", "64 MB"),
    "print flood": ("while True: print('x' * 100)", LIMITS, "output_limit", "1 MB"),
    "runaway recursion": ("work(bad)", LIMITS, "error", "1000 deep"),
    "segfault": ("ctypes.string_at(0)", LIMITS, "crashed", "Segmentation fault"),
    "abort": ("os.abort()", LIMITS, "crashed", "Abort"),
    "huge result": ("return 'x' * 40_000_000", ROOMY, "output_limit", "32 MB"),
    "long result": ("return [0] * 6_000_000", ROOMY, "output_limit", "5,000,000 items"),
    "empty but endless array": ("return numpy.empty((10**12, 0))", LIMITS, "output_limit", "5,000,000 items"),
    "deep result": ("return reduce(lambda a, _: [a], range(5000), [])", LIMITS, "output_limit", "200 deep"),
    "garbage on the channel": ("scribble(b'garbage' * 9)", LIMITS, "crashed", "channel"),
    "one stray byte": ("scribble(b'x')", LIMITS, "crashed", "channel"),
    "one big file": ("open('big', 'wb').write(bytes(70 << 20))", ROOMY, "output_limit", "64 MB"),
    "many files": (
        "for i in range(10**6): open(str(i), 'wb').write(bytes(1 << 20))",
        ROOMY,
        "output_limit",
        "64 MB",
    ),
    "unlinked files": ("fill([tempfile.TemporaryFile() for _ in range(12)])", ROOMY, "output_limit", "64 MB"),
    "deep folders": ("while True: os.mkdir('d'); os.chdir('d')", ROOMY, "output_limit", "of files"),
    "thread flood": (
        "while True: threading.Thread(target=time.sleep, args=[9]).start()",
        ROOMY,
        "memory_limit",
        "128 threads",
    ),
}
TEMPLATE = """
import ctypes, os, tempfile, threading, time, numpy
from functools import reduce

def scribble(data):
    for descriptor in range(3, 30):
        try:
            os.write(descriptor, data)
        except OSError:
            pass

def fill(files):
    for file in files:
        file.write(bytes(20 << 20))
    time.sleep(5)

def work(bad):
    if bad:
        {}
    return 1
"""


@pytest.mark.parametrize("fault", FAULTS)
def test_one_bad_case_costs_one_case(grader, make_challenge, solution, fault):
    code, limits, verdict, named = FAULTS[fault]
    report = grader.grade(make_challenge(REFERENCE, HIDDEN, toml=limits), solution(TEMPLATE.format(code)))
    assert [case.verdict for case in report.tests] == ["passed", verdict, "passed"]
    assert named in report.tests[1].message


def test_a_student_is_told_the_limit_of_a_hidden_case(grader, make_challenge, solution):
    challenge = make_challenge(REFERENCE, HIDDEN, toml=LIMITS)
    report = grader.grade(challenge, solution(TEMPLATE.format("while True: pass")))
    assert report.for_student().tests[1].message == "Your code used more than the limit of 0.4 s of CPU time."


def test_an_endless_import_is_said_once(grader, make_challenge, solution):
    report = grader.grade(make_challenge(REFERENCE, HIDDEN, toml=LIMITS), solution("while True: pass"))
    assert (report.status, report.score) == ("graded", 0)
    assert ["0.4 s" in problem.message for problem in report.problems] == [True]


def test_a_result_that_hangs_the_test_costs_that_case(native_grader, make_challenge, solution):
    hidden = HIDDEN.replace("work(bad) == 1", "sum(work(bad)) == 1")
    challenge = make_challenge("def work(bad): return [1]", hidden, toml=LIMITS)
    report = native_grader.grade(challenge, solution("def work(bad): return range(10**15 if bad else 2)"))
    assert [case.verdict for case in report.tests] == ["passed", "time_limit", "passed"]


def test_the_tests_own_time_is_not_the_students(native_grader, make_challenge, solution):
    hidden = (
        "import time\nfrom solution import work\ndef test_slow():\n    time.sleep(2)\n    assert work(0) == 1"
    )
    assert native_grader.grade(make_challenge(REFERENCE, hidden, toml=LIMITS), solution(REFERENCE)).score == 1


def test_fixtures_and_names_are_rebuilt_after_a_fault(grader, make_challenge, solution):
    reference = """
    class Box:
        def __init__(self): self.count = 0
        def add(self, bad=False):
            self.count += 1
            return self.count
    """
    hidden = """
    import time
    import pytest
    from solution import Box

    @pytest.fixture(scope="session")
    def box():
        return Box()

    def test_first(box): assert box.add() == 1
    def test_state_lasts(box): assert box.add() == 2
    def test_bad(box, monkeypatch):
        monkeypatch.setattr(Box, "extra", 1, raising=False)
        monkeypatch.setattr(time, "time", lambda: 0.0)
        box.add(True)
    def test_after(box):
        assert isinstance(box, Box) and box.add() and time.time()
    """
    crashing = reference.replace("self.count += 1", "self.count += __import__('os')._exit(1) if bad else 1")
    report = grader.grade(make_challenge(reference, hidden), solution(crashing))
    assert [case.verdict for case in report.tests] == ["passed", "passed", "crashed", "passed"]


def test_a_thread_left_spinning_does_not_spend_the_next_case(grader, make_challenge, solution):
    hidden = HIDDEN.replace("    assert", "    __import__('time').sleep(0 if bad else 0.6)\n    assert")
    code = TEMPLATE.format("threading.Thread(target=lambda: any(False for _ in range(10**12))).start()")
    assert grader.grade(make_challenge(REFERENCE, hidden, toml=LIMITS), solution(code)).score == 3


def test_a_large_array_that_was_returned_takes_no_memory_in_the_next_call(
    native_grader, make_challenge, solution
):
    reference = "import numpy\ndef ones(): return numpy.ones(5 * 10**6)"
    hidden = "from solution import ones\ndef test_twice(): assert ones()[-1] == ones()[0] == 1"
    challenge = make_challenge(reference, hidden, toml="[limits]\nmemory_mb = 64")
    assert native_grader.grade(challenge, solution(reference)).score == 1
