"""Collects a challenge's cases, once, with no submission in sight."""

import ast
import math
import os
import re
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import pytest

from sandbox.judge import standins
from sandbox.judge.faults import CannotCross
from sandbox.judge.fixtures import Fixtures
from sandbox.judge.lending import Lender
from sandbox.judge.patches import Patches, assignments_to_libraries, seed_numpy, seed_python
from sandbox.judge.reference import ReferenceFinder
from sandbox.protocol import INPUTS_FILE, PUBLIC_TESTS, CaseInfo, Suite, SuiteError
from sandbox.wire.arrays import MASKED
from sandbox.wire.kinds import register

MARKS = ("points", "question", "hint")
_UNUSED_PLUGINS = """cacheprovider doctest faulthandler junitxml legacypath pastebin setuponly setupplan
    stepwise threadexception tmpdir unraisableexception terminalprogress"""
# Each of these costs time in every case, so it is loaded only for tests that mention its purpose.
_PLUGINS_ON_DEMAND = {"logging": b"caplog", "warnings": b"filterwarnings"}


@dataclass
class Collected:
    suite: Suite
    folder: Path
    lender: Lender
    fixtures: Fixtures
    config: pytest.Config
    items: list[pytest.Item]
    cases: list[CaseInfo]


def collect(suite: Suite, folder: Path, then: Callable[[Collected], NoReturn]) -> NoReturn:
    """Calls `then` from inside pytest's session. The suite's files are in `folder`. Raises SuiteError."""
    os.chdir(folder)
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    lender = Lender(str(folder))
    source = b"".join(code for path, code in suite["files"].items() if path.endswith((".py", ".ini")))
    Patches(lender).install(mock=b"mock" in source)
    if not re.search(rb"\b(np|numpy)\.ma\b|\bimport ma\b|\.mask\b|masked_", source):
        # numpy's assertions skip what is masked, so a fully masked array would equal anything.
        register(replace(MASKED, join=lambda parts: MASKED.join(parts).data))
    plugin = _Collector(suite, folder, lender, then)
    unused = _UNUSED_PLUGINS.split() + [
        name for name, word in _PLUGINS_ON_DEMAND.items() if word not in source
    ]
    options = ["-c", "pytest.ini" if "pytest.ini" in suite["files"] else os.devnull, "--capture=no", "-q"]
    options += [f"--rootdir={folder}", f"--confcutdir={folder}", "--ignore=data", "--ignore=reference"]
    # Data that a test file draws as it is imported must be the same in every sandbox.
    seed_python(0)
    seed_numpy(0)
    pytest.main([*options, *(f"-pno:{name}" for name in unused), str(folder)], [plugin, plugin.fixtures])
    raise plugin.error or SuiteError("pytest could not start.", "")


class _Collector:
    def __init__(
        self, suite: Suite, folder: Path, lender: Lender, then: Callable[[Collected], NoReturn]
    ) -> None:
        self.error: SuiteError | None = None
        self.fixtures = Fixtures()
        self._suite = suite
        self._folder = folder
        self._lender = lender
        self._then = then

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None]:
        finder = standins.Finder(self._suite["surface"]["names"])
        finder.install()
        sys.meta_path.insert(0, ReferenceFinder(finder.roots))
        try:
            return (yield)
        except Exception as error:
            self._failed(error)
            raise

    def pytest_configure(self, config: pytest.Config) -> None:
        for mark in MARKS:
            config.addinivalue_line("markers", f"{mark}(value): read by the grader")

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[pytest.Item] | None:
        return [] if type(obj) in standins.STAND_INS else None

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        assert call.excinfo is not None
        self._failed(call.excinfo.value)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self._failed(excinfo.value)
        return True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and not self.error:
            where = report.nodeid.partition("::")[0]
            self.error = SuiteError(
                f"{where} is skipped as a whole, so it has no cases.", str(report.longrepr)
            )

    def _failed(self, error: BaseException) -> None:
        while error.__cause__ and type(error).__module__.startswith("_pytest"):
            error = error.__cause__
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        own = [
            f"{Path(file).relative_to(self._folder).as_posix()}, line {line}"
            for file, line in places
            if file.startswith(str(self._folder))
        ]
        where = own[-1] if own else "The tests"
        what = str(error) if isinstance(error, CannotCross) else f"{type(error).__name__} during collection."
        detail = f"{where}: {type(error).__name__}: {error}".replace(f"{self._folder}{os.sep}", "")
        if isinstance(error, ModuleNotFoundError):
            modules = ", ".join(self._suite["surface"]["names"])
            advice = (
                f"The submission is imported as {modules}; see `module` and `packages` in challenge.toml."
            )
            what, detail = f"{what} {advice}", f"{detail}. {advice}"
        self.error = self.error or SuiteError(f"{where}: {what}", detail)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        # Sorting comes after every plugin's own reordering, and is stable.
        items = sorted(session.items, key=lambda item: item.path != self._folder / PUBLIC_TESTS)
        try:
            self._refuse_silent_patches()
            cases = self._describe(items)
        except SuiteError as error:
            self.error = self.error or error
        if self.error:
            return True
        session.config.pluginmanager.unregister(self)
        return self._then(
            Collected(self._suite, self._folder, self._lender, self.fixtures, session.config, items, cases)
        )

    def _refuse_silent_patches(self) -> None:
        for name, module in list(sys.modules.items()):
            if self._lender.is_challenges(name) and not name.startswith(("reference", INPUTS_FILE[:-3])):
                path = Path(module.__file__ or "")
                for node in assignments_to_libraries(ast.parse(path.read_bytes()), module, self._lender):
                    message = (
                        f"{path.name}, line {node.lineno}: assigning to a library's attribute cannot "
                        "reach the submission. Use monkeypatch.setattr or mock.patch."
                    )
                    raise SuiteError(message, message)

    def _leave_out_hidden_fixtures(self, item: Any) -> None:
        """An autouse fixture in conftest.py would show its data in a public case's feedback."""
        definitions = item._fixtureinfo.name2fixturedefs
        modules = {name: found[-1].func.__module__ for name, found in definitions.items() if found}
        hidden = {
            n for n, m in modules.items() if self._lender.is_challenges(m) and m != item.module.__name__
        }
        if not hidden.intersection(item._fixtureinfo.argnames):
            item.fixturenames[:] = [name for name in item.fixturenames if name not in hidden]

    def _describe(self, items: list[pytest.Item]) -> list[CaseInfo]:
        seen: Counter[str] = Counter()
        cases = []
        for item in items:
            stem = item.nodeid.partition("[")[0]
            seen[stem] += 1
            hidden = item.path != self._folder / PUBLIC_TESTS
            if not hidden:
                self._leave_out_hidden_fixtures(item)
            points, question, hint = _read_marks(item, stem)
            cases.append(
                CaseInfo(
                    # Parameter ids often spell out the inputs.
                    id=f"{stem}#{seen[stem]}" if hidden else item.nodeid,
                    node_id=item.nodeid,
                    title=_title(item, stem),
                    hidden=hidden,
                    points=points,
                    question=question,
                    hint=hint,
                )
            )
        return cases


def _title(item: pytest.Item, stem: str) -> str:
    docstring = (getattr(getattr(item, "function", None), "__doc__", None) or "").strip()
    words = stem.rpartition("::")[2].removeprefix("test").replace("_", " ").strip() or "test"
    return docstring.splitlines()[0] if docstring else words[0].upper() + words[1:]


def _read_marks(item: pytest.Item, stem: str) -> tuple[float, str | None, str | None]:
    def refuse(problem: str) -> NoReturn:
        raise SuiteError(f"{stem}: {problem}", f"{item.nodeid}: {problem}")

    values: dict[str, Any] = {}
    # A mark on one parameter set is the closest of all, but pytest lists it after the function's.
    for mark in [*getattr(getattr(item, "callspec", None), "marks", ()), *item.iter_markers()]:
        if mark.name in MARKS:
            if len(mark.args) != 1 or mark.kwargs:
                refuse(f"the {mark.name} mark takes exactly one value.")
            values.setdefault(mark.name, mark.args[0])
        elif mark.name != "parametrize" and (close := get_close_matches(mark.name.lower(), MARKS, 1, 0.8)):
            refuse(f"there is no mark named {mark.name}. Did you mean {close[0]}?")
    points = values.get("points", 1)
    if isinstance(points, bool) or not isinstance(points, int | float) or not 0 <= points < math.inf:
        refuse("points must be a number, 0 or more.")
    if not all(isinstance(values.get(name, ""), str) for name in ("question", "hint")):
        refuse("a question or a hint must be text.")
    return float(points), values.get("question"), values.get("hint")
