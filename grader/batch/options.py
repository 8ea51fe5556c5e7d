"""What the instructor asked of a batch."""

from dataclasses import dataclass
from pathlib import Path

from grader.lms.download_names import Lms
from grader.lms.gradebook import Missing


@dataclass(frozen=True)
class Options:
    submissions: Path
    out: Path
    lms: Lms | None = None
    seed: int = 0
    counterexamples: bool = True
    only: tuple[str, ...] = ()
    dry_run: bool = False
    never_lower: bool = False
    allow_lower: bool = False
    forget_absent: bool = False
    adjustments: Path | None = None
    accept: tuple[str, ...] = ()
    refuse: tuple[str, ...] = ()
    gradebook: Path | None = None
    column: str | None = None
    missing: Missing = "blank"
