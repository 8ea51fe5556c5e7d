import pytest

from grader.errors import InputError
from grader.lms.downloads import Entry
from grader.lms.gradebook import Grade, read_gradebook
from grader.report import Question, Report
from grader.results.adjustments import Stale
from grader.results.review import review, why_not_final

CANVAS = """\
Student,ID,SIS Login ID,Section,HW 1 (71),HW 2 (72),Final Score
,,,,Manual Posting,,
    Points Possible,,,,10.00,5.00,(read only)
"A, Student",1,student_a,S,{},3.00,-
"A, Student",2,student_b,S,{},,
"C, Student",3,student_c,S,{},,
"D, Student",4,student_d,S,{},,
"""
MOODLE = """\
\ufeffIdentifier,Full name,Email address,Grade,Maximum Grade,Last modified (grade)\r
Participant 1,Student A,student_a@example.org,{},100.00,-\r
Participant 2,Student B,student_b@example.org,{},100.00,-\r
"""
EMPTY = CANVAS.format("", "", "", "")


def to_import(*cells):
    """What Canvas gets: who they are and our column, for the rows that have a new grade."""
    rows = [line.partition("{}")[0] for line in CANVAS.splitlines()[3:]]
    filled = "".join(f"{row}{cell}\n" for row, cell in zip(rows, cells, strict=True) if cell)
    return f"Student,ID,SIS Login ID,Section,HW 1 (71)\n    Points Possible,,,,10.00\n{filled}"


def grade(lms_id, score, status="graded", lms="canvas"):
    return Grade(f"s{lms_id}", status, score, 30, lms=lms, lms_id=str(lms_id))


@pytest.fixture
def fill(tmp_path):
    def fill(text, grades, column=None, missing="blank"):
        (tmp_path / "book.csv").write_bytes(text.encode())
        return read_gradebook(tmp_path / "book.csv", column).fill(grades, missing)

    return fill


@pytest.mark.parametrize("column", ["HW 1 (71)", "hw 1", "71"])
def test_canvas_gets_only_our_column_scaled_and_no_cell_that_could_undo_newer_marking(fill, column):
    filled = fill(
        CANVAS.format("1", "", "EX", ""), [grade(1, 20), grade(2, 30), grade(3, 9), grade(9, 9)], column
    )
    assert filled.content.decode() == to_import("6.67", "10", "", "")
    assert filled.not_in_gradebook == ["s9"]
    assert filled.no_submission == ["D, Student (4)"]
    assert filled.left_alone == {"s3": "excused"}


def test_missing_zero_spares_grader_errors_and_existing_grades(fill):
    grades = [grade(1, None, "grader_error"), grade(2, None, "rejected")]
    filled = fill(CANVAS.format("", "", "7", ""), grades, "HW 1", "zero")
    assert filled.content.decode() == to_import("", "0", "", "0")
    assert filled.left_alone == {"s1": "the grader failed"}


def test_an_unmarked_manual_question_holds_the_grade_back(fill):
    essay = Question(name="essay", score=None, max_score=5, manual=True)
    report = Report(challenge="c", title="C", status="graded", score=5, max_score=10, questions=[essay])
    filled = fill(
        EMPTY,
        [Grade.of(Entry("student_a", "A"), report, why_not_final(review(report, [], {}), Stale()))],
        "HW 1",
        "zero",
    )
    assert filled.content.decode() == to_import("", "0", "0", "0")


def test_plain_names_match_only_one_row_each(fill):
    grades = [Grade(name, "graded", 15, 30) for name in ("A, Student", "Student_C")]
    filled = fill(EMPTY, grades, "HW 1", "zero")
    assert filled.content.decode() == to_import("", "", "5", "0")
    assert filled.not_in_gradebook == ["A, Student"]


def test_moodle_is_capped_at_its_maximum(fill):
    filled = fill(MOODLE.format("", ""), [grade(1, 10, lms="moodle"), grade(2, 31, lms="moodle")])
    assert filled.content.decode() == MOODLE.format("33.33", "100")
    assert "s2" in filled.notes[0]


def test_a_translated_worksheet_with_decimal_commas(fill):
    text = "ID;Vollständiger Name;Bewertung;Bestwertung\nTeilnehmer/in1;Student A;{};5,00\n"
    filled = fill(text.format(""), [grade(1, 15, lms="moodle")], "Bewertung")
    assert filled.content.decode() == text.format("2,5")


def test_a_translated_points_possible_row_still_scales(fill):
    filled = fill(EMPTY.replace("Points Possible", "Puntos posibles"), [grade(1, 15)], "HW 1")
    assert b"student_a,S,5\n" in filled.content


def test_without_a_maximum_scores_are_unscaled_and_it_says_so(fill):
    filled = fill("Student,ID,HW (1)\nA,1,\n", [grade(1, 15)])
    assert filled.content == b"Student,ID,HW (1)\nA,1,15\n"
    assert "unscaled" in filled.notes[0]


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (EMPTY, None, r"--column: HW 1 \(71\); HW 2"),
        (EMPTY, "HW 3", "no column 'HW 3'"),
        (EMPTY, "Final Score", "computes the column"),
        (EMPTY, "ID", "who a student is"),
        (MOODLE.format("", ""), None, "No student .* matches"),
        (MOODLE.format("", ""), "Email address", "no maximum"),
        ("a,b\n1,2\n", None, "needs a header row"),
    ],
)
def test_errors(fill, text, column, message):
    with pytest.raises(InputError, match=message):
        fill(text, [grade(1, 1)], column)


def test_no_zero_goes_to_a_row_that_may_be_a_misnamed_submissions(fill):
    grades = [Grade(name, "graded", 15, 30) for name in ("student_a", "studnet_b")]
    filled = fill(EMPTY, grades, "HW 1", "zero")
    assert filled.content.decode() == to_import("5", "", "", "")
    assert "studnet_b" in filled.notes[0]
    by_id = fill(EMPTY, [grade(1, 15), grade(9, 15)], "HW 1", "zero")
    assert by_id.content.decode() == to_import("5", "0", "0", "0")
