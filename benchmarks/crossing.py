"""What it costs a test to reach the submission, timed inside the judge.

python benchmarks/crossing.py [--sandbox native]
"""

import tempfile
from pathlib import Path

import click

from grader import Grader, load_challenge
from grader.cli.options import sandbox_option
from sandbox.host.pool import Choice
from sandbox.protocol import CasePlan, Plan, RunJob

_REFERENCE = """
import numpy as np

def add(a, b): return a + b
def copy(value): return value.copy()
def rows(count): return [{"n": n, "half": n / 2} for n in range(count)]
def apply(function, count): return sum(map(function, range(count)))

class Counter:
    def __init__(self, items): self.count, self.items = 0, items
    def step(self): self.count += 1
"""
# name: (set-up, what is timed, repeats)
_MEASURES = {
    "a call with two numbers": ("", "add(1, 2)", 5000),
    "a call with two short lists": ("", "add([0.9, 0.8, 0.7], [1, 0, 1])", 5000),
    "a method on a handle": ("counter = Counter([])", "counter.step()", 5000),
    "the same, when it keeps a long list": (
        "big = [0] * 10**6; counter = Counter(big)",
        "counter.step()",
        5000,
    ),
    "1,000 callbacks": ("", "apply(lambda n: n, 1000)", 5),
    "a million floats there and back, as an array": ("array = np.random.rand(10**6)", "copy(array)", 21),
    "ten million, as an array": ("array = np.random.rand(10**7)", "copy(array)", 5),
    "a million, as a list": ("items = np.random.rand(10**6).tolist()", "copy(items)", 5),
    "10,000 dicts back": ("", "rows(10**4)", 11),
    "100,000 dicts back": ("", "rows(10**5)", 3),
    "a DataFrame of a million rows and five columns": (
        "frame = pd.DataFrame(np.random.rand(10**6, 4)).assign(site=pd.Categorical(['a', 'b'] * 500_000))",
        "copy(frame)",
        5,
    ),
}
_SETTINGS = 'title = "Crossing"\npackages = ["pandas"]\n[limits]\ntest_cpu_seconds = 60\nmemory_mb = 1024'
_HEAD = "import statistics, timeit, numpy as np, pandas as pd, pytest\nfrom solution import *\n"
# A failure's message is the one thing that a case hands back.
_CASE = """
def test_{number}():
    {set_up}
    pytest.fail(str(statistics.median(timeit.repeat(lambda: {timed}, number=1, repeat={repeats}))))
"""


@click.command(help=__doc__)
@sandbox_option
def main(sandbox: Choice) -> None:
    cases = [
        _CASE.format(number=number, set_up=set_up, timed=timed, repeats=repeats)
        for number, (set_up, timed, repeats) in enumerate(_MEASURES.values())
    ]
    files = {
        "challenge.toml": _SETTINGS,
        "test_hidden.py": _HEAD + "".join(cases),
    } | dict.fromkeys(("prompt.md", "starter.py", "reference.py"), _REFERENCE)
    with tempfile.TemporaryDirectory() as folder, Grader(sandbox, workers=1) as grader:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        challenge = load_challenge(folder)
        plan = CasePlan(mode="unchecked", allowed=None, needs_hidden_files=False, spare_seconds=0, spare_mb=0)
        job = RunJob(
            program=challenge.reference.program, seed=0, plan=Plan(cases=[plan] * len(cases), folder=None)
        )
        ran = grader.pool.run(challenge.suite, job)
    for name, case in zip(_MEASURES, ran.facts["cases"], strict=True):
        click.echo(f"{1000 * float(case['message']):9.3f} ms  {name}")


if __name__ == "__main__":
    main()
