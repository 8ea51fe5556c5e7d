"""Signs that what looks like a plain folder is the download of a system that we do not know."""

import re
from collections import Counter
from collections.abc import Sequence

from grader.errors import InputError
from grader.formats.wording import some
from grader.lms.download_names import PARSERS

_TIME = re.compile(r"20\d\d[-_.]?[01]\d[-_.]?[0-3]\d[-_ T]{0,3}[0-2]\d[-_.:h]?[0-5]\d")
_AFTER_ID = re.compile(r"(?<=\d{3}[-_ ])")
_SOLUTION = re.compile(r"(?<![^\W_])solution\.(?:py|ipynb)$", re.IGNORECASE)
_LAST_WORD = re.compile(r"[^\W_]+\.\w+$")
_SEPARATOR = re.compile(r"[-_ .]")
_ADVICE = "put each student's files in a folder of their own. If each is one student, give --lms folder."


def check_plain_folder(names: Sequence[str]) -> list[str]:
    """Checks that each name is one student. Raises InputError if some plainly are not, or gives warnings."""
    if files := _sharing(names, _TIME) or _sharing(names, _SOLUTION):
        raise InputError(
            f"These look like one student's files, named in a way that is not known: {some(files)}. "
            f"Nothing was graded: {_ADVICE}"
        )
    endings = Counter(found[0] for name in names if (found := _LAST_WORD.search(name)))
    commonest = [ending for ending, count in endings.most_common(1) if count > 1]
    suspects = (
        [name for name in names if _TIME.search(name) or any(parse(name) for parse in PARSERS.values())]
        or _beside_a_lone_solution(names)
        or _sharing(names, _AFTER_ID)
        or [name for ending in commonest for name in _sharing(names, re.compile(rf"{re.escape(ending)}$"))]
        or _mostly_sharing_a_first_word(names)
    )
    if not suspects:
        return []
    return [
        f"Each file or folder was graded as one student, but these may be named otherwise: {some(suspects)}. "
        f"If a student has several, {_ADVICE}"
    ]


def _mostly_sharing_a_first_word(names: Sequence[str]) -> list[str]:
    """The names that share a first word, if most do: ada_hw1.py, ada_helper.py, bo_hw.py, bo_utils.py."""
    counts = Counter(_SEPARATOR.split(name)[0] for name in names)
    shared = [name for name in names if counts[_SEPARATOR.split(name)[0]] > 1]
    return shared if len(counts) > 1 and len(shared) > 0.75 * len(names) else []


def _beside_a_lone_solution(names: Sequence[str]) -> list[str]:
    """The only solution file and those with its prefix, as when one student's folder is given for a class."""
    owners = [name[: found.start()] for name in names if (found := _SOLUTION.search(name))]
    files = [name for name in names if len(owners) == 1 and name.startswith(owners[0])]
    return files if len(files) > 1 else []


def _sharing(names: Sequence[str], mark: re.Pattern[str]) -> list[str]:
    """Names that start with the same owner: the text before `mark` in one of them."""
    owners = {name[: found.start()] for name in names if (found := mark.search(name))} - {""}
    # A lone one may be the assignment's title.
    if len(owners) < 2:
        return []
    groups: dict[str, list[str]] = {}
    for name in names:
        ends = (at for at in range(len(name), 0, -1) if name[:at] in owners)
        if end := next((at for at in ends if not name[at - 1 : at + 1].isalnum()), 0):
            groups.setdefault(name[:end], []).append(name)
    return next((group for group in groups.values() if len(group) > 1), [])
