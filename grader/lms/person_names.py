"""Whether two spellings name the same person or group."""

import re
import unicodedata

from grader.lms.sheets import fold

_GROUP_WORD = re.compile(r"\d|team|gr(?:ou|u|oe)p|equip[eo]")
# What Moodle's clean_filename takes out, after it has escaped the ampersands.
_NOT_IN_MOODLE_FILES = re.compile(r"""&?amp;|[&<>"`|':\\/]""")


def words(name: str) -> list[str]:
    """A name's words, without accents, apostrophes or letter case."""
    plain = unicodedata.normalize("NFKD", re.sub(r"['`/\u2019]", "", name)).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in plain if not unicodedata.combining(c)))


def letters(name: str) -> str:
    """A name's letters, sorted: equal for its words in any order, apart or run together."""
    return "".join(sorted("".join(words(name))))


def is_same_person(in_download: str, in_gradebook: str) -> bool:
    """Whether two spellings are one person's name.

    One may lack a middle name. Canvas runs the words together, and once dropped all but ASCII.
    """
    ours, theirs = set(words(in_download)), set(words(in_gradebook))
    if theirs and (theirs <= ours or (ours <= theirs and len(ours) > 1)):
        return True
    rest, found = "".join(words(in_download)), 0
    for word in sorted(theirs, key=len, reverse=True):
        found += word in rest
        rest = rest.replace(word, "", 1)
    ascii_only = in_gradebook.encode("ascii", "ignore").decode()
    return (found > 1 and not rest) or letters(in_download) in (letters(in_gradebook), letters(ascii_only))


def is_named_in(file: str, in_gradebook: str) -> bool:
    """Whether a file's name holds two of the person's names, or the only one."""
    run_together, theirs = "".join(words(file)), set(words(in_gradebook))
    return bool(theirs) and sum(word in run_together for word in theirs) >= min(2, len(theirs))


def is_first_name_first(in_download: str, in_gradebook: str) -> bool:
    """Whether the download runs the names together with the first name first: adaquill for `Quill, Ada`."""
    last, comma, first = in_gradebook.partition(",")
    return bool(comma) and "".join(words(in_download)) == "".join(words(f"{first} {last}"))


def share_a_word(one: str, other: str) -> bool:
    """Whether two names share a word other than an initial, as Bob Quill and Robert Quill do."""
    ours, theirs = (
        {word for word in words(name) if len(word) > 1 or not word.isascii()} for name in (one, other)
    )
    return not ours or not theirs or not ours.isdisjoint(theirs) or letters(one) == letters(other)


def sounds_like_a_group(name: str) -> bool:
    return bool(_GROUP_WORD.search("".join(words(name))))


def moodle_group(name: str) -> str:
    """Normalises a group's name, so that the worksheet's spelling equals the download's."""
    return fold(_NOT_IN_MOODLE_FILES.sub("", name).replace("_", " "))
