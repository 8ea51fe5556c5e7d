"""A batch from start to end: check every input, grade, then write what concerns the whole class."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence

from grader.batch.class_list import ClassList, list_class
from grader.batch.decisions import given_marks, given_rulings
from grader.batch.folder import GRADEBOOK, GRADES, INDEX, SIMILAR, STORE, Folder, check_place
from grader.batch.options import Options
from grader.batch.parallel import map_unordered
from grader.batch.progress import progress
from grader.batch.run_summary import RunSummary
from grader.batch.store import LastRun, Store, open_store
from grader.batch.student_grader import StudentGrader, Task
from grader.batch.tally import Tally
from grader.challenge.model import Challenge
from grader.errors import InputError, Rejected
from grader.formats import class_page, pages
from grader.grading.engine import Grader
from grader.lms.downloads import open_download
from grader.lms.gradebook import Filled, Grade, Gradebook, read_gradebook
from grader.results.adjustments import Mark
from grader.results.reports import blank_report
from grader.results.rulings import Ruling
from grader.submission.model import Submission
from sandbox.host.pool import Needs

_MOST_COMPARED = 500
"""Comparing takes time and memory that grow with the class, so a larger one is left to `grader similar`."""


def run_batch(grader: Grader, challenge: Challenge, options: Options, say: Callable[[str], None]) -> int:
    """Grades the class, and returns how many students had a grader error.

    Raises SuiteError or SandboxError before grading starts.
    """
    check_place(options, challenge.folder)
    gradebook = read_gradebook(options.gradebook, options.column) if options.gradebook else None
    with open_download(options.submissions, options.lms) as download:
        if gradebook:
            gradebook.fill(map(Grade.ungraded, download.entries))  # Refuses another class's gradebook.
        grader.pool.warm(Needs.of_suite(challenge.suite), len(download.entries), challenge.suite)
        blank = blank_report(grader, challenge)
        folder = None if options.dry_run else Folder(options.out)
        if folder:
            folder.create()
        with open_store(options.out / STORE, dry_run=options.dry_run) as store:
            _check_challenge(store, challenge, options)
            class_list = list_class(download.entries, store, options)
            marks, rulings = (
                given_marks(store, class_list, blank, options),
                given_rulings(store, class_list, options),
            )
            store.set_challenge(challenge.name, challenge.title)
            _update_names(store, folder, class_list)

            tally = Tally(challenge.title, [question.name for question in blank.questions])
            student_grader = StudentGrader(grader, challenge, blank, store.book, options)
            _grade_all(student_grader, store, folder, class_list, marks, rulings, tally)

            filled = _fill(gradebook, class_list, tally, options, download.unmatched) if gradebook else None
            summary = RunSummary(options, download, class_list, tally, filled)
            if folder:
                changed = store.has_pending() or store.has_unpublished_marks() or bool(class_list.forgotten)
                summary.not_in_zip, summary.notes = write_class(folder, tally, filled, changed=changed)
                _write_similar(store, folder, challenge, class_list, options)
            # Until it has been said what moved, the run is not finished.
            say(summary.text())
            store.set_last_run(LastRun(challenge, blank, [entry.student for entry in class_list.absent]))
            store.set_published(len(store.book.entries))
            store.settle()
    return tally.failures


def _check_challenge(store: Store, challenge: Challenge, options: Options) -> None:
    """Refuses another challenge's folder. A fix may change the name or the title, but not both at once."""
    name, title = store.challenge() or (challenge.name, challenge.title)
    if name != challenge.name and title != challenge.title:
        raise InputError(f"{options.out} holds the results of {name}. Choose another --out.")


def _update_names(store: Store, folder: Folder | None, class_list: ClassList) -> None:
    if folder:
        for student in [*class_list.renamed, *class_list.forgotten]:
            folder.remove_student(student)
    for old, new in class_list.renamed.items():
        store.rename(old, new)
    for student in class_list.forgotten:
        store.forget(student)


def _grade_all(
    student_grader: StudentGrader,
    store: Store,
    folder: Folder | None,
    class_list: ClassList,
    marks: Mapping[str, Sequence[Mark]],
    rulings: Mapping[str, Sequence[Ruling]],
    tally: Tally,
) -> None:
    """Grades everyone in threads. Only this one saves, so what Ctrl-C cuts short is never stored."""
    known = store.students() | class_list.chosen
    entries = [entry for entry in class_list.everyone if entry.student in known]
    absent = {entry.student for entry in class_list.absent}

    def tasks() -> Iterator[Task]:
        for entry in entries:
            student = entry.student
            skipped = student not in class_list.chosen and student not in absent
            given = marks.get(student, ()), rulings.get(student, ())
            yield Task(entry, store.history(student), *given, student in absent, skipped)

    with (
        progress(len(entries)) as advance,
        map_unordered(student_grader.grade, tasks(), student_grader.threads) as results,
    ):
        for graded in results:
            if graded.changed:
                store.save(graded.record)
            if folder:
                folder.write_student(graded.record)
            tally.add(graded)
            advance()


def _write_similar(
    store: Store, folder: Folder, challenge: Challenge, class_list: ClassList, options: Options
) -> None:
    """Compares the students' newest code, unless the page is there and the class is as it was."""
    is_same = not (store.has_pending() or class_list.forgotten or class_list.renamed)
    if is_same and (folder.path / SIMILAR).exists():
        return
    if len(store.students()) > _MOST_COMPARED:
        paths = [challenge.folder, options.submissions.resolve(), "--out", folder.path.resolve()]
        lms = ["--lms", options.lms] if options.lms else []
        command = shlex.join(["grader", "similar", *map(str, paths), *lms])
        body = pages.fragment(
            "similar_later.html", title=challenge.title, most=_MOST_COMPARED, command=command
        )
        folder.write(SIMILAR, pages.document("similar", f"Similar work: {challenge.title}", body))
        return
    # These load numpy, which nothing else in a batch needs.
    from grader.similarity import page
    from grader.similarity.comparison import ClassComparison

    def read(student: str) -> Submission | Rejected:
        record = store.history(student).latest
        return (record and record.result.code) or Rejected("No code was stored.")

    comparison = ClassComparison(
        challenge, ((student, read(student)) for student in sorted(store.students()))
    )
    people = {entry.student: page.StudentLabel(entry.name) for entry in class_list.everyone}
    folder.write(SIMILAR, page.render(comparison, people))


def _fill(
    gradebook: Gradebook, class_list: ClassList, tally: Tally, options: Options, unmatched: list[str]
) -> Filled:
    # Someone whom --only left ungraded did hand in, and must not get the zero for missing work.
    graded = {grade.student for grade in tally.grades}
    ungraded = [Grade.ungraded(entry) for entry in class_list.present if entry.student not in graded]
    filled = gradebook.fill(
        sorted([*tally.grades, *ungraded], key=lambda g: g.student), options.missing, unmatched
    )
    filled.left_alone |= {g.student: "not graded yet" for g in ungraded if g.student in filled.left_alone}
    return filled


def write_class(
    folder: Folder, tally: Tally, filled: Filled | None, *, changed: bool
) -> tuple[list[str], list[str]]:
    """Writes the class's files. Returns the students left out of the zip, and notes for the instructor."""
    folder.write(GRADES, tally.grades_csv())
    folder.write(INDEX, class_page.render(tally.summary, SIMILAR))
    not_in_zip = folder.zip_feedback(sorted(tally.with_feedback, key=lambda entry: entry.student))
    if filled:
        folder.write(GRADEBOOK, filled.content)
    elif changed and (folder.path / GRADEBOOK).exists():
        folder.remove(GRADEBOOK)
        return not_in_zip, [f"{GRADEBOOK} was out of date and is removed. --gradebook writes it again."]
    return not_in_zip, []
