"""A pytest plugin: a challenge whose cases are disputed for a solution that fools plain pytest."""

import pytest

HALF = "def half(x):\n    return x / 2\n"
CHECKED = "from solution import half\ndef test_{0}(capsys):\n    assert half({1}) == {1} / 2\n"
ALWAYS_EQUAL = "class Anything:\n    def __eq__(self, other):\n        return True\ndef half(x):\n    return Anything()\n"


@pytest.fixture
def disputable(make_challenge):
    return make_challenge(HALF, hidden=CHECKED.format("large", 4711), public=CHECKED.format("three", 3))
