"""What the host and the sandbox say to each other. These are facts; scores are the grader's business."""

from typing import Literal, NotRequired, TypedDict

PUBLIC_TESTS = "test_public.py"
INPUTS_FILE = "inputs.py"
OUTPUT_MB = 1
DISK_MB = 64
MAX_THREADS = 128
JUDGE_MEMORY_MB = 2048
"""For the tests, on top of the challenge's `memory_mb`."""
LOADED_SUITES = 8
CONSTANT_ANSWERS = ("None", "0", "NaN", "an empty array", "an always-equal object")

Verdict = Literal[
    "passed", "failed", "error", "time_limit", "memory_limit", "output_limit", "crashed", "not_run"
]
Mode = Literal["exact", "checked", "in_process", "unchecked"]
"""How a case is run: in isolation; both ways; in plain pytest; in isolation, as plain pytest cannot."""


class Surface(TypedDict):
    """The shape of the reference, as far as students may know it."""

    names: dict[str, list[str]]
    """Top-level names, by module."""
    methods: list[str]
    """What its classes define. Only these operators may take a test's value to a student's object."""


class Suite(TypedDict):
    key: str
    python: str | None
    """The version that the challenge asks for, such as "3.13"."""
    files: dict[str, bytes]
    module: str
    """The one that `run_script` runs."""
    packages: list[str]
    surface: Surface
    test_cpu_seconds: float
    import_cpu_seconds: float
    memory_mb: int
    origin: NotRequired[str]
    """Where the files lie on the host. A sandbox on that host proves that a submission cannot read them."""


class CaseInfo(TypedDict):
    """A case as collected, before any submission is seen."""

    id: str
    node_id: str
    title: str
    hidden: bool
    points: float
    question: str | None
    hint: str | None


class Program(TypedDict):
    files: dict[str, bytes]
    cells: dict[str, list[tuple[int, str]]]


class RunJob(TypedDict):
    program: Program
    seed: int
    only: NotRequired[list[int]]
    """Positions of the cases to run, in the order to run them. Default: all, public first."""
    stop_at_failure: NotRequired[bool]
    digest_passes: NotRequired[bool]
    """For proving tests: a case that passes is given `answers`."""
    constant: NotRequired[str]
    """For proving tests: every call gives this answer, one of `CONSTANT_ANSWERS`."""


class Line(TypedDict):
    file: str
    cell: int | None
    line: int
    function: str


class CaseFacts(TypedDict):
    position: int
    verdict: Verdict
    cpu_seconds: float
    memory_mb: float
    bytes_sent: int
    limit: NotRequired[str]
    """Which limit ended the case, in our words."""
    skipped: NotRequired[bool]
    author_error: NotRequired[str]
    """The test did something that cannot cross."""
    message: NotRequired[str]
    call: NotRequired[str]
    expected: NotRequired[str]
    actual: NotRequired[str]
    difference: NotRequired[str]
    check: NotRequired[str]
    traceback: NotRequired[list[Line]]
    output: NotRequired[str]
    behaviour: NotRequired[str]
    """For a case that failed: a digest of what the submission returned and raised."""
    answers: NotRequired[str]


class LoadFailure(TypedDict):
    module: str
    cell: int | None
    syntax: bool
    message: str
    traceback: list[Line]


class RunFacts(TypedDict):
    cases: list[CaseFacts]
    """Empty when the tests need the submission and none of it can be imported."""
    load_failures: list[LoadFailure]
    defined: dict[str, list[str]]
    """The submission's top-level names, as they were before any case ran."""
    import_cpu_seconds: float


class SearchJob(TypedDict):
    program: Program
    traces: list[bytes]
    """Earlier searches. One that this program would repeat step for step is replayed, not searched again."""


class Difference(TypedDict):
    call: str
    expected: str
    actual: str
    traceback: list[Line]


class SearchFacts(TypedDict):
    difference: Difference | None
    trace: bytes | None
    """Set when this was a new search."""
    author_error: NotRequired[str]


class SuiteError(Exception):
    """The tests cannot be collected. `args` are (where and what, without quoting them; the details)."""


class SandboxError(Exception):
    """The sandbox failed or cannot be had. Never the submission's fault."""
