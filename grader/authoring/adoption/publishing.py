"""Moves tests whose results students saw into test_public.py, where that gives away nothing but the test.

Students read that file, and a helper often works out the answers. So a test moves only if it and its
`setUp` use no code of the autograder's but constants, and have no loop or formula of their own.
"""

import ast
import builtins
import sys
from collections.abc import Collection, Iterator, Mapping
from textwrap import indent

from grader.authoring.adoption.editing import Function, remove_tests, span
from sandbox.protocol import PUBLIC_TESTS, CaseInfo

_NEVER_SHARED = "<code>"
_FIXTURES = ("setUp", "tearDown")
_REPLACED = {"weight", "number", "visibility", "tags"}
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "pandas", "pytest"}


def publish(
    files: Mapping[str, bytes], cases: list[CaseInfo], visible: Collection[str], modules: Collection[str]
) -> tuple[dict[str, bytes], list[str]]:
    """The files after the move, and the ids that the moved tests had."""
    points = {case["node_id"]: case["points"] for case in cases if case["node_id"] in visible}
    header = {"pytest": "import pytest"}
    classes: dict[str, str] = {}
    moved: list[str] = []
    for path in dict.fromkeys(name.partition("::")[0] for name in points):
        tree, lines = (
            ast.parse(files[path]),
            files[path].decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n"),
        )
        shareable = dict(_shareable(tree, {*modules, *_LIBRARIES}))
        for cls in tree.body:
            if not isinstance(cls, ast.ClassDef) or cls.name in classes or not _is_simple(cls, tree):
                continue
            methods = {node.name: node for node in cls.body if isinstance(node, Function)}
            fixtures = [methods[name] for name in _FIXTURES if name in methods]
            texts = []
            for test in methods.values():
                name = f"{path}::{cls.name}::{test.name}"
                needs = _needs(tree, cls, [*fixtures, test])
                if name in points and all(
                    n in shareable and header.get(n, shareable[n]) == shareable[n] for n in needs
                ):
                    header |= {each: shareable[each] for each in sorted(needs)}
                    texts.append(_text(test, lines, f"pytest.mark.points({points[name]:g})"))
                    moved.append(name)
            if texts:
                body = "\n\n".join([*(_text(each, lines) for each in fixtures), *texts])
                classes[cls.name] = f"class {cls.name}({ast.unparse(cls.bases[0])}):\n{body}"
    result = dict(files)
    if moved:
        remove_tests(result, moved)
        opening = "\n".join(
            sorted(set(header.values()), key=lambda line: ("=" in line, line[:4] == "from", line))
        )
        result[PUBLIC_TESTS] = "\n\n\n".join([opening, *classes.values()]).encode() + b"\n"
    return result, moved


def _shareable(tree: ast.Module, importable: set[str]) -> Iterator[tuple[str, str]]:
    """Imports of the students' modules and of libraries, and plain constants, by the name that each binds."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                if (root := alias.name.partition(".")[0]) in importable:
                    yield alias.asname or root, ast.unparse(ast.Import([alias]))
        elif (
            isinstance(node, ast.ImportFrom)
            and not node.level
            and (node.module or "").partition(".")[0] in importable
        ):
            for alias in node.names:
                yield alias.asname or alias.name, ast.unparse(ast.ImportFrom(node.module, [alias], 0))
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant) and len(node.targets) == 1:
            yield ast.unparse(node.targets[0]), ast.unparse(node)


def _is_simple(cls: ast.ClassDef, tree: ast.Module) -> bool:
    """Whether its tests stand alone: nothing inherits them, and nothing is set up for them all."""
    others = [
        ast.unparse(base) for node in tree.body if isinstance(node, ast.ClassDef) for base in node.bases
    ]
    names = {getattr(node, "name", "") for node in [*cls.body, *tree.body]}
    return (
        [ast.unparse(base) for base in cls.bases] in (["unittest.TestCase"], ["TestCase"])
        and not (cls.decorator_list or cls.keywords or cls.name in others)
        and not names & {"setUpClass", "setUpModule", "__init__", "run"}
    )


def _needs(tree: ast.Module, cls: ast.ClassDef, methods: list[Function]) -> set[str]:
    """The names from outside that these methods use. One of the class's own is given as `self.name`."""
    parts = [*cls.bases, *(part for m in methods for part in [m.args, *m.body, *_kept_decorators(m)])]
    nodes = [node for part in parts for node in ast.walk(part)]
    outside = [node for statement in tree.body for node in _bindings(statement)]
    members = {name for statement in cls.body for name in _bindings(statement)}
    local = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    local |= {n.arg for n in nodes if isinstance(n, ast.arg)} | {
        n.name or "" for n in nodes if isinstance(n, ast.ExceptHandler)
    }
    names = {node.id for node in nodes if isinstance(node, ast.Name)} - (
        {*local, *dir(builtins)} - set(outside)
    )
    names |= {f"self.{n.attr}" for n in nodes if isinstance(n, ast.Attribute) and n.attr in members}
    return names | {_NEVER_SHARED for node in nodes if _computes(node)}


def _computes(node: ast.AST) -> bool:
    """Whether a test with this in it may work its answers out, and so show how."""
    if isinstance(node, ast.BinOp):
        return any(isinstance(each, ast.Name) for each in ast.walk(node))
    return isinstance(node, Function | ast.Lambda | ast.For | ast.While | ast.comprehension | ast.alias)


def _bindings(node: ast.stmt) -> list[str]:
    if isinstance(node, Function | ast.ClassDef):
        return [node.name]
    aliases = [each.asname or each.name for each in ast.walk(node) if isinstance(each, ast.alias)]
    return aliases + [
        n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    ]


def _kept_decorators(method: Function) -> list[ast.expr]:
    return [
        each
        for each in method.decorator_list
        if not (isinstance(each, ast.Call) and ast.unparse(each.func).rpartition(".")[2] in _REPLACED)
    ]


def _text(method: Function, lines: list[str], *marks: str) -> str:
    margin = lines[method.lineno - 1][: method.col_offset]
    decorators = [f"@{each}" for each in [*marks, *map(ast.unparse, _kept_decorators(method))]]
    return "\n".join(
        [*(indent(each, margin) for each in decorators), *lines[method.lineno - 1 : span(method).stop]]
    )
