"""The image's archive of bytecode is used, and changes nothing about what an import finds."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sandbox import bytecode


@pytest.fixture
def python(write_tree):
    """Runs code with an archive in use, of modules whose sources have since been changed."""
    folder = write_tree(
        {
            "bytecode.py": Path(bytecode.__file__).read_bytes(),
            "library/shapes/__init__.py": "from shapes.square import SIDES",
            "library/shapes/square.py": "SIDES = 4",
            "library/shapes/triangle.py": "SIDES = 3",
            "library/shapes/names.txt": "square",
            "work/shapes.py": "SIDES = 'own'",
        }
    )

    def run(code):
        start = f"import sys, bytecode; sys.path.append({str(folder / 'library')!r})"
        command = [sys.executable, "-B", "-c", f"{start}; {code}"]
        return subprocess.check_output(command, cwd=folder, text=True).split()

    run("import shapes, msgpack; bytecode.write_archive()")
    (folder / "library/shapes/square.py").write_text("SIDES = 'changed'")
    return lambda code: run(f"bytecode.use_archive(); {code}")


def test_archived_modules_come_from_it_and_others_from_their_files(python):
    assert python("import shapes.triangle; print(shapes.SIDES, shapes.triangle.SIDES)") == ["4", "3"]


def test_an_earlier_folder_on_the_path_still_wins(python):
    assert python("sys.path.insert(0, 'work'); import shapes; print(shapes.SIDES)") == ["own"]


def test_an_archived_package_keeps_its_data_and_extensions(python):
    code = (
        "import importlib.resources, msgpack._cmsgpack as extension; "
        "print(importlib.resources.files('shapes').joinpath('names.txt').read_text(), extension.Packer.__name__)"
    )
    assert python(code) == ["square", "Packer"]


def test_archiving_ends_though_a_package_leaves_a_thread_running(write_tree):
    folder = write_tree(
        {
            "ticker/__init__.py": "import threading; threading.Thread(target=threading.Event().wait).start()",
            "ticker-1.dist-info/METADATA": "Name: ticker\nVersion: 1",
            "ticker-1.dist-info/RECORD": "ticker/__init__.py,,",
            "packages.txt": "ticker",
        }
    )
    shutil.copytree(Path(bytecode.__file__).parent, folder / "sandbox")
    command = [sys.executable, "-m", "sandbox.supervisor.archive_modules", "packages.txt"]
    subprocess.run(command, cwd=folder, check=True, timeout=60)
    assert b"ticker/__init__.py" in (folder / "sandbox/bytecode.archive").read_bytes()


@pytest.mark.docker
def test_the_image_archives_what_a_grade_imports(graders, make_challenge):
    reference = """
        import sys, numpy
        def loaders():
            return {type(sys.modules[name].__loader__).__name__ for name in ("numpy.ma", "random")}
    """
    public = """
        import sys
        from solution import loaders
        def test_archived():
            assert loaders() == {"ArchiveLoader"}
            archived = sys.modules["sandbox.bytecode"]._archived
            ours = [module for name, module in sys.modules.items() if name.startswith(("sandbox.", "_pytest."))]
            assert [module.__name__ for module in ours if module.__file__ not in archived] == []
    """
    challenge = make_challenge(reference, public=public)
    report = graders("docker").grade(challenge, challenge / "reference.py")
    assert report.score == 1, report
