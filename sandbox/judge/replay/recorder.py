"""Records a judge's isolated run, and turns it into a trace if nothing but the answers decided it."""

import gc
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple, NoReturn

from sandbox import messages
from sandbox.judge.isolated_run import LOADING
from sandbox.judge.limits.process import Child, Launcher
from sandbox.judge.replay.answers import reduce_answer
from sandbox.judge.replay.handover import ResumedChild, SuspendedRun
from sandbox.judge.replay.steps import MOST_BYTES, Ask, Failures
from sandbox.judge.suite.collection import Collected
from sandbox.protocol import RunFacts
from sandbox.wire.frames import HEADER_BYTES, frame_size, split_frame, unpack
from sandbox.wire.peer import REQUEST
from sandbox.wire.requests import REQUESTS, CountThreads, Defined, Request

# A frame says which values the judge has let go of, so its garbage must be collected at set points.
_TURNS_PER_COLLECTION = 50
_OBJECTS_PER_COLLECTION = 20_000


class Recording(NamedTuple):
    """One recorded run, in types that can be sent to the zygote."""

    asks: list[Any]
    digests: list[bytes]
    """The digest of the answer to each of `asks`, and then that of the failures."""
    failures: list[int]
    facts: bytes
    credit_seconds: list[tuple[int, float]]
    judge_seconds: float


class _Turn(NamedTuple):
    position: int
    sent: bytearray
    received: bytearray


class Recorder:
    """A `Launcher` whose first folder and process are those that the player started."""

    def __init__(
        self,
        collected: Collected,
        launcher: Launcher,
        progress: SuspendedRun,
        diverged: Callable[[], NoReturn],
        *,
        keep_error_text: bool,
    ) -> None:
        self.start_plain = launcher.start_plain
        self._slot, self._launcher, self._keep_error_text = collected.slot, launcher, keep_error_text
        self._folder_name = os.fsencode(progress.folder.name)
        self._folders = [progress.folder]
        self._children: list[Child] = [ResumedChild(progress, self._note_sent, self._note_read, diverged)]
        self._turns: list[_Turn] = []
        self._position: int | None = None
        self._credit_seconds: dict[int, float] = {}
        self._room = MOST_BYTES
        self._usual_threshold = gc.get_threshold()
        gc.set_threshold(_OBJECTS_PER_COLLECTION)

    def new_folder(self, files: Mapping[str, bytes]) -> Path:
        if self._folders:
            return self._folders.pop()
        self._give_up()
        return self._launcher.new_folder(files)

    def start_student(self, folder: Path, memory_mb: int, *, notebook: bool, private: bool = False) -> Child:
        if self._children:
            return self._children.pop()
        self._give_up()
        return self._launcher.start_student(folder, memory_mb, notebook=notebook, private=private)

    def starting(self, position: int | None) -> None:
        """Notes that a case starts, and so that the one before has ended."""
        if self._position is not None:
            student = self._slot.current()
            self._credit_seconds[self._position] = student.process.watch.credit_seconds
            only_answers = self._position == LOADING or student.record.only_plain_values
            if student.process.fault or student.connection.gave_path or not only_answers:
                self._give_up()
        self._position = position

    def finish(self, facts: RunFacts) -> Recording | None:
        self.starting(None)
        if self._room < 0 or any(self._folder_name in turn.sent for turn in self._turns):
            return None
        # Whether that is asked depends on a measurement.
        if any(_asks(turn, CountThreads()) for turn in self._turns):
            return None
        modules = (module for module in facts["defined"] if module not in self._slot.current().unloadable)
        asked: list[tuple[Ask, bytes]] = []
        for turn in self._turns:
            lists_names = turn.position == LOADING and _asks(turn, Defined(None))
            asked += _frames(turn, next(modules) if lists_names else "")
        answers = [
            reduce_answer(frame, lists_names=bool(ask.names_of), keep_error_text=self._keep_error_text)
            for ask, frame in asked
        ]
        if not all(answers):
            return None
        failed = [case["position"] for case in facts["cases"] if case["verdict"] != "passed"]
        failed += [LOADING] * bool(facts["load_failures"])
        in_full = Failures(frozenset(failed)).digest((ask.position, frame) for ask, frame in asked)
        unmeasured = facts | {
            "cases": [case | {"cpu_seconds": 0, "memory_mb": 0} for case in facts["cases"]],
            "defined": {module: [] for module in facts["defined"]},
            "import_cpu_seconds": 0,
        }
        return Recording(
            [ask for ask, _ in asked],
            [*(answer.digest for answer in answers if answer), in_full],
            failed,
            messages.pack(unmeasured),
            list(self._credit_seconds.items()),
            process_time(),
        )

    def _give_up(self) -> None:
        self._room = -1
        gc.set_threshold(*self._usual_threshold)

    def _has_room_for(self, data: Any) -> bool:
        if self._room >= 0:
            self._room -= len(data)
            if self._room < 0:
                self._give_up()
        return self._room >= 0

    def _note_sent(self, data: Any) -> None:
        if not self._has_room_for(data):
            return
        if not self._turns or self._turns[-1].received:
            assert self._position is not None
            self._turns.append(_Turn(self._position, bytearray(), bytearray()))
            if not len(self._turns) % _TURNS_PER_COLLECTION:
                # A full collection would walk all of a test's data each time, and count as crossing.
                gc.collect(1)
        self._turns[-1].sent.extend(data)

    def _note_read(self, data: Any) -> None:
        if self._has_room_for(data):
            self._turns[-1].received.extend(data)


def _asks(turn: _Turn, example: Request) -> bool:
    message_type, body, *_ = unpack(split_frame(bytes(turn.sent))[1])
    return bool(message_type == REQUEST and body[0] == REQUESTS.flatten(example)[0])


def _frames(turn: _Turn, names_of: str) -> Iterator[tuple[Ask, bytes]]:
    """Splits a turn into its frames. A large answer has several, with nothing sent in between."""
    sent, rest = bytes(turn.sent), bytes(turn.received)
    while rest:
        size = frame_size(rest[:HEADER_BYTES])
        yield Ask(sent, turn.position, names_of), rest[:size]
        sent, rest = b"", rest[size:]
