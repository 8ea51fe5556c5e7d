"""What the reference offers to tests, read from its source without running it."""

import ast
from collections.abc import Iterator, Mapping

from sandbox.protocol import Surface

_ORDER = {"__lt__", "__le__", "__gt__", "__ge__"}
_SET = _ORDER | {"__and__", "__or__", "__sub__", "__xor__", "__contains__", "isdisjoint"}
# Decorators and bases that define operators on a class's behalf.
_BORROWED = {
    "total_ordering": _ORDER,
    "Set": _SET,
    "MutableSet": _SET,
    "Sequence": {"index", "count"},
    "MutableSequence": {"index", "count", "__iadd__"},
}


def read_surface(reference: Mapping[str, ast.Module], public_words: set[str]) -> Surface:
    """`reference` is by module name. Names that no public file mentions are left out: students get this."""
    classes = [n for tree in reference.values() for n in ast.walk(tree) if isinstance(n, ast.ClassDef)]
    return Surface(
        names={module: sorted(set(_defined(tree.body)) & public_words) for module, tree in reference.items()},
        methods=sorted(
            {name for cls in classes for name in _methods(cls) if name[:2] == "__" or name in public_words}
        ),
    )


def _defined(body: list[ast.stmt]) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for name in ast.walk(node):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    yield name.id


def _methods(cls: ast.ClassDef) -> Iterator[str]:
    yield from _defined(cls.body)
    for source in map(ast.unparse, [*cls.decorator_list, *cls.bases]):
        yield from _BORROWED.get(source.split("[")[0].rpartition(".")[2], ())
        if "order=True" in source:
            yield from _ORDER
