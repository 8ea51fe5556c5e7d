import tracemalloc

from sample_reports import case, class_of, failing_alike, grader_error, report, typical

from grader.formats import class_page
from grader.formats.class_summary import ClassSummary


def summary_of(reports):
    summary = ClassSummary()
    for student, one in reports:
        summary.add(one, str(student))
    return summary


def test_figures_leave_out_students_with_no_score():
    summary = class_of(20)
    assert summary.histogram() == [2, 0, 0, 0, 0, 0, 4, 0, 0, 4, 8]
    assert summary.averages() == (19, 16)
    assert [(m.name, m.students) for m in summary.mistakes()] == [
        ("Strict threshold", 4),
        ("Syntax error", 2),
    ]
    empty_input = summary.cases["test_public.py::test_empty_input#1"]
    assert (empty_input.earned, empty_input.students) == (8, 18)
    assert round(summary.questions["counts"].percent) == 69


def test_groups_need_the_same_behaviour_and_no_known_mistake():
    known = failing_alike("a").with_changes(diagnosis=typical().diagnosis)
    no_digest = report([case("A", "failed")])
    reports = [*map(failing_alike, "aaabbc"), known, no_digest, no_digest]
    groups = summary_of(enumerate(reports)).groups()
    assert [(group.students, group.titles) for group in groups] == [
        (3, ["Empty input"]),
        (2, ["Empty input"]),
    ]


def test_the_order_of_adding_does_not_change_the_page():
    reports = list(enumerate([typical(), grader_error(), *map(failing_alike, "abab")]))
    assert class_page.render(summary_of(reports)) == class_page.render(summary_of(reversed(reports)))


def test_a_class_with_no_scores_has_a_page():
    assert "No submissions yet" in class_page.render(ClassSummary())
    assert "the grader failed" in class_page.render(summary_of([("a", grader_error())]))


def test_a_student_costs_under_a_kilobyte():
    def wrong(n):
        return report([case("A", "failed", behaviour=str(n), message=str(n) * 5000)])

    wrong(0)
    tracemalloc.start()
    try:
        summary = summary_of((n, wrong(n)) for n in range(500))
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept / len(summary.rows) < 1000
