"""Disputed cases on a course: the API, the pages, the commands and a gradebook."""

from contextlib import closing

import pytest
from disputes import CASE, CHALLENGE, CONTRADICTED, DISPUTED, IN_PROCESS, ONLY_ODD, RIGHT
from served import Served, from_now, rows_of

from sandbox.folders import write_files


@pytest.fixture(scope="module")
def half(tmp_path_factory):
    rules = {"api": "", "page": "", "sealed": f'closes = {from_now(days=1)}\nreveal = "after_close"'}
    course = Served(tmp_path_factory.mktemp("half"), {})
    for name in rules:
        (course.folder / "challenges" / name).mkdir(parents=True)
        write_files(course.folder / "challenges" / name, {p: text.encode() for p, text in CHALLENGE.items()})
    course.write_settings(**rules)
    with course:
        yield course.start()


def test_a_student_is_told_once_and_an_instructor_rules_through_the_api(half, cli, tmp_path):
    student, instructor = half.student(), half.instructor()
    (tmp_path / "solution.py").write_text(DISPUTED)
    done = cli("submit", "solution.py", "--challenge", "api", env=student.env)
    said = " ".join((done.stdout + done.stderr).split())
    assert (done.returncode, said.count("a person will look"), "disputed" in said) == (4, 1, False)
    [receipt] = student.get("challenges/api/submissions")
    assert (receipt["under_review"], student.get("challenges/api")["final"]) == (True, False)
    page = student.signed_in().get(f"{half.url}/submissions/{receipt['id']}").text
    assert page.count("a person will look") == 1 and "disputed" not in page

    [concern] = [c for c in instructor.get("attention") if c["student"] == student.id]
    assert (concern["kind"], concern["receipt"], concern["detail"]) == ("disputed", receipt["id"], CASE)
    path, asked = f"submissions/{receipt['id']}/rulings", {"case": CASE, "decision": "accepted"}
    assert student.call("POST", path, params=asked).status_code == 403
    session = student.signed_in()
    form = {"csrf": session.csrf, "case": CASE, "ruling": "accepted"}
    assert session.post(f"{half.url}/class/{path}", data=form).status_code == 403
    assert instructor.signed_in().post(f"{half.url}/class/{path}", data=form).status_code == 403
    assert (
        instructor.call("POST", path, params=asked | {"case": "test_even"}).json()["error"] == "not_disputed"
    )
    assert instructor.call("POST", path, params=asked).json() == {"rulings": 1}
    after = student.receipt(receipt["id"])
    assert (after["score"], after["under_review"], after["report"]["score"]) == (10, False, 10)
    assert student.get("challenges/api")["final"]
    assert student.submit("api", f"{DISPUTED}# Other code")["under_review"]


def test_withheld_results_do_not_tell_of_a_dispute(half):
    def seen(code):
        student = half.student()
        receipt = student.submit("sealed", code)
        page = student.signed_in().get(f"{half.url}/submissions/{receipt['id']}").text
        assert "review" not in page.partition("<main>")[2].partition("</main>")[0]
        return receipt["report"], receipt["under_review"], student.get("challenges/sealed")

    assert seen(DISPUTED) == seen(RIGHT)


def test_an_instructor_rules_with_one_click(half, browser):
    first, second = half.student(), half.student()
    for student in (first, second):
        student.submit("page", DISPUTED)
    with closing(browser.new_page()) as page:
        page.goto(half.instructor().link)
        page.get_by_text("2 grades are waiting for a ruling").wait_for()
        page.goto(f"{half.url}/class/challenges/page")
        page.locator("#attention").get_by_role("link", name=first.id).click()
        assert "Plain run" in page.inner_text("main") and "class Anything" in page.inner_text("main")
        page.get_by_role("button", name="Refuse", exact=True).click()
        page.locator("#rulings .tag", has_text="refused").wait_for()
        assert [s.get("challenges/page")["final"] for s in (first, second)] == [True, False]
        page.get_by_role("button", name="Accept for the class").click()
        page.locator("#rulings .tag", has_text="accepted").wait_for()
    assert [s.get("challenges/page")["score"] for s in (first, second)] == [10, 10]


def test_a_higher_attempt_does_not_hide_a_dispute_that_could_beat_it(unserved, cli, tmp_path):
    course = unserved(CHALLENGE)
    disputed = course.hand_in(DISPUTED)
    course.hand_in(ONLY_ODD)
    for code in (DISPUTED, RIGHT):
        course.hand_in(code, "s001")
    assert (course.grade(), course.grade("s001")) == (("under_review", 6), ("graded", 10))
    (tmp_path / "book.csv").write_text("Student,ID,SIS Login ID,C (7)\nPoints Possible,,,10\nA,11,s000,\n")
    done = cli("course", "grades", course.folder, "--gradebook", "book.csv", "--missing", "zero")
    assert "s000" not in done.stdout and "s000 was left as it was: a disputed case" in done.stderr
    assert f"s000, c: {CASE}. See /submissions/{disputed}" in done.stderr
    assert f"s001, c: {CASE} (this attempt cannot change the grade)" in done.stderr

    assert (
        "Recorded 1 ruling" in cli("course", "rule", course.folder, "c", "--accept", "S000:test_odd").stdout
    )
    course.regrade()
    assert [row["score"] for row in rows_of(cli("course", "grades", course.folder).stdout)] == [
        "10",
        "10",
        "",
    ]


def test_marking_the_case_in_process_and_regrading_settles_it(unserved):
    course = unserved(CHALLENGE)
    course.hand_in(DISPUTED)
    course.publish(CHALLENGE | {"test_hidden.py": IN_PROCESS})
    course.regrade()
    assert (course.grade(), course.concerns()) == (("graded", 10), [])


def test_a_case_that_only_plain_pytest_fails_is_named_and_final(unserved):
    course = unserved(CHALLENGE)
    receipt = course.hand_in(CONTRADICTED)
    assert (course.grade(), course.concerns()) == (("graded", 4), [("contradicted", receipt)])
