"""Real sandboxes and throwaway challenges for every test."""

import os
import signal
import subprocess
import sys
from functools import cache
from itertools import count
from textwrap import dedent

import pytest

from grader import Grader

pytest_plugins = ["browser", "disputable"]
# A job started in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@cache
def why_no_docker():
    from docker.errors import DockerException

    from sandbox.host.container import connect
    from sandbox.host.image import base_image
    from sandbox.protocol import SandboxError

    try:
        client = connect()
        if not client.images(base_image(), quiet=True):
            client.pull(base_image())
    except SandboxError as error:
        return str(error)
    except DockerException:
        return f"The base image {base_image()} is not here and cannot be pulled."
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("docker") and why_no_docker():
        # CI sets this, so that a broken engine cannot pass for a green run.
        (pytest.fail if os.environ.get("GRADER_REQUIRE_DOCKER") else pytest.skip)(why_no_docker())


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keeps tests out of the user's cache and settings, and out of a surrounding CI job's summary."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        for name in ("GITHUB_ACTIONS", "GRADER_SANDBOX", "GRADER_URL", "GRADER_TOKEN"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def graders():
    """Gives one warm Grader for each back end."""
    started = {}
    yield lambda name: started.get(name) or started.setdefault(name, Grader(name, workers=2))
    for grader in started.values():
        grader.close()


@pytest.fixture(params=[pytest.param("docker", marks=pytest.mark.docker), "native"])
def backend(request):
    """A test that uses this, or `grader`, runs on both back ends."""
    return request.param


@pytest.fixture
def grader(graders, backend):
    return graders(backend)


@pytest.fixture
def native_grader(graders):
    """For behaviour that does not depend on the back end."""
    return graders("native")


@pytest.fixture
def write_tree(tmp_path):
    """Writes {path: text or bytes} into a new folder. Text is dedented."""
    numbers = count()

    def write(files, name="tree"):
        folder = tmp_path / str(next(numbers)) / name
        folder.mkdir(parents=True)
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(dedent(content).encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture
def make_challenge(write_tree):
    """The prompt quotes the reference, so that every name in it counts as declared."""

    def make(reference, hidden=None, public=None, toml="", files=None, name="example"):
        tree = {
            "challenge.toml": 'title = "Example"\n' + dedent(toml),
            "prompt.md": reference,
            "starter.py": "# Your code here.\n",
            "reference.py": reference,
            "test_hidden.py": hidden,
            "test_public.py": public,
        } | (files or {})
        return write_tree({path: content for path, content in tree.items() if content is not None}, name)

    return make


@pytest.fixture
def solution(write_tree):
    return lambda code: write_tree({"solution.py": code}) / "solution.py"


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in its own process, by default in `tmp_path`."""

    def run(*args, cwd=tmp_path, env=None, **options):
        command = [sys.executable, "-m", "grader", *map(str, args)]
        environment = os.environ | (env or {})
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, **options)

    return run


@pytest.fixture
def passes(graders, make_challenge):
    """Asserts that the reference gets full marks, and gives the challenge's folder."""

    def check(reference, hidden, backend="native", **more):
        challenge = make_challenge(reference, hidden, **more)
        report = graders(backend).grade(challenge, challenge / "reference.py")
        assert report.status == "graded", report.error_detail
        assert report.tests
        assert [(case.node_id, case.message) for case in report.tests if case.verdict != "passed"] == []
        return challenge

    return check
