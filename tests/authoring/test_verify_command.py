import json

import pytest

from grader.authoring.verify import verify
from grader.challenge.model import load_challenge

REFERENCE = "def one():\n    return 1\n"
LAX = "from solution import one\ndef test_one(): assert one() != 2\n"


def test_every_challenge_gets_a_result_and_the_worst_decides(cli, make_challenge):
    folders = [
        make_challenge(REFERENCE, "", toml="titel = 1", name="misspelt"),
        make_challenge(REFERENCE, "", name="empty"),
        make_challenge(REFERENCE, LAX, name="lax"),
    ]
    done = cli("verify", *folders, "--sandbox", "native", "--format", "json")
    misspelt, empty, lax = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (2, "")
    assert (misspelt["status"], empty["status"], lax["status"]) == ("not_loaded", "unsound", "sound")
    assert "titel" in misspelt["message"]


@pytest.mark.parametrize(("options", "code"), [([], 0), (["--strict"], 1)])
def test_a_warning_fails_only_when_strict(cli, make_challenge, options, code):
    done = cli("verify", make_challenge(REFERENCE, LAX), "--sandbox", "native", *options)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (code, "example: sound, 1 warning")


def test_no_sandbox_is_not_an_unsound_challenge(cli, make_challenge, tmp_path):
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    done = cli("verify", make_challenge(REFERENCE, LAX), "--sandbox", "docker", env=no_engine)
    assert done.returncode == 3
    assert "the grader failed" in done.stdout


def test_grading_diagnoses_each_mistake_as_verify_promises(native_grader):
    challenge = load_challenge("alert-report")
    assert verify(native_grader.pool, challenge).findings == []
    for name, mistake in challenge.mistakes.items():
        report = native_grader.grade(challenge, mistake, counterexample=False)
        assert [diagnosis.mistake for diagnosis in report.diagnosis] == [name]
