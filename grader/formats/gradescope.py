"""The report as Gradescope's `results.json`."""

from dataclasses import replace

from grader.formats import wording
from grader.formats.escaping import one_line
from grader.formats.json import dumps
from grader.formats.outline import case_entry, outline
from grader.formats.terminal import entry_text, outline_text
from grader.report import AnyReport, StudentCase


def render(report: AnyReport) -> str:
    story = outline(report)
    overall = [section for section in story.sections if section.key not in ("public", "hidden", "passed")]
    # Without `text`, Gradescope renders this output as HTML.
    results: dict[str, object] = {
        "output": outline_text(replace(story, sections=overall)),
        "output_format": "text",
    }
    # Gradescope has no null score. After our own failure we give it none, so that there is no zero to record.
    if report.status != "grader_error":
        results["score"] = report.score or 0
        names = wording.distinct_titles(report.tests)
        results["tests"] = [_test(case, name) for case, name in zip(report.tests, names, strict=True)]
    return dumps(results)


def _test(case: StudentCase, name: str) -> dict[str, object]:
    passed = case.verdict == "passed"
    verdict = wording.VERDICTS[case.verdict].capitalize()
    return {
        "name": one_line(name),
        "name_format": "text",
        "score": case.score,
        "max_score": case.max_score,
        "status": "passed" if passed else "failed",
        "output": "" if passed else f"{verdict}.\n{entry_text(case_entry(case))}".strip(),
        "output_format": "text",
        # The view has already withheld what is secret. Gradescope's `hidden` would take the hint away too.
        "visibility": "visible",
    }
