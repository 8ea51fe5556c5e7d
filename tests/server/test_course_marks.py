"""No work is lost, and a mark stays with the work that was marked."""

import time
from dataclasses import replace

import pytest
from served import RIGHT, Served, eventually, from_now, rows_of
from unserved import TWO_QUESTIONS, WITH_ESSAY, code, notebook

BOOK = "Student,ID,SIS Login ID,C (7)\nPoints Possible,,,12\nA,11,s000,\nB,12,s001,\n"


def test_a_notebook_with_new_text_or_plots_is_stored_and_counts(unserved):
    course = unserved(WITH_ESSAY, "attempts = 1")
    texts = [
        notebook("Draft", code(1, 1)),
        notebook("Final", code(1, 1)),
        notebook("Final", code(1, 1), plot="AAAA"),
    ]
    receipts = [course.hand_in(text, name="solution.ipynb") for text in texts]
    assert [course.stored(id)["solution.ipynb"].decode() for id in receipts] == texts
    row = course.sheet().rows[0]
    assert (row.receipt, row.attempts, row.score) == (receipts[2], 1, 8)
    run_again = notebook("Final", code(1, 1), count=7, plot="AAAA")
    assert course.hand_in(run_again, name="solution (1).ipynb") == receipts[2]


@pytest.mark.parametrize("counts", ["best", "last"])
def test_text_changed_after_the_deadline_is_stored_as_late_and_costs_nothing(unserved, counts):
    course = unserved(
        TWO_QUESTIONS, f'due = {from_now(hours=-1)}\nlate_percent_per_day = 50\ncounts = "{counts}"'
    )
    on_time = course.hand_in(notebook("Draft", code(1, 1)), name="a.ipynb", at=time.time() - 7200)
    late = course.hand_in(notebook("Final", code(1, 1)), name="a.ipynb")
    assert b"Final" in course.stored(late)["a.ipynb"]
    assert (course.sheet().rows[0].receipt, course.grade()) == (on_time, ("graded", 8))


@pytest.mark.parametrize("counts", ["best", "last"])
@pytest.mark.parametrize("read_first", [True, False], ids=["seen", "saved but never read"])
def test_a_mark_does_not_cap_later_work(unserved, counts, read_first):
    course = unserved(TWO_QUESTIONS, f'counts = "{counts}"')
    course.hand_in(code(0, 1))
    course.adjust("s000,a,5,Nearly")
    assert not read_first or course.grade() == ("graded", 7)
    perfect = course.hand_in(code(1, 1))
    assert (course.grade(), course.concerns()) == (("graded", 8), [("overtaken", perfect)])
    course.adjust("s000,a,5,Reworded\ns001,,1,Another student")
    assert course.grade() == ("graded", 8)


def test_a_mark_saved_after_better_work_came_in_does_not_cap_it_in_silence(unserved):
    course = unserved(TWO_QUESTIONS)
    read, perfect = course.hand_in(code(0, 1)), course.hand_in(code(1, 1))
    course.adjust("s000,a,5,Nearly")
    assert (course.grade(), course.concerns()) == (("graded", 7), [("lowered", perfect)])
    course.adjust(f"s000,a,5,Hard-coded,{perfect}")
    assert (course.grade(), course.concerns()) == (("graded", 7), [])
    course.adjust(f"s000,a,5,Nearly,{read}")
    assert course.grade() == ("graded", 8)


def test_newer_work_that_lacks_a_mark_is_not_final_until_a_person_decides(unserved):
    course = unserved(TWO_QUESTIONS, 'counts = "last"')
    course.hand_in(code(0, 0))
    course.adjust("s000,a,5,Nearly")
    newer = course.hand_in(code(0, 1))
    assert (course.grade(), course.concerns()) == (("unmarked", 2), [("work_changed", newer)])
    course.adjust(f"s000,a,5,Nearly,{newer}")
    assert (course.grade(), course.concerns()) == (("graded", 7), [])
    course.adjust("s000,a,5,Nearly,any")
    course.hand_in(code(2, 1))
    assert course.grade() == ("graded", 7)


def test_the_best_grade_stands_while_a_rewritten_essay_waits(unserved):
    course = unserved(WITH_ESSAY)
    first = course.hand_in(notebook("Draft", code(1, 1)), name="a.ipynb")
    course.adjust("s000,essay,2,Thin")
    second = course.hand_in(notebook("Final", code(1, 1)), name="a.ipynb")
    assert (course.grade(), course.concerns()) == (("unmarked", 10), [("work_changed", second)])
    course.adjust(f"s000,essay,2,Thin\ns000,essay,1,Worse,{second}")
    assert (course.grade(), course.sheet().rows[0].receipt) == (("graded", 10), first)
    course.adjust("s000,essay,4,Good")
    assert (course.grade(), course.sheet().rows[0].receipt) == (("graded", 12), second)


def test_a_deduction_is_not_escaped_through_another_attempt_in_silence(unserved):
    course = unserved(TWO_QUESTIONS)
    course.hand_in(code(1, 0))
    course.hand_in(code(1, 1))
    course.adjust("s000,,-5,Copied")
    assert course.grade() == ("graded", 3)
    later = course.hand_in(code(1, 2))
    assert (course.grade(), course.concerns()) == (("unmarked", 6), [("work_changed", later)])


def test_points_given_before_any_work(unserved):
    course = unserved(WITH_ESSAY)
    course.adjust("s000,essay,3,Oral\ns000,a,1,By mail")
    assert course.grade() == ("graded", 4)
    course.hand_in(code(1, 1))
    assert course.grade() == ("graded", 11)


def test_never_lower_goes_by_the_adjusted_grade_and_lasts(unserved):
    course = unserved(TWO_QUESTIONS)
    course.hand_in(code(2, 1))
    course.adjust("s000,a,5,Nearly")
    hidden = TWO_QUESTIONS["test_hidden.py"].replace("== 1", "== 2")
    course.publish(TWO_QUESTIONS | {"reference.py": code(2, 2), "test_hidden.py": hidden})
    assert "7/8 -> 5/8" in course.regrade(never_lower=True).text()
    for _ in range(2):
        assert (course.grade(), course.sheet().rows[0].outdated) == (("graded", 7), False)
        course.regrade()
    assert course.regrade(allow_lower=True).final_scores == {"s000": (7, 5)}


def test_never_lower_keeps_a_marked_attempt_that_another_overtakes(unserved):
    course = unserved(WITH_ESSAY)
    course.hand_in(code(0, 1))
    course.hand_in(code(0, 2))
    course.adjust("s000,essay,4,Good")
    hidden = TWO_QUESTIONS["test_hidden.py"].replace("b() == 1", "b() > 0")
    course.publish(WITH_ESSAY | {"test_hidden.py": hidden})
    assert course.regrade(never_lower=True).final_scores == {}
    assert course.grade() == ("unmarked", 6)


def test_a_grade_from_another_runtime_is_out_of_date_and_is_not_copied(unserved):
    course = unserved(TWO_QUESTIONS)
    first = course.hand_in(code(1, 1))
    now = course.version
    source = now.blank.provenance.model_copy(
        update={"versions": now.blank.provenance.versions | {"python": "9.9"}}
    )
    course.version = replace(now, blank=now.blank.with_changes(provenance=source))
    assert course.sheet().rows[0].outdated
    assert course.hand_in(code(1, 1)) != first
    course.version = now
    assert not course.sheet().rows[0].outdated


@pytest.mark.parametrize(
    "row", ["a,60,", "nope,1,", ",lots,", ",1,Good,but,late", ",1,,not-a-receipt", "a,1,\ns001,A,2,"]
)
def test_a_bad_row_holds_up_only_its_own_student(unserved, row):
    course = unserved(TWO_QUESTIONS)
    course.hand_in(code(1, 0))
    course.adjust(f"s001,{row}\ns000,,1,Neat\ngone,,1,")
    assert [(r.status, r.score) for r in course.sheet().rows[::2]] == [("graded", 7), ("missing", None)]
    assert (course.grade("s001")[0], course.concerns()) == ("unmarked", [("bad_adjustment", None)])


def test_a_student_who_leaves_affects_nobody_else(tmp_path, cli):
    rules = f"due = {from_now(hours=-1)}\nlate_percent_per_day = 50\nextensions.s001.days = 2\n"
    with Served(tmp_path / "course", {"free": rules}, students=2) as course:
        (course.folder / "adjustments").mkdir()
        (course.folder / "adjustments/free.csv").write_text("student,question,points\ns001,,-1\n")
        stays = course.start().student()
        stays.submit("free", RIGHT)
        (course.folder / "roster.csv").write_text("student\ns000\n")
        assert stays.get("challenges/free")["score"] == 5
        course.write_settings(free=rules + "extensions.s000.days = 2")
        assert eventually(lambda: stays.get("challenges/free")["score"] == 10, 5)
        course.server.stop()
        course.start()
        assert [stays.get("challenges/free")[key] for key in ("score", "final")] == [10, True]
        page = course.instructor().signed_in().get(f"{course.url}/class").text
    done = cli("course", "grades", course.folder)
    assert (done.returncode, [row["score"] for row in rows_of(done.stdout)]) == (0, ["10"])
    assert all("extension for s001" in text and "The row is left out" in text for text in (done.stderr, page))


def test_a_gradebook_gets_no_score_that_a_person_must_look_at(unserved, cli, tmp_path):
    course = unserved(TWO_QUESTIONS)
    course.hand_in(code(0, 0))
    course.adjust("s000,,2,Effort\ns001,,lots,")
    newer = course.hand_in(code(1, 0))
    (tmp_path / "book.csv").write_text(BOOK)
    done = cli("course", "grades", course.folder, "--gradebook", "book.csv", "--missing", "zero")
    assert done.returncode == 0 and "s000" not in done.stdout and "s001" not in done.stdout
    assert "s000 was left as it was: the work changed after it was marked" in done.stderr
    assert (
        f"total +2; the new receipt is {newer}" in done.stderr and "line 3: points is 'lots'" in done.stderr
    )


def test_the_same_code_under_new_text_does_not_shed_a_deduction(unserved):
    course = unserved(TWO_QUESTIONS)
    course.hand_in(notebook("Draft", code(1, 1)), name="a.ipynb")
    course.adjust("s000,a,0,Hard-coded")
    again = course.hand_in(notebook("Final", code(1, 1)), name="a.ipynb")
    assert (course.grade()[0], course.concerns()) == ("unmarked", [("work_changed", again)])
    course.adjust(f"s000,a,0,Hard-coded,{again}")
    assert (course.grade(), course.concerns()) == (("graded", 2), [])


@pytest.mark.parametrize("counts", ["best", "last"])
def test_an_essay_that_came_late_beside_the_same_code_is_not_passed_over_in_silence(unserved, counts):
    rules = f'due = {from_now(hours=-1)}\nlate_percent_per_day = 25\ncounts = "{counts}"'
    course = unserved(WITH_ESSAY, rules)
    course.hand_in(notebook("To do", code(1, 1)), name="a.ipynb", at=time.time() - 7200)
    late = course.hand_in(notebook("The essay", code(1, 1)), name="a.ipynb")
    course.adjust("s000,essay,0,Not written")
    assert (course.grade(), course.concerns()) == (("graded", 8), [("late_text", late)])
    course.adjust(f"s000,essay,4,Good,{late}")
    assert (course.grade(), course.concerns()) == (("graded", 9), [])
