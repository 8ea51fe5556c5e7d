"""The files in a batch's folder. Each appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from grader.batch.options import Options
from grader.batch.record import StudentResults
from grader.batch.store import damaged
from grader.errors import InputError
from grader.formats import feedback_page, render
from grader.lms.downloads import Entry
from grader.lms.feedback_zip import write_feedback_zip

STORE = "batch.sqlite"
GRADES = "grades.csv"
INDEX = "index.html"
SIMILAR = "similar.html"
GRADEBOOK = "gradebook-filled.csv"
FEEDBACK_ZIP = "feedback.zip"
_FOLDERS = ("reports", "feedback")
_OURS = (GRADES, INDEX, GRADEBOOK, FEEDBACK_ZIP, *_FOLDERS)
_REPORT, _REPORT_PAGE, _FEEDBACK = "reports/{}.json", "reports/{}.html", "feedback/{}.html"
_OTHER_PAGE = "reports/not-counted/{}.html"
_SQLITE_HEADER_BYTES = 100


class Folder:
    """Writes the batch's files. Not thread-safe."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._unfinished = path / ".part"

    def create(self) -> None:
        """Makes the folder. The store comes first, as it is what marks the folder as ours."""
        with _writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            if not (self.path / STORE).exists():
                (self.path / STORE).touch()
            for name in _FOLDERS:
                (self.path / name).mkdir(exist_ok=True)

    def write(self, name: str, content: str | bytes) -> None:
        """Writes a file atomically, unless it already has this content."""
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        path = self.path / name
        with _writing(path):
            with suppress(FileNotFoundError):
                if path.read_bytes() == data:
                    return
            path.parent.mkdir(exist_ok=True)
            self._unfinished.write_bytes(data)
            self._unfinished.replace(path)

    def remove(self, name: str) -> None:
        with _writing(self.path / name):
            (self.path / name).unlink(missing_ok=True)

    def write_student(self, record: StudentResults) -> None:
        entry, report, code = record.entry, record.reviewed.report, record.counting.code
        student, name = entry.student, entry.name or entry.student
        self.write(_REPORT.format(student), render("json", report))
        self.write(_REPORT_PAGE.format(student), feedback_page.render(report, code, student=student))
        self.write(_FEEDBACK.format(student), feedback_page.render(report.for_student(), code, student=name))
        if other := next((result for result in record.results if result is not record.counting), None):
            page = feedback_page.render(record.review(other).report, other.code, student=student)
            self.write(_OTHER_PAGE.format(student), page)
        else:
            self.remove(_OTHER_PAGE.format(student))

    def remove_student(self, student: str) -> None:
        for name in (_REPORT, _REPORT_PAGE, _OTHER_PAGE, _FEEDBACK):
            self.remove(name.format(student))

    def zip_feedback(self, entries: list[Entry]) -> list[str]:
        """Writes feedback.zip, and returns the students for whom the LMS takes no file."""
        pages = {entry.student: self.path / _FEEDBACK.format(entry.student) for entry in entries}
        reports = {entry.student: self.path / _REPORT.format(entry.student) for entry in entries}
        return write_feedback_zip(self.path / FEEDBACK_ZIP, entries, pages, reports)


def links(student: str) -> dict[str, str]:
    """The links from the index to a student's files, by label."""
    names = {"Report": _REPORT_PAGE, "Feedback": _FEEDBACK, "JSON": _REPORT}
    return {label: name.format(quote(student)) for label, name in names.items()}


def evidence_pages(record: StudentResults) -> list[str]:
    """The instructor's pages for a student: with `--never-lower` there may be two results."""
    return [name.format(record.entry.student) for name in (_REPORT_PAGE, _OTHER_PAGE)[: len(record.results)]]


def check_place(options: Options, challenge: Path) -> None:
    """Refuses an --out that would overwrite the instructor's files, or be read as input on the next run."""
    out = options.out.resolve()
    for folder, what in ((options.submissions, "a student's work"), (challenge, "part of the challenge")):
        if out.is_relative_to(folder.resolve()):
            raise InputError(f"--out lies in {folder}, where it would be taken for {what}. Choose another.")
    ours = [out / name for name in _OURS]
    for given in filter(None, (options.submissions, options.gradebook, options.adjustments)):
        if any(map(given.resolve().is_relative_to, ours)):
            raise InputError(f"{given} would be overwritten by the results. Move it, or give the original.")
    if not (out / STORE).exists() and (taken := [path.name for path in ours if path.exists()]):
        raise InputError(f"{options.out} has a {taken[0]} that no batch wrote. Choose another --out.")
    # SQLite would take an emptied file for a new one, and delete the log beside it.
    if (out / STORE).is_file() and (out / STORE).stat().st_size < _SQLITE_HEADER_BYTES:
        traces = [out / GRADES, out / f"{STORE}-wal", *islice(out.glob("reports/*"), 1)]
        if any(path.exists() for path in traces):
            raise damaged(options.out / STORE, "it is empty")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Mend that, and run the same command again."
        ) from None
