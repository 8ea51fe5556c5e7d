"""Runs the collected cases against one submission."""

import io
import sys
import unittest
import warnings
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pytest
from _pytest import runner
from _pytest.assertion import rewrite
from _pytest.skipping import xfailed_key

from sandbox.judge import standins
from sandbox.judge.behaviour import behaviour
from sandbox.judge.binding import Bindings
from sandbox.judge.collection import Collected
from sandbox.judge.explanation import Comparison, explain, library_comparison
from sandbox.judge.faults import OVERWHELMED, Halt, out_of_memory
from sandbox.judge.fixtures import case_seed
from sandbox.judge.narrow import NarrowGuard
from sandbox.judge.patches import seed_numpy, seed_python
from sandbox.judge.paths import guard_paths
from sandbox.judge.process import Launcher
from sandbox.judge.record import Record
from sandbox.judge.student import NoInput, Student
from sandbox.protocol import CaseFacts, RunFacts, RunJob

_SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)


class Runner:
    """Made once, in the zygote, and used once in each fork. It is also a pytest plugin."""

    def __init__(self, collected: Collected) -> None:
        self._collected = collected
        self._bindings = Bindings(collected)
        self._has_conftest = any(path.endswith("conftest.py") for path in collected.suite["files"])
        self._about_float16 = any(b"float16" in code for code in collected.suite["files"].values())
        collected.config.pluginmanager.register(self)
        vars(rewrite)["_call_reprcompare"] = self._compared
        # pytest's own account of a failure takes longer than all the cases together, and we give ours.
        vars(rewrite)["_saferepr"] = _no_account
        vars(runner)["_update_current_test_var"] = _no_account
        # As under plain pytest, a warning that no test is waiting for is not output.
        vars(warnings)["showwarning"] = _no_account
        for item in collected.items:
            vars(item).update(repr_failure=_no_account, _repr_failure_py=_no_account)
            item.location  # noqa: B018 - cached, and so worked out once for every fork
        self._in_case = False
        guard_paths(str(collected.folder), lambda: self._student if self._in_case else None)

    def run(
        self, job: RunJob, launcher: Launcher, overwhelming: set[int], starting: Callable[[int], None]
    ) -> RunFacts:
        """Cases in `overwhelming` have killed a judge before. `starting` is told of each case."""
        collected = self._collected
        collected.fixtures.seed = job["seed"]
        if not self._about_float16:
            NarrowGuard().install()
        student = self._student = standins.student = Student(
            collected.suite, job["program"], launcher, collected.lender
        )
        student.constant = job.get("constant")
        self._digest_passes = job.get("digest_passes")
        student.start()
        try:
            # These reach the student's view, so they are settled before any hidden case begins.
            facts = RunFacts(
                cases=[],
                load_failures=list(student.load_failures),
                defined=self._defined(),
                import_cpu_seconds=student.import_cpu_seconds,
            )
            unloadable = student.nothing_loaded
            positions = job.get("only", list(range(len(collected.items))))
            self._bound: set[bool] = set()
            for position, following in zip(positions, [*positions[1:], None], strict=False):
                starting(position)
                case = (
                    _overwhelmed(position)
                    if position in overwhelming
                    else self._run_case(position, following)
                )
                if unloadable and student.needed_unloadable:
                    facts["cases"] = []
                    break
                facts["cases"].append(case)
                if case["verdict"] != "passed" and job.get("stop_at_failure"):
                    break
            return facts
        finally:
            student.stop()

    def _defined(self) -> dict[str, list[str]]:
        with suppress(Halt):
            return {name: self._student.defined(name) for name in self._collected.suite["surface"]["names"]}
        return {}

    def _run_case(self, position: int, following: int | None) -> CaseFacts:
        collected, student = self._collected, self._student
        item, hidden = collected.items[position], collected.cases[position]["hidden"]
        if student.connection.closed:
            self._restart()
        process = student.process
        record = self._begin_case(item)
        sent_before = process.connection.channel.bytes_sent
        facts = self._facts = CaseFacts(
            position=position, verdict="passed", cpu_seconds=0, memory_mb=0, bytes_sent=0
        )
        self._called = False
        next_item = None if following is None else collected.items[following]
        self._in_case = True
        with suppress(Halt):
            if hidden not in self._bound:
                self._bound.add(hidden)
                self._bindings.bind(student, hidden=hidden)
                record = process.connection.record = Record()
            self._bindings.require(item)
            if self._phase(item, "setup"):
                self._phase(item, "call")
        self._phase(item, "teardown", nextitem=next_item)
        # Or every case's fixtures would stay alive to the end, in both processes.
        vars(item).update(funcargs=None, _request=False)
        restart = self._in_case = False
        if not process.connection.closed:
            process.watch.check()
            with suppress(Halt, Exception, SystemExit):
                restart = student.threads_remain()
        facts["cpu_seconds"], facts["memory_mb"] = process.watch.cpu_seconds, process.watch.memory_mb
        facts["bytes_sent"] = process.connection.channel.bytes_sent - sent_before
        self._conclude(facts, record)
        if restart or process.fault:
            process.stop()
        return facts

    def _phase(self, item: pytest.Item, when: Literal["setup", "call", "teardown"], **more: Any) -> bool:
        """pytest's own protocol, less the report of a phase that plainly passed."""
        hook = getattr(item.ihook, f"pytest_runtest_{when}")
        call = pytest.CallInfo.from_call(lambda: hook(item=item, **more), when)
        self._called |= when == "call"
        # unittest's failures and xfail marks come to light only as the report is made.
        plain = type(item) is pytest.Function and not item.stash.get(xfailed_key, None)
        if plain and call.excinfo is None and not self._has_conftest:
            return True
        return bool(item.ihook.pytest_runtest_makereport(item=item, call=call).passed)

    def _begin_case(self, item: pytest.Item) -> Record:
        process, seed = self._student.process, self._collected.fixtures.seed
        self._comparison: Comparison | None = None
        sys.stdout = sys.stderr = io.StringIO()
        sys.stdin = NoInput("input() was called, but this case gives your code nothing to read.")
        own_seed = case_seed(seed, item.nodeid, "test") % 2**32
        seed_python(own_seed)
        seed_numpy(own_seed)
        process.connection.events.append(("seed", case_seed(seed, item.nodeid, "submission") % 2**32))
        process.connection.record = Record()
        process.watch.allow(self._collected.suite["test_cpu_seconds"])
        return process.connection.record

    def _conclude(self, facts: CaseFacts, record: Record) -> None:
        """What was latched outside pytest overrules whatever the test made of it."""
        process = self._student.process
        if record.ran_out_of_memory:
            process.fault = process.fault or out_of_memory(self._collected.suite["memory_mb"])
        if record.author_error:
            facts["author_error"] = record.author_error
        if fault := process.fault:
            facts["verdict"], facts["limit"] = fault.verdict, fault.text
            facts["message"] = f"{fault.text} {fault.detail}".strip()
        elif reason := record.refusal or record.author_error:
            facts["verdict"], facts["message"] = "error", reason
        elif facts["verdict"] == "passed" and not self._called:
            facts["verdict"], facts["skipped"] = "not_run", True
        if facts["verdict"] != "passed":
            facts["call"] = facts.get("call") or record.call or ""
            facts["output"] = record.output
            if fault or not facts.get("skipped"):
                facts["behaviour"] = facts["verdict"] if fault else behaviour(record)
        elif self._digest_passes:
            facts["answers"] = behaviour(record)

    def _restart(self) -> None:
        with suppress(BaseException):
            self._collected.items[0].session._setupstate.teardown_exact(None)
        self._student.stop()
        self._student.start()
        self._bound.clear()
        self._bindings.forget()

    def _compared(self, operators: list[str], results: list[Any], texts: list[str], values: list[Any]) -> str:
        """pytest calls this for each comparison in a failed assertion, those that held included."""
        for position, result in enumerate(results):
            if result is False or (isinstance(result, np.ndarray | np.bool) and not result.all()):
                self._comparison = Comparison(operators[position], *values[position : position + 2])
                break
        return texts[0]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Sees set-up, call, teardown and each subtest. The first that does not pass decides."""
        report = yield
        facts, record = self._facts, self._student.connection.record
        if facts["verdict"] != "passed" or (
            report.passed and not call.excinfo and not hasattr(report, "wasxfail")
        ):
            return report
        record.frozen = True
        error = call.excinfo.value if call.excinfo else None
        facts["verdict"] = "failed"
        if error is None or report.skipped or isinstance(error, _SKIPS):
            facts["verdict"], facts["skipped"] = "not_run", True
        elif not isinstance(error, Halt):
            with suppress(Halt, Exception, SystemExit):
                comparison = library_comparison(error) or self._comparison
                explain(facts, error, comparison, record, str(self._collected.folder))
        return report


def _no_account(*args: Any, **keywords: Any) -> str:
    return "..."


def _overwhelmed(position: int) -> CaseFacts:
    return CaseFacts(
        position=position,
        verdict=OVERWHELMED.verdict,
        cpu_seconds=0,
        memory_mb=0,
        bytes_sent=0,
        limit=OVERWHELMED.text,
        message=OVERWHELMED.text,
        behaviour=OVERWHELMED.verdict,
    )
