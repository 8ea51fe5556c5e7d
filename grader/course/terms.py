"""The rules of one challenge as they hold for one student. Moments are seconds since the epoch."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from fractions import Fraction
from math import ceil
from typing import Literal, Self

from grader.course.settings import Extension, Rules

DAY = 24 * 60 * 60
Phase = Literal["upcoming", "open", "late", "closed"]


@dataclass(frozen=True)
class Terms:
    rules: Rules
    zone: tzinfo
    opens: float | None
    due: float | None
    closes: float | None
    attempts: int | None
    extended: bool = False

    @classmethod
    def of(cls, rules: Rules, zone: tzinfo | None) -> Self:
        """Raises ValueError for moments that are unclear or out of order."""
        moments = [rules.opens, rules.due, rules.closes]
        shown_in = zone or next((m.tzinfo for m in [rules.due, *moments] if m and m.tzinfo), UTC)
        opens, due, closes = (_instant(moment, zone) for moment in moments)
        return cls(rules, shown_in, opens, due, closes, rules.attempts)._in_order()

    def with_extension(self, extension: Extension, zone: tzinfo | None) -> Self:
        due, closes = _instant(extension.due, zone), _instant(extension.closes, zone)
        if extension.days:
            due, closes = self._later(self.due, extension.days), self._later(self.closes, extension.days)
        elif due and self.closes and not closes:
            # The time allowed for late work stays as long as the class's.
            closes = due + (self.closes - (self.due or min(self.closes, due)))
        return replace(
            self,
            due=due or self.due,
            closes=closes or self.closes,
            attempts=extension.attempts or self.attempts,
            extended=True,
        )._in_order()

    def phase(self, now: float) -> Phase:
        if self.opens and now < self.opens:
            return "upcoming"
        if self.closes and now > self.closes:
            return "closed"
        return "late" if self.days_late(now) else "open"

    def withholds(self, now: float) -> bool:
        return self.rules.reveal == "after_close" and self.phase(now) != "closed"

    def days_late(self, received: float) -> int:
        """Each day begun counts whole."""
        return max(ceil((received - self.due) / DAY), 0) if self.due else 0

    def late_percent(self, received: float) -> Fraction:
        return min(self.days_late(received) * Fraction(str(self.rules.late_percent_per_day)), Fraction(100))

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)

    def _later(self, moment: float | None, days: float) -> float | None:
        """By the wall clock, so that 23:59 stays 23:59 when the clocks change."""
        return moment and (self.local(moment) + timedelta(days=days)).timestamp()

    def _in_order(self) -> Self:
        moments = [moment for moment in (self.opens, self.due, self.closes) if moment]
        if moments != sorted(moments):
            raise ValueError("`opens`, `due` and `closes` must come in that order")
        return self


def spell(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b %Y, %H:%M %Z}"


def _instant(moment: datetime | None, zone: tzinfo | None) -> float | None:
    if moment is None:
        return None
    if moment.tzinfo is None:
        if zone is None:
            raise ValueError(
                f"{moment} has no time zone; add an offset like +01:00, "
                'or put time_zone = "Europe/Berlin" under the title'
            )
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValueError(f"the clocks change at {moment:%Y-%m-%d %H:%M}; add an offset like +01:00")
    return moment.timestamp()
