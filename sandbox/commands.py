"""What the host asks of a sandbox, and the sandbox's replies."""

from typing import Any, NamedTuple

from sandbox.messages import MessageTypes
from sandbox.observations import ObserveJob, SurveyJob
from sandbox.protocol import PlainJob, Program, RunJob, SearchJob, Suite


class Load(NamedTuple):
    """Collects a suite. The result is its cases."""

    suite: Suite
    core: list[int] | None = None
    """For one of several sandboxes that are all kept busy: its number, and how many there are."""


class RunIsolated(NamedTuple):
    suite_key: str
    job: RunJob


class RunPlain(NamedTuple):
    suite_key: str
    job: PlainJob


class Search(NamedTuple):
    suite_key: str
    job: SearchJob


class Observe(NamedTuple):
    suite_key: str
    job: ObserveJob


class Survey(NamedTuple):
    suite_key: str
    job: SurveyJob


class RunForOutputs(NamedTuple):
    suite_key: str
    job: Program


class Done(NamedTuple):
    result: Any


class NotLoaded(NamedTuple):
    """The suite was dropped to make room, or its tests changed their folder. Load it again."""


class BadSuite(NamedTuple):
    """The tests cannot be collected. The fields are the arguments of a `SuiteError`."""

    message: str
    detail: str


class Refused(NamedTuple):
    """This machine cannot give the sandbox that was asked for."""

    reason: str


class Failed(NamedTuple):
    """The sandbox broke. A new one may do better."""

    reason: str


Job = RunIsolated | RunPlain | Search | Observe | Survey | RunForOutputs
Command = Load | Job
Reply = Done | NotLoaded | BadSuite | Refused | Failed
COMMANDS: MessageTypes[Command] = MessageTypes(Command)
REPLIES: MessageTypes[Reply] = MessageTypes(Reply)
