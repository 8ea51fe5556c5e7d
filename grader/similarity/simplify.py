"""Takes out what can be added to code without changing it: dead code, counters, temporaries."""

from collections import Counter
from collections.abc import Iterator

from grader.similarity.normal_form import Statement, Term, Variable, variables_in, walk

_MAX_ROUNDS = 5
_LOOPS = ("For", "While")


def simplify(block: list[Statement], *, task_prints: bool) -> None:
    if not task_prints:
        _remove(block, set(filter(_is_print, walk(block))))
    _drop_trial_calls(block)
    for _ in range(_MAX_ROUNDS):
        if not _drop_dead_code(block):
            break
    for inner in [block, *(inner for statement in walk(block) for inner in statement.blocks)]:
        for statement in list(inner):
            _count_with_for(statement, inner)
            _loop_over_items(statement)
    _inline_temporaries(block)


def _is_print(statement: Statement) -> bool:
    match statement.term:
        case ["Expr", ["Call", "print", *_]]:
            return True
    return False


def _drop_trial_calls(top: list[Statement]) -> None:
    """Removes what only tries a prescribed function out, such as `print(f(3))` below it."""
    prescribed = {s.term[1] for s in top if s.term[0] == "Function" and isinstance(s.term[1], str)}

    def calls_one(term: Term) -> bool:
        match term:
            case ["Call", str(name), *_] if name in prescribed:
                return True
        return isinstance(term, list) and any(map(calls_one, term))

    outside = walk([s for s in top if s.term[0] not in ("Function", "ClassDef")])
    _remove(top, {s for s in outside if s.term[0] in ("Expr", "Assert") and calls_one(s.term)})


def _drop_dead_code(top: list[Statement]) -> bool:
    """Removes the statements whose results are never used. Returns whether there were any."""
    statements = list(walk(top))
    # With no prescribed function, as in a script, nothing says which functions the tests call.
    functions = {s for s in top if s.term[0] == "Function"}
    helpers = functions if any(isinstance(s.term[1], str) for s in functions) else set()
    fresh = {s.sets[0] for s in statements if _makes_container(s)}
    serves = {s: _only_serves(s, fresh, s in helpers) for s in statements}
    needed = {v for s in statements for v in variables_in(s.term) if v != serves[s]}

    def is_dead(statement: Statement) -> bool:
        if statement.term[0] in ("If", *_LOOPS) and not any(statement.blocks):
            return True
        return serves[statement] is not None and serves[statement] not in needed

    dead = set(filter(is_dead, statements))
    dead.update(last for s in statements if s.term[0] in _LOOPS for last in _last_continues(s.blocks[0]))
    _remove(top, dead)
    return bool(dead)


def _last_continues(block: list[Statement]) -> Iterator[Statement]:
    for last in block[-1:]:
        if last.term[0] == "Continue":
            yield last
        for branch in last.blocks if last.term[0] == "If" else ():
            yield from _last_continues(branch)


def _makes_container(statement: Statement) -> bool:
    match statement.term:
        case ["Assign", Variable(), ["List" | "Dict" | "Set", *_]]:
            return bool(statement.sets)
    return False


def _only_serves(statement: Statement, fresh: set[Variable], is_helper: bool) -> Variable | None:
    """The variable that the statement is for, if it has no other use."""
    match statement.term:
        case ["Assign", Variable() as variable, _] if variable.scope:
            return variable
        case ["Expr", ["Call", ["Attribute", Variable() as variable, _], *_]] if variable.scope:
            return variable if variable in fresh else None
        case ["Function", Variable() as variable, *_] if is_helper:
            return variable
    return None


def _count_with_for(loop: Statement, block: list[Statement]) -> None:
    """`i = 0; while i < n: ...; i += 1` becomes `for i in range(n): ...`."""
    match loop.term:
        case ["While", ["Lt", Variable() as counter, limit]]:
            starts = [s for s in block[: block.index(loop)] if s.term[:2] == ["Assign", counter]]
            steps = [s for s in walk(loop.blocks[0]) if counter in s.sets]
            by_one = [["Add", counter, "0x1"], ["Add", "0x1", counter]]
            if starts and steps and all(step.term[-1] in by_one for step in steps):
                first = [] if starts[-1].term[2] == "0x0" else [starts[-1].term[2]]
                loop.term, loop.sets = ["For", counter, ["Call", "range", *first, limit]], [counter]
                loop.lines += [line for part in (starts[-1], *steps) for line in part.lines]
                _remove(block, {starts[-1], *steps})


def _loop_over_items(loop: Statement) -> None:
    """`for i in range(len(xs)): x = xs[i]; ...` becomes `for x in xs: ...`, if `i` has no other use."""
    match loop.term:
        case ["For", Variable() as index, ["Call", "range", ["Call", "len", items]]]:
            match [s for s in walk(loop.blocks[0]) if index in variables_in(s.term)]:
                case [only] if only.sets and only.term[::2] == ["Assign", ["Subscript", items, index]]:
                    loop.term, loop.sets = ["For", only.term[1], items], only.sets
                    loop.lines += only.lines
                    _remove(loop.blocks[0], {only})


def _inline_temporaries(top: list[Statement]) -> None:
    """A local variable that is set once and read once is replaced by its value."""
    statements = list(walk(top))
    mentions = Counter(v for s in statements for v in variables_in(s.term))
    times_set = Counter(v for s in statements for v in s.sets)
    waiting: dict[Variable, Statement] = {}
    inlined = set()

    def filled(term: Term, reader: Statement) -> Term:
        if isinstance(term, Variable) and (source := waiting.pop(term, None)):
            inlined.add(source)
            reader.lines += source.lines
            return source.term[2]
        return [filled(part, reader) for part in term] if isinstance(term, list) else term

    for statement in statements:
        if waiting:
            statement.term = [filled(part, statement) for part in statement.term]
        match statement.term:
            case ["Assign", Variable() as v, _] if v.scope and mentions[v] == 2 and times_set[v] == 1:
                waiting[v] = statement
            case ["If", ["Not", positive]]:
                statement.term[1] = positive
                statement.blocks.reverse()
    _remove(top, inlined)


def _remove(block: list[Statement], unwanted: set[Statement]) -> None:
    block[:] = [statement for statement in block if statement not in unwanted]
    for statement in block:
        for inner in statement.blocks:
            _remove(inner, unwanted)
