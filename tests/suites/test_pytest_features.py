"""Fixtures, patches, streams and unittest work unchanged."""

import pytest


def verdicts(report):
    assert report.status == "graded", report.error_detail
    return [case.verdict for case in report.tests]


def test_streams_files_and_scripts(passes, backend):
    passes(
        """
        import logging, os, pathlib, sys, warnings

        def greet():
            print("Hello,", input("Name? "))
            print("é", file=sys.stderr)
        def raw(): sys.stdout.buffer.write(b"\\xff\\n")
        def copy(source, target): pathlib.Path(target).write_text(open(source).read().upper())
        def setting(): return os.environ.get("PUMP")
        def grumble():
            warnings.warn("old", DeprecationWarning)
            logging.getLogger("pumps").info("pump %d", 4)

        if __name__ == "__main__":
            print(sys.argv[1:], input())
            sys.exit(3)
        """,
        """
        import contextlib, io, logging
        import pytest
        from solution import *

        def test_capsys(capsys, monkeypatch):
            monkeypatch.setattr("sys.stdin", io.StringIO("pump\\n"))
            greet()
            assert capsys.readouterr() == ("Name? Hello, pump\\n", "é\\n")

        def test_patched_input(monkeypatch):
            monkeypatch.setattr("builtins.input", lambda prompt: prompt.upper())
            with contextlib.redirect_stdout(io.StringIO()) as out:
                greet()
            assert out.getvalue() == "Hello, NAME? \\n"

        def test_no_input():
            pytest.raises(EOFError, greet)

        def test_bytes(capfd):
            raw()
            assert capfd.readouterr().out == "\\ufffd\\n"

        def test_files(tmp_path, monkeypatch):
            copy("data/pumps.txt", tmp_path / "a")
            assert (tmp_path / "a").read_text() == open("data/pumps.txt").read().upper()
            (tmp_path / "b").write_text("b")
            monkeypatch.chdir(tmp_path)
            copy("b", "b")
            assert open("b").read() == "B"

        def test_environment(monkeypatch):
            monkeypatch.setenv("PUMP", "4")
            assert setting() == "4"
            monkeypatch.undo()
            assert setting() is None

        def test_warnings_and_logs(caplog):
            caplog.set_level(logging.INFO)
            with pytest.warns(DeprecationWarning, match="old"):
                grumble()
            assert caplog.record_tuples == [("pumps", logging.INFO, "pump 4")]

        def test_script(run_script):
            done = run_script(["a", 1], "typed\\n")
            assert (done.stdout, done.stderr, done.returncode) == ("['a', '1'] typed\\n", "", 3)
        """,
        backend,
        files={"data/pumps.txt": "abc"},
    )


def test_a_script_may_ask_for_input_at_its_top(passes):
    passes("print(2 * int(input()))", "def test_it(run_script): assert run_script([], '4').stdout == '8\\n'")


def test_a_script_is_held_to_the_limits(native_grader, make_challenge, solution):
    hidden = "def test_it(run_script): run_script()"
    challenge = make_challenge("x = 1", hidden, toml="[limits]\ntest_cpu_seconds = 0.2")
    assert verdicts(native_grader.grade(challenge, solution("while __name__ == '__main__': pass"))) == [
        "time_limit"
    ]


def test_patches(passes, backend):
    passes(
        """
        import random, time
        import numpy as np
        RATE = 1

        def helper(): return 1
        def total(): return helper() + RATE
        def length(vector): return np.linalg.norm(vector)
        def roll(): return random.randint(1, 10**9)
        def first_line(path):
            with open(path) as file: return file.readline()
        class Pump:
            def speed(self): return 1
            @staticmethod
            def make(): return 1
            def report(self): return self.speed() + self.make()
        def notify(client): return client.send("hot", urgent=True).status
        """,
        """
        import random
        from unittest import mock
        import pytest
        import solution
        from solution import *

        def test_module(monkeypatch):
            monkeypatch.setattr(solution, "RATE", 10)
            with mock.patch("solution.helper", return_value=5) as helper:
                assert total() == 15
            helper.assert_called_once_with()

        def test_class(monkeypatch):
            monkeypatch.setattr(Pump, "speed", lambda self: 7)
            with mock.patch.object(Pump, "make", return_value=2):
                assert Pump().report() == 9

        @mock.patch("numpy.linalg.norm", return_value=-1)
        def test_library(norm):
            assert length([3, 4]) == -1
            norm.assert_called_once_with([3, 4])

        def test_library_by_way_of_the_module():
            with mock.patch("solution.random.randint", return_value=4):
                assert roll() == 4

        def test_builtin():
            with mock.patch("builtins.open", mock.mock_open(read_data="a\\nb")):
                assert first_line("x") == "a\\n"

        def test_mock_argument():
            client = mock.Mock()
            client.send.return_value.status = 200
            assert notify(client) == 200
            client.send.assert_called_once_with("hot", urgent=True)

        def test_seed():
            random.seed(5)
            assert roll() == random.Random(5).randint(1, 10**9)

        def test_everything_was_put_back():
            assert (total(), Pump().report(), length([3, 4])) == (2, 2, 5) and roll() != 4
        """,
        backend,
    )


def test_fixtures_of_every_scope(passes):
    passes(
        "LOG = []\ndef note(word): LOG.append(word); return list(LOG)",
        """
        import pytest
        from solution import note

        @pytest.fixture(scope="module")
        def module(session): note("module")

        @pytest.fixture(scope="class")
        def group(module):
            note("class")
            yield
            note("after class")

        @pytest.mark.usefixtures("group")
        class TestGroup:
            def test_a(self): assert note("a") == ["session", "module", "class", "a"]
            def test_b(self): assert note("b")[-2:] == ["a", "b"]

        def test_c(): assert note("c")[-2:] == ["after class", "c"]
        """,
        files={
            "conftest.py": """
            import pytest
            from solution import note

            @pytest.fixture(scope="session")
            def session(): note("session")
            """
        },
    )


def test_every_phase_and_subtest_must_pass(native_grader, make_challenge, solution):
    hidden = """
    import unittest
    import pytest
    from solution import f

    @pytest.fixture
    def before(): assert f(1)
    @pytest.fixture
    def after():
        yield
        assert f(1)

    def test_setup(before): pass
    def test_teardown(after): pass
    def test_subtests(subtests):
        for n in (0, 1, 2):
            with subtests.test(): assert f(n)

    class TestUnit(unittest.TestCase):
        def test_subtests(self):
            for n in (0, 1, 2):
                with self.subTest(n): self.assertTrue(f(n))
        def test_cleanup(self): self.addCleanup(lambda: self.assertTrue(f(1)))

    def test_fine(): assert f(0)
    """
    challenge = make_challenge("def f(n): return True", hidden)
    assert verdicts(native_grader.grade(challenge, solution("def f(n): return n != 1"))) == ["failed"] * 5 + [
        "passed"
    ]


def test_a_skip_or_xfail_earns_nothing(native_grader, make_challenge, solution):
    hidden = """
    import unittest
    import pytest

    @pytest.mark.skip
    def test_skip(): pass
    @pytest.mark.xfail
    def test_xfail(): assert False
    @pytest.mark.xfail
    def test_xpass(): pass
    def test_inside(): pytest.skip()
    class TestUnit(unittest.TestCase):
        def test_subtest(self):
            with self.subTest(): self.skipTest("no")
    """
    report = native_grader.grade(make_challenge("x = 1", hidden), solution("x = 1"))
    assert (verdicts(report), report.score, report.max_score) == (["not_run"] * 5, 0, 5)


def test_seeds_are_fixed_by_the_seed_and_the_case(grader, make_challenge, solution):
    hidden = """
    import pytest
    from solution import f

    @pytest.mark.parametrize("n", [1, 2])
    def test_f(rng, n): assert f(rng.random()) == 0
    """
    challenge = make_challenge("def f(x): return 0", hidden)
    path = solution(
        "import random, numpy\ndef f(x): return [x, random.random(), numpy.random.rand(), hash('a')]"
    )
    runs = [[case.evidence.actual for case in grader.grade(challenge, path, seed=s).tests] for s in (0, 0, 1)]
    assert runs[0] == runs[1]
    assert len({*runs[0], *runs[2]}) == 4


def test_several_modules(grader, make_challenge, write_tree):
    right = {
        "units.py": "def metres(km): return km * 1000",
        "route/__init__.py": "",
        "route/plan.py": "import units\ndef length(legs): return units.metres(sum(legs))",
    }
    hidden = """
    import reference.route.plan
    import units
    from route import plan
    from route.plan import length

    def test_units(): assert units.metres(1) == 1000
    def test_plan(): assert length([1, 2]) == plan.length([3]) == reference.route.plan.length([1, 2])
    """
    files = {f"{kind}/{path}": code for kind in ("reference", "starter") for path, code in right.items()}
    challenge = make_challenge("", hidden, files=files | {"reference.py": None, "starter.py": None})
    for change, expected in [
        ({}, ["passed", "passed"]),
        ({"units.py": "def metres(km): return km"}, ["failed", "failed"]),
        ({"route/plan.py": "def ("}, ["passed", "error"]),
    ]:
        assert verdicts(grader.grade(challenge, write_tree(right | change))) == expected


@pytest.mark.parametrize("name", ["zip", "len", "isinstance", "type", "tuple", "map", "print", "getattr"])
def test_a_patch_of_a_builtin_does_not_break_the_grader(native_grader, make_challenge, solution, name):
    hidden = f"""
    import builtins
    from solution import f
    def test_it():
        usual, calls = builtins.{name}, []
        with __import__("pytest").MonkeyPatch.context() as patch:
            patch.setattr(builtins, "{name}", lambda *args: calls.append(args) or (7 if args == ("x",) else usual(*args)))
            answer = f([1])
        assert answer == [7] and ("x",) in calls
    """
    code = f"def f(xs): return [{name}('x')]"
    report = native_grader.grade(make_challenge(code, hidden), solution(code))
    assert (verdicts(report), report.tests[0].mode) == (["passed"], "checked")


def test_a_warning_that_the_test_makes_an_error_is_raised_in_the_submission(passes):
    passes(
        """
        import warnings
        def old(): warnings.warn("old", DeprecationWarning)
        def careful():
            try: old()
            except DeprecationWarning: return "caught"
        """,
        """
        import pytest
        from solution import *
        @pytest.mark.filterwarnings("error")
        def test_raised(): assert pytest.raises(DeprecationWarning, old) and careful() == "caught"
        def test_not_any_more(): assert careful() is None
        """,
    )


def test_an_unseeded_hypothesis_test_draws_the_same_each_time(grader, make_challenge, solution):
    hidden = """
    from hypothesis import Phase, given, settings, strategies as st
    from solution import f
    @settings(phases=[Phase.generate])
    @given(st.integers(10**6, 10**12))
    def test_it(n): assert f(n) == 0
    """
    challenge, path = (
        make_challenge("def f(n): return 0", hidden),
        solution("def f(n): return n * (n > 10**9)"),
    )
    runs = [grader.grade(challenge, path, seed=seed).tests[0].evidence.actual for seed in (0, 0, 0, 1)]
    assert len(set(runs[:3])) == 1
    assert runs[3] != runs[0]


def test_a_private_name_that_has_gone_is_named(monkeypatch):
    from sandbox.judge import internals
    from sandbox.protocol import SandboxError

    monkeypatch.delattr("_pytest.compat.legacy_path")
    with pytest.raises(SandboxError, match=r"_pytest\.compat\.legacy_path"):
        internals.legacy_path(None)


def test_an_async_test_does_not_pass_without_running(native_grader, make_challenge, solution):
    challenge = make_challenge("x = 1", "from solution import x\nasync def test_it(): assert x == 1")
    assert native_grader.grade(challenge, solution("x = 2")).status == "grader_error"
