"""Runs real pytest, with nothing of ours, in each folder that it reads from standard input.

For each it prints the names of the tests that did not pass. It forks, so that the imports are paid for once.
"""

import contextlib
import gc
import importlib
import json
import os
import sys

import pytest


class Failures:
    def __init__(self):
        self.names = set()

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self.names.add(report.nodeid.partition("[")[0].rpartition("::")[2])


def run(folder):
    os.chdir(folder)
    answer = os.dup(1)
    os.dup2(2, 1)
    failures = Failures()
    status = pytest.main(
        ["-q", "--tb=no", "-pno:cacheprovider", "-c", os.devnull, "--rootdir=.", "."], [failures]
    )
    names = sorted(failures.names) if status in (0, 1) else [f"pytest exited with {status}"]
    os.write(answer, json.dumps(names).encode() + b"\n")


with contextlib.redirect_stdout(sys.stderr):
    pytest.main(["--markers", "-pno:cacheprovider", "-c", os.devnull])
for line in sys.stdin:
    folder, modules = json.loads(line)
    for module in modules:
        importlib.import_module(module)
    gc.freeze()
    if not (child := os.fork()):
        try:
            run(folder)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
