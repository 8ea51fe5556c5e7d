"""A batch that fills the machine keeps each sandbox on a core of its own."""

import os
from ast import literal_eval
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader import Grader
from sandbox.host.pool import Pool

CORES = sorted(os.sched_getaffinity(0))[:2]
TEST = "from solution import cores\ndef test_cores(): assert cores() == []"
TELLS = """
    import os, posix, time
    def cores():
        time.sleep(0.3)
        return tuple(sorted(posix.sched_getaffinity(0))), (len(os.sched_getaffinity(0)), os.cpu_count())
"""


@pytest.fixture
def two_cores():
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES)
    yield
    os.sched_setaffinity(0, usual)


@pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")
@pytest.mark.parametrize(("size", "busy"), [(2, True), (1, True), (2, False)])
def test_sandboxes_are_pinned_only_if_they_fill_the_cores(two_cores, make_challenge, solution, size, busy):
    challenge, path = make_challenge("def cores(): return []", public=TEST), solution(TELLS)
    with Grader(Pool("native", size, print, busy=busy)) as grader, ThreadPoolExecutor(size) as threads:
        reports = list(threads.map(lambda _: grader.grade(challenge, path), range(2 * size)))
    used, counted = zip(*(literal_eval(report.tests[0].evidence.actual) for report in reports), strict=True)
    assert set(used) == ({(core,) for core in CORES} if (size, busy) == (2, True) else {tuple(CORES)})
    # Code that asks for a thread on every core but one must run in a batch as it does alone.
    assert set(counted) == {(2, os.cpu_count())}
