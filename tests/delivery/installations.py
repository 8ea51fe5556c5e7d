"""The grader as users get it: built from a copy of the source, and installed far from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RIGHT = ROOT / "examples/alert_report.py"
WRONG = ROOT / "examples/alert_report_first_try.py"


def succeed(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit_all(folder):
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add everything"]):
        succeed(*git, *arguments)


def install(what, folder):
    """Gives the `grader` command. Its dependencies are borrowed; test_action.py installs them too."""
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    succeed(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", *options, what)
    return folder / "bin/grader"


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for name in ("grader", "sandbox", "challenges"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in ROOT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, copy)
    commit_all(copy)
    return copy


@pytest.fixture(scope="session")
def from_wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # This goes by way of the source distribution, so that is proven whole too.
    succeed(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source)
    return install(next(folder.glob("*.whl")), folder / "venv")


@pytest.fixture(scope="session")
def from_git(source, tmp_path_factory):
    return install(f"git+{source.as_uri()}", tmp_path_factory.mktemp("git"))
