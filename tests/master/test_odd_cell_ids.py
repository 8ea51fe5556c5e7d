"""A cell's id that is not text is ignored."""

import json

import pytest

from grader import load_challenge
from grader.submission.reader import read_upload


@pytest.mark.parametrize("odd", [[1], {"a": 1}])
def test_a_notebook_reads_the_same_with_an_id_that_is_not_text(odd):
    challenge = load_challenge("pump-detector")
    [(name, clean)] = [each for each in challenge.starter_files.items() if each[0].endswith(".ipynb")]
    notebook = json.loads(clean)
    notebook["cells"][0]["id"] = odd
    one, other = (
        read_upload({name: content}, challenge.modules, challenge.starter)
        for content in (clean, json.dumps(notebook).encode())
    )
    assert one.digest == other.digest
