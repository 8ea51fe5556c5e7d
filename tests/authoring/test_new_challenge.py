import pytest

from grader.authoring.adopt import adopt
from grader.authoring.scaffold import example_files, folder_for, write_challenge
from grader.authoring.verify import verify
from grader.challenge.model import load_challenge, read_folder
from grader.errors import InputError

SHAPES = '''
    """The trick is SECRET."""
    from dataclasses import dataclass

    UNIT = 1
    SECRET = 4
    SIDES = 4

    def _scaled(x):
        return SECRET * x

    def perimeter(side=UNIT):
        """The way round a square."""
        return _scaled(side)

    @dataclass
    class Square:
        side: int

        def area(self):
            return self.side * self.side
'''
TESTS = """
    from shapes import SIDES, Square, perimeter

    def test_perimeter():
        assert perimeter(2) == 2 * SIDES

    def test_area():
        assert Square(3).area() == 9
"""


@pytest.fixture
def adopted(write_tree, tmp_path, native_grader):
    def adopted(files, modules=()):
        draft = adopt(write_tree(files), tmp_path / "adopted", native_grader.pool, modules)
        write_challenge(tmp_path / "adopted", draft.all_files())
        return load_challenge(tmp_path / "adopted")

    return adopted


def test_the_example_verifies_as_it_is(grader, tmp_path):
    write_challenge(tmp_path / "example", example_files('A "quoted" title'))
    challenge = load_challenge(tmp_path / "example")
    result = verify(grader.pool, challenge, with_mutants=True)
    assert (result.status, result.findings, result.mutation.survivors) == ("sound", [], [])
    assert challenge.title == 'A "quoted" title'


def test_a_solution_and_its_tests_are_adopted(cli, write_tree, tmp_path, native_grader):
    source = write_tree({"shapes.py": SHAPES, "test_shapes.py": TESTS, "scratch.py": "not python"})
    before = read_folder(source)
    done = cli("new", "squares", "--from", source, "--sandbox", "native")
    assert "Next: grader verify challenges/squares" in done.stderr
    assert read_folder(source) == before
    challenge = load_challenge(tmp_path / "challenges" / "squares")
    result = verify(native_grader.pool, challenge)
    assert (result.status, result.findings, result.max_score) == ("sound", [], 2)
    starter = challenge.starter_files["shapes.py"].decode()
    for kept in (
        "def perimeter(side=UNIT):",
        "The way round",
        "side: int",
        "def area(self):",
        "SIDES = None",
    ):
        assert kept in starter
    for answer in ("SECRET", "_scaled", "self.side * "):
        assert answer not in starter + challenge.prompt


def test_a_project_of_several_modules_is_adopted(adopted, native_grader):
    challenge = adopted(
        {
            "pyproject.toml": "",
            "src/shapes.py": "from geometry.rules import *\n",
            "src/geometry/__init__.py": "",
            "src/geometry/rules.py": SHAPES,
            "tests/__init__.py": "",
            "tests/conftest.py": "import pytest\n@pytest.fixture\ndef two(): return 2\n",
            "tests/samples.py": "EIGHT = 8\n",
            "tests/test_public.py": TESTS,
            "tests/test_more.py": "import samples, shapes\ndef test_it(two): assert shapes.perimeter(two) == samples.EIGHT",
        }
    )
    assert challenge.modules == ["geometry", "shapes"]
    result = verify(native_grader.pool, challenge)
    assert (result.findings, [case.hidden for case in result.cases]) == ([], [False, False, True])


def test_a_helper_whose_name_begins_with_test_keeps_its_name(adopted):
    tests = "import shapes, testdata\ndef test_it(): assert shapes.SIDES == testdata.FOUR"
    challenge = adopted({"shapes.py": SHAPES, "testdata.py": "FOUR = 4", "testShapes.py": tests})
    assert challenge.modules == ["shapes"]
    assert {"testdata.py", "test_hidden.py"} <= challenge.files.keys()


def test_modules_can_be_named_and_libraries_are_listed(adopted):
    files = {
        "shapes.py": "import numpy\ndef f():\n    import yaml.parser\n",
        "oracle.py": "",
        "tests.py": "import oracle, shapes",
    }
    challenge = adopted(files, ["shapes"])
    assert (challenge.modules, challenge.config.packages) == (["shapes"], ["PyYAML"])
    assert {"oracle.py", "test_hidden.py"} <= challenge.files.keys()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"shapes.py": SHAPES}, "There is no test_"),
        ({"other.py": "", "test_it.py": "def test_it(): pass"}, "--module"),
        ({"shapes.py": "def f(:", "test_it.py": TESTS}, "shapes.py .* line 1"),
        ({"queue.py": "x = 1", "test_it.py": "import queue"}, "could not tell queue"),
        ({"challenge.toml": ""}, "a challenge already"),
        ({"test_it.py": "a = 1", "tests/test_it.py": "a = 2"}, "two files named"),
    ],
)
def test_a_folder_that_cannot_be_adopted_leaves_nothing(adopted, tmp_path, files, words):
    with pytest.raises(InputError, match=words):
        adopted(files)
    assert not (tmp_path / "adopted").exists()


@pytest.mark.parametrize("name", ["", ".", "..", "two words", "a/..", "taken", "challenges/taken"])
def test_bad_names_and_existing_work_are_refused(name, write_tree, monkeypatch):
    monkeypatch.chdir(write_tree({"challenges/taken/notes.txt": "mine"}))
    with pytest.raises(InputError, match="already exists" if "taken" in name else "cannot name"):
        folder_for(name)
