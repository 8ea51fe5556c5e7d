"""grader login, start and submit against a real server."""

import json
import os
import socket
import subprocess
import sys

import pytest
from served import FAILS_HIDDEN, RIGHT

from grader.client import session
from grader.client.handing_in import work_at
from grader.client.upload import pack
from grader.errors import InputError, Rejected
from grader.submission.reader import read_upload


def test_from_a_personal_link_to_a_report(student, cli, tmp_path):
    env = {"XDG_CONFIG_HOME": str(tmp_path / "config")}
    assert f"as {student.id}" in cli("login", student.link, env=env).stdout
    assert (tmp_path / "config/challenge-grader/login.json").stat().st_mode & 0o077 == 0
    assert cli("start", "limited", env=env).returncode == 0
    work = tmp_path / "limited"
    (work / "solution.py").write_text(FAILS_HIDDEN)
    first = cli("submit", cwd=work, env=env)
    assert first.returncode == 1 and "2 of 10 points" in first.stdout and "The sign is lost" in first.stdout
    assert "Receipt " in first.stderr and "attempt 1; 1 left" in first.stderr

    (work / "solution.py").write_text(RIGHT)
    second = cli("submit", work, "--format", "json", env=student.env)
    assert (second.returncode, json.loads(second.stdout)["score"]) == (0, 10)
    (work / "solution.py").write_text(f"{RIGHT}n = 1")
    third = cli("submit", work, env=env)
    assert third.returncode == 1 and "used the 2 attempts" in third.stderr


def test_wrong_usage_is_explained(served, student, cli, solution):
    runs = {
        "not signed in": cli("submit", solution(RIGHT), "--challenge", "free"),
        "not valid": cli("login", served.url, input="cg_wrong\n"),
        "no open challenge": cli("submit", solution(RIGHT), "--challenge", "future", env=student.env),
        "--challenge": cli("submit", solution(RIGHT), env=student.env),
    }
    for message, done in runs.items():
        assert done.returncode == 2 and message in done.stderr, done.stderr


def test_a_server_that_is_down_is_not_a_low_score(cli, solution):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        env = {"GRADER_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "GRADER_TOKEN": "cg_any"}
        done = cli("submit", solution(RIGHT), "--challenge", "free", env=env)
    assert done.returncode == 3 and "no receipt" in done.stderr


def test_a_saved_token_goes_to_no_other_server(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    session.Session("https://one.example", "cg_saved").save()
    monkeypatch.setenv("GRADER_URL", "https://two.example")
    with pytest.raises(InputError, match="GRADER_TOKEN is not"):
        session.current_session()


def test_packing_leaves_out_dot_files_and_data_that_does_not_fit(write_tree):
    folder = write_tree({"solution.py": RIGHT, ".env": "KEY=1", "data/big.bin": os.urandom(2 << 20)})
    name, content = pack(folder, 1 << 20)
    assert b".env" not in content and list(read_upload({name: content}, ["solution"]).files) == [
        "solution.py"
    ]
    with pytest.raises(Rejected, match="limit of 1 MB"):
        pack(folder / "data/big.bin", 1 << 20)


def test_the_client_needs_nothing_from_the_extras():
    check = (
        "import sys, grader.cli.submit, grader.cli.course, grader.client.handing_in;"
        "print({'fastapi', 'sqlalchemy', 'starlette'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_another_version_of_the_work_is_sent_alone(cli, tmp_path):
    cli("start", "alert-report", "work")
    folder = (tmp_path / "work").resolve()
    (folder / "old").mkdir()
    (folder / "old/solution.py").write_text("x = 1")
    assert work_at(folder / "solution.py") == ("alert-report", folder)
    assert work_at(folder / "old/solution.py") == ("alert-report", folder / "old/solution.py")
