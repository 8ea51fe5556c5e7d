"""Finds the gradebook rows that each submission's score belongs in. In doubt it finds none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.lms import person_names
from grader.lms.download_names import ANONYMOUS, Lms
from grader.lms.sheets import Row, fold

IDENTITIES = ("SIS User ID", "SIS Login ID", "Username", "ID number", "Email address")


class Submitter(NamedTuple):
    """A student or a group, as the download or the roster has them."""

    student: str
    name: str
    lms: Lms
    lms_id: str | None
    email: str


@dataclass(frozen=True, eq=False)
class ListedStudent:
    """A student, as the gradebook has them."""

    row: Row
    lms_id: str
    name: str
    """Under Moodle's anonymous marking, their identifier."""
    group_columns: Sequence[int] = ()
    """Where a Moodle worksheet may name their group."""


@dataclass
class Matches:
    sure: dict[str, list[ListedStudent]] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    """Why a student or group gets no row, though some row looks like theirs."""
    claimed: set[ListedStudent] = field(default_factory=set)
    """The rows that are or may be somebody's who handed in."""
    unplaced: list[str] = field(default_factory=list)
    """Those who may belong in any row that is left."""
    canvas_groups: list[str] = field(default_factory=list)
    """Each has one member's row. The other members are not known."""


def match(submitters: Sequence[Submitter], people: Sequence[ListedStudent], lms: Lms) -> Matches:
    return _Matcher(people, lms).match(submitters)


class _Matcher:
    def __init__(self, people: Sequence[ListedStudent], lms: Lms) -> None:
        self._people, self._lms = people, lms
        self._by_id = self._index(lambda person: [person.lms_id])
        self._by_alias = self._index(self._aliases)
        self._by_letters = self._index(lambda person: [person_names.letters(person.name)])
        self._matches = Matches()

    def match(self, submitters: Sequence[Submitter]) -> Matches:
        # Another LMS's numbers mean other people here.
        for submitter in submitters:
            if submitter.lms != self._lms:
                self._by_login(submitter)
        own = [submitter for submitter in submitters if submitter.lms == self._lms]
        (self._canvas if self._lms == "canvas" else self._moodle)(own)

        matches = self._matches
        # A row with the name of someone whose id is unknown may be theirs. If no id fits, the file is wrong.
        for who in submitters if matches.claimed else ():
            if who.student not in matches.sure:
                matches.claimed.update(self._by_letters.get(person_names.letters(who.name), ()))
        claims = Counter(person for people in matches.sure.values() for person in people)
        for student, people in list(matches.sure.items()):
            if shared := [person for person in people if claims[person] > 1]:
                del matches.sure[student]
                matches.doubts[student] = f"another submission also matches {shared[0].name}"
        return matches

    def _by_login(self, who: Submitter) -> None:
        found = [*self._by_alias.get(fold(who.student), ()), *self._by_alias.get(fold(who.email), ())]
        people = list(dict.fromkeys(found))
        has_name = fold(who.name) not in ("", fold(who.student))
        if not people:
            self._matches.unplaced.append(who.student)
        elif has_name and not self._may_be(who, people[0]):
            self._doubt(who, people)
        else:
            self._accept(who, people)

    def _canvas(self, submitters: Sequence[Submitter]) -> None:
        """Matches by Canvas id, and checks the name unless the work is a group's.

        A group's work comes under the group's name and one member's id, so it looks like a wrong name.
        """
        found = [(who, self._by_id.get(who.lms_id or "", [])) for who in submitters if who.name != ANONYMOUS]
        mismatched = {who for who, people in found if people and not self._agrees(who, people[0])}
        misplaced = set(filter(self._is_in_class, mismatched))
        # Only beside groups does Canvas put a student's first name first, so such names say nothing here.
        individuals = [
            who
            for who, people in found
            if people
            and who not in mismatched
            and not person_names.is_first_name_first(who.name, people[0].name)
        ]
        is_group_work = len(mismatched - misplaced) > len(individuals) + len(misplaced)
        for who, people in found:
            is_group = who not in misplaced and (is_group_work or person_names.sounds_like_a_group(who.name))
            if who in mismatched and not is_group:
                self._doubt(who, people)
            elif people:
                self._accept(who, people)
                # A group may be named after the member who uploaded.
                if who in mismatched or not individuals:
                    self._matches.canvas_groups.append(who.student)
            elif is_group and mismatched:
                self._matches.unplaced.append(who.student)
        # A later download may bring a group under another member's id. Canvas would keep either grade.
        groups = [who for who in mismatched if who.student in self._matches.canvas_groups]
        counts = Counter(who.name for who in groups)
        for who in sorted(who for who in groups if counts[who.name] == 2):
            self._matches.sure.pop(who.student, None)
            self._matches.doubts[who.student] = (
                "its group has two submissions; --forget-absent drops an earlier one"
            )

    def _moodle(self, submitters: Sequence[Submitter]) -> None:
        """Matches students by id, and teams by name, since a group's id may also be some participant's."""
        mismatched = [who for who in submitters if not self._is_participant(who)]
        teams = self._teams(mismatched if 2 * len(mismatched) >= len(submitters) else [])
        for who in submitters:
            people = self._by_id.get(who.lms_id or "", [])
            if members := teams.get(person_names.moodle_group(who.name)):
                self._accept(who, members, team=True)
            elif self._is_participant(who):
                self._accept(who, people)
            elif people:
                self._doubt(who, people)
            elif teams:
                self._matches.unplaced.append(who.student)

    def _teams(self, mismatched: Sequence[Submitter]) -> dict[str, list[ListedStudent]]:
        """Members by group. The header may be translated, so the column is the one that names the folders."""
        wanted = {person_names.moodle_group(who.name) for who in mismatched} - {""}
        columns = map(self._by_group, self._people[0].group_columns)
        best = max(columns, key=lambda column: len(wanted & column.keys()), default={})
        return best if wanted & best.keys() or self._people[0].row["Group"] else {}

    def _by_group(self, column: int) -> dict[str, list[ListedStudent]]:
        return self._index(lambda person: [person_names.moodle_group(person.row[column])])

    def _is_participant(self, who: Submitter) -> bool:
        people = self._by_id.get(who.lms_id or "")
        return bool(people and self._agrees(who, people[0]))

    def _agrees(self, who: Submitter, person: ListedStudent) -> bool:
        if not who.name or person_names.is_same_person(who.name, person.name):
            return True
        # Marked anonymously, everyone is "Participant", as their identifier says.
        identifier = (person.row["Identifier"] or person.row[0]).rstrip("0123456789 ")
        return self._lms == "moodle" and person_names.is_same_person(who.name, identifier)

    def _may_be(self, who: Submitter, person: ListedStudent) -> bool:
        """Whether two systems' names may be one person's. A partial match loses to a full one elsewhere."""
        return person_names.share_a_word(who.name, person.name) and (
            person_names.is_same_person(who.name, person.name) or not self._is_in_class(who)
        )

    def _is_in_class(self, who: Submitter) -> bool:
        return person_names.letters(who.name) in self._by_letters

    def _accept(self, who: Submitter, people: list[ListedStudent], team: bool = False) -> None:
        self._matches.claimed.update(people)
        groups = {person.row["Group"] for person in people}
        if len(people) > 1 and (not team or len(groups) > 1):
            self._matches.doubts[who.student] = f"it matches more than one {'group' if team else 'row'}"
        else:
            self._matches.sure[who.student] = people

    def _doubt(self, who: Submitter, people: list[ListedStudent]) -> None:
        self._matches.claimed.update(people)
        self._matches.unplaced.append(who.student)
        self._matches.doubts[who.student] = f"the row that it matches is {people[0].name}'s, not {who.name}'s"

    def _aliases(self, person: ListedStudent) -> set[str]:
        """What a plain folder or a roster might call this student. Moodle's number is per assignment."""
        identities = [person.row[column] for column in IDENTITIES]
        logins = [identity.partition("@")[0] for identity in identities]
        number = person.lms_id if self._lms == "canvas" else ""
        last, _, first = person.name.partition(", ")
        return {fold(alias) for alias in [number, person.name, f"{first} {last}", *identities, *logins]}

    def _index(self, keys: Callable[[ListedStudent], Iterable[str]]) -> dict[str, list[ListedStudent]]:
        index = defaultdict(list)
        for person in self._people:
            for key in filter(None, keys(person)):
                index[key].append(person)
        return dict(index)
