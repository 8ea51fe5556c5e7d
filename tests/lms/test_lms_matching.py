"""No score on the wrong row: groups, teams, and the check of every match by name."""

import csv

import pytest

from grader.errors import InputError
from grader.lms.gradebook import Grade, read_gradebook

CANVAS = """\
Student,ID,SIS Login ID,Section,Notes,Quiz (76),HW (77),Current Score
    Points Possible,,,,,5,10,(read only)
"Quill, Ada",101,ada,A,Ill,1,,
"Dunn, Cy",102,cy,A,,2,,
"O'Marsh, Zoë Jo",103,zoe,A,,3,,
"Frost, Di",104,di,A,,4,,
"""
TEAMS = """\
Identifier,Full name,Status,Group,Grade,Maximum grade
Participant 11,Ada Quill,Submitted,R&D: Team_Red,,10
Participant 12,Zoë O'Marsh,Submitted,Team Blue,,10
Participant 13,Cy Dunn,Submitted,R&D: Team_Red,,10
Participant 14,Di Frost,Submitted,Default group,,10
Participant 15,Ed Pike,No submission,Team Green,,10
"""
GERMAN = TEAMS.replace(TEAMS.splitlines()[0], "ID,Name,Status,Gruppe,Bewertung,Bestwertung")


def without_columns(text, *dropped):
    rows = [line.split(",") for line in text.splitlines()]
    return "".join(",".join(c for at, c in enumerate(row) if at not in dropped) + "\n" for row in rows)


@pytest.fixture
def fill(tmp_path):
    """Takes (name, id, score) for each submission. Gives the new cells by id, and the remarks."""

    def fill(text, *handed_in, lms=None, column=None, strays=()):
        (tmp_path / "book.csv").write_text(text, encoding="utf-8")
        book = read_gradebook(tmp_path / "book.csv", column or ("HW" if "HW" in text else None))
        grades = [
            Grade(
                id if lms else f"{name}_{id}", "graded", score, 10, lms=lms or book.lms, lms_id=id, name=name
            )
            for name, id, score in handed_in
        ]
        filled = book.fill(grades, "zero", strays)
        header, *rows = csv.reader(filled.content.decode().splitlines())
        key, at = (header.index("ID"), -1) if book.lms == "canvas" else (0, book.column)
        return {row[key].split()[-1]: row[at] for row in rows if row[key] and row[at]}, " ".join(filled.notes)

    return fill


@pytest.mark.parametrize("name", ["omarshzoëjo", "zoëjoomarsh", "omarshzojo", "omarshzoe", ""])
def test_canvas_names_agree_as_canvas_spells_them(fill, name):
    cells, notes = fill(CANVAS, ("quillada", "101", 7), (name, "103", 8))
    assert (cells, notes) == ({"101": "7", "102": "0", "103": "8", "104": "0"}, "")


@pytest.mark.parametrize(
    "names",
    [
        ("adaquill", "zoëjoomarsh"),
        ("teamred", "teamblue"),
        ("owls", "foxes"),
        ("adaquill", "foxes"),
        ("quillada", "group_2"),
    ],
)
def test_a_canvas_group_fills_its_one_members_row_and_teammates_get_no_zero(fill, names):
    cells, notes = fill(CANVAS, (names[0], "101", 7), (names[1], "103", 8))
    assert cells == {"101": "7", "103": "8"}
    assert "Taken for groups" in notes and "Set Default Grade" in notes


@pytest.mark.parametrize("name", ["pikeed", "frostdi", "omarshed"])
def test_a_canvas_row_of_another_name_is_not_filled(fill, name):
    cells, notes = fill(CANVAS, ("quillada", "101", 7), (name, "103", 8))
    assert cells == {"101": "7"}
    assert f"is O'Marsh, Zoë Jo's, not {name}'s" in notes


def test_ids_that_were_shifted_against_the_names_fill_nothing(fill):
    assert fill(CANVAS, ("dunncy", "101", 7), ("quillada", "102", 8))[0] == {}


def test_a_group_under_two_members_ids_fills_nothing(fill):
    cells, notes = fill(CANVAS, ("owls", "101", 7), ("owls", "102", 9), ("foxes", "103", 8))
    assert cells == {"103": "8"} and "--forget-absent" in notes


def test_an_anonymous_id_is_no_users(fill):
    with pytest.raises(InputError, match="No student"):
        fill(CANVAS, ("anon", "101", 7))


def test_the_export_with_last_and_first_names(tmp_path):
    head = "LastName,FirstName,ID,SIS User ID,SIS Login ID,Integration ID,Root Account,Section"
    points, ada = "    Points Possible,,,,,,,", "Quill,Ada,101,s1,ada,i1,r,A"
    (tmp_path / "book.csv").write_text(f"{head},Notes,Quiz (6),HW (7)\n{points},,5,20\n{ada},Ill,1,\n")
    for grade in (
        Grade("quillada_101", "graded", 5, 10, lms="canvas", lms_id="101", name="quillada"),
        Grade("Ada Quill", "graded", 5, 10),
    ):
        filled = read_gradebook(tmp_path / "book.csv", "HW").fill([grade])
        assert (filled.content.decode(), filled.notes) == (f"{head},HW (7)\n{points},20\n{ada},10\n", [])


@pytest.mark.parametrize(
    ("text", "column"),
    [(TEAMS, None), (GERMAN, "Bewertung"), (without_columns(TEAMS, 1), None)],
    ids=["English", "German", "anonymous"],
)
@pytest.mark.parametrize("red", ["RD Team Red", "Ramp;D Team Red"])
def test_a_moodle_team_fills_its_members_rows_whatever_its_id(fill, text, column, red):
    cells, notes = fill(
        text, (red, "12", 7), ("Team Blue", "13", 8), ("Default group", None, 9), column=column
    )
    assert (cells, notes) == ({"11": "7", "12": "8", "13": "7", "14": "9", "15": "0"}, "")


def test_older_moodles_name_a_teams_folder_for_each_member(fill):
    cells, _ = fill(TEAMS, ("Team Blue-Zoë OMarsh", "12", 8), ("Default group-Participant", "14", 9))
    assert cells == {"11": "0", "12": "8", "13": "0", "14": "9", "15": "0"}


@pytest.mark.parametrize("id", ["12", "99"])
def test_a_team_that_the_worksheet_lacks_fills_nothing_and_holds_back_zeros(fill, id):
    assert fill(TEAMS, ("Team Crimson", id, 7), ("Team Blue", "13", 8))[0] == {"12": "8"}


@pytest.mark.parametrize("dropped", [(3,), (1, 3)])
def test_teams_fill_nothing_in_a_worksheet_without_groups(fill, dropped):
    cells, notes = fill(without_columns(TEAMS, *dropped), ("Team Blue", "13", 8))
    assert cells == {} and "not Team Blue's" in notes


def test_two_groups_that_moodle_gives_one_folder_name_fill_nothing(fill):
    assert (
        fill(TEAMS.replace("Team Green", "Team_Blue"), ("Team Blue", "13", 8))[0]
        .keys()
        .isdisjoint(["12", "15"])
    )


def test_a_moodle_row_of_another_name_is_not_filled(fill):
    handed_in = [
        ("Ada Quill", "11", 7),
        ("Zoë OMarsh", "12", 8),
        ("Cy Marsh", "13", 9),
        ("Participant", "14", 6),
    ]
    assert fill(without_columns(TEAMS, 3), *handed_in)[0] == {"11": "7", "12": "8", "14": "6"}


def test_a_rosters_id_that_is_another_students_canvas_id_fills_nothing(fill):
    cells, notes = fill(CANVAS, ("Adeline Quill", "ada", 7), ("Ed Pike", "102", 8), lms="folder")
    assert cells == {"101": "7"} and "not Ed Pike's" in notes


def test_a_shared_first_name_is_not_enough_where_another_row_has_the_whole_name(fill):
    text = CANVAS.replace("Dunn, Cy", "Dunn, Ada")
    cells, notes = fill(text, ("Ada Quill", "102", 7), ("Di Frost", "di", 8), lms="folder")
    assert cells == {"104": "8"} and "not Ada Quill's" in notes


def test_a_student_who_handed_in_under_an_unknown_id_gets_no_zero(fill):
    cells, _ = fill(CANVAS, ("quillada", "101", 7), ("dunncy", "999", 8))
    assert cells == {"101": "7", "103": "0", "104": "0"}
    cells, _ = fill(without_columns(TEAMS, 3), ("Ada Quill", "11", 7), ("Cy Dunn", "99", 8))
    assert cells == {"11": "7", "12": "0", "14": "0", "15": "0"}


def test_a_student_whom_a_stray_file_names_gets_no_zero(fill):
    cells, notes = fill(CANVAS, ("quillada", "101", 7), strays=["dunncy.py", "notes.txt"])
    assert cells == {"101": "7", "103": "0", "104": "0"}
    assert "dunncy.py may be Dunn, Cy's work" in notes
