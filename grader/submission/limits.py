"""How much may be handed in."""

from grader.errors import Rejected

MAX_FILES = 1000
MAX_MEGABYTES = 50
MAX_CODE_MEGABYTES = 2
MAX_FOLDER_DEPTH = 16
MAX_ZIP_DEPTH = 3
# A zip's index is parsed whole. This much lists a virtual environment of some 50,000 files.
MAX_ZIP_INDEX_MEGABYTES = 8
# Names looked at before the files that count are known: a work folder's data/ may be far larger.
MAX_LISTED = 50_000


class TooLarge(Rejected):
    def __init__(self, excess: str) -> None:
        super().__init__(
            f"The submission {excess}. Hand in only your own code, without data sets or installed packages."
        )


def too_many_files() -> TooLarge:
    return TooLarge(f"holds more than the limit of {MAX_FILES:,} files")


def too_much_code() -> TooLarge:
    return TooLarge(f"holds more than the limit of {MAX_CODE_MEGABYTES} MB of code")


def check_totals(count: int, size: int) -> None:
    if count > MAX_FILES:
        raise too_many_files()
    if size > MAX_MEGABYTES << 20:
        raise TooLarge(f"is larger than the limit of {MAX_MEGABYTES} MB")
