"""`grader batch` on a class's own submissions, beside `docker run` + pytest on a sample of them.

    python benchmarks/real_class.py ASSIGNMENT...

An assignment is a folder with `challenge/`, whose cases are worth a point each, and `submissions/`, with one
.py file a student. The baseline has no limits, so its sample leaves out those that ran into one.
"""

import csv
import os
import random
import tempfile
from pathlib import Path

import click
from baseline import in_docker
from overall import GRADER, command_seconds

from grader.batch.attention import ConcernKind
from sandbox.host.pool import default_size


@click.command(help=__doc__)
@click.argument("assignments", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--baseline", "sample", default=12, show_default=True, help="How many of each it grades.")
@click.option("--jobs", default=default_size(), show_default=True)
def main(assignments: tuple[Path, ...], sample: int, jobs: int) -> None:
    ours = usual = 0.0
    for folder in assignments:
        challenge, submissions = folder / "challenge", folder / "submissions"
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["GRADER_CACHE"] = f"{scratch}/cache"
            flags = [f"--out={scratch}/out", f"--jobs={jobs}", "--sandbox=docker"]
            seconds = command_seconds(GRADER, "batch", challenge, submissions, *flags)
            with Path(scratch, "out/grades.csv").open(encoding="utf-8-sig") as grades:
                rows = list(csv.DictReader(grades))
        scores = {row["student"]: row["score"] for row in rows if ConcernKind.LIMIT not in row["note"]}
        drawn = random.Random(0).sample(sorted(scores), min(sample, len(scores)))
        baseline = in_docker(challenge, [submissions / f"{student}.py" for student in drawn], jobs)
        differing = [name for name, cases in baseline.passed.items() if cases != float(scores[name] or 0)]
        ours, usual = ours + seconds, usual + baseline.seconds_each * len(rows)
        click.echo(
            f"{folder.name}: {len(rows)} submissions, {len(rows) - len(scores)} at a limit; "
            f"{1000 * seconds / len(rows):.1f} ms each against {1000 * baseline.seconds_each:.0f}; "
            f"scored otherwise by pytest: {', '.join(differing) or 'none'}"
        )
    click.echo(f"In all {ours:.0f} s, {usual / ours:.1f} times the baseline's speed.")


if __name__ == "__main__":
    main()
