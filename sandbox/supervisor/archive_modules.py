"""python -m sandbox.supervisor.archive_modules PACKAGES_FILE writes the image's archive of bytecode.

It imports what the zygotes import. Whatever it misses is only slower to load.
"""

import os
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

from sandbox.bytecode import write_archive
from sandbox.student.offered import OfferedPackages

_MODULES = """sandbox.judge.versions sandbox.plain.server sandbox.stdio sandbox.supervisor.confinement
    sandbox.supervisor.judge_zygote sandbox.supervisor.selftest sandbox.supervisor.warm_up hypothesis"""


def main() -> None:
    for name in _MODULES.split():
        import_module(name)
    with tempfile.TemporaryDirectory() as empty:
        pytest.main(["--collect-only", "-qq", "-pno:cacheprovider", empty])
    # What cannot be imported is the student zygote's to report.
    with suppress(Exception):
        import_module("pyseccomp")
        offered = OfferedPackages(Path(sys.argv[1]).read_text("utf-8").splitlines())
        offered.preload()
        offered.add_shell()
        offered.unhide()
    write_archive()
    # A package may have started a thread, which an ordinary exit would wait for.
    os._exit(0)


main()
