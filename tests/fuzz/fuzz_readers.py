"""Coverage-guided fuzzing of the two readers that face a student's bytes. Not part of the test run.

pip install atheris
python tests/fuzz/fuzz_readers.py wire|archive -max_total_time=120
"""

import io
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sandbox", "grader"]):
    from grader.errors import Rejected
    from grader.submission.reader import read_upload
    from sandbox.wire import tables  # noqa: F401

    sys.path.insert(0, str(Path(__file__).parent.parent / "wire"))
    from test_codec import EXAMPLES, decodes_or_is_refused, encoded, framed


def wire_seeds():
    import pandas as pd

    frame = pd.DataFrame(
        {"a": pd.Categorical(["x"]), "b": pd.to_datetime(["2026-01-01"], utc=True), "c": ["y"]}
    )
    return [encoded(value)[16:] for value in [*EXAMPLES[:-2], frame, frame.set_index(["a", "b"])["c"]]]


def archive_seeds():
    notebook = (
        '{"nbformat":4,"nbformat_minor":4,"metadata":{},"cells":[{"cell_type":"code","source":"%time x=1"}]}'
    )
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        for files in (
            {"a/solution.py": "import b", "a/b.py": "# coding: latin-1\nx = 1"},
            {"é.ipynb": notebook},
        ):
            archive = io.BytesIO()
            with zipfile.ZipFile(archive, "w", method) as out:
                for name, text in files.items():
                    out.writestr(name, text)
            yield archive.getvalue()
    yield notebook.encode()


def read_archive(data):
    name = {b"P": "work.zip", b"{": "work.ipynb"}.get(data[:1], "work.py")
    with suppress(Rejected):
        for path in read_upload({name: data}, ["solution"]).files:
            assert not {"", ".", ".."} & set(path.split("/"))
            assert "\0" not in path


TARGETS = {
    "wire": (wire_seeds, lambda data: decodes_or_is_refused(framed(data))),
    "archive": (archive_seeds, read_archive),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    seeds, target = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, "-timeout=5", *sys.argv[2:]], target)
        atheris.Fuzz()
