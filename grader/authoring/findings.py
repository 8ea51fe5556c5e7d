"""What `grader verify` finds out about one challenge."""

from typing import Literal

from pydantic import Field, computed_field

from grader.report import Counterexample, Model, Question
from sandbox.protocol import Mode

Status = Literal["sound", "unsound", "not_loaded", "grader_error"]


class Finding(Model):
    check: str = Field(description="A stable name for the check that found it.")
    severity: Literal["error", "warning"]
    problem: str
    details: list[str] = Field(default=[])
    remedy: str


def error(check: str, problem: str, remedy: str, details: list[str] | None = None) -> Finding:
    return Finding(check=check, severity="error", problem=problem, remedy=remedy, details=details or [])


def warning(check: str, problem: str, remedy: str, details: list[str] | None = None) -> Finding:
    return Finding(check=check, severity="warning", problem=problem, remedy=remedy, details=details or [])


class CaseRow(Model):
    node_id: str
    title: str
    hidden: bool
    points: float
    question: str | None
    mode: Mode


class MistakeRow(Model):
    name: str
    caught_by: list[int] = Field(description="Positions in `cases`.")
    not_tried: list[int] = Field(default=[], description="Large cases, left out once it has lost points.")
    forbidden: bool = False


class Survivor(Model):
    """A changed reference that still gets full marks."""

    diff: str
    difference: Counterexample | None


class Mutation(Model):
    mutants: int
    searched: bool = Field(description="Whether inputs.py was there to try on the survivors.")
    survivors: list[Survivor]


class Verification(Model):
    challenge: str
    failure: Literal["not_loaded", "grader_error"] | None = Field(default=None, exclude=True)
    message: str | None = Field(default=None, description="Why the checks could not be made.")
    max_score: float = 0
    cases: list[CaseRow] = Field(default=[])
    questions: list[Question] = Field(default=[])
    mistakes: list[MistakeRow] = Field(default=[])
    mutation: Mutation | None = None
    findings: list[Finding] = Field(default=[])

    @computed_field  # type: ignore[prop-decorator]
    @property
    def in_process_points(self) -> float:
        return round(sum(case.points for case in self.cases if case.mode == "in_process"), 9)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        return self.failure or ("unsound" if any(f.severity == "error" for f in self.findings) else "sound")
