"""What counts as the same code, and how pairs are ranked."""

import json
from textwrap import dedent

import pytest

from grader.challenge.model import load_challenge
from grader.errors import Rejected
from grader.similarity.comparison import ClassComparison
from grader.similarity.fingerprints import Fingerprinter, Piece
from grader.submission.reader import read_upload

REFERENCE = "def f(a, b):\n    return a\n"
ORIGINAL = """
def f(rows, limit):
    best, total = None, 0
    seen = []
    for row in rows:  # the widest wins
        if row[0] < limit and row not in seen:
            total += row[1] * 3
            seen.append(row)
        elif best is None or row[2] >= best[2]:
            best = row
    if not seen:
        return best
    return total / len(seen)
"""
DISGUISED = """
def unused(q):
    return q - 7

def f(data, top):
    kept = []
    spare = [top]
    winner, acc = None, 0
    for item in data:
        spare.append(item)
        if item in kept or top <= item[0]:
            if not (winner is not None and winner[2] > item[2]):
                winner = item
        else:
            kept.append(item)
            acc = 3 * item[1] + acc
    count = len(kept)
    return acc / count if kept else winner
"""
USUAL = "def f(a, b):\n    out = []\n    for x in a:\n        if x > b:\n            out.append(x)\n    return out\n"


def own_work(n):
    return f"def f(a, b):\n    t = {n}\n    while a[{n}] > b + {n}:\n        t = t * {n + 1} - a.pop()\n        b = min(b, t % {n}) + len(a)\n    print(t, b)\n    return t\n"


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


@pytest.fixture
def compare(make_challenge):
    def compare(work, starter="def f(a, b): ...\n"):
        challenge = load_challenge(make_challenge(REFERENCE, files={"starter.py": starter}))

        def read(code):
            name = "work.ipynb" if code.startswith("{") else "solution.py"
            try:
                return read_upload({name: code.encode()}, challenge.modules, challenge.starter)
            except Rejected as reason:
                return reason

        return ClassComparison(challenge, ((student, read(code)) for student, code in work.items()))

    return compare


@pytest.fixture
def structure(make_challenge):
    fingerprinter = Fingerprinter(load_challenge(make_challenge(REFERENCE)))
    return lambda body: set(fingerprinter.of([Piece("", f"def f(a, b):\n    {body}")]).structure)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x = a; x += 1; return x", "y = a; y = 1 + y; return y"),
        ("return a < b", "return not b <= a"),
        ("return a or not b", "return not (b and not a)"),
        ("return g(x=a, y=b)", "return g(y=b, x=a)"),
        ("if a: return 1\n    return 2", "if not a: return 2\n    else: return 1"),
        ("return 1 if a else 2", "t = not a\n    if t: return 2\n    return 1"),
        ("for x in a:\n     if x: g(x)", "for x in a:\n     if not x: continue\n     g(x)"),
        (
            "return a",
            "'Words.'\n    n = 0\n    for i in a: n += i\n    if 1 > 2: b = 0\n    return a\n    g()",
        ),
        ("for x in a: g(x, x)", "i = 0\n    while len(a) > i:\n     y = a[i]; g(y, y); i += 1"),
        ("return a", "if True:\n     return a"),
        ("return a", "for x in b: print(x)\n    return a\nprint(7)"),
        ("return a", "return a\nf(1, 2)\nif __name__ == '__main__':\n print(f(3, 4))\n assert f(5, 6)"),
        ("return h(a)\ndef h(x): return -x", "return k(a)\ndef z(): return 0\ndef k(y): return -y"),
    ],
)
def test_spellings_of_the_same_code_are_equal(structure, one, other):
    assert structure(one) == structure(other) != set()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("return a < b", "return a <= b"),
        ("for i in range(a): g(i)", "i = 0\n    while i < a:\n     g(i); i += 2"),
        ("return a - b", "return b - a"),
        ("return max(a)", "return min(a)"),
        ("return a", "return a\nresult = f(1, 2)"),
        ("g(a)", "g(a); f(b, a)"),
        ("if a: return 1\n    return 2", "if a: return 2\n    return 1"),
        ("return a", "row = a[0]; row.append(b); return a"),
        ("class C: pass", "class C:\n     def __len__(self): return 1"),
    ],
)
def test_different_code_is_different(structure, one, other):
    assert structure(one) != structure(other)


def test_a_disguised_copy_outranks_equal_code_that_many_wrote(compare):
    work = {f"usual{n}": USUAL for n in range(8)} | {f"own{n}": own_work(n) for n in range(30)}
    found = compare(work | {"first": ORIGINAL, "second": DISGUISED})
    copied, usual = found.pairs[:2]
    assert (copied.a, copied.b, copied.others) == ("first", "second", ())
    assert (usual.a, usual.b, len(usual.others)) == ("usual0", "usual1", 6)
    assert copied.score > 0.75 > 0.5 > usual.score
    assert list(found.notes()) == []
    assert (
        compare(dict(reversed((work | {"first": ORIGINAL, "second": DISGUISED}).items()))).pairs
        == found.pairs
    )


def test_a_group_takes_one_place_and_each_closer_pair_in_it_has_its_own(compare):
    work = {f"usual{n}": USUAL for n in range(8)} | {f"own{n}": own_work(n) for n in range(30)}
    for pair in "ab", "cd":
        work |= dict.fromkeys(pair, USUAL + "".join(f"# {pair} {n}\n" for n in range(3)))
    listed = [{p.a, p.b, *p.others} for p in compare(work).pairs if not p.a.startswith("own")]
    listed = [group for group in listed if not any(student.startswith("own") for student in group)]
    assert listed == [{"a", "b"}, {"c", "d"}, {*"abcd", *(f"usual{n}" for n in range(8))}]


def test_the_same_names_and_comments_add_to_the_score(compare):
    renamed = ORIGINAL.replace("row", "line").replace("widest", "largest")
    scores = {(a, b): score for a, b, score, _ in compare({"a": ORIGINAL, "b": ORIGINAL, "c": renamed}).pairs}
    assert scores["a", "b"] > scores["a", "c"]


@pytest.mark.parametrize(
    "source",
    [
        USUAL.replace("(x)\n", "(x)\n        else:\n            continue\n"),
        USUAL.replace("    out = []", "    found = 0\n    out = []"),
        USUAL.replace("x > b", "b < x"),
    ],
    ids=["needless continue", "unused variable", "order of operands"],
)
def test_among_equal_solutions_a_renamed_copy_is_paired_with_its_source(compare, source):
    work = {f"usual{n}": USUAL.replace("out", f"out{n}").replace("x", f"x{n}") for n in range(5)}
    work |= {f"own{n}": own_work(n) for n in range(30)}
    copy = source.replace("out", "kept").replace("x", "item").replace("found", "seen")
    ranking = compare(work | {"y_source": source, "z_copy": copy}).ranking
    scores = {(a, b): score for a, b, score in ranking.every_pair(1000)}
    assert scores["y_source", "z_copy"] > max(scores["usual0", "z_copy"], scores["usual0", "usual1"])


@pytest.mark.parametrize("leftover", ["import {}", "'Written with {}.'", "{} = 0"])
def test_a_leftover_alone_makes_no_pair(compare, leftover):
    work = {f"own{n}": own_work(n) for n in range(30)}
    for name, code in ("math", ORIGINAL), ("os", "def f(a, b):\n    return sorted(set(a) - {b})[::2]\n"):
        work[name] = code.replace("):\n", f"):\n    {leftover.format(name)}\n", 1)
    assert compare(work).pairs == []


def test_two_copies_rank_below_their_pairs_with_the_source_but_equal_copies_all_rank_alike(compare):
    work = {f"own{n}": own_work(n) for n in range(30)}
    copies = {"b": ORIGINAL.replace("total", "acc"), "c": ORIGINAL.replace("seen", "kept")}
    first, second, last = compare(work | {"a": ORIGINAL} | copies).ranking.every_pair(3)
    assert last[:2] == ("b", "c") and 0.5 < last[2] < 0.9 * second[2]
    equal = compare(work | dict.fromkeys("abc", ORIGINAL)).ranking.every_pair(3)
    assert len({score for _, _, score in equal}) == 1 and equal[0][2] > first[2]


def test_a_notebook_matches_a_file_and_broken_code_matches_by_its_text(compare):
    work = {f"own{n}": own_work(n) for n in range(5)}
    cells = notebook("!pip install numpy", "def broken(:", f"%%time\n{DISGUISED}")
    assert compare(work | {"a": ORIGINAL, "b": cells}).pairs[0][:2] == ("a", "b")
    assert compare(work | {"a": ORIGINAL, "b": ORIGINAL + "oops ("}).pairs[0][:2] == ("a", "b")


def test_the_starter_is_no_evidence_even_if_only_two_kept_it(compare):
    starter = ORIGINAL.replace("def f", "def given") + "def f(a, b): ...\n"
    work = {"a": starter.replace("...", "return -a"), "b": starter.replace("...", "print(b)"), "c": starter}
    found = compare(work | {"d": own_work(1), "e": ""}, starter)
    assert found.pairs == []
    assert list(found.notes())[-2:] == [
        "Left out, with nothing but the starter: c.",
        "Left out, with no code that can be read: e.",
    ]


def test_a_task_that_most_solve_alike_is_too_short_to_tell(compare):
    found = compare({f"usual{n}": USUAL for n in range(20)} | {f"own{n}": own_work(n) for n in range(10)})
    assert "too short to tell: 20 of 30 submissions" in next(found.notes())
    assert "too short to tell: 2 of 2" in next(
        compare({"a": "def f(a, b): return a[b] + 1", "b": REFERENCE}).notes()
    )


@pytest.mark.parametrize(
    "code",
    [
        "def f(a, b):\n" + "".join(f"    if a == {n}: return {n}\n" for n in range(1500)),
        "x = " + " + ".join(["f"] * 900),
        f"x = 0x{'f' * 5000}\nif 0x{'f' * 5000} - 0.5: x = 1",
        dedent("""
            class A(B, metaclass=M):
                async def m(self, *a, k=1, **z):
                    global q
                    async with a as (b, c):
                        try: del b[1:, ...]
                        except* E as e: raise X from e
                        finally: yield f"{c!r:>{k}}"
                    match a:
                        case [1, *r] | {"k": r} if (n := r): self.v: int = {**z, 1: lambda: n}
        """),
    ],
    ids=["many returns", "deep", "huge number", "rare syntax"],
)
def test_odd_code_is_compared_too(compare, code):
    assert compare({"a": code, "b": code, "c": USUAL}).pairs[0][:2] == ("a", "b")


def test_printing_counts_where_the_task_prints(make_challenge):
    fingerprinter = Fingerprinter(load_challenge(make_challenge("def f(a, b):\n    print(a)\n")))
    one, other = (fingerprinter.of([Piece("", f"def f(a, b): print(a {sign} b)")]) for sign in "+-")
    assert one.structure.keys() != other.structure.keys()
