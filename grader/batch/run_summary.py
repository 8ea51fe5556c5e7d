"""What the instructor reads when a batch ends: the figures, what moved, who needs a look, and the files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from grader.batch import folder
from grader.batch.attention import ConcernKind
from grader.batch.class_list import ClassList
from grader.batch.options import Options
from grader.batch.tally import Tally
from grader.formats import wording
from grader.formats.escaping import safe_lines
from grader.lms.downloads import Download
from grader.lms.feedback_zip import HOW_TO_UPLOAD
from grader.lms.gradebook import Filled
from grader.results import changes

_MOST_LISTED = 25
_ADVICE = {
    ConcernKind.FAILED: "run the same command to try again",
    ConcernKind.FAILED_AGAIN: "run the same command to try again",
    ConcernKind.DISPUTED: "read the code, then run again with --accept or --refuse [STUDENT:]CASE, "
    "or mark the case in_process and run again",
    ConcernKind.BAD_CREDIT: "keep the share from 0 to 1 in the test, and run again",
    ConcernKind.DISPUTE_DROPPED: "to have it back, grade the earlier download again",
    ConcernKind.STALE: "mark the new work in `grader mark`; or put its id in that row's `work` column to "
    "keep the row, or change or delete it",
    ConcernKind.HELD: "--allow-lower lets it go",
    ConcernKind.ABSENT: "--forget-absent removes them",
    ConcernKind.WAITING: "give them with `grader mark` or --adjustments",
    ConcernKind.UNRELEASED: "release them in `grader mark`",
}


@dataclass
class RunSummary:
    options: Options
    download: Download
    class_list: ClassList
    tally: Tally
    filled: Filled | None
    not_in_zip: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        looks = [*self._concerns(), *self._unplaced()]
        paragraphs = [
            safe_lines(self._figures()),
            changes.describe(self.tally.changes) if self.tally.seen_before else "",
            safe_lines(["Needs a look:", *looks] if looks else ["Nobody needs a look."]),
            safe_lines([*self.notes, *(self.filled.notes if self.filled else [])]),
            safe_lines(
                ["This was a dry run: nothing was written."] if self.options.dry_run else self._files()
            ),
        ]
        return "\n\n".join(filter(None, paragraphs))

    def _figures(self) -> Iterator[str]:
        summary, graded_now = self.tally.summary, self.tally.graded_now
        students = len(summary.rows)
        colon = "" if summary.title.endswith(("?", "!", ".", ":")) else ":"
        line = f"{summary.title}{colon} {wording.count(students, 'student')}"
        if graded_now < students:
            line += f", {graded_now} graded now and {students - graded_now} earlier"
        late = sum(row.late for row in summary.rows)
        yield f"{line}, {late} late." if late else f"{line}."
        if averages := summary.averages():
            median, mean, most = map(wording.number, (*averages, summary.max_score))
            so_far = " so far" if any(row.unmarked for row in summary.rows) else ""
            full = summary.histogram()[-1]
            yield f"Median {median} and mean {mean} of {most}{so_far}; {full} with full marks."

    def _concerns(self) -> Iterator[str]:
        for concern in ConcernKind:
            found = sorted(self.tally.concerns.get(concern, {}).items())
            lines = [f"{student}: {detail}" if detail else student for student, detail in found]
            if len(lines) > _MOST_LISTED:
                lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED} more: see note in {folder.GRADES}"]
            yield from _list(f"{concern}; {_ADVICE[concern]}" if concern in _ADVICE else concern, lines)

    def _unplaced(self) -> Iterator[str]:
        """The files and students that could not be matched. All are listed, as no file names them."""
        yield from (f"  {warning}" for warning in self.download.warnings)
        yield from _list("In the download, but no student's", self.download.unmatched)
        yield from _list("Forgotten, as they are not in this download", self.class_list.forgotten)
        yield from _list(f"Not in {folder.FEEDBACK_ZIP}, as the LMS takes no file for them", self.not_in_zip)
        if filled := self.filled:
            yield from _list("Graded, but with no row of their own in the gradebook", filled.not_in_gradebook)
            yield from _list("In the gradebook, but with no submission", filled.no_submission)
            left = [f"{student}: {reason}" for student, reason in filled.left_alone.items()]
            yield from _list("Left as they were in the gradebook", left)

    def _files(self) -> list[str]:
        files = {
            folder.INDEX: "The class at a glance, and each student's code and full report.",
            folder.GRADES: "One row for each student.",
            folder.FEEDBACK_ZIP: HOW_TO_UPLOAD[self.download.lms],
        }
        if self.filled:
            files[folder.GRADEBOOK] = f"To import, with {wording.count(self.filled.written, 'grade')}."
        width = max(map(len, files))
        return [f"In {self.options.out}:", *(f"  {name:{width}}  {use}" for name, use in files.items())]


def _list(heading: str, lines: Sequence[str]) -> list[str]:
    return [f"  {heading}:", *(f"    {line}" for line in lines)] if lines else []
