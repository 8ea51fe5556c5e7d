"""Grades submissions: read, check the course's rules, run, score, and after a failure, explain."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from grader import __version__
from grader.challenge.model import Challenge, load_challenge
from grader.challenge.solutions import short_solution_at
from grader.errors import Rejected
from grader.grading import reporting
from grader.grading.compile_check import compiles_in_sandbox
from grader.grading.feedback import Feedback
from grader.grading.plans import Baselines
from grader.grading.python_notes import note_graded_python
from grader.grading.scoring import Scheme
from grader.notices import notify
from grader.report import NOT_YOUR_FAULT, ErrorKind, Provenance, Report
from grader.submission.model import Submission
from grader.submission.reader import read_submission
from sandbox.host.box import SandboxLost
from sandbox.host.pool import Choice, Needs, Pool
from sandbox.protocol import CaseInfo, Plan, RunJob, SandboxError, SuiteError

Location = str | os.PathLike[str]
_SCHEMES_KEPT = 64


class Grader:
    """Keeps sandboxes warm over many calls. Threads may share one; `workers` submissions run at once."""

    def __init__(self, sandbox: Choice | Pool | None = None, workers: int | None = None) -> None:
        self.pool = sandbox if isinstance(sandbox, Pool) else Pool(sandbox, workers, notify)
        self._baselines = Baselines(self.pool)
        self._feedback = Feedback(self.pool, self._baselines)
        self._schemes: dict[str, Scheme] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.pool.close()

    def grade(
        self,
        challenge: Challenge | Location,
        submission: Submission | Rejected | Location,
        *,
        seed: int = 0,
        diagnose: bool = True,
        counterexample: bool = True,
    ) -> Report:
        """Grades one submission. Raises InputError for an unreadable path; other failures are reported."""
        if not isinstance(challenge, Challenge):
            challenge = load_challenge(challenge)
        if not isinstance(submission, Submission | Rejected):
            submission = read_or_reject(Path(submission), challenge)
        try:
            if isinstance(submission, Rejected):
                return self._rejected(challenge, submission, seed)
            report = self._score(challenge, submission, seed)
        except SuiteError as error:
            message, detail = error.args
            return self._error(
                challenge, "challenge_load", f"The challenge cannot be loaded. {message}", detail
            )
        except SandboxError as error:
            # A lost sandbox's last words may quote a test.
            return self._error(
                challenge, "sandbox", "" if isinstance(error, SandboxLost) else str(error), str(error)
            )
        report = note_graded_python(report, submission, challenge.config.python)
        return self.explain(challenge, submission, report, diagnose=diagnose, counterexample=counterexample)

    def explain(
        self,
        challenge: Challenge,
        submission: Submission,
        report: Report,
        *,
        diagnose: bool = True,
        counterexample: bool = True,
    ) -> Report:
        """Adds the diagnosis and counterexample to this submission's report. Never changes the score.

        The report must come from this version of the challenge.
        """
        if any(case.behaviour for case in report.tests):
            # The score stands even if the sandbox is lost now.
            with suppress(SandboxError, SuiteError):
                if diagnose:
                    report = report.with_changes(
                        diagnosis=self._feedback.diagnose(challenge, submission, report)
                    )
                if counterexample:
                    found = self._feedback.counterexample(challenge, submission, report)
                    report = report.with_changes(counterexample=found)
        return report

    def scheme(self, challenge: Challenge) -> Scheme:
        """What each case is worth. Raises SuiteError or SandboxError."""
        return self._scheme(challenge, self.pool.cases(challenge.suite))

    def plan(self, challenge: Challenge) -> Plan:
        """How each case is run. Raises SuiteError or SandboxError."""
        return self._baselines.of(challenge)["plan"]

    def runtime(self, challenge: Challenge) -> dict[str, str]:
        """What `provenance.versions` would be for a submission graded now. Raises SandboxError."""
        needs = Needs.of_suite(challenge.suite)
        return {"grader": __version__} | self.pool.describe(needs)["versions"]

    def _score(self, challenge: Challenge, submission: Submission, seed: int) -> Report:
        suite = challenge.suite
        if challenge.config.forbid:
            from grader.submission.forbid import find_forbidden

            compiles = partial(compiles_in_sandbox, self.pool, challenge)
            if found := find_forbidden(submission, challenge.config.forbid, compiles):
                blank = self._blank(challenge, submission.digest, seed)
                return reporting.forbidden(
                    blank, suite, self.pool.cases(suite), self.scheme(challenge), found, submission
                )
        baseline = self._baselines.of(challenge)
        job = RunJob(program=submission.program, seed=seed, plan=baseline["plan"])
        ran = self.pool.run(suite, job)
        scheme = self._scheme(challenge, ran.cases)
        if seed != 0 or not baseline["sound"]:
            unsound = self._feedback.unsound_case(challenge, job, ran)
            if unsound and seed != 0:
                # At this seed the tests may do things that the plan made at seed 0 does not allow.
                job["plan"] = self.pool.plan(suite, challenge.reference.program, seed).plan
                unsound = self._feedback.unsound_case(challenge, job, ran := self.pool.run(suite, job))
            if unsound:
                return self._unsound(challenge, ran.cases[unsound[0]], unsound[1])
        blank = self._blank(challenge, submission.digest, seed, ran.versions)
        return reporting.scored(blank, suite, ran.cases, scheme, ran.facts, submission)

    def _scheme(self, challenge: Challenge, cases: list[CaseInfo]) -> Scheme:
        scheme = self._schemes.get(challenge.digest) or Scheme(cases, challenge.config.questions)
        if len(self._schemes) > _SCHEMES_KEPT:
            self._schemes.clear()
        self._schemes[challenge.digest] = scheme
        return scheme

    def _rejected(self, challenge: Challenge, reason: Rejected, seed: int) -> Report:
        scheme = self.scheme(challenge)
        return self._blank(challenge, None, seed).with_changes(
            status="rejected",
            message=str(reason),
            max_score=scheme.max_score,
            questions=list(scheme.score({}).questions),
        )

    def _unsound(self, challenge: Challenge, case: CaseInfo, why: str) -> Report:
        message = "One of the challenge's cases is faulty; `grader verify` tells its author why."
        return self._error(challenge, "challenge", message, f"{case['node_id']}: {why}")

    def _error(self, challenge: Challenge, kind: ErrorKind, message: str, detail: str) -> Report:
        scheme = self._schemes.get(challenge.digest)
        return Report(
            challenge=challenge.name,
            title=challenge.title,
            status="grader_error",
            score=None,
            max_score=scheme.max_score if scheme else 0,
            message=f"{NOT_YOUR_FAULT} {message}".strip(),
            sandbox=self.pool.backend,
            error_kind=kind,
            error_detail=detail,
        )

    def _blank(
        self, challenge: Challenge, digest: str | None, seed: int, versions: dict[str, str] | None = None
    ) -> Report:
        return Report(
            challenge=challenge.name,
            title=challenge.title,
            status="rejected",
            score=None,
            max_score=0,
            sandbox=self.pool.backend,
            provenance=Provenance(
                challenge_digest=challenge.digest,
                submission_digest=digest,
                seed=seed,
                versions={"grader": __version__} | versions if versions else self.runtime(challenge),
            ),
        )


def read_or_reject(path: Path, challenge: Challenge) -> Submission | Rejected:
    try:
        return short_solution_at(path, challenge) or read_submission(
            path, challenge.modules, challenge.starter
        )
    except Rejected as reason:
        return reason


def grade(
    challenge: Challenge | Location, submission: Location, *, sandbox: Choice | None = None, seed: int = 0
) -> Report:
    """Grades one submission in a sandbox of its own. For many, keep a `Grader`."""
    with Grader(sandbox, workers=1) as grader:
        return grader.grade(challenge, submission, seed=seed)
