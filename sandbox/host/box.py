"""One running sandbox, which does one thing at a time."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

from sandbox import messages
from sandbox.host.transport import Transport
from sandbox.protocol import CaseInfo, SandboxError, Suite, SuiteError

Backend = Literal["docker", "native", "unsafe"]


class Greeting(TypedDict):
    versions: dict[str, str]
    enforces: list[str]


class Lost(SandboxError):
    """The sandbox died or broke. A new one may do better."""


class Box:
    """Creating one does not wait for it to be ready."""

    def __init__(
        self,
        backend: Backend,
        packages: Sequence[str],
        memory_mb: int,
        python: str | None,
        notify: Callable[[str], None],
    ) -> None:
        self.backend = backend
        self.spent = False
        self._greeting: Greeting | None = None
        self._cases: dict[str, list[CaseInfo]] = {}
        self.transport: Transport
        if backend == "docker":
            from sandbox.host.container import Container

            self.transport = Container(packages, memory_mb, python, notify)
            return
        if backend == "native" and sys.platform != "linux":
            raise SandboxError("The native sandbox needs Linux.")
        from sandbox.host.local import LocalProcess

        self.transport = LocalProcess(
            "sandbox.supervisor" if backend == "native" else "sandbox.judge", packages
        )

    def ready(self) -> Greeting:
        """Waits for the sandbox to come up and pass its self-test."""
        greeting: Greeting = self._greeting or self._reply()[1]
        self._greeting = greeting
        return greeting

    def cases(self, suite: Suite) -> list[CaseInfo]:
        if suite["key"] not in self._cases:
            self.ready()
            # A container cannot see the host's files, and has no business knowing their place.
            sent = suite if self.backend == "native" else {k: v for k, v in suite.items() if k != "origin"}
            self._cases[suite["key"]] = self._reply(["load", sent])[1]
        return self._cases[suite["key"]]

    def carry_out(self, kind: str, suite: Suite, job: object) -> Any:
        self.cases(suite)
        self.spent = self.backend == "unsafe"
        reply = self._reply([kind, suite["key"], job])
        if reply[0] == "not loaded":
            del self._cases[suite["key"]]
            self.cases(suite)
            reply = self._reply([kind, suite["key"], job])
        if reply[0] != "ok":
            raise SuiteError(*["The tests change the challenge's folder as they are collected."] * 2)
        return reply[1]

    @property
    def can_load(self) -> bool:
        """A lone judge collects one suite only."""
        return self.backend != "unsafe" or not self._cases

    def holds(self, suite: Suite) -> bool:
        return suite["key"] in self._cases

    def _reply(self, request: object = None) -> list[Any]:
        try:
            if request is not None:
                self.transport.write(messages.pack(request))
            reply: list[Any] = messages.receive(self.transport.reader)
        except (EOFError, OSError, ValueError):
            raise Lost(f"The sandbox ended unexpectedly. {self.transport.last_words()}".strip()) from None
        match reply:
            case ["suite", *reasons]:
                raise SuiteError(*reasons)
            case ["refused", reason]:
                raise SandboxError(reason)
            case ["failed", reason]:
                raise Lost(reason)
        return reply
