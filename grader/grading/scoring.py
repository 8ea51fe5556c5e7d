"""Works out points. They are fractions until the last moment, so that ten tenths make exactly one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from grader.challenge.config import QuestionSettings
from grader.report import Question
from sandbox.protocol import CaseInfo, SuiteError
from sandbox.shares import as_fraction


class Scores(NamedTuple):
    total: float
    by_case: tuple[float, ...]
    questions: tuple[Question, ...]


class Scheme:
    """What each case is worth. It depends on the challenge alone."""

    def __init__(self, cases: Sequence[CaseInfo], questions: Mapping[str, QuestionSettings]) -> None:
        self.worth = [Fraction(str(case["points"])) for case in cases]
        self._members: dict[str, list[int]] = defaultdict(list)
        for position, case in enumerate(cases):
            if case["question"] is not None:
                self._members[case["question"]].append(position)
        self._questions = dict(questions) or {name: QuestionSettings() for name in self._members}
        _check(cases, self._questions, self._members)
        self._manual = {name: Fraction(str(q.points)) for name, q in self._questions.items() if q.manual}
        for name, positions in self._members.items():
            if (points := self._questions[name].points) is not None:
                weights = sum(self.worth[position] for position in positions)
                for position in positions:
                    share = self.worth[position] / weights if weights else Fraction(1, len(positions))
                    self.worth[position] = Fraction(str(points)) * share
        bonus = [name for name, settings in self._questions.items() if settings.bonus]
        self.bonus_cases = {position for name in bonus for position in self._members.get(name, ())}
        self.max_score = float(
            sum(points for position, points in enumerate(self.worth) if position not in self.bonus_cases)
            + sum(points for name, points in self._manual.items() if name not in bonus)
        )
        self.max_by_case = [float(points) for points in self.worth]
        # Fractions are slow, and a class has few different outcomes.
        self._score = lru_cache(maxsize=256)(self._add_up)

    def score(self, shares: Mapping[int, float]) -> Scores:
        """Scores a run. `shares` gives how much of each case was earned, by position; the rest earn 0."""
        return self._score(tuple(shares.get(n, 0) for n in range(len(self.worth))))

    def _add_up(self, shares: tuple[float, ...]) -> Scores:
        earned = [points * as_fraction(share) for points, share in zip(self.worth, shares, strict=True)]
        for name, positions in self._members.items():
            if self._questions[name].all_or_nothing and any(shares[n] != 1 for n in positions):
                for position in positions:
                    earned[position] = Fraction(0)
        questions = [
            Question(
                name=name,
                score=None if settings.manual else float(sum(earned[n] for n in self._members[name])),
                max_score=float(self._manual.get(name) or sum(self.worth[n] for n in self._members[name])),
                manual=settings.manual,
                all_or_nothing=settings.all_or_nothing,
                bonus=settings.bonus,
            )
            for name, settings in self._questions.items()
        ]
        return Scores(float(sum(earned)), tuple(map(float, earned)), tuple(questions))


def _check(
    cases: Sequence[CaseInfo], questions: Mapping[str, QuestionSettings], members: Mapping[str, list[int]]
) -> None:
    faults = [
        f"A test is marked for question {n!r}, which challenge.toml lacks."
        for n in members
        if n not in questions
    ]
    for name, settings in questions.items():
        if settings.manual and name in members:
            faults.append(f"Question {name!r} is manual, but a test is marked for it.")
        elif not settings.manual and name not in members:
            faults.append(f'Question {name!r} has no cases. Mark some @pytest.mark.question("{name}").')
    if not cases and not questions:
        faults.append("There are no cases. Add functions named test_... to test_public.py or test_hidden.py.")
    if faults:
        raise SuiteError(faults[0], " ".join(faults))
