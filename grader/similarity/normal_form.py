"""Rewrites Python so that spellings of the same code come out equal. Nothing is run.

`b > a` is `a < b`, `n += 1` is `n = n + 1`, and every `if` has a positive test. A student's own names become
`Variable`s, whose spelling is never compared.
"""

import ast
import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias


class Variable(NamedTuple):
    scope: int
    """0 for a global or an attribute, and otherwise a number for the function."""
    name: str


Term: TypeAlias = "str | Variable | list[Term]"
"""An expression: a word, a variable, or an operator followed by its operands."""
LinePlace = tuple[int, int]
"""Which file or cell of the submission, and the line in it."""
UNORDERED = {"Add", "Mult", "BitAnd", "BitOr", "BitXor", "Eq", "Is", "And", "Set", "keywords"}
"""Operators whose operands are compared in any order."""

# comparison: (the one that stands for it, whether the sides change places, whether it is negated)
_COMPARISONS = {
    "Gt": ("Lt", True, False),
    "GtE": ("Lt", False, True),
    "LtE": ("Lt", True, True),
    "NotEq": ("Eq", False, True),
    "NotIn": ("In", False, True),
    "IsNot": ("Is", False, True),
}
_FOLDED: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.Gt: operator.gt,
    ast.LtE: operator.le,
    ast.GtE: operator.ge,
}
_JUMPS = {"Return", "Raise", "Break", "Continue"}
_BLOCKS = ("body", "orelse", "handlers", "finalbody", "cases")
_IGNORED = {*_BLOCKS, "ctx", "annotation", "returns", "type_comment", "type_params", "kind"}
_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(eq=False)
class Statement:
    term: list[Term]
    """A compound statement's first line alone."""
    lines: list[LinePlace]
    blocks: list[list["Statement"]] = field(default_factory=list)
    sets: Sequence[Variable] = ()


def normal_form(trees: dict[int, ast.Module], fixed: Collection[str]) -> list[Statement]:
    """Converts a submission's files or cells, by number. `fixed` are the names that the task prescribes."""
    own = {name for tree in trees.values() for name in _names_bound(tree, in_functions=False)}
    attributes = {
        node.attr if isinstance(node, ast.Attribute) else node.name
        for tree in trees.values()
        for node in ast.walk(tree)
        if isinstance(node, _FUNCTIONS) or (isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store)
    }
    converter = _Converter({name: Variable(0, name) for name in own | attributes if name not in fixed})
    return [statement for piece, tree in trees.items() for statement in converter.module(piece, tree)]


def variables_in(term: Term) -> Iterator[Variable]:
    if isinstance(term, list):
        for part in term:
            yield from variables_in(part)
    elif isinstance(term, Variable):
        yield term


def walk(block: list[Statement]) -> Iterator[Statement]:
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from walk(inner)


class _Converter:
    def __init__(self, global_variables: dict[str, Variable]) -> None:
        self._globals = global_variables
        self._locals: dict[str, Variable] = {}
        self._functions = self._piece = 0

    def module(self, piece: int, tree: ast.Module) -> list[Statement]:
        self._piece = piece
        return self._block(tree.body)

    def _block(self, nodes: Sequence[ast.AST]) -> list[Statement]:
        """Converts a block. What follows an `if` that jumps away in one branch is put in the other branch."""
        block: list[Statement] = []
        rest = block
        for statement in (statement for node in nodes for statement in self._statements(node)):
            rest.append(statement)
            if _jumps([statement]):
                break
            while rest and rest[-1].term[0] == "If" and any(map(_jumps, rest[-1].blocks)):
                rest = next(branch for branch in rest[-1].blocks if not _jumps(branch))
        return block

    def _statements(self, node: ast.AST) -> list[Statement]:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.Import() | ast.ImportFrom():
                return []
            case ast.If(test, body, orelse) if (value := _constant(test)) is not None:
                return self._block(body if value else orelse)
            case ast.If(test, body, orelse):
                return [self._if(node, test, self._block(body), self._block(orelse))]
            case ast.Return(ast.IfExp(test, body, orelse)):
                returns = (self._statements(ast.copy_location(ast.Return(v), node)) for v in (body, orelse))
                return [self._if(node, test, *returns)]
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return [self._assignment(node, target, value)]
            case ast.AugAssign(target, op, value):
                return [self._assignment(node, target, ast.BinOp(target, op, value))]
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return [self._function(node)]
        blocks = [self._block(getattr(node, name)) for name in _BLOCKS if hasattr(node, name)]
        sets = list(variables_in(self._term(node.target))) if isinstance(node, ast.For) else []
        return [Statement(self._fields(node), self._lines(node), blocks, sets)]

    def _if(self, node: ast.AST, test: ast.expr, *branches: list[Statement]) -> Statement:
        match self._term(test):
            case ["Not", positive]:
                return Statement(["If", positive], self._lines(node), list(branches[::-1]))
            case term:
                return Statement(["If", term], self._lines(node), list(branches))

    def _assignment(self, node: ast.AST, target: ast.expr, value: ast.expr) -> Statement:
        term = self._term(target)
        sets = list(variables_in(term)) if isinstance(target, ast.Name | ast.Tuple) else []
        return Statement(["Assign", term, self._term(value)], self._lines(node), sets=sets)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Statement:
        name, outer = self._name(node.name), self._locals
        self._functions += 1
        self._locals = outer | {each: Variable(self._functions, each) for each in _names_bound(node, True)}
        parameters = [self._locals[each.arg] for each in (*node.args.posonlyargs, *node.args.args)]
        body = self._block(node.body)
        self._locals = outer
        return Statement(["Function", name, *parameters], self._lines(node), [body], parameters)

    def _term(self, node: object) -> Term:
        match node:
            case ast.Name(name) | ast.arg(name):
                return self._name(name)
            case ast.Constant(value):
                # Python refuses to write a very long integer in decimal.
                return hex(value) if type(value) is int else repr(value)
            case ast.Attribute(value, name):
                return ["Attribute", self._term(value), self._globals.get(name, name)]
            case ast.Call(function, arguments, keywords):
                named: list[Term] = [["keywords", *map(self._term, keywords)]] if keywords else []
                return ["Call", self._term(function), *map(self._term, arguments), *named]
            case ast.BinOp(left, op, right):
                return [type(op).__name__, self._term(left), self._term(right)]
            case ast.UnaryOp(ast.Not(), operand):
                return _negated(self._term(operand))
            case ast.BoolOp(ast.And(), values):
                return ["And", *map(self._term, values)]
            case ast.BoolOp(ast.Or(), values):
                return ["Not", ["And", *(_negated(self._term(value)) for value in values)]]
            case ast.Compare(left, ops, rights):
                terms = list(map(self._comparison, [left, *rights], ops, rights))
                return terms[0] if len(terms) == 1 else ["And", *terms]
            case ast.IfExp(test, body, orelse):
                match self._term(test):
                    case ["Not", positive]:
                        return ["IfExp", positive, self._term(orelse), self._term(body)]
                    case term:
                        return ["IfExp", term, self._term(body), self._term(orelse)]
            case ast.Lambda(arguments, body):
                return ["Lambda", *map(self._term, arguments.args), self._term(body)]
            case ast.AST():
                return self._fields(node)
        return str(node)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Term:
        name = type(op).__name__
        name, swapped, negated = _COMPARISONS.get(name, (name, False, False))
        term: Term = [name, *map(self._term, (right, left) if swapped else (left, right))]
        return _negated(term) if negated else term

    def _fields(self, node: ast.AST) -> list[Term]:
        term: list[Term] = [type(node).__name__]
        for name, value in ast.iter_fields(node):
            if name == "name" and isinstance(value, str):
                term.append(self._name(value))
            elif name not in _IGNORED:
                term += map(self._term, value if isinstance(value, list) else [value])
        return term

    def _name(self, name: str) -> Term:
        return self._locals.get(name) or self._globals.get(name, name)

    def _lines(self, node: ast.AST) -> list[LinePlace]:
        """The lines that a statement covers: for a compound one, only the first."""
        first: Any = getattr(node, "pattern", node)
        last = first.lineno if hasattr(node, "body") or hasattr(node, "cases") else first.end_lineno
        return [(self._piece, line) for line in range(first.lineno, last + 1)]


def _negated(term: Term) -> Term:
    return term[1] if isinstance(term, list) and term[0] == "Not" else ["Not", term]


def _constant(node: ast.expr) -> float | None:
    """The value of a simple sum or comparison of numbers."""
    match node:
        case ast.Constant(int(value) | float(value)) if abs(value) < 1e100:
            return value
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _FOLDED:
            values = _constant(left), _constant(right)
            return None if None in values else float(_FOLDED[type(op)](*values))
    return None


def _jumps(block: list[Statement]) -> bool:
    if not block:
        return False
    last = block[-1]
    return last.term[0] in _JUMPS or (last.term[0] == "If" and all(map(_jumps, last.blocks)))


def _names_bound(parent: ast.AST, in_functions: bool) -> Iterator[str]:
    for node in ast.iter_child_nodes(parent):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ClassDef(name):
                yield name
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ExceptHandler(_, str(name)):
                yield name
        if in_functions or not isinstance(node, _FUNCTIONS):
            yield from _names_bound(node, in_functions)
