"""Small changes to one piece of code, each a slip that a student could make.

The operators of mutmut 3.10 and cosmic-ray 8.9 only rewrite source, so they could feed our sandbox. But
neither swaps a reduction such as `sum`, `all` or `argmax`, so we would still need our own, on their syntax
tree. And every student would install their runners too: libcst, textual and coverage, or aiohttp,
SQLAlchemy and GitPython.
"""

import ast
from collections.abc import Iterator
from copy import copy
from typing import Any, TypeVar

N = TypeVar("N", bound=ast.AST)

_OPERATORS: dict[type[ast.AST], list[type[ast.AST]]] = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.BitXor: [ast.BitOr],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
_OPPOSITES = """all/any min/max minimum/maximum argmin/argmax nanmin/nanmax floor/ceil zeros/ones
    zeros_like/ones_like greater/greater_equal less/less_equal equal/not_equal logical_and/logical_or
    add/subtract multiply/divide cumsum/cumprod isnan/isinf lower/upper lstrip/rstrip
    startswith/endswith find/rfind bisect_left/bisect_right"""
_FUNCTIONS = {
    **{a: b for pair in _OPPOSITES.split() for a, b in (pair.split("/"), pair.split("/")[::-1])},
    "sum": "mean",
    "mean": "sum",
    "median": "mean",
    "prod": "sum",
    "std": "var",
    "var": "std",
    "nansum": "sum",
    "nanmean": "mean",
    "count_nonzero": "size",
    "isfinite": "isreal",
    "unique": "sort",
    "argsort": "sort",
}
_BUILTINS = {"all": "any", "any": "all", "min": "max", "max": "min", "sum": "max", "sorted": "list"}
_OPTIONS = {"left": "right", "right": "left"}
_REMOVABLE_CALLS = {"abs", "reversed", "sort", "round", "sqrt", "clip", "copy", "deepcopy", "strip"}


def changes(node: ast.expr | ast.stmt) -> Iterator[tuple[ast.expr | ast.stmt, ast.AST]]:
    """`node` or its condition, with what could stand in its place."""
    if isinstance(node, ast.If | ast.IfExp):
        yield from ((node.test, ast.Constant(value)) for value in (True, False))
    elif isinstance(node, ast.stmt):
        yield from ((node, new) for new in _statements(node))
    else:
        yield from (
            (node, new) for new in (_calls(node) if isinstance(node, ast.Call) else _expressions(node))
        )


def _statements(node: ast.stmt) -> Iterator[ast.AST]:
    match node:
        case ast.AugAssign(target=target, op=operator, value=value):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(operator), []))
            yield ast.Assign(targets=[target], value=value, lineno=node.lineno)
        case ast.Break():
            yield ast.Continue()
        case ast.Continue():
            yield ast.Break()
        case ast.Expr(value=ast.Call()):
            yield ast.Pass()
        case ast.Return(value=ast.expr() as value) if ast.unparse(value) != "None":
            yield ast.Return(ast.Constant(None))


def _expressions(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(ops=operators):
            for index, operator in enumerate(operators):
                # Nobody writes `mode <= "all"` for `mode == "all"`.
                for other in _OPERATORS[type(operator)][: 1 if _compares_text(node) else None]:
                    yield _with(node, ops=[*operators[:index], other(), *operators[index + 1 :]])
        case ast.BinOp() | ast.BoolOp():
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(node.op), []))
            if isinstance(node, ast.BoolOp):
                yield from node.values
        case ast.UnaryOp(op=ast.Not() | ast.Invert() | ast.USub(), operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + step) for step in (1, -1) if value + step != value)
        case ast.Constant(value=None):
            yield ast.Constant(0)
        case ast.Constant(value=str(value)) if value in _OPTIONS:
            yield ast.Constant(_OPTIONS[value])


def _compares_text(comparison: ast.Compare) -> bool:
    sides = [comparison.left, *comparison.comparators]
    return any(isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides)


def _calls(call: ast.Call) -> Iterator[ast.AST]:
    for keyword in call.keywords:
        yield _with(call, keywords=[other for other in call.keywords if other is not keyword])
    match call.func:
        case ast.Name(id=name):
            if name in _BUILTINS:
                yield _with(call, func=ast.Name(_BUILTINS[name]))
            if name in _REMOVABLE_CALLS:
                yield from call.args[:1]
        case ast.Attribute(value=owner, attr=name):
            if name in _FUNCTIONS:
                yield _with(call, func=_with(call.func, attr=_FUNCTIONS[name]))
            if name in _REMOVABLE_CALLS:
                of_module = ast.unparse(owner) in ("np", "numpy", "math", "copy")
                yield from call.args[:1] if of_module else [owner]


def _with(node: N, **fields: Any) -> N:
    changed = copy(node)
    vars(changed).update(fields)
    return changed
