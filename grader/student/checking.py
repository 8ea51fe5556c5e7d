"""Runs the public tests on a student's own code, with the judge and the scoring that `grade` uses."""

from grader.errors import InputError, Rejected
from grader.grading import reporting
from grader.grading.python_notes import note_checked_python
from grader.report import NOT_YOUR_FAULT, Report, StudentReport
from grader.student.public_scheme import select
from grader.student.work_folder import WorkFolder
from grader.submission.model import Submission
from grader.submission.newer_syntax import find_newer_syntax
from sandbox.host.pool import Pool
from sandbox.host.pythons import DEFAULT_PYTHON
from sandbox.protocol import RunJob, SandboxError, SuiteError


def check_work(
    pool: Pool, folder: WorkFolder, work: Submission | Rejected, question: str | None = None
) -> StudentReport:
    blank = Report(
        challenge=folder.manifest.challenge,
        title=folder.config.title,
        status="rejected",
        score=None,
        max_score=0,
        sandbox="unsafe",
    )
    try:
        report = _check(pool, folder, work, question, blank)
        return note_checked_python(report, folder.manifest.python).for_student()
    except SuiteError as error:
        # Only public tests are here, so the details are no secret.
        raise InputError(
            f"The public tests cannot be loaded. Tell your instructor: {error.args[1]}"
        ) from None
    except SandboxError as error:
        return _failed(blank, str(error)).for_student()


def _check(
    pool: Pool, folder: WorkFolder, work: Submission | Rejected, question: str | None, blank: Report
) -> Report:
    suite = folder.suite
    positions, cases, scheme, hidden_points = select(
        pool.cases(suite), folder.manifest, folder.config.questions, question
    )
    blank = blank.with_changes(max_score=scheme.max_score, hidden_points=hidden_points)
    if isinstance(work, Rejected):
        return blank.with_changes(message=str(work))
    if too_new := find_newer_syntax(work, folder.manifest.python or DEFAULT_PYTHON):
        return reporting.forbidden(blank, suite, cases, scheme, too_new, work)
    if folder.config.forbid:
        from grader.submission.forbid import find_forbidden

        if found := find_forbidden(work, folder.config.forbid):
            return reporting.forbidden(blank, suite, cases, scheme, found, work)
    plan = folder.plan(pool.cases(suite))
    facts = pool.run(suite, RunJob(program=work.program, seed=0, only=positions, plan=plan)).facts
    for case in facts["cases"]:
        case["position"] = positions.index(case["position"])
    report = reporting.scored(blank, suite, cases, scheme, facts, work)
    at_stake = {worth.question for worth in folder.manifest.hidden}
    notes = [
        f"Question {each.name} is all or nothing: its points also need its hidden cases to pass."
        for each in report.questions
        if each.all_or_nothing and each.name in at_stake
    ]
    return report.with_changes(notes=[*report.notes, *notes])


def _failed(blank: Report, why: str) -> Report:
    return blank.with_changes(status="grader_error", message=f"{NOT_YOUR_FAULT} {why}")
