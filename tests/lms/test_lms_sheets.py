from fractions import Fraction

import pytest

from grader.errors import InputError
from grader.lms.sheets import format_csv, parse_sheet, read_sheet

COLUMNS = ["student", "points"]


@pytest.mark.parametrize(
    "text",
    [
        "student,points\na,1.5\n",
        '\ufeff"Student";"POINTS"\r\n\r\na;1,5\r\n;\r\n',
        "sep=;\nstudent;points\na;1,5",
        "points\tstudent\r1.5\t a \r",
        'Homework 1,,\n,,\n student , points ,\na,"1,5",\n',
    ],
)
def test_as_spreadsheets_save_it(text):
    rows = parse_sheet(text, "a.csv", COLUMNS).rows
    assert [(row["student"], row.number("points"), row["absent"]) for row in rows] == [("a", 1.5, "")]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("\N{MINUS SIGN}2", "-2"),
        ("+.5", "0.5"),
        ("0,125", "0.125"),
        ("1.000,50", "1000.5"),
        ("1 000", "1000"),
    ],
)
def test_numbers(cell, value):
    assert parse_sheet(f"student;points\na;{cell}", "a.csv", COLUMNS).rows[0].number("points") == Fraction(
        value
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("name,points\na,1", "columns student, points"),
        ("student,points,Points\na,1,2", "more than one column"),
        ("student,points\n\na,1,5", "line 3: there are more cells"),
        ('student,points\n"a,1\nb,2', "line 2.*quotation marks"),
        ("student;points\na;1.250", "line 2: 1.250 could mean 1250"),
        ('student,points\na,"1,250"', "could mean 1250"),
        ("student,points\na,nan", "points is 'nan'"),
        ("student,points\na", "points is empty"),
    ],
)
def test_doubt_is_an_error_that_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        [row.number("points") for row in parse_sheet(text, "a.csv", COLUMNS).rows]


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("student\né".encode("cp1252"))
    with pytest.raises(InputError, match="CSV UTF-8"):
        read_sheet(tmp_path / "a.csv", ["student"])


def test_text_cannot_become_a_formula_but_numbers_stay_numbers():
    rows = [["=1+1", -1.5], [" @a", 2.0], ["a;=b", None]]
    assert format_csv(COLUMNS, rows) == "student,points\n'=1+1,-1.5\n' @a,2\na;'=b,\n"


@pytest.mark.parametrize("text", ["=1+1", "'=1", "'a", "-a", 'a,"b"', "a\r=b", "a\nb"])
def test_written_text_reads_back(text):
    assert parse_sheet(format_csv(COLUMNS, [[text, 1]]), "a.csv", COLUMNS).rows[0]["student"] == text
