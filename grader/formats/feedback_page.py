"""One submission's page, in either view.

Much of a class gets the same feedback, so each different one is laid out once.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from markupsafe import Markup

from grader.formats import json, pages, wording
from grader.formats.listing import Anchors, Listing
from grader.formats.outline import Outline, Section, closing_sections, outline
from grader.report import AnyReport
from grader.submission.model import Submission

_NOT_FEEDBACK = {"notes": True, "provenance": True, "tests": {"__all__": {"cpu_seconds", "memory_mb"}}}


@dataclass(frozen=True)
class _Feedback:
    """A report as a cache key, without its measurements and what its closing sections show."""

    text: bytes
    report: AnyReport = field(compare=False)


def render(report: AnyReport, submission: Submission | None = None, *, student: str = "") -> str:
    title = f"{student}: {report.title}" if student else report.title
    return pages.document("report", title, report_body(report, submission, student=student))


def report_body(report: AnyReport, submission: Submission | None = None, *, student: str = "") -> Markup:
    """The page's body, to put in another layout with `pages.assets("report")`."""
    feedback = _Feedback(json.compact(report, exclude=_NOT_FEEDBACK), report)
    content = _outline(feedback)
    entries = (entry for section in content.sections for entry in section.entries)
    listing = Listing(submission, entries, report.comments)
    return pages.fragment(
        "report.html",
        content=content,
        feedback=_feedback_html(feedback, frozenset(listing.anchors.items())),
        closing=_html(report, closing_sections(report), {}),
        percent=report.percent if report.is_final else None,
        instructor=report.view == "instructor",
        student=student,
        listing=listing,
    )


@lru_cache(maxsize=64)
def _outline(feedback: _Feedback) -> Outline:
    content = outline(feedback.report)
    closing = closing_sections(feedback.report)
    return replace(content, sections=[section for section in content.sections if section not in closing])


@lru_cache(maxsize=64)
def _feedback_html(feedback: _Feedback, anchors: frozenset[tuple[tuple[str, int | None, int], str]]) -> str:
    return _html(feedback.report, _outline(feedback).sections, dict(anchors))


def _html(report: AnyReport, sections: list[Section], anchors: Anchors) -> str:
    if not sections:
        return ""
    instructor = report.view == "instructor"
    return pages.fragment(
        "sections.html", sections=sections, anchors=anchors, instructor=instructor, steps=wording.steps
    )
