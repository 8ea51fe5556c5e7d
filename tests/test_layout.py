"""import-linter holds the packages to their layers. Challenges are not a package, so they are checked here."""

import re

from grader.challenge.catalog import BUNDLED


def test_challenges_import_nothing_of_ours():
    sources = list(BUNDLED.rglob("*.py"))
    ours = re.compile(r"^\s*(from|import)\s+(grader|sandbox)\b", re.MULTILINE)
    assert sources
    assert [path for path in sources if ours.search(path.read_text(encoding="utf-8"))] == []
