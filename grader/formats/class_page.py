"""The instructor's page for a whole class."""

import re
from collections import Counter

from markupsafe import Markup

from grader.formats import pages, wording
from grader.formats.class_summary import BINS, ClassSummary, StudentRow, score_bin

ROWS_AT_ONCE = 50
"""The rest are in the page but not laid out, which keeps a class of thousands quick."""
GROUPS_SHOWN = 8
NAMES_SHOWN = 12
"""Under one disagreement. Its button lists everyone."""
_SAFE_LINK = re.compile(r"https?://|[^:/?#]*(?:[/?#]|$)")


def render(summary: ClassSummary, similar: str = "") -> str:
    """Renders the class page as one file. `similar` is the address of its page of similar work, if any."""
    return pages.document("class", f"Class results: {summary.title}", class_body(summary, similar))


def class_body(summary: ClassSummary, similar: str = "") -> Markup:
    """The page's body, to put in another layout with `pages.assets("class")`."""
    groups = summary.groups()
    labels = [f"{10 * n}\N{EN DASH}{10 * n + 9}%" for n in range(BINS - 1)] + ["100%"]
    return pages.fragment(
        "class.html",
        summary=summary,
        similar=similar,
        rows=_by_student(summary.rows),
        statuses=Counter(row.status for row in summary.rows),
        late=sum(row.late for row in summary.rows),
        under_review=sum(row.under_review for row in summary.rows),
        unmarked=sum(row.unmarked for row in summary.rows),
        disagreements=[(each, _by_student(each.rows)[:NAMES_SHOWN]) for each in summary.disagreements()],
        kinds=wording.DISAGREEMENTS,
        histogram=list(zip(labels, summary.histogram(), strict=True)),
        cases=sorted(summary.cases.values(), key=lambda rate: (rate.percent, rate.detail)),
        groups=groups[:GROUPS_SHOWN],
        more_groups=max(len(groups) - GROUPS_SHOWN, 0),
        group_numbers={group.key: number for number, group in enumerate(groups, 1)},
        rows_at_once=ROWS_AT_ONCE,
        unscored=wording.UNSCORED,
        forgeable=wording.forgeable,
        some=wording.some,
        tags=_tags,
        link=_link,
    )


def _by_student(rows: list[StudentRow]) -> list[StudentRow]:
    return sorted(rows, key=lambda row: (row.student.casefold(), row.student))


def _tags(row: StudentRow) -> str:
    """What the page's buttons filter by."""
    tags = [row.status, *(mistake.key for mistake in row.mistakes), *row.disagreements]
    if row.under_review:
        tags.append("under_review")
    if row.unmarked:
        tags.append("unmarked")
    if row.percent is not None:
        tags.append(f"bin{score_bin(row.percent)}")
    if row.group:
        tags.append(row.group.key)
    if row.late:
        tags.append("late")
    return " ".join(tags)


def _link(url: str) -> str:
    """Makes a URL safe, so that a path from a student's name is not read as a scheme like `javascript:`."""
    return url if _SAFE_LINK.match(url) else f"./{url}"
