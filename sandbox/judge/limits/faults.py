"""Ways for a case to end that a test cannot catch its way out of."""

from typing import NamedTuple

import pytest

from sandbox.protocol import DISK_FILES, DISK_MB, OUTPUT_MB, Verdict


class Fault(NamedTuple):
    verdict: Verdict
    text: str
    """In our words alone: students see it for hidden cases too."""
    detail: str = ""


class Halt(pytest.fail.Exception):  # type: ignore[misc,name-defined]
    """Unwinds the test once a fault is latched. The latch decides, so catching this gains nothing."""


def out_of_time(seconds: float) -> Fault:
    return Fault("time_limit", f"Your code used more than the limit of {seconds:g} s of CPU time.")


def out_of_memory(megabytes: int) -> Fault:
    return Fault("memory_limit", f"Your code needed more than the limit of {megabytes} MB of memory.")


def too_much(what: str) -> Fault:
    return Fault("output_limit", f"Your code went past a limit: {what}.")


DISK_FULL = too_much(f"it may write {DISK_MB} MB of files, and at most {DISK_FILES:,} of them")
PRINTED_TOO_MUCH = too_much(f"it may print {OUTPUT_MB} MB in one case")
GARBLED = Fault("crashed", "Your code wrote to the grader's own channel, so its answer could not be read.")
OVERWHELMED = Fault("time_limit", "The test could not finish with what your code gave it.")
