"""Has a confined process run cases under plain pytest, beside the submission, and holds it to the limits.

The process is given the hidden files only once its public cases are over and their results are in hand.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from sandbox.cell_tests import CellTest, place_of
from sandbox.folders import remove_folder, write_files
from sandbox.judge.bridge.call_log import read_lines
from sandbox.judge.bridge.connection import Connection
from sandbox.judge.bridge.script import module_path, run_script
from sandbox.judge.bridge.student import abandoned_modules, cells_to_run
from sandbox.judge.bridge.work_folder import files_beside, given_files
from sandbox.judge.limits.faults import GARBLED, PRINTED_TOO_MUCH, Fault, Halt, out_of_memory
from sandbox.judge.limits.process import Launcher, Process
from sandbox.judge.limits.watch import Budget, case_budget, disk_limit
from sandbox.judge.notebook.order import follows_any, not_reached, tests_to_run
from sandbox.judge.suite.collection import Collected
from sandbox.judge.suite.fixtures import case_seed
from sandbox.judge.suite.plain_files import StagedFiles, challenge_files, files_for_cells, stage_for
from sandbox.protocol import CaseFacts, PlainJob, Program, new_facts
from sandbox.shares import coarse, pytest_passed, set_share
from sandbox.student.own_modules import SET_ASIDE
from sandbox.wire import plain_requests as p
from sandbox.wire.frames import Garbled, TooBig
from sandbox.wire.kinds import typed
from sandbox.wire.requests import ChangeFolder, SetVariable

_TEXTS = ("message", "call", "expected", "actual", "difference", "check", "output")
_MAX_TEXT = 40_000
_MAX_SCRIPTS = 1000
_PYTESTS_OWN = ("conftest.py", "pytest.ini")


class PlainRunner:
    """Supervises plain runs. One serves many submissions: no test runs here, so nothing carries over."""

    def __init__(self, collected: Collected) -> None:
        self._collected = collected
        self._suite = collected.suite
        self._challenge_files = challenge_files(collected.suite)
        self._stage = lru_cache(maxsize=16)(
            lambda positions, folder, public: stage_for(collected, positions, folder, public=public)
        )

    def run(self, job: PlainJob, launcher: Launcher) -> list[CaseFacts]:
        self._job, self._launcher = job, launcher
        self._process: Process | None = None
        self._submission_files = self._place_submission_files()
        self._among_cells: dict[int, CaseFacts] = {}
        self._fatal_tests: set[int] = set()
        self._timed_out = set(job["timed_out"])
        self._budget = Budget(self._suite["test_cpu_seconds"])
        try:
            in_files = [position for position in job["only"] if position not in self._collected.cell_tests]
            if len(in_files) < len(job["only"]):
                self._start()
            return [
                *(facts for position, facts in self._among_cells.items() if position in job["only"]),
                *(
                    facts
                    for secret, positions in groupby(sorted(in_files, key=self._is_secret), self._is_secret)
                    for facts in self._run_stage(list(positions), secret)
                ),
            ]
        finally:
            self._stop()

    def _is_secret(self, position: int) -> bool:
        return (
            self._collected.cases[position]["hidden"]
            or self._job["plan"]["cases"][position]["needs_hidden_files"]
        )

    def _run_stage(self, positions: list[int], secret: bool) -> Iterator[CaseFacts]:
        is_collected, fatal = False, None
        for position, following in zip(positions, [*positions[1:], None], strict=True):
            if not fatal and (self._process is None or self._process.stopped or not is_collected):
                fatal, is_collected = self._collect(secret), True
            yield self._facts_of(position, fatal, partial(self._request_for, position, following))

    def _facts_of(
        self, position: int, fatal: Fault | None, request: Callable[[], p.PlainMessage]
    ) -> CaseFacts:
        facts = new_facts(position, "failed")
        secret = self._is_secret(position)
        if fault := fatal or self._run_case(facts, request()):
            facts["verdict"], facts["summary"] = fault.verdict, fault.text
            facts["message"] = fault.text if secret else f"{fault.text} {fault.detail}".strip()
            if fault.lines and not secret:
                facts["traceback"] = list(fault.lines)
        return facts

    def _collect(self, secret: bool) -> Fault | None:
        plans = self._job["plan"]["cases"]
        # The same for every submission, whichever of these cases it is to run.
        cases = [n for n, plan in enumerate(plans) if plan["mode"] in ("checked", "in_process")]
        chosen = frozenset(
            n for n in cases if self._is_secret(n) == secret and n not in self._collected.cell_tests
        )
        # A file cannot be imported twice.
        needs_public_file = any(not self._collected.cases[position]["hidden"] for position in chosen)
        stage = None
        if self._process and not self._process.stopped and not needs_public_file:
            # What the submission has left in the folder may be in the way.
            with suppress(OSError):
                stage = self._put_files(chosen, secret)
        if stage is None:
            self._start()
            stage = self._put_files(chosen, secret)
        assert self._process and stage
        spare = max(plans[position]["spare_mb"] for position in chosen)
        return self._load(p.Collect(stage.tests, stage.compiled), spare)

    def _load(self, request: p.Collect | p.RunCells, spare_mb: float = 0) -> Fault | None:
        assert self._process
        if not self._process.stopped:
            # The tests' own imports count here too.
            seconds = self._suite["import_cpu_seconds"]
            self._process.watch.allow(Budget(seconds, seconds, spare_mb))
            with suppress(Halt):
                self._ask(request, p.Ready)
        return self._process.fault

    def _put_files(self, positions: frozenset[int], secret: bool) -> StagedFiles:
        stage: StagedFiles = self._stage(positions, str(self._folder), not secret)
        write_files(self._folder, stage.files)
        return stage

    def _start(self) -> None:
        self._start_process()
        while self._collected.cell_tests and not self._run_notebook():
            self._start_process()

    def _run_notebook(self) -> bool:
        """Runs the cells with the tests at their places. False if a test ended the process."""
        program, module = self._job["program"], self._suite["module"]
        before_each_cell = self._suite["notebook"]["before_each_cell"]
        cells, passed, has_hidden_files = (
            cells_to_run(program, module, self._job["load_failures"]),
            True,
            False,
        )
        for position, test in tests_to_run(self._collected, self._job["only"], program):
            due = tuple(cell for cell in cells if cell[0] <= place_of(test, program.get("places", ())))
            cells = cells[len(due) :]
            fatal = self._load(p.RunCells(module, before_each_cell, due, False))
            if test["continues"] and not passed:
                self._among_cells.setdefault(position, not_reached(position))
                continue
            if passed := position not in self._fatal_tests:
                if test["hidden"] and not has_hidden_files:
                    has_hidden_files = True
                    with suppress(OSError):
                        write_files(self._folder, files_for_cells(self._suite))
                facts = self._facts_of(position, fatal, partial(_cell_request, test))
                passed = pytest_passed(self._among_cells.setdefault(position, facts))
                if not fatal and self._process and self._process.stopped:
                    self._fatal_tests.add(position)
                    return False
        # The cells after the last test matter only to test files.
        if not self._collected.cell_tests.keys() >= set(self._job["only"]):
            self._load(p.RunCells(module, before_each_cell, tuple(cells), True))
        return True

    def _start_process(self) -> None:
        self._stop()
        suite, program = self._suite, self._job["program"]
        child, self._folder = self._launcher.start_plain(suite["memory_mb"], notebook=bool(program["cells"]))
        self._disk = disk_limit(self._job["plan"]["folder"], program["files"] | suite["files"])
        self._process = Process(child, self._folder, suite["memory_mb"], self._disk)
        write_files(self._folder, given_files(suite, Program(files=self._submission_files, cells={})))
        with suppress(Halt):
            self._send(self._submit_message())

    def _place_submission_files(self) -> dict[str, bytes]:
        """The submission's files, placed so that none configures pytest or replaces one of the tests'."""
        theirs, placed = self._challenge_files, {}
        for path, content in self._job["program"]["files"].items():
            hides_a_test = "/" in path and f"{path.partition('/')[0]}.py" in theirs
            if PurePosixPath(path).name in _PYTESTS_OWN or path == "__init__.py" or hides_a_test:
                continue
            clashes = path.endswith(".py") and "/" not in path and theirs.get(path, content) != content
            placed[f"{SET_ASIDE}/{path}" if clashes else path] = content
        return files_beside(placed, theirs)

    def _submit_message(self) -> p.Submit:
        program, failures = self._job["program"], self._job["load_failures"]
        modules = tuple(self._suite["names"])
        notebooks = [module for module in modules if module_path(module) in program["cells"]]
        return p.Submit(
            modules,
            tuple(self._submission_files),
            tuple((module, tuple(cells_to_run(program, module, failures))) for module in notebooks),
            tuple(abandoned_modules(failures)),
        )

    def _stop(self) -> None:
        if self._process:
            self._process.stop()
            remove_folder(self._folder)
            self._process = None

    def _request_for(self, position: int, following: int | None) -> p.RunCase:
        cases, seed = self._collected.cases, self._job["seed"]
        return p.RunCase(
            cases[position]["key"],
            None if following is None else cases[following]["key"],
            case_seed(seed, cases[position]["node_id"], "test"),
            case_seed(seed, cases[position]["node_id"], "rng"),
            self._job["inspect"],
        )

    def _run_case(self, facts: CaseFacts, request: p.PlainMessage) -> Fault | None:
        process, plan = self._process, self._job["plan"]["cases"][facts["position"]]
        assert process is not None
        after_timeout = follows_any(self._collected, self._job["program"], facts["position"], self._timed_out)
        self._budget = case_budget(self._suite, plan, after_timeout=after_timeout)
        process.watch.allow(
            self._budget._replace(spare_seconds=plan["spare_seconds"], spare_mb=plan["spare_mb"])
        )
        with suppress(Halt):
            ended: p.CaseEnded = self._ask(request, p.CaseEnded)
            process.watch.check()
            self._read_result(facts, ended)
            if process.fault or (
                type(request) is p.RunCase and (ended.threads != 1 or process.threads_linger())
            ):
                process.stop()
        facts["cpu_seconds"], facts["memory_mb"] = process.watch.cpu_seconds, process.watch.memory_mb
        facts["seconds"] = facts["cpu_seconds"] + process.watch.asleep_seconds
        if process.fault and process.fault.verdict == "time_limit":
            self._timed_out.add(facts["position"])
        return process.fault

    def _read_result(self, facts: Any, ended: p.CaseEnded) -> None:
        """Copies the result to `facts`: from a process with hidden files, only what a student may see."""
        assert self._process is not None
        position = facts["position"]
        secret, hidden = self._is_secret(position), self._collected.cases[position]["hidden"]
        facts["touched"] = ended.touched
        match ended.verdict:
            case "passed" if ended.credit is None:
                facts["verdict"] = "passed"
            case "passed" | "partial":
                may_share = not secret or self._job["plan"]["cases"][position].get("has_credit")
                if may_share and ended.credit is not None and 0 <= ended.credit <= 1:
                    test = self._collected.cell_tests.get(position)
                    rounded = coarse(ended.credit, test["points"] if test else 1)
                    set_share(facts, rounded if secret or "notebook" in self._suite else ended.credit)
            case "failed" if ended.credit is not None:
                facts["bad_credit"] = True
            case "output_limit":
                self._process.halt(PRINTED_TOO_MUCH)
            case "error" if not secret:
                facts["verdict"] = "error"
        # A hidden case's evidence is for the instructor alone.
        if hidden or not secret:
            wanted = (
                *(() if facts["verdict"] == "passed" else _TEXTS),
                *(() if secret else ("credit_message",)),
            )
            try:
                texts = [typed(pair, str, str) for pair in ended.texts]
                facts |= {name: text[:_MAX_TEXT] for name, text in texts if name in wanted}
                facts["traceback"] = read_lines(ended.traceback)
            except (TypeError, ValueError):
                self._process.halt(GARBLED)
        if ended.verdict == "memory_limit":
            self._process.halt(out_of_memory(self._suite["memory_mb"]))

    def _send(self, message: p.PlainMessage) -> None:
        assert self._process is not None
        try:
            self._process.channel.send(p.PLAIN_MESSAGES.flatten(message))
        except OSError:
            self._process.halt(None)

    def _ask(self, message: p.PlainMessage, wanted: type) -> Any:
        process = self._process
        assert process is not None
        for _ in range(_MAX_SCRIPTS):
            self._send(message)
            try:
                reply = p.PLAIN_MESSAGES.parse(process.channel.read()[0])
                process.channel.busy = False
                if type(reply) is wanted:
                    return reply
                if type(reply) is not p.StartScript:
                    break
                message = self._run_script(process, reply)
            except (EOFError, ConnectionError):
                process.halt(None)
            except (Garbled, TooBig, TypeError, ValueError, IndexError):
                break
        return process.halt(GARBLED)

    def _run_script(self, asking: Process, request: p.StartScript) -> p.ScriptEnded:
        suite, folder, program = self._suite, self._folder, self._job["program"]
        child = self._launcher.start_student(folder, suite["memory_mb"], notebook=bool(program["cells"]))
        script = Process(child, folder, suite["memory_mb"], self._disk)
        connection = Connection.outside_tests(script, self._collected.policy, folder)
        connection.events += [
            ChangeFolder(request.folder),
            *(SetVariable(*typed(v, str, str)) for v in request.variables),
        ]
        try:
            args = typed(request.args, *[str] * len(request.args))
            done = run_script(
                connection,
                folder,
                request.module or suite["module"],
                args,
                request.stdin,
                self._budget,
                program,
            )
        except (Halt, Exception):
            asking.halt(script.fault or GARBLED)
        if script.fault:
            asking.halt(script.fault)
        return p.ScriptEnded(done.args[0], done.returncode, done.stdout, done.stderr)


def _cell_request(test: CellTest) -> p.RunCellTest:
    given = tuple(test["given"].items())
    return p.RunCellTest(test["source"], test["expected"], float(test["points"]), test["private"], given)
