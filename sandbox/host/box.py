"""One running sandbox, which does one thing at a time."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

from sandbox.commands import COMMANDS, REPLIES, BadSuite, Command, Done, Failed, Job, Load, Refused
from sandbox.host.transport import Transport
from sandbox.protocol import CaseInfo, SandboxError, Suite, SuiteError

Backend = Literal["docker", "native", "unsafe"]


class SandboxInfo(TypedDict):
    versions: dict[str, str]
    enforces: list[str]


class SandboxLost(SandboxError):
    """The sandbox died or broke. A new one may do better."""


class Box:
    """The host's end of one sandbox. Creating one starts it, and does not wait for it to be ready."""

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
        self.core: list[int] | None = None
        self._greeting: SandboxInfo | None = None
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

    def ready(self) -> SandboxInfo:
        """Waits for the sandbox to come up and pass its self-test."""
        greeting: SandboxInfo = self._greeting or self._reply().result
        self._greeting = greeting
        return greeting

    def cases(self, suite: Suite) -> list[CaseInfo]:
        if suite["key"] not in self._cases:
            self.ready()
            sent = suite.copy()
            if self.backend != "native":
                # A container cannot see the host's files, and has no business knowing their place.
                sent.pop("origin", None)
            self._cases[suite["key"]] = self._reply(Load(sent, self.core)).result
        return self._cases[suite["key"]]

    def perform(self, suite: Suite, job: Job) -> Any:
        self.cases(suite)
        self.spent = self.backend == "unsafe"
        if not isinstance(reply := self._reply(job), Done):
            del self._cases[suite["key"]]
            self.cases(suite)
            reply = self._reply(job)
        if not isinstance(reply, Done):
            raise SuiteError(*["The tests change the challenge's folder as they are collected."] * 2)
        return reply.result

    @property
    def can_load(self) -> bool:
        """Whether it can collect another suite. An `unsafe` sandbox collects only one."""
        return self.backend != "unsafe" or not self._cases

    def holds(self, suite: Suite) -> bool:
        return suite["key"] in self._cases

    def _reply(self, command: Command | None = None) -> Any:
        """Gives `Done` or `NotLoaded`, and raises for the others."""
        try:
            if command is not None:
                self.transport.write(COMMANDS.pack(command))
            reply = REPLIES.receive(self.transport.reader)
        except (EOFError, OSError, ValueError, TypeError, LookupError):
            raise SandboxLost(
                f"The sandbox ended unexpectedly. {self.transport.stderr_tail()}".strip()
            ) from None
        match reply:
            case BadSuite():
                raise SuiteError(*reply)
            case Refused(reason):
                raise SandboxError(reason)
            case Failed(reason):
                raise SandboxLost(reason)
        return reply
