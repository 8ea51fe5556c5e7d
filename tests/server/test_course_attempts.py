"""Attempts, deadlines and which attempt counts, through the API."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from served import FAILS_ALL, FAILS_HIDDEN, RIGHT, from_now, just_past


def test_a_submission_gets_its_score_and_then_its_diagnosis(student):
    receipt = student.submit("free", FAILS_HIDDEN)
    assert (receipt["status"], receipt["score"], receipt["attempt"]) == ("graded", 2, 1)
    assert [found["mistake"] for found in receipt["report"]["diagnosis"]] == ["drops_the_sign"]


def test_racing_submissions_cannot_pass_the_limit(student):
    with ThreadPoolExecutor(12) as threads:
        answers = list(threads.map(lambda n: student.send("limited", f"{RIGHT}n = {n}"), range(12)))
    assert sorted(answer.status_code for answer in answers) == [202] * 2 + [409] * 10
    assert len(student.get("challenges/limited/submissions")) == 2


def test_racing_copies_of_one_submission_share_a_receipt(student):
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda n: student.send("limited", RIGHT).json(), range(8)))
    assert len({answer["id"] for answer in answers}) == 1
    assert sum(not answer["repeat"] for answer in answers) == 1


def test_rejected_and_identical_uploads_cost_no_attempt(student):
    rejected = student.submit("limited", b"%PDF-1.7", name="essay.pdf")
    assert (rejected["status"], rejected["attempt"], rejected["attempts_left"]) == ("rejected", None, 2)
    assert "is a PDF" in rejected["report"]["message"]
    first = student.submit("limited", FAILS_ALL)
    assert student.submit("limited", FAILS_ALL.replace("\n", "\r\n"))["id"] == first["id"]
    assert student.submit("limited", RIGHT)["attempts_left"] == 0
    again = student.submit("limited", FAILS_ALL)
    assert (again["attempt"], again["repeat"], again["report"]) == (1, True, first["report"])
    assert student.send("limited", FAILS_HIDDEN).json()["error"] == "no_attempts_left"


def test_the_best_or_the_last_attempt_counts(student):
    for challenge in ("free", "last"):
        student.submit(challenge, RIGHT)
        student.submit(challenge, FAILS_HIDDEN)
    assert [student.get(f"challenges/{name}")["score"] for name in ("free", "last")] == [10, 2]
    student.submit("last", RIGHT)
    after_return = student.get("challenges/last")
    assert (after_return["score"], after_return["attempts_used"]) == (10, 2)


def test_lateness_costs_each_day_begun_and_an_extension_lifts_it(served, student, edit_rules):
    receipt = student.submit("late", RIGHT)
    assert (receipt["score"], receipt["days_late"], receipt["late_percent"]) == (10, 2, 30)
    assert student.get("challenges/late")["score"] == 7
    edit_rules(late=f"{served.rules['late']}\nextensions.{student.id} = {{ days = 1 }}")
    assert student.get("challenges/late")["score"] == 8.5


def test_a_closed_challenge_takes_only_a_student_with_an_extension(served, student, edit_rules):
    assert student.send("closed", RIGHT).json()["error"] == "closed"
    edit_rules(closed=f"{served.rules['closed']}\nextensions.{student.id} = {{ due = {from_now(hours=1)} }}")
    assert student.submit("closed", RIGHT)["score"] == 10
    assert served.student().send("closed", RIGHT).status_code == 409


def test_lateness_goes_by_receipt_and_not_by_grading(student, edit_rules):
    sent = student.send("free", f"import time\ntime.sleep(0.3)\n{RIGHT}").json()
    edit_rules(free=f"due = {just_past()}\nlate_percent_per_day = 50")
    assert student.receipt(sent["id"])["days_late"] == 0
    assert student.submit("free", RIGHT)["days_late"] == 1
    assert student.get("challenges/free")["score"] == 10


def test_an_upload_begun_before_closing_cannot_be_finished_after_it(served, student, edit_rules):
    body = (
        f'--b\r\nContent-Disposition: form-data; name="files"; filename="solution.py"\r\n\r\n{RIGHT}\r\n--b--'
    )
    with socket.create_connection(("127.0.0.1", urlsplit(served.url).port)) as connection:
        connection.sendall(
            f"POST /api/v1/challenges/free/submissions HTTP/1.1\r\nHost: test\r\n"
            f"Authorization: Bearer {student.token}\r\nContent-Length: {len(body)}\r\n"
            f"Content-Type: multipart/form-data; boundary=b\r\n\r\n{body[:20]}".encode()
        )
        time.sleep(0.1)
        edit_rules(free=f"closes = {just_past()}")
        connection.sendall(body[20:].encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 409")


def test_the_rate_limit_is_per_student(served, student, edit_rules):
    edit_rules(top="")
    answers = [student.send("free", RIGHT) for _ in range(11)]
    assert [answer.status_code for answer in answers] == [202] * 10 + [429]
    assert 0 < int(answers[-1].headers["retry-after"]) <= 60
    assert served.student().send("free", RIGHT).status_code == 202


def test_seeds_differ_by_student_and_stay_over_attempts(served, student):
    instructor = served.instructor()

    def seed(who, code):
        report = instructor.get(f"submissions/{who.submit('free', code)['id']}/instructor-report")
        return report["provenance"]["seed"]

    assert seed(student, RIGHT) == seed(student, FAILS_ALL) != seed(served.student(), RIGHT)
