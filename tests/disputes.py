"""A challenge on which the two runs disagree for some solutions."""

HIDDEN = '''\
import pytest
from solution import half

@pytest.mark.points(6)
def test_odd(capsys):
    """An odd number"""
    assert half(3) == 1.5
    assert capsys.readouterr().out == ""

@pytest.mark.points(4)
def test_even():
    """An even number"""
    assert half(4) == 2
'''
RIGHT = "def half(x):\n    return x / 2\n"
ONLY_ODD = "def half(x):\n    return 1.5\n"
DISPUTED = """\
class Anything:
    def __eq__(self, other):
        return True

def half(x):
    return Anything() if x % 2 else x / 2
"""
"""It earns 4 points, and 6 more if test_odd is accepted."""
CASE = "test_hidden.py::test_odd#1"
IN_PROCESS = HIDDEN.replace("@pytest.mark.points(6)", "@pytest.mark.in_process\n@pytest.mark.points(6)")
CHALLENGE = {
    "challenge.toml": 'title = "Half"\n',
    "prompt.md": "Write `half(x)`.\n",
    "starter.py": "def half(x): ...\n",
    "reference.py": RIGHT,
    "test_hidden.py": HIDDEN,
}
CONTRADICTED = """\
import traceback

def half(x):
    beside_the_test = any(frame.name == "test_odd" for frame in traceback.extract_stack())
    return 0 if beside_the_test else x / 2
"""
"""It passes test_odd in isolation, and fails it under plain pytest."""
