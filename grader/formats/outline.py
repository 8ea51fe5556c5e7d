"""What a report says, in the order that a beginner should read it. The formats only lay this out.

The text here is raw: each format escapes it.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from grader.formats import wording
from grader.report import (
    NOT_YOUR_FAULT,
    AnyReport,
    Case,
    Evidence,
    Frame,
    PlainRun,
    Report,
    StudentCase,
    reflow,
)

Tone = Literal["good", "bad", "plain"]
IN_FULL = 5
"""Failures that a student is shown in detail. Mending these usually changes the rest."""


@dataclass(slots=True)
class Fact:
    label: str
    text: str
    kind: Literal["prose", "code", "paste", "hint", "verdict"] = "prose"
    """`code` keeps its spacing. `paste` must also survive being copied. A `verdict` heads a run's facts.

    A `hint` is the author's words, with code between backticks.
    """
    frames: Sequence[Frame] = ()
    """Set when `text` is a traceback, for formats that can link to the lines."""


@dataclass(slots=True)
class OutlineEntry:
    title: str
    status: str = ""
    text: str = ""
    facts: Sequence[Fact] = ()
    tone: Tone = "plain"
    brief: bool = False
    """Its facts can wait: a page folds them away, and a terminal keeps only the hint."""
    authored: bool = False
    """Its text is the author's, with code between backticks."""


@dataclass(slots=True)
class Section:
    key: Literal[
        "review",
        "disagreed",
        "first",
        "public",
        "hidden",
        "passed",
        "questions",
        "adjustments",
        "comments",
        "notes",
        "run",
    ]
    heading: str
    entries: list[OutlineEntry]


@dataclass(slots=True)
class Outline:
    title: str
    headline: str
    tone: Tone
    remarks: list[str]
    sections: list[Section]


def outline(report: AnyReport) -> Outline:
    disagreed = [case_entry(case) for case in report.tests if wording.disagreement(case)]
    failing = [case for case in failing_cases(report) if not wording.disagreement(case)]
    passed = [case for case in report.tests if case.verdict == "passed"]
    first = list(fix_first(report))
    # A student cannot tell which case is disputed, and that one may need no fixing.
    to_fix = "not passed so far" if report.under_review and report.view == "student" else "to fix"
    sections = [
        Section("review", "Under review", list(review(report))),
        Section("disagreed", "Where the two runs disagree", disagreed),
        Section("first", "What happened" if report.status == "grader_error" else "Fix this first", first),
        Section("public", f"Public cases {to_fix}", _failures([c for c in failing if not c.hidden])),
        Section("hidden", f"Hidden cases {to_fix}", _failures([c for c in failing if c.hidden])),
        Section("passed", "Passed", _passes([case for case in passed if not wording.disagreement(case)])),
        Section(
            "questions",
            "Questions",
            [OutlineEntry(q.name, wording.question_score(q)) for q in report.questions],
        ),
        Section("adjustments", "Points from a marker", list(_adjustments(report))),
        Section("comments", "Comments", list(_comments(report))),
        *closing_sections(report),
    ]
    all_passed = all(case.verdict == "passed" or case.bonus for case in report.tests)
    tone: Tone = "good" if all_passed and not report.problems else "bad"
    if report.status != "graded" or report.under_review or (report.unmarked and tone == "good"):
        tone = "bad" if report.status == "rejected" else "plain"
    return Outline(
        title=report.title,
        headline=wording.headline(report),
        tone=tone,
        remarks=list(_remarks(report, len(passed))),
        sections=[section for section in sections if section.entries],
    )


def closing_sections(report: AnyReport) -> list[Section]:
    """The last sections, on the submission's files and its run. No other reads `notes` or `provenance`."""
    sections = [
        Section("notes", "Notes", [OutlineEntry("", text=note) for note in report.notes]),
        Section("run", "This run", _run(report) if isinstance(report, Report) else []),
    ]
    return [section for section in sections if section.entries]


def failing_cases(report: AnyReport) -> list[StudentCase]:
    """The cases that did not pass, except those that never ran for a reason already given."""
    if report.status != "graded":
        return []
    skip = ("passed", "not_run") if report.message or report.problems else ("passed",)
    return [case for case in report.tests if case.verdict not in skip]


def review(report: AnyReport) -> Iterator[OutlineEntry]:
    """The one notice that the score is not final."""
    if report.under_review:
        yield OutlineEntry("", text=wording.review_notice(report))


def fix_first(report: AnyReport) -> Iterator[OutlineEntry]:
    """The entries to read first: what stopped the run, then the named mistake, then a call that shows it."""
    message = report.message or (NOT_YOUR_FAULT if report.status == "grader_error" else None)
    if message and not any(message in problem.message for problem in report.problems):
        yield OutlineEntry("", text=message)
    if isinstance(report, Report) and report.error_detail:
        cause = (report.error_kind or "").replace("_", " ")
        yield OutlineEntry("For the instructor", cause, facts=[Fact("Detail", report.error_detail, "code")])
    for problem in report.problems:
        yield OutlineEntry(
            wording.PROBLEMS[problem.kind], text=problem.message, facts=_where(problem.traceback)
        )
    for found in report.diagnosis:
        name = wording.mistake_name(found.mistake)
        yield OutlineEntry(f"Likely mistake: {name}", text=reflow(found.explanation), authored=True)
    if example := report.counterexample:
        facts = [
            Fact("Call", example.call, "paste"),
            Fact("Expected", example.expected, "code"),
            Fact("Got", example.actual, "code"),
            *_where(example.traceback),
        ]
        yield OutlineEntry("Try this call: your code gets it wrong", facts=facts)


def case_entry(case: StudentCase) -> OutlineEntry:
    """One case with everything that its view holds."""
    tone: Tone = "good" if case.verdict == "passed" else "bad"
    if isinstance(case, Case) and (kind := wording.disagreement(case)):
        status = f"{wording.DISAGREEMENTS[kind]}, {wording.points(case.score, case.max_score)}"
        facts = [*_both_runs(case), Fact("Test", case.node_id, "code")]
        return OutlineEntry(case.title, status, "", facts, "plain" if kind == "disputed" else tone)
    facts = _evidence(case.evidence)
    if case.credit_message:
        facts.append(Fact("Feedback", case.credit_message, "hint"))
    if case.hint:
        facts.append(Fact("Hint", case.hint, "hint"))
    if isinstance(case, Case):
        facts.append(Fact("Test", case.node_id, "code"))
        if case.mode in ("in_process", "unchecked"):
            facts.append(Fact("Run", wording.MODES[case.mode]))
    return OutlineEntry(case.title, _status([case]), case.message or "", facts, tone)


def _both_runs(case: Case) -> list[Fact]:
    """Each run's verdict, and under the one that did not pass, its evidence."""
    plain = case.plain or PlainRun(verdict="passed")
    if case.disputed:
        verdict = "did not pass" if case.ruling == "accepted" else wording.verdict(case)
        isolated = _run_facts("Isolated", verdict, case.message, case.evidence)
        return [*isolated, Fact("Plain run", wording.verdict(plain), "verdict")]
    return [
        Fact("Isolated", "earned more" if plain.verdict == "partial" else "passed", "verdict"),
        *_run_facts("Plain run", wording.verdict(plain), plain.message, plain.evidence),
    ]


def _run_facts(run: str, verdict: str, message: str | None, evidence: Evidence | None) -> list[Fact]:
    said = [Fact("Message", message, "code" if "\n" in message else "prose")] if message else []
    return [Fact(run, verdict, "verdict"), *said, *_evidence(evidence)]


def _remarks(report: AnyReport, passed: int) -> Iterator[str]:
    if report.status != "graded":
        return
    total = len(report.tests)
    not_run = sum(case.verdict == "not_run" for case in report.tests)
    if total and not_run == total:
        yield "No case could run."
    elif total:
        others = {
            "earned partial credit": sum(bool(c.credit) for c in report.tests if c.verdict == "partial"),
            "did not run": not_run,
        }
        rest = "".join(f"; {cases} {what}" for what, cases in others.items() if cases)
        yield f"{passed} of {wording.count(total, 'case')} passed{rest}."
    if bonus := sum(q.score or 0 for q in report.questions if q.bonus):
        yield f"The score includes {wording.count(bonus, 'bonus point')}."
    if waiting := sum(question.max_score for question in report.unmarked):
        yield f"A person has yet to mark {wording.count(waiting, 'point')}."
    if report.hidden_points:
        yield f"Still hidden, and not counted here: {wording.count(report.hidden_points, 'point')}."
    if isinstance(report, Report) and report.in_process_points:
        yield wording.forgeable(report.in_process_points)


def _where(frames: Sequence[Frame]) -> list[Fact]:
    return [Fact("Where", wording.traceback(frames), "code", frames)] if frames else []


def _evidence(evidence: Evidence | None) -> list[Fact]:
    if evidence is None:
        return []
    difference = evidence.difference or ""
    facts = [
        Fact("Call", evidence.call or "", "code"),
        Fact("Expected", evidence.expected or "", "code"),
        Fact("Got", evidence.actual or "", "code"),
        # A difference may point at a column, so one of several lines keeps its spacing.
        Fact("Difference", difference, "code" if "\n" in difference else "prose"),
        Fact("Check", evidence.check or "", "code"),
        *_where(evidence.traceback),
        Fact("Printed", evidence.output.removesuffix("\n"), "code"),
    ]
    return [fact for fact in facts if fact.text]


def _status(cases: Sequence[StudentCase]) -> str:
    verdict = wording.verdict(cases[0])
    repeats = f"{len(cases)} cases, " if len(cases) > 1 else ""
    worth = wording.points(sum(c.score for c in cases), sum(c.max_score for c in cases))
    worth += ", bonus" if cases[0].bonus else ""
    return f"{repeats}{worth}" if cases[0].verdict == "passed" else f"{verdict}, {repeats}{worth}"


def _grouping_key(case: StudentCase) -> Hashable:
    """A grouping key: cases with equal keys are shown as one failure."""
    if isinstance(case, Case):
        return case.id, case.node_id  # The instructor sees every case.
    if case.evidence and case.verdict not in ("failed", "partial"):
        # One exception from one line is one bug, whichever tests ran into it.
        # A limit stops a loop on any of its lines.
        frames = case.evidence.traceback[-1:]
        place = tuple((f.file, f.cell, f.function, case.verdict == "error" and f.line) for f in frames)
        return case.verdict, case.message, place, case.credit_message, case.bonus
    return case.verdict, case.title, case.hint, case.credit, case.credit_message, case.bonus


def _failures(cases: Iterable[StudentCase]) -> list[OutlineEntry]:
    groups: dict[Hashable, list[StudentCase]] = {}
    for case in cases:
        groups.setdefault(_grouping_key(case), []).append(case)
    entries: list[OutlineEntry] = []
    said: set[str] = set()
    for first, *rest in groups.values():
        entry = case_entry(first)
        if rest:
            entry.status = _status([first, *rest])
            entry.facts = [*entry.facts, *_repeats(first, rest)]
        if not isinstance(first, Case):
            entry.brief = first.evidence is not None and len(entries) >= IN_FULL
            if first.hidden:  # A hidden case's message is a stock phrase: once is enough.
                entry.text = "" if entry.text in said else entry.text
                said.add(entry.text)
        entries.append(entry)
    return entries


def _repeats(first: StudentCase, rest: Sequence[StudentCase]) -> list[Fact]:
    if titles := list(dict.fromkeys(case.title for case in rest if case.title != first.title)):
        return [Fact("Same in", wording.some(titles))]
    calls = list(dict.fromkeys(c.evidence.call for c in rest if c.evidence and c.evidence.call))
    more = [f"# and {len(calls) - 3} more"] if len(calls) > 3 else []
    return [Fact("Also fails", "\n".join(calls[:3] + more), "code")] if calls else []


def _passes(cases: Sequence[StudentCase]) -> list[OutlineEntry]:
    """Entries for the passed cases. Those with a message come first, as a terminal cuts the list short."""
    groups: dict[tuple[str, str, bool], list[StudentCase]] = {}
    for case in sorted(cases, key=lambda case: not case.credit_message):
        groups.setdefault((case.title, case.credit_message or "", case.bonus), []).append(case)
    entries = []
    for (title, message, _), group in groups.items():
        forgeable = any(isinstance(case, Case) and case.mode == "in_process" for case in group)
        status = _status(group) + (", in_process" if forgeable else "")
        entries.append(OutlineEntry(title, status, message, tone="good", authored=True))
    return entries


def _adjustments(report: AnyReport) -> Iterator[OutlineEntry]:
    for change in report.adjustments:
        # A question's points are replaced; the total is added to.
        how = "set to " if change.question else "+" if change.points > 0 else ""
        yield OutlineEntry(
            change.question or "Overall", how + wording.count(change.points, "point"), change.reason
        )


def _comments(report: AnyReport) -> Iterator[OutlineEntry]:
    for comment in report.comments:
        place = ", ".join(filter(None, [comment.file, wording.cell_and_line(comment)]))
        yield OutlineEntry(comment.question or "Overall", place, comment.text)


def _run(report: Report) -> list[OutlineEntry]:
    modes = Counter(case.mode for case in report.tests)
    ran = [f"{modes[mode]} {words}" for mode, words in wording.MODES.items() if modes[mode]]
    facts = [Fact("Sandbox", report.sandbox or ""), Fact("Cases run", "; ".join(ran))]
    if source := report.provenance:
        facts += [
            Fact("Seed", str(source.seed)),
            Fact("Challenge", source.challenge_digest, "code"),
            Fact("Submission", source.submission_digest or "", "code"),
            Fact("Versions", ", ".join(f"{name} {version}" for name, version in source.versions.items())),
        ]
    facts = [fact for fact in facts if fact.text]
    return [OutlineEntry("", facts=facts)] if facts else []
