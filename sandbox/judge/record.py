"""What crossed during one case, kept so that a failure can be explained and recognised."""

from collections import deque
from typing import Any, NamedTuple

from sandbox.judge.show import label_of, show_call
from sandbox.protocol import Line
from sandbox.wire.kinds import Parts, typed
from sandbox.wire.mirrors import ticket_of

_KEPT_ANSWERS = 200
_KEPT_BYTES = 32 << 20
_KEPT_OUTPUT = 2000
SOME_OBJECT = "<an object>"


class Raised(NamedTuple):
    error: BaseException
    traceback: list[Line]
    advice: str


class Record:
    def __init__(self) -> None:
        self.answers: list[Any] = []
        """Returned values and `Raised`, in order."""
        self.last_answer: Any = None
        self.last_raised: Raised | None = None
        self.changed_arguments = False
        self.ran_out_of_memory = False
        self.output = ""
        self.output_bytes = 0
        self.received_bytes = 0
        self.refusal: str | None = None
        """Why the case fails, whatever the test makes of it."""
        self.author_error: str | None = None
        self.frozen = False
        """Set once the case has failed: what the explanation itself asks for is not part of the story."""
        self._call: Parts | None = None
        self._call_text: str | None = None
        self._earlier: deque[tuple[Parts, str | None, Any]] = deque(maxlen=5)

    def begin(self, request: Parts) -> None:
        if request[0] == "call" and not self.frozen:
            self._call, self._call_text = request, None

    def returned(self, request: Parts, value: Any) -> None:
        match request[0]:
            case "call" | "await":
                if request is self._call and not self.frozen and not ticket_of(value):
                    self._earlier.append((request, self._call_text, value))
                self._answered(value)
            case "get" if ticket := ticket_of(value):
                # Remembered now, since there may be no process to ask by the time it is shown.
                ticket.label = ticket.label or f"{label_of(request[1])}.{request[2]}".removeprefix(".")
            case "get":
                self._answered(value)
            case "special" if request[2] not in ("__repr__", "__str__"):
                self._answered(value)

    def raised(self, request: Parts, error: BaseException, lines: Parts, advice: str) -> None:
        traceback = []
        for place in lines[:20]:
            file, cell, line, function = typed(place, str, (int, type(None)), int, str)
            if not 0 <= line < 10**9 or not 0 <= (cell or 0) < 10**9:
                raise ValueError("not a line number")
            traceback.append(Line(file=file[:300], cell=cell, line=line, function=function[:200]))
        raised = Raised(error, traceback, advice[:500])
        self.ran_out_of_memory |= isinstance(error, MemoryError)
        if not self.frozen:
            self.last_raised = raised
        if request[0] != "get" or not request[2].startswith("_"):
            self._answered(raised)

    def _answered(self, answer: Any) -> None:
        if not self.frozen:
            self.last_answer = answer
            if len(self.answers) < _KEPT_ANSWERS and self.received_bytes < _KEPT_BYTES:
                # Holding a handle would keep its object in the student's memory.
                self.answers.append(SOME_OBJECT if ticket_of(answer) else answer)

    def arguments_will_change(self) -> None:
        if not self.frozen:
            self.changed_arguments = True
            if self._call and not self._call_text:
                self._call_text = show_call(self._call)

    def printed(self, text: str) -> None:
        if len(self.output) < _KEPT_OUTPUT:
            self.output += text[: _KEPT_OUTPUT - len(self.output)]
            self.output += "\n[and more]" if len(self.output) == _KEPT_OUTPUT else ""

    def refuse(self, reason: str) -> None:
        self.refusal = self.refusal or reason

    def call_that_gave(self, value: Any) -> str | None:
        """The latest call whose answer is the value, or holds it."""
        for request, text, answer in reversed(self._earlier):
            parts = (
                answer.values() if type(answer) is dict else answer if type(answer) in (list, tuple) else ()
            )
            if value is answer or (value is not None and any(value is part for part in parts)):
                return text or show_call(request)
        return None

    @property
    def call(self) -> str | None:
        return self._call_text or (show_call(self._call) if self._call else None)
