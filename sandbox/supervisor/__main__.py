"""python -m sandbox.supervisor FOLDER PACKAGE... serves the host on standard input and output."""

from sandbox.bytecode import use_archive

use_archive()

import gc
import os
import select
import socket
import sys
from contextlib import closing
from pathlib import Path
from typing import IO

from sandbox.own_builtins import protect_from_patches

protect_from_patches()

from sandbox import messages
from sandbox.commands import COMMANDS, REPLIES, BadSuite, Done, Failed, Load, NotLoaded, Refused, Reply
from sandbox.folders import remove_folder
from sandbox.protocol import LOADED_SUITES, Suite
from sandbox.stdio import take_stdio
from sandbox.supervisor.launcher import ForkLauncher, StudentZygote
from sandbox.supervisor.processes import freeze_core_count, keep_to_one_core, reap_orphans

# Podman does not close our input when the host goes away.
_IDLE_SECONDS = 1800
_COLLECTION_SECONDS = 120


class Supervisor:
    def __init__(self, root: Path, packages: list[str], host: IO[bytes]) -> None:
        self._host = host
        self._suites_root = root / "suites"
        root.chmod(0o711)
        for name, mode in (("suites", 0o700), ("work", 0o711)):
            (root / name).mkdir()
            (root / name).chmod(mode)
        # Imported ahead of the fork, so that it is done once for both zygotes.
        import numpy.random  # noqa: F401

        from sandbox.supervisor.warm_up import warm_judge, warm_tables, warm_wire

        warm_tables(packages)
        warm_wire()
        self._students = StudentZygote(packages, root / "work")
        from sandbox.supervisor.judge_zygote import JudgeZygote

        warm_judge()
        self._start_zygote = JudgeZygote
        self._zygotes: dict[str, JudgeZygote] = {}

    def greet(self) -> Reply:
        from sandbox.judge.versions import runtime_versions

        greeting = self._students.greeting()
        if not isinstance(greeting, Done):
            return greeting
        greeting.result["versions"] = runtime_versions() | greeting.result["versions"]
        secret = self._suites_root / "secret"
        secret.touch()
        return self._refusal([str(secret)]) or greeting

    def _refusal(self, secrets: list[str]) -> Refused | None:
        with closing(ForkLauncher(self._students)) as launcher:
            breaches = launcher.self_test(secrets)
        return (
            Refused(f"The self-test failed: a submission could {', '.join(breaches[:4])}.")
            if breaches
            else None
        )

    def load(self, suite: Suite) -> Reply:
        from sandbox.judge.bridge.work_folder import given_paths

        if "origin" in suite:
            private = [f"{suite['origin']}/{path}" for path in suite["files"].keys() - given_paths(suite)]
            if refusal := self._refusal(private):
                return refusal
        if "notebook" in suite:
            with closing(ForkLauncher(self._students)) as launcher:
                launcher.expect_notebooks()
        reap_orphans()
        self._unload(suite["key"])
        if len(self._zygotes) >= LOADED_SUITES:
            self._unload(next(iter(self._zygotes)))
        zygote = self._zygotes[suite["key"]] = self._start_zygote(suite, self._suites_root, self._students)
        packed = self._await(zygote.connection, zygote.stream, _COLLECTION_SECONDS)
        reply = REPLIES.parse(messages.unpack(packed)) if packed else None
        if not isinstance(reply, Done):
            self._unload(suite["key"])
        hung = "Collecting the tests did not finish."
        return reply or BadSuite(hung, hung)

    def perform(self, key: str, packed_job: bytes) -> bytes:
        """Passes a job to its suite's zygote, and gives the packed reply."""
        if key not in self._zygotes or not self._zygotes[key].untouched:
            return REPLIES.pack(NotLoaded())
        # The most recently used goes last.
        zygote = self._zygotes[key] = self._zygotes.pop(key)
        zygote.stream.write(packed_job)
        zygote.stream.flush()
        reply = self._await(zygote.connection, zygote.stream, None)
        # Only a judge that died leaves a folder.
        for leftover in self._students.work_root.iterdir():
            remove_folder(leftover)
        return reply or REPLIES.pack(Failed("The judge's zygote ended unexpectedly."))

    def _await(self, connection: socket.socket, stream: IO[bytes], timeout: float | None) -> bytes | None:
        ready = select.select([self._host.fileno(), connection.fileno()], [], [], timeout)[0]
        if self._host.fileno() in ready:
            # The host never speaks out of turn, so this is the end of its input.
            raise EOFError
        try:
            return messages.receive_packed(stream) if ready else None
        except (EOFError, ConnectionError):
            return None

    def _unload(self, key: str) -> None:
        if zygote := self._zygotes.pop(key, None):
            zygote.close()

    def close(self) -> None:
        """Ends every zygote, and with it its children."""
        self._students.close()
        for key in list(self._zygotes):
            self._unload(key)


def main() -> None:
    reader, writer = take_stdio()
    # Importing makes many objects and next to no garbage.
    gc.disable()
    freeze_core_count()
    root = Path(sys.argv[1])
    supervisor = None
    try:
        supervisor = Supervisor(root, sys.argv[2:], reader)
        gc.freeze()
        gc.enable()
        greeting = supervisor.greet()
        REPLIES.send(writer, greeting)
        while isinstance(greeting, Done) and select.select([reader], [], [], _IDLE_SECONDS)[0]:
            command = COMMANDS.parse(messages.unpack(packed := messages.receive_packed(reader)))
            if isinstance(command, Load):
                if command.core:
                    keep_to_one_core(*command.core)
                REPLIES.send(writer, supervisor.load(command.suite))
            else:
                writer.write(supervisor.perform(command.suite_key, packed))
                writer.flush()
    except (EOFError, BrokenPipeError):
        pass
    finally:
        if supervisor:
            supervisor.close()
    # In a container this is a mount, and goes with it.
    if not root.is_mount():
        remove_folder(root)
    os._exit(0)


main()
