"""Marks in a batch's folder: groups, the rubric, two markers, release, and what a later run does to them."""

import json
import re
import shlex
import subprocess
import sys

import disputes
import pytest
import requests
from marked_class import CHALLENGE, RIGHT, SIGN_KEPT, Batch, Person, notebook

from grader.errors import InputError
from grader.results.answers import Answer, Work
from grader.results.markbook import Assessment, Change, Conflict

SAME = "Faults are rare."


@pytest.fixture
def batch(native_grader, write_tree):
    work = {
        "ada.ipynb": notebook(SAME, plot="pass"),
        "bob.ipynb": notebook(SAME, SIGN_KEPT, "pass", preface=["My notes"]),
        "cy.ipynb": notebook("No idea.", "def size(number):\n    return +number", "pass"),
    }
    return Batch(native_grader, write_tree(CHALLENGE, "rare"), write_tree(work)).run()


def test_only_the_answer_is_shown_and_equal_answers_are_marked_once(batch):
    with batch.marking() as mara:
        mara.open("essay", "ada")
        assert SAME in mara.main and "<math" in mara.main
        assert "def size" not in mara.main and "two classes" not in mara.main
        assert "Marking 2 students" in mara.panel
        mara.do("comment", text="Say how rare.", file="ada.ipynb", cell=3).press(1, 2)
        assert "def size" in mara.send(whole=True).main
        assert "No idea." in mara.send(move="wanted").main
        assert "Nothing is left" in mara.do("give", points=0).send(move="wanted").main
        mara.release("essay")
    assert batch.column("question essay") == ["3", "3", "0"]
    [comment] = json.loads((batch.out / "reports/bob.json").read_text())["comments"]
    assert (comment["file"], comment["cell"]) == ("bob.ipynb", 4)
    assert 'class="remark">Say how rare.' in batch.feedback("bob")


def test_an_exception_stays_out_of_its_group(batch):
    with batch.marking() as mara:
        mara.open("essay", "bob").press(1).do("apart").press(2, 2, 3)
        mara.open("essay", "ada").press(2, 1)
        mara.release("essay")
    assert batch.column("question essay") == ["1", "3", ""]


def test_code_that_fails_alike_is_marked_once_and_a_line_comment_stays_on_its_code(batch):
    with batch.marking() as mara:
        mara.open("size", "cy")
        assert "Marking 2 students" in mara.panel and "31337" in mara.main
        assert "+number" in mara.main and "No idea." not in mara.main
        mara.do("comment", text="The plus does nothing.", file="cy.ipynb", cell=1, line=2).do(
            "give", points=3
        )
        mara.release("size")
    assert batch.column("question size") == ["4", "3", "3"]
    assert 'data-comment="The plus' in batch.feedback("cy") and "The plus" not in batch.feedback("bob")


def test_a_comment_outside_a_shared_answer_reaches_no_classmate(batch):
    batch.hand_in("ada", notebook(SAME).replace("## Essay", "## Mine"))
    batch.hand_in("dee", notebook(SAME).replace("## Essay", "## Mine"))
    with batch.run().marking() as mara:
        for question, student in (("essay", "ada"), ("plot", "bob")):
            assert "Marking 2 students" in mara.open(question, student).panel
            mara.do("comment", text=f"For all in {question}").do("give", points=1)
            mara.do("comment", text=f"For {student}", file=f"{student}.ipynb", cell=1)
        mara.release("essay", "plot")
    for student, other, question in (("ada", "dee", "essay"), ("bob", "cy", "plot")):
        assert f"For {student}" in batch.feedback(student)
        theirs = batch.feedback(other)
        assert f"For all in {question}" in theirs
        assert f"For {student}" not in theirs and f"{student}.ipynb" not in theirs


def test_marks_reach_no_file_until_released_and_an_edit_of_the_rubric_moves_them(batch):
    with batch.marking() as mara:
        mara.open("essay", "ada").press(1, 2).do("comment", text="Private for now")
    batch.run()
    assert batch.column("score") == ["4", "2", "2"] and "not released" in batch.column("note")[0]
    files = [path for path in batch.out.rglob("*.*") if path.suffix != ".sqlite"]
    assert not any(b"Private for now" in path.read_bytes() for path in files)
    with batch.marking() as mara:
        mara.release("essay")
        assert batch.column("score") == ["7", "5", "2"]
        rubric = mara.open("essay", "cy").rubric
        first, _, third = rubric["items"]
        mara.do("rubric", version=rubric["version"], items=[third, first | {"points": 2.5}])
    assert batch.column("score") == ["6.5", "4.5", "2"]
    assert "Names the skew (+2.5)" in batch.feedback("ada") and "Private for now" in batch.feedback("ada")
    with batch.marking() as mara:
        mara.release("essay", released=False)
    assert batch.column("score") == ["4", "2", "2"] and "Names the skew" not in batch.feedback("ada")


def test_two_markers_never_overwrite_each_other_in_silence(batch):
    with batch.marking() as mara:
        omar = Person(mara.screens, "omar")
        first, second = (each.send(question="essay", move="wanted").place["at"] for each in (mara, omar))
        assert first != second
        omar.open("essay", "bob")
        rubric = mara.open("essay", "ada").press(1).rubric
        with pytest.raises(Conflict, match="mara changed this mark"):
            omar.press(2)
        assert omar.send().points == "2 of 4" and "mara, <time>" in omar.panel
        omar.press(2).do("rubric", version=rubric["version"], items=rubric["items"][:2])
        with pytest.raises(Conflict, match="omar has changed"):
            mara.undo()
        with pytest.raises(Conflict, match="omar changed the rubric"):
            mara.do("rubric", version=rubric["version"], items=[])
        assert mara.send().points == "3 of 4"


def test_undo_goes_back_step_by_step_through_marks_and_the_rubric(batch):
    with batch.marking() as mara:
        mara.open("essay", "ada").press(1, 2)
        mara.do("rubric", version=mara.rubric["version"], items=[])
        seen = [mara.points, *(mara.undo().points for _ in range(3))]
        assert seen == ["Not marked", "3 of 4", "2 of 4", "Not marked"]
        assert mara.open("essay", "bob").points == "Not marked" and len(mara.rubric["items"]) == 3


@pytest.mark.parametrize("changed", ["mark", "rubric"])
def test_undo_never_takes_back_what_the_same_marker_did_in_another_tab(batch, changed):
    def change(tab, points):
        if changed == "mark":
            return tab.open("essay", "ada").do("give", points=points, instead=True)
        rubric = tab.open("essay", "ada").rubric
        return tab.do("rubric", version=rubric["version"], items=[rubric["items"][0] | {"points": points}])

    with batch.marking() as first:
        first.open("essay", "ada").press(1)
        second = Person(first.screens)
        change(first, 1), change(second, 3)
        with pytest.raises(Conflict, match="mara has changed"):
            first.do("undo", entries=first.undos[-1])
        assert first.send().points == "3 of 4"
        assert [second.undo().points, first.undo().points] == ["1 of 4", "2 of 4"]


def test_undo_leaves_the_later_of_two_marks_in_force(batch):
    """Two answers that were marked apart can become one, when the challenge changes."""
    today = [Work(id, {"essay": Answer("one answer")}) for id in ("first", "second")]
    with batch.marking() as mara:
        book = mara.screens._work.book

        def give(work, answer, points):
            mark = Assessment(answer=Answer(answer), points=points)
            return book.record("mara", lambda: [Change("mark", "essay", mark, "ada", work)])

        give("first", "a draft", 1), give("second", "the text", 4)
        slip = give("first", "one answer", 0)
        book.record("mara", lambda: list(book.undone(slip, "mara")))
        assert [book.find("essay", "ada", work, today).assessment.points for work in today] == [4, 4]


def test_a_tested_question_shows_its_code_from_under_a_manual_heading(batch):
    work = json.loads(notebook("An essay.", "import math"))
    work["cells"].insert(3, work["cells"][0] | {"source": "def size(x):\n    return math.fabs(x)"})
    batch.hand_in("dee", json.dumps(work))
    with batch.run().marking() as mara:
        shown = mara.open("size", "dee").main
        assert "fabs" in shown and "An essay." not in shown


def test_undo_keeps_a_rubric_item_that_has_been_used_since(batch):
    with batch.marking() as mara:
        rubric = mara.open("essay", "ada").rubric
        mara.do("rubric", version=0, items=[*rubric["items"], {"text": "New", "points": 3}])
        omar = Person(mara.screens, "omar").open("essay", "cy").press(4)
        with pytest.raises(Conflict, match="omar has used"):
            mara.undo()
        assert omar.send().points == "3 of 4"


def test_marks_outlive_a_regrade_and_follow_only_an_unchanged_answer(batch):
    with batch.marking() as mara:
        mara.open("essay", "ada").press(1, 2).open("essay", "cy").press(3)
        mara.release("essay")
    (batch.challenge / "prompt.md").write_text("Write `size(x)`, now in other words.")
    batch.hand_in("ada", notebook("Faults are common.", plot="pass"))  # The code is the same.
    batch.hand_in("bob", notebook(SAME, RIGHT, "pass  # new"))
    batch.run()
    assert batch.column("question essay") == ["", "3", "1"]
    assert "changed after it was marked" in batch.column("note")[0]
    assert "Faults are common." in batch.feedback("ada")
    with batch.marking() as mara:
        mara.send(question="essay", move="wanted")
        assert "Faults are common." in mara.main and "got 3" in mara.panel
        mara.do("copy")
    assert batch.column("question essay") == ["3", "3", "1"] and "changed" not in batch.column("note")[0]


def test_an_adjustments_file_prevails_and_the_marker_is_told(batch, tmp_path):
    with batch.marking() as mara:
        mara.open("essay", "ada").press(1)
        mara.release("essay")
    (tmp_path / "rows.csv").write_text("student,question,points\nada,essay,4\nbob,,-1\n")
    batch.run(adjustments=tmp_path / "rows.csv")
    assert batch.column("score") == ["8", "3", "2"]
    with batch.marking() as mara:
        assert mara.open("essay", "ada").points == "4 of 4" and "in place of the mark" in mara.panel
        with pytest.raises(InputError, match="adjustments file"):
            mara.press(2)


def test_points_stay_within_the_question_and_a_batch_waits_for_the_marker(batch):
    with batch.marking() as mara:
        assert mara.open("essay", "cy").do("give", points=4).press(1).points == "4 of 4"
        assert mara.do("give", points=-4).points == "0 of 4"
        with pytest.raises(InputError, match="maximum of 4"):
            mara.do("give", points=40)
        with pytest.raises(InputError, match="grader mark"):
            batch.run()


def test_the_class_page_leads_to_similar_work_that_follows_a_later_run(batch, monkeypatch, cli):
    assert 'href="similar.html">Similar work' in (batch.out / "index.html").read_text()
    assert "Compared 3 submissions" in (batch.out / "similar.html").read_text()
    batch.hand_in("dee", (batch.submissions / "cy.ipynb").read_text())
    page = (batch.run().out / "similar.html").read_text()
    assert re.findall("<bdi>(.*?)</bdi>", page)[:2] == ["cy", "dee"]
    monkeypatch.setattr("grader.batch.run._MOST_COMPARED", 3)
    batch.hand_in("eve", notebook("New."))
    [command] = re.findall("<code>grader (.*)</code>", (batch.run().out / "similar.html").read_text())
    assert cli(*shlex.split(command)).returncode == 0
    assert "Compared 5 submissions" in (batch.run().out / "similar.html").read_text()


def test_a_dispute_is_settled_and_stays_so(native_grader, write_tree):
    batch = Batch(
        native_grader, write_tree(disputes.CHALLENGE), write_tree({"ada.py": disputes.DISPUTED})
    ).run()
    with batch.marking() as mara:
        mara.send(question="", wanted="disputed", move="wanted")
        mara.do("rule", case=disputes.CASE, decision="accepted", was=None)
    assert batch.column("score") == batch.run().column("score") == ["10"]
    assert batch.run(refuse=(f"ada:{disputes.CASE}",)).column("score") == ["4"]


def test_the_command_needs_its_link_and_a_kill_loses_no_mark(batch, browser, cli):
    def start():
        command = [sys.executable, "-m", "grader", "mark", batch.out, "--marker", "mara"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        return process, re.search(r"(http://127\.0\.0\.1:\d+/)#token=(\S+)", process.stdout.readline())

    batch.hand_in("ada", notebook(SAME, "def size(x):\n    return x / 0", "pass"))
    batch.run()
    process, link = start()
    with process, browser.new_page() as page:
        try:
            for route in ("screen", "run", "file"):
                for headers in ({}, {"X-Marking-Token": link[2][:-1]}):
                    assert requests.post(link[1] + route, json={}, headers=headers).status_code == 403
            page.goto(link[1])
            page.get_by_text("Open the link").wait_for()
            page.goto(link[0])
            page.locator("#questions tr:has-text('size')").get_by_text("Release").click()
            page.locator("#totals tr:has-text('cy') button").nth(2).click()
            page.locator("figure[data-cell='1'] code > span").nth(1).click()
            page.keyboard.type("Use abs.\np3")
            page.get_by_role("button", name="Next unmarked").click()
            page.get_by_text("What you typed is not saved").wait_for()
            page.keyboard.press("Escape")
            page.locator("#give-points").press("Enter")
            page.get_by_text("3 of 4", exact=True).wait_for()
            page.reload()
            assert page.locator("[data-comment='Use abs.']").inner_text().strip() == "return +number"
            page.keyboard.press("h")
            page.keyboard.press("Home")
            page.locator("#totals").wait_for()
            aliases = page.locator("#totals .alias").all_inner_texts()
            assert aliases == sorted(aliases) and "ada" not in page.inner_text("body")
            page.locator("#totals tr:has-text('ada') button").nth(2).click()
            page.locator("dd a").first.wait_for()
            assert "line 2, in size" in page.inner_text("#main") and "ada" not in page.inner_text("body")
        finally:
            process.kill()
    process, _ = start()
    process.terminate()
    assert "now hold the released marks" in process.communicate()[0]
    assert process.returncode == 0 and batch.column("question size") == ["0", "3", "3"]
    done = cli("mark", batch.submissions)
    assert done.returncode == 2 and "holds no batch's results" in done.stderr


def test_a_release_writes_the_feedback_again_after_its_folder_was_moved(batch, tmp_path):
    (batch.out / "feedback").rename(tmp_path / "sent")
    with batch.marking() as mara:
        mara.open("essay", "ada").press(1, 2)
        mara.release("essay")
    assert "Names the skew" in batch.feedback("ada")
