"""Keeps the points of a TestMyCode exercise, where each is earned by passing every test that names it."""

from collections.abc import Collection

from grader.authoring.adoption.draft import Draft, add_to_conftest
from sandbox.protocol import CaseInfo


def is_exercise(files: Collection[str]) -> bool:
    return "tmc/points.py" in files


def keep_points(draft: Draft) -> None:
    add_to_conftest(draft, "tmc_points.py")
    draft.read_cases = _add_questions


def _add_questions(draft: Draft, cases: list[CaseInfo], failed: Collection[str]) -> None:
    for question in dict.fromkeys(case["question"] for case in cases):
        if question is not None:
            points = len(question.split(" + "))
            draft.questions[question] = {"points": points, "all_or_nothing": True}
            if points > 1:
                draft.remarks.append(
                    f"The points {question} share tests, so they are earned together or not at all."
                )
    if draft.questions:
        draft.remarks.append("Each TMC point is a question, which needs all of its cases to pass.")
