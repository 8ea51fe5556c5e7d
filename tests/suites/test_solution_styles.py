"""Right solutions that work otherwise than the reference, and wrong ones that look right from afar."""

import pytest

SCRIPTS = {
    "descriptor 0": "print(sum(map(int, open(0).read().split())))",
    "descriptor 1": "import os\nos.write(1, b'3\\n')",
    "thread": "import threading\nthreading.Timer(0.05, print, [3]).start()",
    "atexit": "import atexit\natexit.register(print, 3)",
    "rewrapped": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nprint(3)",
}


@pytest.fixture
def score(native_grader, make_challenge, solution):
    def score(reference, hidden, code):
        report = native_grader.grade(make_challenge(reference, hidden), solution(code))
        assert report.status == "graded", report.error_detail
        return report.score

    return score


@pytest.mark.parametrize("style", SCRIPTS)
def test_scripts(score, style):
    assert score(
        "print(3)", "def test_it(run_script): assert run_script([], '1 2').stdout == '3\\n'", SCRIPTS[style]
    )


@pytest.mark.parametrize(
    "body",
    [
        "return copy.deepcopy([item])[0].price",
        "clone = copy.copy(item); clone.price += 1; return item.price",
        "return dataclasses.asdict(item)['price']",
        "return vars(item)['price']",
        "item._seen = True; return item._seen and item.price",
        "return len(inspect.signature(key).parameters) and key.__qualname__ and key(item)",
    ],
)
def test_ordinary_uses_of_what_a_test_lends(score, body):
    hidden = """
    import dataclasses
    from solution import f

    @dataclasses.dataclass
    class Item:
        price: int

    def test_it(): assert f(Item(2), lambda item: item.price) == 2
    """
    assert score(
        "def f(item, key): return 2", hidden, f"import copy, dataclasses, inspect\ndef f(item, key): {body}"
    )


def test_warnings_are_not_printing(score):
    hidden = "from solution import f\ndef test_it(capsys): assert f() and capsys.readouterr() == ('', '')"
    assert score(
        "def f(): return 1", hidden, "import numpy\ndef f(): return [n / 0 for n in numpy.zeros(50_000)]"
    )


def test_keeping_every_argument_is_not_slow(native_grader, make_challenge, solution):
    hidden = "from solution import f\ndef test_it():\n    for row in [[0] * 200 for _ in range(4000)]: f(row)"
    challenge = make_challenge("def f(row): pass", hidden)
    assert native_grader.grade(challenge, solution("rows = []\ndef f(row): rows.append(row)")).score == 1


def test_a_kept_grid_that_is_changed_later_is_noticed(score):
    right = (
        "def keep(grid):\n    global kept\n    kept = [row[:] for row in grid]\ndef mark(): kept[-1][0] = 1"
    )
    hidden = "from solution import *\ndef test_it():\n    grid = [[0] for _ in range(500)]\n    keep(grid), mark()\n    assert grid[-1] == [0]"
    assert [score(right, hidden, right), score(right, hidden, right.replace("row[:]", "row"))] == [1, 0]


def test_dataclasses_are_compared_by_their_fields(score):
    right = "import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: int\ndef f(): return P(1)"
    hidden = "from dataclasses import asdict\nfrom solution import *\ndef test_it(): assert asdict(f()) == asdict(P(1))"
    assert [score(right, hidden, right), score(right, hidden, right.replace("P(1)", "P(0)"))] == [1, 0]


def test_a_masked_array_does_not_equal_everything(score):
    hidden = "import numpy\nfrom solution import f\ndef test_it(): numpy.testing.assert_allclose(f(), [1, 2])"
    assert not score(
        "def f(): return [1, 2]", hidden, "import numpy\ndef f(): return numpy.ma.array([0, 0], mask=True)"
    )


@pytest.mark.parametrize("expected", ["3628800", "pytest.approx(3628800.0)"])
@pytest.mark.parametrize("answer", ["numpy.float16('inf')", "numpy.full(1, numpy.inf, 'f2')"])
def test_a_narrow_infinity_does_not_equal_every_large_number(score, answer, expected):
    hidden = f"import pytest\nfrom solution import f\ndef test_it(): assert f() == {expected}"
    assert not score("def f(): return 3628800", hidden, f"import numpy\ndef f(): return {answer}")


@pytest.mark.parametrize(
    ("check", "answer"),
    [
        ("f() == 3628800", "numpy.float16('inf')"),
        ("f() * 100 == 362880000", "numpy.float16(60000)"),
        ("f() * 10**35 == 3628800 * 10**35", "numpy.float32('inf')"),
    ],
)
def test_recording_warnings_does_not_let_a_narrow_infinity_pass(score, check, answer):
    hidden = f"from solution import f\ndef test_it(recwarn): assert {check}"
    assert not score("def f(): return 3628800", hidden, f"import numpy\ndef f(): return {answer}")


def test_a_finite_float32_meets_large_numbers_as_in_plain_pytest(score):
    hidden = """
        import numpy, pytest
        from solution import f
        def test_it():
            assert 0 < f() < 1e300
            with pytest.warns(RuntimeWarning, match="^overflow encountered in exp$"):
                numpy.exp(f())"""
    assert score("def f(): return 1000.0", hidden, "import numpy\ndef f(): return numpy.float32(1000)")


def test_a_cast_may_overflow_in_the_submission_or_in_tests_about_float16(score):
    overflows = "import numpy\ndef f(): return float(numpy.float32(1e300))"
    hidden = "import numpy\nfrom solution import f\ndef test_it(): assert f() == "
    assert score("def f(): return 1e999", hidden + "numpy.inf", overflows)
    assert score("def f(): return 1e999", hidden + "numpy.float16(1e6)", overflows)


def test_overfeeding_a_callback_is_the_students_fault(score):
    hidden = "from solution import f\ndef test_it(): assert f(lambda x: x * 2) == 2"
    assert not score("def f(g): return g(1)", hidden, "def f(g): return g('x' * 20_000_000)")


def test_what_a_test_cached_is_forgotten_after_a_fault(score):
    right = "class C:\n    def f(self, bad): return 1"
    hidden = """
    import functools, pytest
    from solution import C

    made = functools.cache(lambda: C())

    @pytest.mark.parametrize("bad", [0, 1, 0])
    def test_it(bad): assert made().f(bad)
    """
    assert (
        score(right, hidden, right.replace("return 1", "return __import__('os')._exit(1) if bad else 1")) == 2
    )


def test_paths_names_and_classes_as_instructors_write_them(passes, backend):
    passes(
        """
        import abc, enum, pathlib
        class Bad(Exception): pass
        class Colour(enum.Enum): RED = 1
        class Shape(abc.ABC):
            @abc.abstractmethod
            def area(self): ...
        def fail(): raise Bad
        def read(path): return open(path).read()
        def touch(path): pathlib.Path(path).touch()
        def ask(client): return client.call_api()
        async def count():
            yield 1
            yield 2
        """,
        """
        import abc, asyncio, enum, inspect, os, pathlib, tempfile
        from unittest.mock import Mock
        import pytest
        import solution
        from solution import *

        DATA = pathlib.Path(__file__).parent / "data" / "a"

        def test_paths():
            assert read(DATA) == read(str(DATA)) == "a" and "class Bad" in open(solution.__file__).read()
            with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file:
                touch(folder + "/new")
                assert os.listdir(folder) == ["new"] and read(file.name) == ""

        class TestNames:
            error = Bad
            @pytest.mark.parametrize("pair", [(Bad, fail)])
            def test_held(self, pair):
                pytest.raises(self.error, fail)
                pytest.raises(*pair)

        def test_classes():
            assert issubclass(Colour, enum.Enum) and issubclass(Shape, abc.ABC) and inspect.isabstract(Shape)
            assert not issubclass(Shape, enum.Enum) and not inspect.isabstract(Colour)

        def test_mock():
            assert ask(Mock(call_api=lambda: 1)) == 1

        def test_async_for():
            async def collect(): return [n async for n in count()]
            assert asyncio.run(collect()) == [1, 2]
        """,
        backend,
        files={"data/a": "a"},
    )


@pytest.mark.parametrize(
    ("check", "code"),
    [
        ("f() == [2, 4] and not isinstance(f(), list)", "def f(): return collections.UserList([2, 4])"),
        ("f() == [2, 4] and type(f()) != list", "class L(list): pass\ndef f(): return L([2, 4])"),
        ("', '.join([f()]) == 'a'", "class S(str):\n    def shout(self): pass\ndef f(): return S('a')"),
        (
            "f().count == 3 and f() == (3,)",
            "class P(typing.NamedTuple):\n    count: int\n    def g(self): pass\ndef f(): return P(3)",
        ),
        ("json.dumps([f()]) == '[1]'", "class E(enum.IntEnum): A = 1\ndef f(): return E.A"),
    ],
)
def test_an_odd_value_behaves_as_it_would_in_one_process(score, check, code):
    code = f"import collections, enum, typing\n{code}"
    assert score(code, f"import json\nfrom solution import f\ndef test_it(): assert {check}", code)


@pytest.mark.parametrize("size", [3, 100_000])
@pytest.mark.parametrize("make", ["[0] * size", "numpy.zeros(size)", "numpy.zeros(size + 1)"])
def test_a_result_that_is_reused_later_is_noticed(native_grader, make_challenge, solution, size, make):
    right = "import numpy\ndef f(n, size): return numpy.full(size, n)"
    reused = f"import numpy\nsize = {size}\nkept = {make}\ndef f(n, size):\n    kept[0] = n\n    return kept{'[:size]' * ('+' in make)}"
    hidden = f"from solution import f\ndef test_it():\n    first = f(1, {size})\n    f(2, {size})\n    assert first[0] == 1"
    (case,) = native_grader.grade(make_challenge(right, hidden), solution(reused)).tests
    assert (case.mode, case.verdict) == ("exact", "failed")


def test_a_change_after_very_many_calls_is_noticed(native_grader, make_challenge, solution):
    hidden = """
    from solution import f
    def test_it():
        row = [0] * 100_000
        f(row)
        for n in range(100): f(n)
        assert row[0] == 0
    """
    code = "def f(x):\n    global kept\n    if type(x) is list: kept = x\n    elif x == 90: kept[0] = 1"
    (case,) = native_grader.grade(make_challenge("def f(x): pass", hidden), solution(code)).tests
    assert (case.mode, case.verdict) == ("exact", "error")
    assert "Keep a copy" in case.for_student().message


@pytest.mark.parametrize("body", ["f(1, 0) for _ in range(10_000)", "f(200_000, 0)", "f(1, [[0]] * 10**6)"])
def test_time_spent_crossing_is_not_the_students(native_grader, make_challenge, solution, body):
    code = "ROW = {'a': (1, 2), 'b': (3, 4)}\ndef f(n, given): return [ROW.copy() for _ in range(n)]"
    hidden = f"from solution import f\ndef test_it(): assert all([{body}])"
    challenge = make_challenge(code, hidden, toml="[limits]\ntest_cpu_seconds = 0.25")
    assert native_grader.grade(challenge, solution(code)).score == 1


def test_a_thread_pool_works_and_a_process_pool_is_explained(grader, make_challenge, solution):
    challenge = make_challenge(
        "def f(): return [1]", public="from solution import f\ndef test_it(): assert f() == [1]"
    )
    code = "import concurrent.futures, multiprocessing.pool\ndef f():\n    with {}(2) as pool: return list(pool.map(abs, [-1]))"
    assert grader.grade(challenge, solution(code.format("multiprocessing.pool.ThreadPool"))).score == 1
    for pool in ("multiprocessing.Pool", "concurrent.futures.ProcessPoolExecutor"):
        assert "no new processes" in grader.grade(challenge, solution(code.format(pool))).tests[0].message


def test_a_helper_may_be_named_like_a_standard_module(grader, make_challenge, write_tree):
    hidden = (
        "from solution import f\ndef test_exact(): assert f() == 3\ndef test_checked(capsys): assert f() == 3"
    )
    files = {
        "solution.py": "import numbers, fractions\ndef f(): return fractions.Fraction(numbers.THREE)",
        "numbers.py": "THREE = 3",
    }
    assert grader.grade(make_challenge("def f(): return 3", hidden), write_tree(files)).score == 2
