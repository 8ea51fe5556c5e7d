"""Collects the calls that the tests make to the reference, and finds out what the tests leave open."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

from grader.challenge.model import Challenge
from sandbox.host.pool import Pool
from sandbox.observations import Alteration, ObservedCall, ObservedCase, ObserveJob


class CannotTell(Exception):
    """Says why no strategy can be written."""


class Array(list[Any]):
    """Stands for a numpy array, as nested lists."""

    dtype: str


class Other(NamedTuple):
    """Stands for a value that no strategy is written for."""

    kind: str


class Form(NamedTuple):
    """Calls of one form share a strategy."""

    arity: int
    keywords: tuple[str, ...]
    raises: bool


@dataclass
class FunctionUsage:
    """How the tests use one function."""

    calls: dict[Form, list[ObservedCall]] = field(default_factory=lambda: defaultdict(list))
    public: list[Any] = field(default_factory=list)
    """The arguments that public cases give it."""
    left_open: set[Alteration] = field(default_factory=set)


def observe(pool: Pool, challenge: Challenge) -> dict[str, FunctionUsage]:
    """Runs the tests on the reference, and returns how they use each function, by its name."""
    cases = pool.cases(challenge.suite)

    def run(only: list[int], alteration: Alteration | None) -> list[ObservedCase]:
        job = ObserveJob(program=challenge.reference.program, only=only, alteration=alteration)
        return pool.observe(challenge.suite, job)

    usages: dict[str, FunctionUsage] = defaultdict(FunctionUsage)
    telling = []
    for case in run(list(range(len(cases))), None):
        for call in case["calls"]:
            usage = usages[call["function"]]
            if call["arguments"] and call["outcome"]:
                values = arguments_of(call)
                usage.calls[Form(len(values), tuple(call["keywords"]), call["raised"])].append(call)
                usage.public += [] if cases[case["position"]]["hidden"] else values
        if case["passed"] and any(call["arguments"] and not call["raised"] for call in case["calls"]):
            telling.append(case["position"])
    for alteration in get_args(Alteration):
        altered: dict[bool, set[str]] = {True: set(), False: set()}
        for case in run(telling, alteration):
            altered[case["passed"]].update(call["function"] for call in case["calls"] if call["altered"])
        for function in altered[True] - altered[False]:
            usages[function].left_open.add(alteration)
    return dict(usages)


def arguments_of(call: ObservedCall) -> tuple[Any, ...]:
    return tuple(_decode(json.loads(call["arguments"] or "")))


def _decode(tree: Any) -> Any:
    if not isinstance(tree, list):
        return tree
    kind, contents = tree
    if kind == "other":
        return Other(contents)
    if kind in ("list", "tuple", "set", "dict"):
        return {"list": list, "tuple": tuple, "set": set, "dict": dict}[kind](map(_decode, contents))
    array = Array(_decode(contents))
    array.dtype = kind
    return array
