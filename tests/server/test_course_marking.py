"""Marks by hand in a course: attempts, regrades, disputes, requests, and who may see or do what."""

import re
import time

import disputes
import pytest
from marked_class import CHALLENGE, RIGHT, SIGN_KEPT, Person, notebook
from served import FAILS_HIDDEN, from_now

from grader.course import records, second_look
from grader.course.classwork import CourseWork
from grader.course.folder import load_course
from grader.course.grades import Grades
from grader.marking.screens import Screens
from grader.results.markbook import Conflict


def marker_of(course, name="mara"):
    """With a markbook of their own, as on another server."""
    work = CourseWork(
        Grades(course.database), course.grader, lambda: (load_course(course.folder), course.version)
    )
    return Person(Screens(work), name)


def hand_in(course, essay, code=RIGHT, at=None, **more):
    return course.hand_in(notebook(essay, code, "pass", **more), name="lab.ipynb", at=at)


def mark_both(marker, *items):
    marker.send(question="plot", move="wanted")
    if marker.place["at"]:
        marker.do("give", points=2)
    marker.send(question="essay", move="wanted").press(*items)


def test_a_mark_follows_its_answer_and_no_other(unserved):
    course = unserved(CHALLENGE)
    hand_in(course, "Faults are rare.", SIGN_KEPT)
    mara = marker_of(course)
    mark_both(mara, 1, 2)
    assert course.grade() == ("unmarked", 2)
    mara.release("essay", "plot")
    assert course.grade() == ("graded", 7)
    hand_in(course, "Faults are rare.", preface=["A new first cell"])
    assert course.grade() == ("graded", 9)
    course.publish({"prompt.md": "Write `size(x)`, in other words."})
    course.regrade()
    assert course.grade() == ("graded", 9)

    hand_in(course, "Faults are rare, so use recall.", preface=["A new first cell"])  # The same code.
    assert course.grade() == ("unmarked", 9)
    mark_both(mara, 1, 2, 3)
    assert "so use recall" in mara.main and course.grade() == ("graded", 10)


def test_the_overview_reads_no_upload(unserved, monkeypatch):
    course = unserved(CHALLENGE)
    hand_in(course, "To do.")
    hand_in(course, "Faults are rare.")
    monkeypatch.delattr(records, "files_of")
    assert "s000" in marker_of(course).send().main


def test_late_text_with_the_same_code_is_shown_too_and_the_better_counts(unserved):
    course = unserved(CHALLENGE, f"due = {from_now(hours=-1)}\nlate_percent_per_day = 10")
    hand_in(course, "To do.", at=time.time() - 7200)
    hand_in(course, "Faults are rare.")
    mara = marker_of(course)
    mara.send(question="plot", move="wanted").do("give", points=2)
    for _ in range(2):
        mara.send(question="essay", move="wanted")
        mara.do("give", points=0 if "To do." in mara.main else 4)
    mara.release("essay", "plot")
    assert course.grade() == ("graded", 9)


def test_a_last_attempt_with_worse_code_and_the_written_answer_is_marked_too(unserved):
    course = unserved(CHALLENGE)
    hand_in(course, "To do.")
    hand_in(course, "Faults are rare.", SIGN_KEPT)
    mara = marker_of(course)
    assert mara.send(question="plot", move="wanted").do("give", points=1).undo().points == "Not marked"
    mara.do("give", points=2).release("essay", "plot")
    while mara.send(question=None).send(question="essay", move="wanted").place["at"]:
        mara.do("give", points=0 if "To do." in mara.main else 4)
    assert course.grade() == ("graded", 8)


def test_an_unreleased_change_to_the_tests_points_keeps_the_grade_from_being_final(unserved):
    course = unserved(disputes.CHALLENGE)
    course.hand_in(disputes.ONLY_ODD)
    mara = marker_of(course).send(question="", move="wanted").do("give", points=1.5)
    assert course.grade() == ("unmarked", 6)
    mara.release("")
    assert course.grade() == ("graded", 7.5)


def test_a_dispute_is_settled_for_equal_code_and_never_twice_in_silence(unserved):
    course = unserved(disputes.CHALLENGE)
    for student, code in (
        ("s000", disputes.DISPUTED),
        ("s001", disputes.DISPUTED),
        ("s002", disputes.DISPUTED + "x = 1"),
    ):
        course.hand_in(code, student)
    mara, omar = (marker_of(course, name).open("", "s000") for name in ("mara", "omar"))
    assert "Plain run" in mara.main and "Marking 2 students" in mara.panel
    mara.do("rule", case=disputes.CASE, decision="accepted", was=None)
    with pytest.raises(Conflict):
        omar.do("rule", case=disputes.CASE, decision="refused", was=None)
    assert [course.grade(id) for id in ("s000", "s001", "s002")] == [("graded", 10)] * 2 + [
        ("under_review", 4)
    ]
    assert "s002" in omar.send(move="wanted", wanted="disputed").panel
    mara.do("give", points=-1)
    with pytest.raises(Conflict, match="mara changed"):
        omar.send(
            question="",
            at=mara.place["at"],
            seen=dict.fromkeys(mara.place["seen"], 0),
            action={"do": "give", "points": 1},
        )


def test_a_section_is_marked_apart_from_the_class(unserved):
    course = unserved(disputes.CHALLENGE)
    (course.folder / "roster.csv").write_text("student,section\ns000,A\ns001,B\ns002,B\n")
    for student in ("s000", "s001", "s002"):
        course.hand_in(disputes.ONLY_ODD, student)
    mara = marker_of(course).send(question=None, section="B")
    assert "s001" in mara.main and "s000" not in mara.main and "Section A" in mara.main
    assert "Marking 2 students" in mara.send(question="", section="B", move="wanted").panel
    mara.send(section="B", action={"do": "give", "points": 1}).release("")
    assert [course.grade(student)[1] for student in ("s000", "s001", "s002")] == [6, 7, 7]


def test_a_line_comment_is_kept_when_the_same_code_came_twice(unserved):
    course = unserved(CHALLENGE, f"due = {from_now(hours=-1)}\nlate_percent_per_day = 10")
    hand_in(course, "To do.", SIGN_KEPT, at=time.time() - 7200)
    hand_in(course, "Faults are rare.", SIGN_KEPT)
    mara = marker_of(course).send(question="size", move="wanted")
    assert len(mara.place["seen"]) == 2
    mara.do("comment", text="Use abs.", file="lab.ipynb", cell=1, line=2).do("give", points=3)
    assert all('data-comment="Use abs."' in mara.send(move="member").main for _ in range(2))


def test_partial_credit_does_not_cap_what_mended_tests_give_and_a_deduction_stays(unserved):
    course = unserved(CHALLENGE)
    hand_in(course, "Faults are rare.", SIGN_KEPT)
    course.hand_in(notebook("Faults are rare."), "s001", "lab.ipynb")
    mara = marker_of(course)
    mara.open("size", "s000").do("give", points=3).open("size", "s001").do("give", points=1).release("size")
    assert [course.grade(student)[1] for student in ("s000", "s001")] == [3, 1]
    course.publish({"test_hidden.py": CHALLENGE["test_hidden.py"].replace("-31337", "31337")})
    assert course.regrade().final_scores == {"s000": (3, 4)}
    assert mara.open("size", "s000").do("comment", text="The test was wrong.").points == "4 of 4"
    assert "now give more" in mara.panel and course.grade()[1] == 4
    assert mara.do("give", points=3).points == "3 of 4" and course.grade()[1] == 3


@pytest.mark.parametrize("better", ["First.", "Second."])
def test_a_request_leads_to_the_attempt_that_counts(unserved, better):
    course = unserved(CHALLENGE)
    hand_in(course, "First.")
    hand_in(course, "Second.", SIGN_KEPT)
    mara = marker_of(course)
    while mara.send(question="essay", move="wanted").place["at"]:
        mara.do("give", points=3 if better in mara.main else 0)
    mara.release("essay")
    grades = Grades(course.database)
    grade = grades.of_student(load_course(course.folder), course.version, "s000")
    second_look.ask(grades.markbook("c"), grade, "s000", "essay", "Look again.")
    assert better in mara.send(question=None).send(question="essay", wanted="asked", move="wanted").main


class OverHttp(Person):
    def __init__(self, user, challenge):
        super().__init__(None)
        self.session, self.url = user.signed_in(), f"{user.served.url}/class/challenges/{challenge}/marking"

    def post(self, route, body, token=None):
        headers = {"X-Marking-Token": self.session.csrf if token is None else token}
        return self.session.post(f"{self.url}/{route}", json=body, headers=headers)

    def respond(self, request):
        response = self.post("screen", request)
        assert response.status_code == 200, response.text
        return response.json()


def ask(user, receipt, text="Please look again."):
    session = user.signed_in()
    form = {"csrf": session.csrf, "question": "", "text": text}
    return session.post(f"{user.served.url}/submissions/{receipt}/second-look", form)


def test_only_staff_mark_and_only_an_instructor_releases(served, student):
    receipt = student.submit("last", f"{FAILS_HIDDEN}# only mine")["id"]
    users = (student, served.assistant(), served.instructor())
    pupil, assistant, teacher = (OverHttp(user, "last") for user in users)
    assistant.open("", student.id).do("apart").do("comment", text="private-remark").do("give", points=1)
    part = {"at": assistant.place["at"], "path": "solution.py"}
    for route, body in (("screen", assistant.place), ("file", part), ("run", part)):
        assert pupil.post(route, body).status_code == 403
        assert assistant.post(route, body, token=pupil.session.csrf).status_code == 403
        assert assistant.post(route, body).ok
    assert assistant.post("file", part | {"path": "../test_hidden.py"}).status_code == 400
    assert (
        assistant.post("screen", {"question": "", "action": {"do": "give", "points": "NaN"}}).status_code
        == 422
    )
    release = {"action": {"do": "release", "question": "", "released": True}}
    assert assistant.post("screen", release).status_code == 403

    def seen():
        paths = ("", "challenges/last", f"submissions/{receipt}")
        pages = [pupil.session.get(f"{served.url}/{path}").text for path in paths]
        return "private-remark" in str([pages, student.receipt(receipt)]), student.get("challenges/last")[
            "score"
        ]

    assert seen() == (False, 2)
    teacher.release("")
    assert seen() == (True, 3)
    teacher.release("", released=False)
    assert seen() == (False, 2)
    assert "Released the marks" in teacher.session.get(f"{served.url}/class/log").text


def test_withheld_results_withhold_released_marks_and_requests(served, student):
    receipt = student.submit("sealed", FAILS_HIDDEN)["id"]
    teacher = OverHttp(served.instructor(), "sealed")
    teacher.open("", student.id).do("apart").do("comment", text="private-remark").release("")
    page = student.signed_in().get(f"{served.url}/submissions/{receipt}").text
    assert "private-remark" not in page and "second look" not in page
    assert ask(student, receipt).status_code == 409
    teacher.release("", released=False)


def test_a_request_is_its_students_own_and_one_at_a_time(served, student):
    other, assistant = served.student(), served.assistant()
    receipt, theirs = (user.submit("free", FAILS_HIDDEN)["id"] for user in (student, other))
    refused = [
        ask(other, receipt),
        ask(assistant, receipt),
        ask(student, receipt, " "),
        ask(student, receipt, "x" * 2001),
    ]
    assert [response.status_code for response in refused] == [404, 403, 409, 409]
    assert (
        student.signed_in().post(f"{served.url}/submissions/{receipt}/second-look", {"text": "a"}).status_code
        == 403
    )
    marker = OverHttp(assistant, "free")
    for turn in range(3):
        assert "private-plea" in ask(student, receipt, "private-plea\0").text
        assert ask(student, receipt).status_code == 409
        assert "1 request for a second look" in marker.session.get(f"{served.url}/class").text
        marker.send(question="", wanted="asked", move="wanted")
        assert list(marker.place["seen"]) == [marker.place["at"]]
        reply = {
            "do": "reply",
            "text": f"No, {turn}.",
            "version": int(re.search(r'data-open="(\d+)', marker.panel)[1]),
        }
        statuses = [marker.post("screen", marker.place | {"action": reply}).status_code for _ in range(2)]
        assert statuses == [200, 409]
    assert ask(student, receipt).status_code == 409
    assert "No, 2." in student.signed_in().get(f"{served.url}/submissions/{receipt}").text
    assert "private-plea" not in other.signed_in().get(f"{served.url}/submissions/{theirs}").text
