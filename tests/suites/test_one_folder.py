"""The tests and the submission work in one folder, and only the submission's own use of it is limited."""


def test_each_can_change_what_the_other_made(passes, backend):
    passes(
        """
        import os, sqlite3
        def append(path): open(path, "a").write("!")
        def make(path): os.mkdir(path, 0o700); os.close(os.open(f"{path}/a", os.O_CREAT, 0o600))
        def insert(path):
            with sqlite3.connect(path) as database: database.execute("insert into t values (2)")
        """,
        """
        import os, shutil, sqlite3
        from solution import *

        def test_files():
            os.close(os.open("private", os.O_CREAT, 0o600))
            append("private"), append(shutil.copy("expected.txt", "copy")), make("made")
            open("made/a", "w").write("b")
            assert [open(path).read() for path in ("private", "copy", "made/a")] == ["!", "x!", "b"]

        def test_data_that_the_reference_changes():
            append("data/log.txt")
            assert open("data/log.txt").read() == "y!"

        def test_write_ahead_log():
            database = sqlite3.connect("pumps.db")
            database.executescript("pragma journal_mode=wal; create table t(n); insert into t values (1)")
            insert("pumps.db")
            assert database.execute("select sum(n) from t").fetchone() == (3,)
        """,
        backend,
        files={"expected.txt": "x", "data/log.txt": "y"},
    )


def test_the_challenges_files_are_not_the_students(grader, make_challenge, solution):
    files = {f"data/{n // 100}/{n}": b"" for n in range(12_000)}
    challenge = make_challenge(
        "def f(): return 1", "from solution import f\ndef test_f(): assert f() == 1", files=files
    )
    assert grader.grade(challenge, solution("import time\ndef f(): return time.sleep(0.3) or 1")).score == 1


def test_a_tests_temporary_files_are_not_the_students(grader, make_challenge, solution):
    hidden = """
    import tempfile, pytest
    from solution import size

    @pytest.mark.parametrize("n", range(2))
    def test_kept(tmp_path, n):
        (tmp_path / "log").write_bytes(bytes(35 << 20))
        assert size(tmp_path / "log") == 35 << 20

    def test_brief():
        with tempfile.TemporaryDirectory() as folder:
            for name in "abc": open(f"{folder}/{name}", "wb").write(bytes(40 << 20))
            assert size(f"{folder}/a") == 40 << 20
    """
    challenge = make_challenge("from os.path import getsize as size", hidden)
    slow = "import os, time\ndef size(path): return time.sleep(0.1) or os.path.getsize(path)"
    assert grader.grade(challenge, solution(slow)).score == 3
