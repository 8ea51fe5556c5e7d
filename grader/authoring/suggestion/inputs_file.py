"""Writes inputs.py from the calls that the tests make, and keeps the entries that prove sound."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from grader.authoring.suggestion.arguments import Arguments
from grader.authoring.suggestion.calls import CannotTell, Form, FunctionUsage, arguments_of, observe
from grader.authoring.suggestion.formatting import format_statement
from grader.authoring.suggestion.known import KnownValues, reference_trees
from grader.authoring.suggestion.values import Values
from grader.challenge.model import Challenge
from grader.submission.model import Submission
from grader.submission.syntax import Definition
from sandbox.host.pool import Pool
from sandbox.observations import Surveyed, SurveyJob
from sandbox.protocol import INPUTS_FILE

_HEADER = '''\
"""Inputs for the counterexample search, written by `grader suggest` from the calls that the tests make.

Each strategy keeps the conditions that all of those calls kept. Students see what it draws, so
tighten what the prompt does not cover. Loosen what the tests kept only by chance.
"""
'''
_IMPORTS = {
    r"\bitemgetter\(": "from operator import itemgetter\n\n",
    r"\bnp\.": "import numpy as np\n",
    r"\bassume\(": "from hypothesis import assume\n",
    "": "from hypothesis import strategies as st\n",
}
_RULES_COMMENT = {
    "outcomes": "skip a call unless the reference returns or raises one of these, as in the tests",
    "no_ties": "skip a call whose answer depends on the order of the items, as none in the tests does",
    "may_change_arguments": "the tests do not look at the arguments afterwards",
}
_RESERVED = {
    *dir(builtins),
    "st",
    "np",
    "draw",
    "assume",
    "item",
    "row",
    "itemgetter",
    "length",
    "length1",
    "length2",
}
_LONGEST_STATEMENT = 900


class Suggestion(NamedTuple):
    source: str | None
    """None if there is no entry."""
    covered: list[str]
    left_out: dict[str, str]
    """For each function or class that has no entry, why."""


class _Entry(NamedTuple):
    function: str
    form: Form
    key: str
    statements: list[str]
    rules: dict[str, Any]


def suggest_inputs(pool: Pool, challenge: Challenge) -> Suggestion:
    """Builds the source of inputs.py from the entries that work. Raises SuiteError or SandboxError."""
    usages = observe(pool, challenge)
    known = KnownValues(challenge, [value for usage in usages.values() for value in usage.public])
    definitions = {
        node.name: node
        for tree in reference_trees(challenge)
        for node in tree.body
        if isinstance(node, Definition)
    }
    offered = [name for names in challenge.names.values() for name in names]
    left_out = {name: "no case calls it." for name in definitions if name in offered and name not in usages}
    classes = [name for name in offered if isinstance(definitions.get(name), ast.ClassDef)]
    left_out |= dict.fromkeys(classes, "it is a class, and only plain functions are covered.")
    kept: list[_Entry] = []
    remaining = [name for name in usages if name not in classes]
    for small in (False, True):
        entries = []
        for name in remaining:
            try:
                entries += _entries(name, definitions.get(name), usages[name], Values(known, small))
            except CannotTell as reason:
                left_out[name] = str(reason)
        faults, slow = _try_out(pool, challenge, entries)
        remaining = [] if small else sorted(slow)
        left_out |= {e.function: faults[e.key] for e in entries if e.key in faults and not e.form.raises}
        kept += [e for e in entries if e.key not in faults and e.function not in remaining]
    covered = list(dict.fromkeys(entry.function for entry in kept if not entry.form.raises))
    kept = [entry for entry in kept if entry.function in covered]
    left_out = {name: reason for name, reason in left_out.items() if name not in covered}
    with_errors = {entry.function for entry in kept if entry.form.raises}
    for name in covered:
        if name not in with_errors and any(form.raises for form in usages[name].calls):
            left_out[f"the errors of {name}"] = "the calls that the tests expect one from are too unlike."
    return Suggestion(_source(kept) if kept else None, covered, left_out)


def with_inputs(challenge: Challenge, source: str) -> Challenge:
    return replace(challenge, files=challenge.files | {INPUTS_FILE: source.encode()})


def _entries(name: str, definition: ast.stmt | None, usage: FunctionUsage, values: Values) -> list[_Entry]:
    """One for each form of call that can be generalised. Raises CannotTell if none returns an answer."""
    entries: dict[str, _Entry] = {}
    reason = CannotTell("the tests' calls are all too large, or all expect an error.")
    for form in sorted(usage.calls, key=lambda form: (form.raises, -len(usage.calls[form]))):
        try:
            entry = _entry(name, _parameters(definition, form), form, usage, values)
        except CannotTell as why:
            reason = reason if form.raises else why
            continue
        # The bare name and the spelled-out call are two keys for the same thing.
        key = name if entry.key.startswith(f"{name}(") and not form.keywords and not entries else entry.key
        entries.setdefault(key, entry._replace(key=key))
    if all(entry.form.raises for entry in entries.values()):
        raise reason
    return list(entries.values())


def _entry(name: str, parameters: list[str], form: Form, usage: FunctionUsage, values: Values) -> _Entry:
    calls = usage.calls[form]
    distinct = {call["arguments"]: call for call in calls}.values()
    outcomes = sorted({call["outcome"] for call in calls})
    if not form.arity:
        raise CannotTell("it takes no arguments.")
    yields = outcomes == ["generator"]
    if not yields and not all(call["plain"] for call in calls):
        raise CannotTell("it returns an object, which the search cannot compare.")
    if outcomes == ["NoneType"] and not any(call["changed"] for call in calls):
        raise CannotTell("it returns nothing, and the search does not compare what is printed or written.")
    if len(distinct) < 2 and not form.raises:
        raise CannotTell("the tests make only one call, from which no range can be told.")
    statements = list(Arguments(parameters, list(map(arguments_of, distinct)), values).statements())
    if max(map(len, statements)) > _LONGEST_STATEMENT:
        raise CannotTell("its arguments have too many shapes for a readable strategy.")
    slots = ["{}"] * (form.arity - len(form.keywords)) + [f"{keyword}={{}}" for keyword in form.keywords]
    key = f"{name}({', '.join(slots)})"
    rules: dict[str, Any] = {"outcomes": outcomes}
    if yields:
        key, rules["outcomes"] = f"list({key})", ["list"]
    if not form.raises:
        if "reverse_answers" in usage.left_open and set(outcomes) <= {"list", "tuple"}:
            key, rules["outcomes"] = f"sorted({key})", ["list"]
        if "reverse_arguments" in usage.left_open:
            rules["no_ties"] = True
    if "change_arguments_afterwards" in usage.left_open:
        rules["may_change_arguments"] = True
    return _Entry(name, form, key, statements, rules)


def _parameters(definition: ast.stmt | None, form: Form) -> list[str]:
    named = (
        definition.args.posonlyargs + definition.args.args if isinstance(definition, ast.FunctionDef) else []
    )
    positions = range(form.arity - len(form.keywords))
    names = [named[n].arg if n < len(named) else f"argument{n + 1}" for n in positions] + list(form.keywords)
    if not all(map(str.isidentifier, names)):
        raise CannotTell("a keyword that it is given is not a name.")
    return [f"{name}_" if name in _RESERVED else name for name in names]


def _try_out(pool: Pool, challenge: Challenge, entries: list[_Entry]) -> tuple[dict[str, str], set[str]]:
    """Gives what is wrong with each faulty entry, by key; and the functions that are too slow."""
    if not entries:
        return {}, set()
    suite = with_inputs(challenge, _source(entries)).suite

    def survey(solution: Submission) -> Iterator[tuple[_Entry, Surveyed | str]]:
        results = pool.survey(suite, SurveyJob(program=solution.program))
        failed = "the search cannot import or run the reference. It may read input as it is imported."
        return ((entry, results.get(entry.key, failed)) for entry in entries)

    def least_share(entry: _Entry) -> float:
        """The share of draws that must be compared: lower where ties or input checks explain the skips."""
        checks = any(other.form.raises for other in entries if other.function == entry.function)
        return 0.1 if checks or "no_ties" in entry.rules else 0.5

    faults, slow = {}, set()
    for entry, result in survey(challenge.reference):
        if isinstance(result, str):
            faults[entry.key] = f"trying inputs like the tests' failed: {result}"
        elif result["limit"]:
            faults[entry.key] = "the reference runs into a limit on inputs like the tests'."
            slow |= set() if entry.form.raises else {entry.function}
        elif found := result["difference"]:
            faults[entry.key] = f"the reference does not always give the same answer to {found['call']}."
        elif result["compared"] <= least_share(entry) * result["drawn"]:
            faults[entry.key] = "the reference refuses most inputs like the tests', so they follow some rule."
    for name, solution in challenge.accepted.items() if len(faults) < len(entries) else ():
        for entry, result in survey(solution):
            if not isinstance(result, str) and (found := result["difference"]):
                faults.setdefault(entry.key, f"accepted/{name} and the reference differ on {found['call']}.")
    return faults, slow


def _source(entries: list[_Entry]) -> str:
    functions: dict[str, str] = {}
    calls = []
    for entry in entries:
        name = f"{entry.function}_{'errors' if entry.form.raises else 'arguments'}"
        name += str(len(functions) + 1) if name in functions else ""
        body = "\n".join(format_statement(statement, "    ") for statement in entry.statements)
        functions[name] = f"@st.composite\ndef {name}(draw):\n{body}\n"
        calls.append(f"{entry.key!r}: {name}()")
    code = "\n\n".join(functions.values())
    used = {rule for entry in entries for rule in entry.rules}
    return "".join(
        [
            f"{_HEADER}\n",
            *(line for pattern, line in _IMPORTS.items() if re.search(pattern, code)),
            f"\n\n{code}\n\n{format_statement('CALLS = {' + ', '.join(calls) + '}')}\n\n",
            *(f"# {rule}: {meaning}\n" for rule, meaning in _RULES_COMMENT.items() if rule in used),
            format_statement(f"CALL_RULES = { {entry.key: entry.rules for entry in entries} }"),
            "\n",
        ]
    )
