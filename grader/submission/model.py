"""A submission, cleaned up and held in memory."""

from dataclasses import dataclass, field
from functools import cached_property

from grader.digest import digest_files
from sandbox.protocol import Program


@dataclass(frozen=True)
class Submission:
    files: dict[str, bytes]
    """The student's work folder by POSIX path. Python files are UTF-8 with LF line ends and no BOM.

    Each of the challenge's modules that was handed in is here under its proper name, `<module>.py`.
    For a notebook that file is its runnable cells, joined.
    """
    cells: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    """For a path in `files` that came from a notebook: (cell number, plain Python) for each code cell."""
    original_names: dict[str, str] = field(default_factory=dict)
    """For a path in `files` that was renamed: what the student called it."""
    notes: list[str] = field(default_factory=list)
    """Remarks for the student that cost no points, such as a skipped `!pip` line."""
    unused: frozenset[str] = frozenset()
    """Python files in `files` that the graded modules never import, such as a scratch file."""

    @cached_property
    def digest(self) -> str:
        """Equal for two uploads that run the same code."""
        return digest_files(
            self.files
            | {f"{path}#{n}": code.encode() for path, cells in self.cells.items() for n, code in cells}
        )

    @property
    def program(self) -> Program:
        return Program(files=self.files, cells=self.cells)

    def shown_name(self, path: str) -> str:
        return self.original_names.get(path, path)
