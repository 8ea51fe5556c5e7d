"""Runs this checkout with nothing installed but Python. It sets up .venv when that is missing or out of date.

python3 run.py test [PYTEST OPTIONS]    runs the tests
python3 run.py COMMAND ...              runs `grader COMMAND ...`
"""

import hashlib
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def set_up(extras: str) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {VENV}. This happens once.", file=sys.stderr, flush=True)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extras}"]
    for command in ([sys.executable, "-m", "venv", str(VENV)], install):
        if subprocess.call(command, stdout=sys.stderr):
            sys.exit("Setting up failed; the reason is above.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before pip can check
        sys.exit("The grader needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        set_up("[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", "-n3", *arguments[1:]], cwd=ROOT)
    set_up("")
    return subprocess.call([PYTHON, "-m", "grader", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
