import os
import subprocess
import sys
import zipfile

import pytest
from student_course import REFERENCE, WRONG, notebook

from grader import InputError, check, load_challenge
from grader.student.handout import handout_files
from grader.student.starting import start_in

HANDOUT = {
    "challenge.toml",
    "conftest.py",
    "data/numbers.txt",
    "handout.json",
    "prompt.md",
    "solution.py",
    "test_public.py",
}


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def plain_pytest(*args, cwd):
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--strict-markers", *args],
        cwd=cwd,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )


def test_start_and_export_give_the_allow_list_and_nothing_secret(cli, challenge, tmp_path):
    assert cli("start", challenge).returncode == 0
    assert cli("export", "student", challenge, "--out", "out/folder").returncode == 0
    assert cli("export", "student", challenge, "--out", "out/handout.zip").returncode == 0
    started = contents(tmp_path / "example")
    assert started.keys() == HANDOUT
    assert not any(b"SECRET" in content or b"test_zero" in content for content in started.values())
    assert contents(tmp_path / "out/folder") == started
    with zipfile.ZipFile(tmp_path / "out/handout.zip") as archive:
        assert {name.removeprefix("example/"): archive.read(name) for name in archive.namelist()} == started


def test_export_refuses_a_used_folder_and_the_challenge_itself(cli, challenge, work):
    before = contents(work)
    used = cli("export", "student", challenge, "--out", work)
    assert (used.returncode, contents(work)) == (2, before)
    assert "not an empty folder" in used.stderr
    inside = cli("export", "gradescope", challenge, "--out", challenge / "data/autograder.zip")
    assert inside.returncode == 2
    assert "part of the challenge" in inside.stderr


def test_a_broken_challenge_is_named_without_quoting_it(cli, make_challenge):
    done = cli("start", make_challenge(REFERENCE, hidden="raise ValueError('SECRET')"))
    assert done.returncode == 2
    assert "test_hidden.py, line 1" in done.stderr
    assert "SECRET" not in done.stderr


def test_a_work_folder_does_not_stand_in_for_its_challenge(cli, tmp_path):
    cli("start", "alert-report")
    (tmp_path / "alert-report/test_public.py").unlink()
    assert "Wrote test_public.py" in cli("start", "alert-report").stdout


def test_starting_again_restores_and_updates_but_keeps_what_the_student_wrote(start, challenge, work):
    (work / "prompt.md").write_text("My notes")
    (work / "data/numbers.txt").unlink()
    for name in ("test_public.py", "prompt.md", "starter.py"):
        with (challenge / name).open("a") as file:
            file.write("# corrected\n")
    start(challenge)
    assert (work / "solution.py").read_text() == REFERENCE
    assert (work / "prompt.md").read_text() == "My notes"
    assert (work / "test_public.py").read_text().endswith("# corrected\n")
    assert check(work).percent == 100


@pytest.mark.parametrize("name", ["solution.ipynb", "solution (1).py", "mine.py"])
def test_a_fresh_starter_never_takes_the_place_of_renamed_work(start, challenge, work, name):
    (work / "solution.py").rename(work / name)
    start(challenge)
    assert not (work / "solution.py").exists()


def test_start_refuses_folders_and_paths_that_are_not_its_own(native_grader, challenge, work, tmp_path):
    handout = handout_files(load_challenge(challenge), native_grader)
    with pytest.raises(InputError, match="a challenge itself"):
        start_in(challenge, handout)
    with pytest.raises(InputError, match="your work folder for example"):
        start_in(work, handout_files(load_challenge("alert-report"), native_grader))
    for name in ("../outside.py", "..\\outside.py", str(tmp_path / "outside.py"), "C:outside.py"):
        with pytest.raises(InputError, match="outside its folder"):
            start_in(tmp_path / "new", handout | {name: b""})
    assert not (tmp_path / "new").exists()


def test_plain_pytest_draws_the_same_numbers_from_any_folder(work):
    (work / "solution.py").write_text(WRONG)
    drawn = next(case for case in check(work).tests if case.id.endswith("test_random")).evidence.call
    done = plain_pytest("work", "--rootdir=.", cwd=work.parent)
    assert "2 failed, 3 passed" in done.stdout
    assert drawn in done.stdout


def test_plain_pytest_runs_a_notebook(work):
    (work / "solution.py").unlink()
    cells = ["%matplotlib inline\nimport grader\n!pip list", "1 / 0", "%%bash\nexit", f"%%time\n{REFERENCE}"]
    (work / "solution.ipynb").write_text(notebook(*cells, "grader.check()"))
    done = plain_pytest(cwd=work)
    # As in grading, a program ends at its first error, and an import goes on with the next cell.
    assert "1 failed, 4 passed, 2 warnings" in done.stdout
    assert "FAILED test_public.py::test_script" in done.stdout
    assert "solution.ipynb, cell 2 failed" in done.stdout
