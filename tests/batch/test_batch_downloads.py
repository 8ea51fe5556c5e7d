"""What a batch does with the names in a download."""

import pytest
from batch_class import HIDDEN, RIGHT, Course


@pytest.fixture
def course(native_grader, make_challenge, tmp_path):
    return Course(native_grader, make_challenge(RIGHT, HIDDEN), tmp_path, tmp_path / "out")


def test_a_name_that_was_once_misread_is_the_same_student(course, write_tree):
    course.run(submissions=write_tree({"Zoë Oak.py".encode().decode("cp437"): RIGHT}))
    assert course.run(submissions=write_tree({"Zoë Oak.py": RIGHT})) == {"Zoë Oak": "4"}


def test_a_download_that_may_be_misunderstood_needs_a_look(course, write_tree):
    course.run(submissions=write_tree({"ada_20260930T0900.py": RIGHT, "bo_20260930T1000.py": RIGHT}))
    assert "Needs a look:\n  Each file or folder was graded as one student" in course.said
