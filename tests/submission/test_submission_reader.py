import io
import stat
import zipfile
from pathlib import Path

import pytest

from grader.errors import InputError, Rejected
from grader.submission import limits
from grader.submission.reader import read_submission, read_upload

CODE = b"def f():\n    return 1\n"
OTHER = b"def f():\n    return 2\n"
USES_HELPER = b"import helper\n" + CODE
SOLUTION = ["solution"]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.fixture(params=["folder", "zip", "upload", "uploaded zip"])
def read(request, tmp_path):
    """Every way of handing in the same files must give the same submission."""

    def read(files, modules=SOLUTION):
        if request.param == "upload":
            return read_upload(files, modules)
        if request.param == "uploaded zip":
            return read_upload({"work.zip": zipped(files)}, modules)
        if request.param == "zip":
            (tmp_path / "work.zip").write_bytes(zipped(files))
            return read_submission(tmp_path / "work.zip", modules)
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        return read_submission(tmp_path, modules)

    return read


@pytest.mark.parametrize(
    "files",
    [
        {"solution.py": b"\xef\xbb\xbf" + CODE.replace(b"\n", b"\r\n")},
        {"solution (1).py": CODE},
        {"SOLUTION.PY": CODE},
        {"solution.py.txt": CODE},
        {"numpy.py": CODE},
        {"ab_test.py": CODE},
        {"test_1.py": CODE, "test_mine.py": b"from solution import f\n"},
        {"solution/solution.py": CODE},
        {"solution/homework.py": CODE},
        {"a/b/solution.py": CODE, "__MACOSX/a/b/._solution.py": b"\0\5", "a/.DS_Store": b"\0"},
        {"hw.py": CODE, ".ipynb_checkpoints/solution.py": OTHER, ".git/hooks/solution.py": OTHER},
        {"hw.py": CODE, "env/pyvenv.cfg": b"", "env/lib/solution.py": OTHER, "env/bin/tool.py": OTHER},
        {"hw.py": CODE, "conda/conda-meta/history": b"", "conda/pkgs/solution.py": OTHER},
        {"venv/pyvenv.cfg": b"", "venv/lib/os.py": OTHER, "venv/solution.py": CODE},
        {"hw.py": CODE, "test_public.py": OTHER, "conftest.py": b"", "prompt.md": b"", "handout.json": b""},
        {"solution.py": CODE, "solution.pyc": b"\0", "test_mine.py": OTHER},
        {"a/solution.py": CODE, "b/solution.py": CODE},
        {"inner.zip": zipped({"work/solution.py": CODE})},
    ],
    ids=lambda files: "+".join(files),
)
def test_same_as_a_clean_file(read, files):
    assert read(files).files == {"solution.py": CODE}


@pytest.mark.parametrize("head", ["# -*- coding: cp1252 -*-\n\n", "#!/usr/bin/python\n# coding=latin-1\n"])
def test_declared_encoding_keeps_text_and_lines(head):
    source = read_upload({"a.py": f"{head}word = 'é'\n".encode("cp1252")}, SOLUTION).files["solution.py"]
    names = {}
    exec(source, names)
    assert names["word"] == "é"
    assert source.decode().split("\n")[2] == "word = 'é'"


def test_a_renamed_file_keeps_its_name_for_messages(read):
    assert read({"work/My Answer.py": CODE}).shown_name("solution.py") == "My Answer.py"


def test_helpers_and_data_are_kept(read):
    files = {"hw.py": USES_HELPER, "helper.py": OTHER, "data/a.csv": b"1\r\n", "data/b.zip": b"PK"}
    submission = read({f"work/{name}": content for name, content in files.items()})
    files["solution.py"] = files.pop("hw.py")
    assert submission.files == files
    assert not submission.unused


def test_a_syntax_error_does_not_change_the_choice(read):
    broken = b"import helper\ndef f(:\n"
    assert read({"hw.py": broken, "helper.py": OTHER}).files["solution.py"] == broken


def test_a_helper_that_is_named_like_a_test_is_kept_when_imported(read):
    assert "t_test.py" in read({"solution.py": b"import t_test\n", "t_test.py": CODE}).files


def test_the_exact_name_wins_and_the_student_is_told(read):
    submission = read({"solution.py": CODE, "solution (1).py": OTHER, "old/solution.py": OTHER})
    assert submission.files["solution.py"] == CODE
    assert submission.notes == ["Graded solution.py, and not old/solution.py or solution (1).py."]
    assert submission.unused == {"solution (1).py", "old/solution.py"}


def test_an_unreadable_scratch_file_costs_nothing(read):
    assert read({"solution.py": CODE, "scratch.py": b"'\xe9'"}).files == {"solution.py": CODE}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.py": CODE, "b.py": OTHER}, "a.py or b.py.*solution.py"),
        ({"solution (1).py": CODE, "solution (2).py": OTHER}, "not clear"),
        ({"solution (1).py": CODE, "solution_final.py": OTHER}, "not clear"),
        ({"solution (1).py": CODE, "old/solution.py": OTHER}, "not clear"),
        ({"a/solution.py": CODE, "b/solution.py": OTHER}, "not clear"),
        (
            {"solution.py": CODE, "solution.ipynb": b'{"cells": [{"cell_type": "code", "source": "f = 1"}]}'},
            "not clear",
        ),
        ({"main.py": b"import hw\nprint(hw.f())\n", "hw.py": CODE}, "not clear"),
        ({"solution.py": CODE, "final.zip": zipped({"solution.py": OTHER})}, "two different versions"),
        ({"answer.pdf": b"%PDF"}, "answer.pdf is a PDF.*solution.py"),
        ({"answer.docx": b"PK"}, "Word document"),
        ({"solution.py": b"%PDF-1.7"}, "a PDF under another name"),
        ({"solution.py": b"x = '\xe9'", "other.py": CODE}, "Save it again as UTF-8"),
        ({"solution.py": CODE.decode().encode("utf-16")}, "Save it again as UTF-8"),
        ({"solution.py": USES_HELPER, "helper.py": b"# coding: hex\n"}, "helper.py is not UTF-8"),
        ({"test_public.py": CODE}, "tests do not count"),
        ({"test_mine.py": b"import solution\n"}, "tests do not count"),
        ({}, "empty"),
        ({"hw.py": b"\n"}, "hw.py is empty"),
        ({"work.zip": b"not a zip"}, "damaged"),
        ({"a/" * 20 + "solution.py": CODE}, "deeper than the limit of 16"),
        ({"solution.py": b"#" * (3 << 20)}, "2 MB of code"),
    ],
)
def test_rejections_name_the_cause(read, files, message):
    with pytest.raises(Rejected, match=message):
        read(files)


def test_several_modules(read):
    files = {
        "w/stack (1).py": CODE,
        "w/student_a_heap.py": OTHER,
        "w/shop/__init__.py": b"",
        "w/shop/a.py": CODE,
    }
    submission = read(files, ["heap", "shop", "stack", "tree"])
    assert submission.files == {
        "stack.py": CODE,
        "heap.py": OTHER,
        "shop/__init__.py": b"",
        "shop/a.py": CODE,
    }
    assert submission.notes == ["tree.py was not handed in."]
    assert not submission.unused


def test_one_unnamed_file_cannot_stand_for_several_modules(read):
    with pytest.raises(Rejected, match="Give your files those names"):
        read({"hw.py": CODE}, ["heap", "stack"])


def test_a_package_in_a_wrapper_of_its_own_name(read):
    files = {"shop/__init__.py": b"", "shop/cart.py": CODE}
    assert read({f"shop/{name}": content for name, content in files.items()}, ["shop"]).files == files


def test_count_limit_ignores_clutter_and_the_handed_out_data(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 5)
    files = {f"{folder}/{n}": b"" for folder in (".git", "env/lib", "data") for n in range(10)}
    files |= {"solution.py": CODE, "env/pyvenv.cfg": b""}
    with pytest.raises(Rejected, match="limit of 5 files"):
        read(files)
    assert read(files | {"challenge.toml": b""}).files == {"solution.py": CODE}


def test_size_is_refused_before_anything_is_inflated(monkeypatch):
    upload = {"a.zip": zipped({"solution.py": CODE, "zeros": bytes(51 << 20)})}
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(Rejected, match="50 MB"):
        read_upload(upload, SOLUTION)


def test_a_huge_index_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ZIP_INDEX_MEGABYTES", 1)
    with pytest.raises(Rejected, match="files"):
        read_upload({"a.zip": zipped({f".git/{n:0>900}": b"" for n in range(1500)})}, SOLUTION)


def test_zips_within_zips_end():
    files = {"solution.py": CODE}
    for _ in range(4):
        files = {"a.zip": zipped(files)}
    with pytest.raises(Rejected, match="zips nested deeper"):
        read_upload(files, SOLUTION)


def test_a_method_without_a_bound_is_refused():
    with pytest.raises(Rejected, match="unusual"):
        read_upload({"a.zip": zipped({"solution.py": CODE}, zipfile.ZIP_BZIP2)}, SOLUTION)


@pytest.mark.parametrize("name", ["../a.txt", "/a.txt", "a/../../b.txt", "..\\a.txt", "C:\\a.txt"])
def test_escaping_names(name):
    with pytest.raises(Rejected, match="outside the submission"):
        read_upload({"a.zip": zipped({"solution.py": CODE, name: b""})}, SOLUTION)


def test_a_name_cannot_be_both_file_and_folder():
    with pytest.raises(Rejected, match="both a file and a folder"):
        read_upload({"solution.py": CODE, "a": b"", "a/b": b""}, SOLUTION)


def test_links_are_not_followed(tmp_path: Path):
    work, elsewhere = tmp_path / "work", tmp_path / "elsewhere"
    work.mkdir()
    elsewhere.mkdir()
    (elsewhere / "solution.py").write_bytes(CODE)
    (work / "solution.py").symlink_to(elsewhere / "solution.py")
    (work / "folder").symlink_to(elsewhere)
    with pytest.raises(Rejected, match="is a link"):
        read_submission(work, SOLUTION)


def test_a_zipped_link_is_not_code():
    link = zipfile.ZipInfo("solution.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(Rejected, match="is a link"):
        read_upload({"a.zip": zipped({link: b"../other.py"})}, SOLUTION)


def test_a_single_file_brings_no_neighbours(tmp_path: Path):
    (tmp_path / "student_a.py").write_bytes(CODE)
    (tmp_path / "solution.py").write_bytes(OTHER)
    assert read_submission(tmp_path / "student_a.py", SOLUTION).files == {"solution.py": CODE}


def test_a_missing_path_is_not_the_students_fault(tmp_path: Path):
    with pytest.raises(InputError, match="no file or folder"):
        read_submission(tmp_path / "absent.py", SOLUTION)


def test_any_damaged_byte_in_a_zip_is_a_rejection_or_harmless():
    good = zipped({"solution.py": CODE})
    for at in range(len(good)):
        try:
            submission = read_upload({"a.zip": good[:at] + b"\xff" + good[at + 1 :]}, SOLUTION)
        except Rejected:
            continue
        assert submission.files == {"solution.py": CODE}
