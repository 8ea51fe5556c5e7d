"""What is kept of each student until the class is done. No report is, so memory stays small."""

from collections.abc import Sequence

from grader.batch.attention import ConcernKind, concerns
from grader.batch.folder import links
from grader.batch.student_grader import Graded
from grader.formats.class_summary import ClassSummary
from grader.lms.downloads import Entry
from grader.lms.gradebook import Grade
from grader.lms.sheets import format_csv
from grader.results.changes import ScoreChange
from grader.results.review import why_not_final

_COLUMNS = ("student", "status", "score", "max_score", "name", "lms_id", "late", "submitted", "attempts")


class Tally:
    """Collects the class's grades, changes and concerns. The order of adding does not matter."""

    def __init__(self, title: str, questions: Sequence[str]) -> None:
        self.summary = ClassSummary(title)
        self.grades: list[Grade] = []
        self.changes: list[ScoreChange] = []
        self.concerns: dict[ConcernKind, dict[str, str]] = {}
        self.with_feedback: list[Entry] = []
        self.graded_now = 0
        self.seen_before = 0
        self.failures = 0
        self._questions = questions
        self._rows: dict[str, list[object]] = {}

    def add(self, graded: Graded) -> None:
        entry, report = graded.record.entry, graded.report
        student = entry.student
        name = "" if entry.name == student else entry.name
        self.summary.add(report, student, name=name, late=entry.late, links=links(student))
        waiting = why_not_final(graded.record.reviewed, graded.record.stale)
        self.grades.append(Grade.of(entry, report, waiting))
        self.graded_now += graded.graded_now
        self.seen_before += graded.task.history.settled is not None
        self.failures += graded.failure is not None or report.status == "grader_error"
        if graded.change:
            self.changes.append(graded.change)
        if report.status != "grader_error":
            self.with_feedback.append(entry)
        notes = []
        for concern, detail in concerns(graded):
            self.concerns.setdefault(concern, {})[student] = detail
            notes.append(f"{concern}: {detail}" if detail else concern)
        points = {q.name: q.score for q in report.questions} if report.score is not None else {}
        self._rows[student] = [
            *(student, report.status, report.score, report.max_score, entry.name, entry.lms_id),
            *("yes" if entry.late else "", entry.submitted, entry.attempts),
            *map(points.get, self._questions),
            " ".join(found.mistake for found in report.diagnosis),
            " | ".join(notes),
            graded.record.to_mark.work,
            "yes" if report.score is not None and not waiting else "no",
        ]

    def grades_csv(self) -> str:
        questions = [f"question {name}" for name in self._questions]
        header = [*_COLUMNS, *questions, "mistakes", "note", "work", "final"]
        return format_csv(header, (self._rows[student] for student in sorted(self._rows)))
