"""Files whose names were changed on the way."""

import io
import struct
import zipfile
import zlib
from unicodedata import normalize

import pytest

from grader.submission.reader import read_upload

NFC, NFD = (normalize(form, "données/été.txt") for form in ("NFC", "NFD"))


def unflagged_zip(files, extra=b""):
    """Names are bytes, stored as they are and without the UTF-8 flag."""
    stream = io.BytesIO()
    stand_ins = {name: f"{number:#<{len(name)}}" for number, name in enumerate(files)}
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(stand_ins[name])
            info.extra = b"" if name.isascii() else extra
            archive.writestr(info, content)
    packed = stream.getvalue()
    for name, stand_in in stand_ins.items():
        packed = packed.replace(stand_in.encode(), name)
    return packed


def others(files):
    return {p: c for p, c in read_upload(files, ["solution"]).files.items() if p != "solution.py"}


@pytest.mark.parametrize(
    ("stored", "opened"),
    [
        (NFC.encode(), NFC),
        (NFD.encode(), NFC),
        (NFD.encode(), NFD),
        (NFC.encode(), NFD),
        (NFC.encode("cp437"), NFC),
        ("ações.txt".encode("cp850"), "ações.txt"),
        ("данные.txt".encode("cp866"), "данные.txt"),
        ("数据集.txt".encode("cp936"), "数据集.txt"),
    ],
)
def test_a_zipped_file_has_the_name_that_the_code_opens(stored, opened):
    packed = unflagged_zip({b"solution.py": f"open('{opened}')", stored: "1"})
    assert others({"work.zip": packed}) == {opened: b"1"}


def test_the_name_in_a_zips_extra_field_is_the_true_one():
    stored, true = "ø-list.txt".encode("cp850"), "ø-list.txt".encode()
    extra = struct.pack("<HHBL", 0x7075, 5 + len(true), 1, zlib.crc32(stored)) + true
    packed = unflagged_zip({b"solution.py": "x = 1", stored: "1"}, extra)
    assert others({"work.zip": packed}) == {"ø-list.txt": b"1"}


def test_a_decomposed_helper_can_be_imported():
    files = {"hw.py": "import café\ndef f(): 1".encode(), normalize("NFD", "café.py"): b"x = 1"}
    assert others(files) == {"café.py": b"x = 1"}


@pytest.mark.parametrize(
    ("code", "handed_in", "read_as"),
    [
        ("open('k.csv')", ["k-1.csv"], ["k.csv"]),
        ("open('k.csv')", ["k (2).csv"], ["k.csv"]),
        ("open('k.tar.gz')", ["k-0b9e2c1a-1111-4222-8333-0123456789ab.tar.gz"], ["k.tar.gz"]),
        ("open('k-1.csv')", ["k-1-1.csv"], ["k-1.csv"]),
        ("import os, utils", ["utils (1).py"], ["utils.py"]),
        ("open('k-1.csv'), 'k.csv'", ["k-1.csv"], ["k-1.csv"]),
        ("open('k.csv')", ["k.csv", "k-1.csv"], ["k.csv", "k-1.csv"]),
        ("open('stock.csv')", ["k-1.csv"], ["k-1.csv"]),
    ],
)
def test_a_copy_gets_back_only_a_name_that_the_code_uses(code, handed_in, read_as):
    files = {name: name.encode() for name in handed_in}
    assert others({"solution.py": code.encode()} | files) == dict(zip(read_as, files.values(), strict=True))


@pytest.mark.parametrize("name", ["numbers", "random", "code", "test", "site"])
def test_a_helper_named_like_a_standard_module_is_kept(name):
    submission = read_upload(
        {"hw.py": f"import {name}\ndef f(): 1".encode(), f"{name}.py": b"x = 1"}, ["solution"]
    )
    assert (submission.files[f"{name}.py"], submission.unused) == (b"x = 1", set())
