"""A zip of feedback pages, named so that the LMS hands each one to its student."""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from grader.errors import InputError
from grader.lms.download_names import Lms
from grader.lms.downloads import Entry
from grader.lms.feedback_files import feedback_file, undated_entry

HOW_TO_UPLOAD: dict[Lms, str] = {
    "canvas": 'In Canvas, open the assignment and choose "Re-Upload Submissions".',
    "moodle": (
        "Upload the grading worksheet first, or Moodle will skip its rows as out of date. "
        'Then turn on "Feedback files" and choose "Upload multiple feedback files in a zip".'
    ),
    "brightspace": 'In Brightspace, open the submissions and choose "Add Feedback Files".',
    "blackboard": "Blackboard has no bulk upload of feedback: attach each page, named by username, by hand.",
    "folder": "Each page is named for its student.",
}


def write_feedback_zip(
    path: Path, entries: Iterable[Entry], pages: Mapping[str, Path], reports: Mapping[str, Path]
) -> list[str]:
    """Writes a feedback file for each entry, and returns the students who were left out.

    `pages` (HTML) and `reports` (JSON) are keyed by `Entry.student`.
    """
    left_out = []
    unfinished = path.with_name(f".{path.name}.part")
    try:
        with zipfile.ZipFile(unfinished, "w") as archive:
            for entry in entries:
                if entry.feedback_name is None or entry.student not in pages:
                    left_out.append(entry.student)
                    continue
                content = feedback_file(entry.feedback_name, pages[entry.student], reports[entry.student])
                archive.writestr(undated_entry(entry.feedback_name), content)
        unfinished.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}: {error.filename}.") from None
    finally:
        unfinished.unlink(missing_ok=True)
    return left_out
