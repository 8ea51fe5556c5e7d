"""Proves a challenge sound, or says what is wrong and how to mend it."""

from collections.abc import Callable, Iterable

from grader.authoring.empty_answers import check_constants, check_starter, check_untouched_cases
from grader.authoring.findings import CaseRow, Finding, Verification, error
from grader.authoring.inputs import ReferenceSearch, check_inputs
from grader.authoring.mistakes import check_mistakes, slowest_first, try_mistake
from grader.authoring.mutation import check_mutation, mutate
from grader.authoring.repeatability import check_collection, check_repeatability
from grader.authoring.right_solutions import check_accepted, check_reference
from grader.authoring.runner import Runner, shares
from grader.authoring.student_folder import check_student_folder
from grader.authoring.student_tests import check_reference_tests, mutate_implementation
from grader.challenge.model import Challenge
from sandbox.host.pool import Pool
from sandbox.protocol import SandboxError, SuiteError

_CHECKS: list[Callable[[Runner], Iterable[Finding]]] = [
    check_reference,
    check_repeatability,
    check_accepted,
    check_student_folder,
    check_starter,
    check_untouched_cases,
    check_constants,
]


def verify(pool: Pool, challenge: Challenge, *, with_mutants: bool = False, seed: int = 0) -> Verification:
    blank = Verification(challenge=challenge.name)
    try:
        runner = Runner(pool, challenge, seed)
        if not runner.cases and not any(question.manual for question in challenge.config.questions.values()):
            remedy = "Add functions named test_... to test_public.py or test_hidden.py."
            return blank.model_copy(update={"findings": [error("no_cases", "There are no cases.", remedy)]})
        table = _points_table(runner)
        # Every other check names a case by its position.
        if unsteady := list(check_collection(runner)):
            return table.model_copy(update={"findings": unsteady})
        if not runner.reference["cases"]:
            return table.model_copy(update={"findings": list(check_reference(runner))})
        if challenge.config.student_tests:
            return _examine_student_tests(runner, table, with_mutants)
        return _examine(runner, table, with_mutants)
    except SuiteError as fault:
        message, detail = fault.args
        message = detail if detail.startswith(message.partition(": ")[0]) else f"{message} {detail}".strip()
        return blank.model_copy(update={"failure": "not_loaded", "message": message})
    except SandboxError as fault:
        return blank.model_copy(update={"failure": "grader_error", "message": str(fault)})


def _points_table(runner: Runner) -> Verification:
    scheme = runner.scheme
    return Verification(
        challenge=runner.challenge.name,
        max_score=scheme.max_score,
        questions=list(scheme.score(shares(runner.reference)).questions),
        cases=[
            CaseRow(
                node_id=c["node_id"],
                title=c["title"],
                hidden=c["hidden"],
                question=c["question"],
                points=worth,
                mode=plan["mode"],
            )
            for c, worth, plan in zip(runner.cases, scheme.max_by_case, runner.plan["cases"], strict=True)
        ],
    )


def _examine(runner: Runner, table: Verification, with_mutants: bool) -> Verification:
    mistakes = runner.challenge.mistakes
    with runner.threads() as threads:
        trying = {name: threads.submit(try_mistake, runner, name) for name in slowest_first(mistakes)}
        searching = threads.submit(_search, runner)
        checking = [threads.submit(list, check(runner)) for check in _CHECKS]
        findings: list[Finding] = [finding for future in checking for finding in future.result()]
        search, about_inputs = searching.result()
        tried = [trying[name].result() for name in mistakes]
    findings = [*_check_suite(runner), *findings, *check_mistakes(runner, tried), *about_inputs]
    if any(finding.check == "repeat" and finding.severity == "error" for finding in findings):
        # Where chance decides, the two runs disagree by chance too.
        findings = [
            finding for finding in findings if finding.check not in ("cannot_cross", "disputed", "plain")
        ]
    mutation = None
    if with_mutants and len(runner.working) == len(runner.cases):
        mutation = mutate(runner, search)
        findings += check_mutation(mutation)
    findings.sort(key=lambda finding: finding.severity != "error")
    return table.model_copy(
        update={"findings": findings, "mistakes": [t.row for t in tried], "mutation": mutation}
    )


def _examine_student_tests(runner: Runner, table: Verification, with_mutants: bool) -> Verification:
    checked = runner.each(lambda check: list(check(runner)), [check_reference_tests, check_starter])
    findings, mutation = [*_check_suite(runner), *checked[0], *checked[1]], None
    if with_mutants and len(runner.working) == len(runner.cases):
        mutation, about_mutants = mutate_implementation(runner)
        findings += about_mutants
    findings.sort(key=lambda finding: finding.severity != "error")
    return table.model_copy(update={"findings": findings, "mutation": mutation})


def _search(runner: Runner) -> tuple[ReferenceSearch | None, list[Finding]]:
    if not runner.challenge.has_inputs:
        return None, []
    search = ReferenceSearch(runner)
    return search if search.works else None, list(check_inputs(runner, search))


def _check_suite(runner: Runner) -> Iterable[Finding]:
    if not runner.scheme.max_score and not any(runner.scheme.max_by_case):
        yield error("no_points", "No case is worth any points.", "Give some with @pytest.mark.points(n).")
