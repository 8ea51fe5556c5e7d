"""Which sandbox is taken, and on which Python."""

import http.server
import json
import os
import threading

import pytest

from grader import Grader, grade
from grader.challenge.model import load_challenge
from grader.errors import ChallengeError
from sandbox.host.image import base_image, image_tag
from sandbox.host.pythons import OWN_PYTHON, PYTHONS

DOUBLE = "def double(x):\n    return 2 * x\n"
TEST = "from solution import double\ndef test_two():\n    assert double(2) == 4\n"


@pytest.fixture
def on_python(make_challenge):
    return lambda version: make_challenge(DOUBLE, TEST, toml=f'python = "{version}"')


def test_the_library_follows_the_variable_unless_told(monkeypatch, make_challenge):
    monkeypatch.setenv("GRADER_SANDBOX", "native")
    challenge = make_challenge(DOUBLE, TEST)
    assert grade(challenge, challenge / "reference.py").sandbox == "native"
    assert (Grader().pool.backend, Grader("docker").pool.backend) == ("native", "docker")


def test_a_misspelt_sandbox_runs_nothing(monkeypatch):
    with pytest.raises(ValueError, match=r"The sandbox must be one of .* 'Docker'"):
        Grader("Docker")
    monkeypatch.setenv("GRADER_SANDBOX", "nativ")
    with pytest.raises(ValueError, match="GRADER_SANDBOX must be one of"):
        Grader()


@pytest.mark.parametrize("value", ["3.13", '"3.10"', '"3.13.1"', '"3"', '""', '["3.13"]', "true"])
def test_an_unknown_python_is_refused_with_the_choices(make_challenge, value):
    with pytest.raises(ChallengeError, match=r'python: give one of "3\.11", .*with the quotes'):
        load_challenge(make_challenge(DOUBLE, TEST, toml=f"python = {value}"))


def test_the_base_image_follows_the_challenges_python(monkeypatch):
    monkeypatch.delenv("GRADER_BASE_IMAGE", raising=False)
    assert (base_image(), base_image("3.12")) == ("python:3.14-slim-trixie", "python:3.12-slim-trixie")
    monkeypatch.setenv("GRADER_BASE_IMAGE", "mirror.example/python:{python}")
    assert base_image("3.12") == "mirror.example/python:3.12"
    assert len({image_tag((), python) for python in PYTHONS}) == len(PYTHONS)


def test_a_sandbox_grades_on_the_python_asked_for_or_not_at_all(grader, make_challenge, on_python):
    has = grader.runtime(load_challenge(make_challenge(DOUBLE, TEST)))["python"].rpartition(".")[0]
    challenge = on_python(has)
    assert grader.grade(challenge, challenge / "reference.py").percent == 100

    other = next(version for version in PYTHONS if version != has)
    challenge = on_python(other)
    report = grader.grade(challenge, challenge / "reference.py")
    if grader.pool.backend == "docker" and base_image(other) != base_image(has):
        assert report.provenance.versions["python"].startswith(other)
    else:
        assert (report.status, report.score) == ("grader_error", None)
        assert f"needs Python {other}" in report.message
        assert has in report.message


@pytest.fixture
def empty_registry():
    """A registry on loopback that has no image, and the connections that it got."""
    connections = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def setup(self):
            connections.append(self.client_address)
            super().setup()

        def do_GET(self):
            self.send_error(404)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", connections
        server.shutdown()


@pytest.mark.docker
def test_auto_does_not_repeat_a_pull_that_failed(cli, make_challenge, empty_registry, tmp_path):
    registry, connections = empty_registry
    env = {"GRADER_BASE_IMAGE": f"{registry}/python", "GRADER_CACHE": str(tmp_path / "cache")}
    challenge = make_challenge(DOUBLE, TEST)

    def pulls(*options, code=0):
        connections.clear()
        done = cli("grade", challenge, challenge / "reference.py", *options, env=env)
        assert done.returncode == code, done.stderr
        assert ("Building" in done.stderr) == bool(connections)
        if not connections:
            assert done.stderr.startswith(f"Using the native sandbox. It has Python {OWN_PYTHON}.")
            assert done.stderr.count("\n") == 1
        return bool(connections)

    assert [pulls(), pulls(), pulls("--sandbox", "docker", code=3)] == [True, False, True]
    (failure,) = (tmp_path / "cache").glob("failed-build-*")
    os.utime(failure, (0, 0))
    assert pulls()
    failure.write_text("{")
    assert pulls()


@pytest.mark.docker
@pytest.mark.parametrize("config", [{"credsStore": "gone"}, {"credHelpers": {"example.org": "gone"}}])
def test_a_missing_credential_helper_does_not_stop_the_build(
    cli, make_challenge, empty_registry, tmp_path, config
):
    registry, connections = empty_registry
    (tmp_path / "config.json").write_text(json.dumps(config))
    env = {"GRADER_BASE_IMAGE": f"{registry}/python", "DOCKER_CONFIG": str(tmp_path)}
    challenge = make_challenge(DOUBLE, TEST)
    done = cli("grade", challenge, challenge / "reference.py", "--sandbox", "docker", env=env)
    assert "docker-credential-gone" in done.stderr
    assert "Traceback" not in done.stderr
    assert connections, "the build got as far as its pull"
