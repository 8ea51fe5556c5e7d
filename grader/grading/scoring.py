"""Points. They are fractions until the last moment, so that ten tenths make exactly one."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from grader.challenge.config import QuestionSettings
from grader.report import Question
from sandbox.protocol import CaseInfo, SuiteError


class Scores(NamedTuple):
    total: float
    by_case: list[float]
    questions: list[Question]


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
        self.max_score = float(sum(self.worth) + sum(self._manual.values()))
        self.max_by_case = [float(points) for points in self.worth]

    def score(self, passed: Collection[int]) -> Scores:
        earning = set(passed)
        for name, positions in self._members.items():
            if self._questions[name].all_or_nothing and not earning.issuperset(positions):
                earning.difference_update(positions)
        questions = [
            Question(
                name=name,
                score=None if settings.manual else self._sum(earning.intersection(self._members[name])),
                max_score=float(self._manual[name]) if settings.manual else self._sum(self._members[name]),
                manual=settings.manual,
                all_or_nothing=settings.all_or_nothing,
            )
            for name, settings in self._questions.items()
        ]
        by_case = [points if position in earning else 0.0 for position, points in enumerate(self.max_by_case)]
        return Scores(self._sum(earning), by_case, questions)

    def _sum(self, positions: Collection[int]) -> float:
        return float(sum(self.worth[position] for position in positions))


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
