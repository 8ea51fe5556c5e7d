"""Schemathesis holds the API to its own OpenAPI description."""

import subprocess
import sys

import pytest
from served import FAILS_HIDDEN


@pytest.mark.parametrize("role", ["student", "instructor"])
def test_the_api_keeps_to_its_description(served, student, tmp_path, role):
    receipt = student.submit("free", FAILS_HIDDEN)
    token = student.token if role == "student" else served.instructor().token
    # A student's run draws names and ids at random; an instructor's gets real ones, to reach the answers.
    real = f'[parameters]\nname = "free"\nid = "{receipt["id"]}"\n' if role == "instructor" else ""
    uploads = '[[operations]]\ninclude-method = "POST"\nparameters = { name = "free" }\n'
    (tmp_path / "schemathesis.toml").write_text(real + uploads)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/api/v1/openapi.json"]
    options = ["--header", f"Authorization: Bearer {token}", "--max-examples", "15", "--seed", "1"]
    done = subprocess.run(
        [*command, *options, "--phases", "coverage,fuzzing"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 11" in done.stdout
