"""Turns the sandbox's facts into a scored report."""

from collections.abc import Iterator, Sequence
from typing import Any

from grader.grading.problems import explain_loading, own_frames
from grader.grading.scoring import Scheme
from grader.report import Case, Evidence, PlainRun, Problem, Report
from grader.submission.model import Submission
from sandbox.host.two_runs import is_disputed
from sandbox.protocol import CaseFacts, CaseInfo, RunFacts, Suite
from sandbox.shares import share_of
from sandbox.tested import tested_in

_SUMMARIES = {
    "partial": "Your code did not earn all of this case's points.",
    "failed": "Your code gave a wrong answer.",
    "error": "Your code raised an error, or lacks something that this case needs.",
    "not_run": "The challenge skips this case, so it earns nothing.",
}
_LINES_OF_A_PRINT_LOOP = 8
_COPIES = (
    "Your code uses `is` or `id`, and this case gives it copies, so equal values may not be one object. "
    "Compare values with `==`."
)


def scored(
    blank: Report,
    suite: Suite,
    cases: Sequence[CaseInfo],
    scheme: Scheme,
    facts: RunFacts,
    submission: Submission,
) -> Report:
    """Fills in `blank` with the scores, cases and problems. Cases with no facts did not run."""
    results = {result["position"]: result for result in facts["cases"]}
    scores = scheme.score({position: share_of(result) for position, result in results.items()})
    failed = [position for position, result in results.items() if result["verdict"] != "passed"]
    problems, notes = explain_loading(
        facts,
        suite,
        submission,
        failed=bool(failed) or not results,
        failed_publicly=any(not cases[position]["hidden"] for position in failed) or not results,
    )
    message = None if results or not problems else _nothing_ran(problems[0])
    # A student's own tests are told nothing of copies: a fault that they miss has another cause.
    may_mind_copies = not tested_in(suite)
    if tested_in(suite) and len(cases) > len(results) > 0:
        message = "No fault was tried, because your tests must first pass on the right implementations."
    return blank.with_changes(
        status="graded",
        score=scores.total,
        max_score=scheme.max_score,
        message=message,
        problems=problems,
        notes=[*submission.notes, *_renamed(submission), *notes],
        questions=list(scores.questions),
        under_review=any(map(is_disputed, results.values())),
        tests=[
            Case(
                id=case["id"],
                node_id=case["node_id"],
                title=case["title"],
                hidden=case["hidden"],
                question=case["question"],
                **_result(case, results.get(position), submission, may_mind_copies),
                score=scores.by_case[position],
                max_score=scheme.max_by_case[position],
                bonus=position in scheme.bonus_cases,
            )
            for position, case in enumerate(cases)
        ],
    )


def forbidden(
    blank: Report,
    suite: Suite,
    cases: Sequence[CaseInfo],
    scheme: Scheme,
    found: list[Problem],
    submission: Submission,
) -> Report:
    nothing = RunFacts(cases=[], load_failures=[], loaded=False, defined={}, import_cpu_seconds=0)
    report = scored(blank, suite, cases, scheme, nothing, submission)
    return report.with_changes(problems=found, message=_nothing_ran(found[0]))


def _renamed(submission: Submission) -> Iterator[str]:
    """A note for each .py file that was graded under another name. A notebook may have any name."""
    for path, name in submission.original_names.items():
        if name.endswith(".py") and not any(name in note for note in submission.notes):
            yield f"{name} was graded as {path}."


def _nothing_ran(problem: Problem) -> str:
    cause = "breaks a rule of this challenge" if problem.kind == "forbidden" else "could not be imported"
    return f"No case was run, because your code {cause}."


def _result(
    case: CaseInfo, facts: CaseFacts | None, submission: Submission, may_mind_copies: bool
) -> dict[str, Any]:
    if facts is None:
        return {"verdict": "not_run"}
    verdict = facts["verdict"]
    details: dict[str, Any] = {}
    if verdict != "passed":
        summary = facts.get("summary") or _SUMMARIES[verdict]
        message = facts.get("message") or summary
        failed_on_copies = may_mind_copies and verdict == "failed" and facts.get("mode") == "exact"
        if failed_on_copies and submission.compares_identities:
            summary, message = f"{summary} {_COPIES}", f"{message} {_COPIES}"
        details = {
            "summary": summary,
            "message": message,
            "hint": None if facts.get("skipped") else case["hint"],
            "behaviour": facts.get("behaviour"),
            "evidence": _evidence(facts, submission),
        }
    if plain := facts.get("plain"):
        evidence = None if plain["verdict"] == "passed" else _evidence(plain, submission)
        details["plain"] = PlainRun(
            verdict=plain["verdict"],
            credit=plain.get("credit"),
            message=plain.get("message"),
            evidence=evidence,
        )
    return dict(
        details,
        verdict=verdict,
        credit=facts.get("credit"),
        credit_message=facts.get("credit_message"),
        bad_credit=facts.get("bad_credit", False),
        mode=facts.get("mode"),
        disputed=is_disputed(facts),
        cpu_seconds=round(facts["cpu_seconds"], 4),
        memory_mb=round(facts["memory_mb"], 1),
    )


def _evidence(facts: CaseFacts, submission: Submission) -> Evidence:
    output = facts.get("output", "")
    if facts["verdict"] == "output_limit" and output.count("\n") > _LINES_OF_A_PRINT_LOOP:
        output = "\n".join([*output.split("\n")[:_LINES_OF_A_PRINT_LOOP], "[and more]"])
    return Evidence(
        call=facts.get("call") or None,
        expected=facts.get("expected"),
        actual=facts.get("actual") or None,
        difference=facts.get("difference"),
        check=facts.get("check") or None,
        traceback=own_frames(facts.get("traceback", []), submission),
        output=output,
    )
