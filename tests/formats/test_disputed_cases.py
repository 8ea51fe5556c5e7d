"""A score under review, in every format."""

import json
import re
from xml.etree import ElementTree

import pytest
from sample_reports import SECRET, case, disputed_case, report, under_review

from grader.cli.output import exit_code
from grader.formats import FORMATS, class_page, github, render
from grader.formats.class_summary import ClassSummary

READABLE = [name for name in FORMATS if name != "json"]


def words(format, shown):
    """Without line breaks and Markdown's escapes."""
    return " ".join(render(format, shown).replace("\\n", " ").replace("\\", "").split())


@pytest.mark.parametrize("format", READABLE)
class TestEachFormat:
    def test_the_student_is_told_once(self, format):
        text = words(format, under_review().for_student())
        assert text.count("a person will look") == 1
        assert "2 of 5 points so far" in text
        assert not re.search(r"2 of 5 points(?! so far)", text)

    def test_the_student_cannot_tell_which_case(self, format):
        other = [
            c.model_copy(update={"disputed": False, "plain": None, "mode": None})
            for c in under_review().tests
        ]
        text = render(format, under_review().for_student())
        assert text == render(format, under_review().with_changes(tests=other).for_student())
        assert SECRET not in text

    def test_a_check_promises_a_person_only_for_work_handed_in(self, format):
        text = words(format, under_review().with_changes(hidden_points=4).for_student())
        assert "if they disagree on the work that you hand in, a person will look" in text
        assert text.count("a person will look") == 1

    def test_the_instructor_sees_both_runs_either_way(self, format):
        text = re.sub(r"<[^>]*>|[*:]", " ", words(format, under_review()))
        assert re.search(rf"Isolated +failed .*?half\({SECRET}\).*? Plain run +passed", text)
        assert re.search(r"Isolated +passed +Plain run +failed .*?left open.*?assert log.closed", text)
        assert "the reference cannot pass the confined plain run" in text

    @pytest.mark.parametrize(("ruling", "verdict"), [("accepted", "passed"), ("refused", "failed")])
    def test_a_ruling_makes_it_final_and_stays_on_show(self, format, ruling, verdict):
        text = words(format, report([disputed_case(ruling=ruling, verdict=verdict)]))
        assert f"disputed and {ruling}" in text.lower()
        assert SECRET in text
        assert not re.search("so far|not final|Under review", text)


@pytest.mark.parametrize("format", ["text", "markdown", "html", "gradescope"])
def test_only_the_instructor_is_told_what_could_be_forged(format):
    assert "could forge, are worth 1 point." in words(format, under_review())
    assert "forge" not in words(format, under_review().for_student())


def test_junit_has_no_final_score_and_no_failure_for_a_dispute():
    suite = ElementTree.fromstring(render("junit", report([disputed_case()], under_review=True)).encode())[0]
    properties = {each.get("name"): each.get("value") for each in suite.find("properties")}
    assert properties == {"status": "under_review", "score_so_far": "0", "max_score": "1"}
    assert [error.get("type") for error in suite.iter("error")] == ["under_review", "disputed"]
    assert suite.get("failures") == "0"


def test_gradescope_withholds_the_total_until_grades_are_published():
    results = json.loads(render("gradescope", under_review().for_student()))
    assert results["score"] == sum(test["score"] for test in results["tests"]) == 2
    assert [test["visibility"] for test in results["tests"]] == ["visible"] * 5 + ["after_published"]
    assert results["extra_data"] == {"under_review": True}


def test_github_warns_and_reports_no_error(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    github.announce(under_review().for_student(), tmp_path)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0].startswith("::warning title=2 of 5 points so far::This score is not final.")
    assert {line.split()[0] for line in lines} == {"::warning"}
    assert (tmp_path / "summary").read_text().count("a person will look") == 1


@pytest.mark.parametrize(("bar", "code"), [(100, 4), (41, 4), (40, 0), (0, 0)])
def test_the_exit_code_is_never_that_of_a_failure(bar, code):
    assert exit_code(under_review().for_student(), bar) == code


def test_a_dispute_worth_nothing_is_not_full_marks():
    waiting = report([case("A"), disputed_case(max_score=0)], under_review=True)
    assert waiting.percent == 100
    assert exit_code(waiting, 100) == 4
    assert "100%" not in render("html", waiting.for_student()).partition("<body>")[2]
    summary = ClassSummary()
    summary.add(waiting, "a")
    assert (summary.histogram()[-1], summary.averages(), summary.cases) == (0, None, {})


def test_the_class_has_its_disagreements_by_case_and_student():
    reports = {
        "c": under_review(),
        "a": under_review(),
        "b": report([disputed_case(ruling="accepted", verdict="passed")]),
    }
    forwards, backwards = ClassSummary(), ClassSummary()
    for summary, order in ((forwards, "cab"), (backwards, "bac")):
        for student in order:
            summary.add(reports[student], student)
    assert [(d.title, d.kind, [row.student for row in d.rows]) for d in forwards.disagreements()] == [
        ("Halves a number", "disputed", ["c", "a"]),
        ("Closes its file", "isolation_only", ["c", "a"]),
        ("Halves a number", "accepted", ["b"]),
    ]
    assert class_page.render(forwards) == class_page.render(backwards)
