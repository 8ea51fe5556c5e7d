"""A damaged database, a server that cannot store, stalled clients and large uploads."""

import asyncio
import base64
import os
import resource
import socket
import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from threading import Thread

import pytest
import requests
import uvicorn
from served import RIGHT, Served, eventually
from unserved import TWO_QUESTIONS, code, notebook

from grader.course import records
from grader.server import stalls

DAMAGE = {
    "emptied": lambda data: b"",
    "one byte": lambda data: data[:1],
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: b"not a database" * 999,
    "pages lost": lambda data: data[:16384] + bytes(len(data) - 16384),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_gets_a_message_and_is_left_as_it_is(unserved, cli, damage):
    course = unserved(TWO_QUESTIONS)
    course.hand_in(code(1, 1))
    course.database.engine.dispose()
    path = course.folder / "state/course.db"
    path.write_bytes(damaged := DAMAGE[damage](path.read_bytes()))
    command = (
        ("serve", course.folder, "--port", 0)
        if damage != "cut short"
        else ("course", "grades", course.folder)
    )
    done = cli(*command, timeout=60)
    assert done.returncode == 2 and "is damaged" in done.stderr and "restore a backup" in done.stderr
    assert path.read_bytes() == damaged


def test_the_log_of_an_emptied_database_is_kept(tmp_path, cli):
    course = Served(tmp_path / "course", {"free": ""})
    (course.folder / "state").mkdir()
    (course.folder / "state/course.db").touch()
    (course.folder / "state/course.db-wal").write_bytes(b"the latest receipts")
    assert "is damaged" in cli("course", "invite", course.folder).stderr
    assert (course.folder / "state/course.db-wal").read_bytes() == b"the latest receipts"


def test_health_fails_when_uploads_do(tmp_path):
    with Served(tmp_path / "course", {"free": ""}) as course:
        student, pid = course.start().student(), course.server.process.pid

        def health():
            return requests.get(f"{course.url}/health").status_code

        assert health() == 200
        # As on a full disk: the database's log cannot grow.
        before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, before[1]))
        assert (student.send("free", RIGHT).status_code, health()) == (503, 503)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
        assert (student.submit("free", RIGHT)["score"], health()) == (10, 200)

        (course.folder / "state/course.db").unlink()
        assert (student.send("free", f"{RIGHT}# new").status_code, health()) == (503, 503)
        course.server.process.kill()
        course.server.process.wait()


def test_one_unreadable_report_costs_no_grade(unserved, cli):
    course = unserved(TWO_QUESTIONS)
    receipt = course.hand_in(code(1, 1))
    with closing(sqlite3.connect(course.folder / "state/course.db")) as database, database:
        database.execute("UPDATE reports SET report = '{'")
    assert course.grade() == ("graded", 8)
    done = cli("course", "regrade", course.folder, "--sandbox", "native")
    assert done.returncode == 2 and f"report of receipt {receipt} cannot be read" in done.stderr


def test_a_20_mb_notebook_of_plots_is_handed_in_and_comes_back(tmp_path, cli):
    plots = notebook("Plots", RIGHT, plot=base64.b64encode(os.urandom(15 << 20)).decode())
    (tmp_path / "solution.ipynb").write_text(plots)
    with Served(tmp_path / "course", {"free": ""}) as course:
        course.write_settings(top="")
        student = course.start().student()
        done = cli("submit", "solution.ipynb", "--challenge", "free", env=student.env)
        assert done.returncode == 0 and "10 of 10" in done.stdout, done.stderr
        [receipt] = student.get("challenges/free/submissions")
        with course.database() as database, database.reading() as connection:
            assert records.files_of(connection, receipt["id"]) == {"solution.ipynb": plots.encode()}


@contextmanager
def guarded_server():
    """Reads the body, waits as long as the path says, and answers with 30 MB if asked to."""

    async def app(scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        await asyncio.sleep(1 if scope["path"] == "/slow" else 0)
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": bytes(30 << 20 if scope["path"] == "/big" else 1)})

    server = uvicorn.Server(uvicorn.Config(app, http=stalls.StallGuard, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            yield listener.getsockname(), server.server_state.connections
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def test_stalled_connections_are_closed_and_patient_ones_are_not(monkeypatch):
    monkeypatch.setattr(stalls, "PERIOD_SECONDS", 0.3)
    post = b"POST / HTTP/1.1\r\nHost: t\r\nContent-Length: 200000\r\n\r\n"
    starts = [b"", b"GET / HTTP/1.1\r\nHos", post + b"x", b"GET /big HTTP/1.1\r\nHost: t\r\n\r\n"]
    with guarded_server() as (address, connections), ExitStack() as stack:
        for start in starts:
            stack.enter_context(socket.create_connection(address)).sendall(start)
        assert requests.get("http://{}:{}/slow".format(*address)).status_code == 200
        eventually(lambda: not connections, seconds=4)

        trickling, uploading = (stack.enter_context(socket.create_connection(address)) for _ in range(2))
        trickling.sendall(post)
        uploading.sendall(post)
        for _ in range(100):
            uploading.sendall(bytes(2000))
            with suppress(OSError):
                trickling.sendall(b"x")
            time.sleep(0.01)
        assert uploading.recv(99).startswith(b"HTTP/1.1 200")
        assert len(connections) == 1
