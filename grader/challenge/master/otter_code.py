"""Reads what otter's markup says within one cell: its settings, and which lines students do not get."""

import ast
import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

import yaml

from grader.challenge.master.cells import SavedCell
from grader.challenge.master.markers import SOLUTION, read_regions, resembles
from grader.submission.magics import plain_python
from grader.submission.syntax import parse

_LEFT_OUT = re.compile(r"# ?(?:SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT|SEED)\s*$")
_ANSWER = re.compile(r"#+ ?SOLUTION")
_IMPORTS_OTTER = re.compile(r"import otter\s*|grader *= *otter\.Notebook\(.*\)\s*")


def read_config(cell: SavedCell, text: str, known: Collection[str] = ()) -> dict[str, Any]:
    """Parses YAML settings. A near miss of a `known` key is an error: a misspelt `hidden` would leak."""
    try:
        config = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise cell.error(f"its settings are not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise cell.error("write its settings as `key: value`, one on a line.")
    for key in config if known else ():
        if key not in known and (close := get_close_matches(str(key).lower(), known, n=1, cutoff=0.7)):
            raise cell.error(f"unknown setting {key!r}; did you mean {close[0]}?")
        if key in ("hidden", "manual", "all_or_nothing") and not isinstance(config[key], bool):
            raise cell.error(f"`{key}` must be true or false.")
    return config


def without_ignored(cell: SavedCell, text: str) -> str:
    """Removes the lines that are for the master alone, or for otter itself."""
    kept, inside = [], False
    for line in text.split("\n"):
        if found := re.search(r"#\s*(BEGIN|END)\s*IGNORE\s*$", line, re.IGNORECASE):
            if inside == (found[1].upper() == "BEGIN"):
                raise cell.error("BEGIN IGNORE and END IGNORE do not pair up.")
            inside = not inside
        elif not (inside or line.rstrip().endswith("# IGNORE") or _IMPORTS_OTTER.fullmatch(line)):
            if cell.kind == "code" and resembles(_comment(line), "IGNORE") and _comment(line).isupper():
                raise cell.error(f"`{line.strip()}` looks like it ends in `# IGNORE`. Correct it.")
            kept.append(line)
    if inside:
        raise cell.error("BEGIN IGNORE has no END IGNORE.")
    return "\n".join(kept)


def without_solutions(cell: SavedCell, text: str, *, in_solution: bool) -> tuple[str, bool]:
    """The code that students get, and whether any solution was taken out of it."""
    kept, is_answer = [], False
    for line in read_regions(cell, _with_answers_on_one_line(text), [SOLUTION]):
        is_answer |= bool(line.region or _ANSWER.search(line.text))
        if line.region:
            kept += [f"{line.indent}..."] * (line.marker == "BEGIN" and "NO PROMPT" not in line.text)
        elif _LEFT_OUT.search(line.text):
            continue
        elif _ANSWER.search(line.text):
            kept.append(f"{line.indent}{_target(line.text.strip())}...")
        else:
            comment = _comment(line.text)
            after_code = not line.text.lstrip().startswith("#")
            could_be_meant = (in_solution and after_code) or comment.isupper()
            if could_be_meant and any(resembles(comment, m) for m in (SOLUTION, "SOLUTION NO PROMPT")):
                raise cell.error(f"`{line.text.strip()}` looks like it ends in `# SOLUTION`. Correct it.")
            kept.append(line.text)
    return "\n".join(kept), is_answer


def _with_answers_on_one_line(text: str) -> str:
    """Folds a long statement with a marker on its first or last line into one marked line."""
    lines, tree = text.split("\n"), parse(plain_python(text))
    nodes = ast.walk(tree) if tree else ()
    simple = [node for node in nodes if isinstance(node, ast.stmt) and not hasattr(node, "body")]
    for node in sorted(simple, key=lambda node: -node.lineno):
        first, end = node.lineno - 1, node.end_lineno or 0
        marked = [line for line in lines[first : first + 1] + lines[end - 1 : end] if _ANSWER.search(line)]
        if marked and end - first > 1 and not isinstance(node, ast.Match):
            indent = lines[first].removesuffix(lines[first].lstrip())
            marker = "# SOLUTION" + " NO PROMPT" * bool(_LEFT_OUT.search(marked[0]))
            lines[first:end] = [f"{indent}{_target(ast.unparse(node))}... {marker}"]
    return "\n".join(lines)


def _comment(line: str) -> str:
    return line.rpartition("#")[2] if "#" in line else ""


def _target(line: str) -> str:
    """The start of an assignment, such as `x = `."""
    match getattr(parse(line), "body", None):
        case [ast.Assign(targets)]:
            return "".join(f"{ast.get_source_segment(line, target)} = " for target in targets)
    found = re.match(r"\w+ *=(?!=)", line)
    return f"{found[0]} " if found else ""
