"""A course folder, as it is at one moment."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from grader.challenge.config import read_settings
from grader.course.roster import Student, read_roster
from grader.course.settings import CourseSettings, Extension, Rules
from grader.course.terms import Terms
from grader.errors import InputError
from grader.lms.sheets import fold

SETTINGS_FILE = "course.toml"
ROSTER_FILE = "roster.csv"


@dataclass(frozen=True)
class Course:
    folder: Path
    settings: CourseSettings
    roster: dict[str, Student]

    def terms(self, challenge: str, student: str | None = None) -> Terms:
        rules, zone = self.settings.challenges.get(challenge) or Rules(), self.settings.zone
        terms = Terms.of(rules, zone)
        extension = self._extensions.get((challenge, fold(student))) if student else None
        return terms.with_extension(extension, zone) if extension else terms

    def is_extended(self, challenge: str, student: str) -> bool:
        return (challenge, fold(student)) in self._extensions

    @cached_property
    def _extensions(self) -> dict[tuple[str, str], Extension]:
        """By challenge and folded id, as an id may be typed in another case."""
        return {
            (name, fold(student)): extension
            for name, rules in self.settings.challenges.items()
            for student, extension in rules.extensions.items()
        }

    def challenge_folders(self) -> dict[str, Path]:
        found = sorted(self.folder.glob("challenges/*/"))
        return {path.name: path for path in found if not path.name.startswith((".", "_"))}

    def student(self, name: str) -> Student:
        """By an id as a person typed it."""
        for student in self.roster.values():
            if fold(student.id) == fold(name):
                return student
        raise InputError(f"{name} is not in {self.folder / ROSTER_FILE}.{suggest(name, self.roster)}")

    def check_names(self, retired: Collection[str] = ()) -> None:
        """A misspelt name would leave a challenge without its rules."""
        where, folders = self.folder / SETTINGS_FILE, self.challenge_folders()
        for name in self.settings.challenges:
            if name not in folders and name not in retired:
                raise InputError(f"{where}: there is no folder challenges/{name}.{suggest(name, folders)}")

    def stray_extensions(self) -> list[str]:
        """A student who has left may still have one, so they are reported and not refused."""
        enrolled = set(map(fold, self.roster))
        return [
            f"{self.folder / SETTINGS_FILE}: {name} has an extension for {student}, who is not in "
            f"{ROSTER_FILE}, so it does nothing.{suggest(student, self.roster)}"
            for name, rules in self.settings.challenges.items()
            for student in rules.extensions
            if fold(student) not in enrolled
        ]


def load_course(folder: Path) -> Course:
    if not (folder / SETTINGS_FILE).is_file():
        raise InputError(f"{folder} is not a course: it has no {SETTINGS_FILE}. See `grader course new`.")
    return Course(folder, read_course_settings(folder / SETTINGS_FILE), read_roster(folder / ROSTER_FILE))


def read_course_settings(path: Path) -> CourseSettings:
    settings = read_settings(path, CourseSettings)
    for name, rules in settings.challenges.items():
        table = f"challenges.{name}"
        try:
            terms = Terms.of(rules, settings.zone)
            for student, extension in rules.extensions.items():
                table = f"challenges.{name}.extensions.{student}"
                terms.with_extension(extension, settings.zone)
        except ValueError as error:
            raise InputError(f"{path}: {table}: {error}.") from None
    return settings


def suggest(name: str, known: Collection[str]) -> str:
    folded = {fold(other): other for other in known}
    close = get_close_matches(fold(name), folded, n=1)
    return f" Did you mean {folded[close[0]]}?" if close else ""
