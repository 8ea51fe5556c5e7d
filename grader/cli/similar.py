"""grader similar"""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from grader.batch.folder import SIMILAR
from grader.challenge.model import Challenge, load_challenge
from grader.cli.batch import lms_option
from grader.cli.output import text_or_json_option
from grader.errors import InputError, Rejected
from grader.formats.escaping import visible
from grader.formats.wording import some
from grader.lms.download_names import Lms
from grader.lms.downloads import Download, open_download
from grader.notices import notify
from grader.similarity import page
from grader.similarity.comparison import CAUTION, PAIRS, ClassComparison
from grader.submission.model import Submission

_PRINTED = 20


@click.command("similar")
@click.argument("challenge")
@click.argument("submissions", type=click.Path(exists=True, path_type=Path))
@text_or_json_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"A folder for {SIMILAR}: each pair side by side.",
)
@click.option(
    "--top", type=click.IntRange(1, 5000), help=f"How many pairs.  [default: {PAIRS}, or {_PRINTED} as text]"
)
@lms_option
def similar_command(
    challenge: str, submissions: Path, format_name: str, out: Path | None, top: int | None, lms: Lms | None
) -> None:
    """Rank the pairs in SUBMISSIONS (a folder, or an LMS's download) by how alike their code is.

    It runs no code and changes no grade. Exits with 0 whatever it finds, and 2 for wrong usage.
    """
    loaded = load_challenge(challenge)
    for folder in (submissions, loaded.folder):
        if out and out.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"--out lies in {folder}, and the page holds students' work. Choose another.")
    with open_download(submissions, lms) as download:
        comparison = ClassComparison(loaded, _read(download, loaded), top or PAIRS)
    notes = [*download.warnings, *comparison.notes()]
    if download.unmatched:
        notes.append(f"Left out, as they belong to no student: {some(download.unmatched)}.")
    if out:
        _write(out, page.render(comparison, {e.student: page.StudentLabel(e.name) for e in download.entries}))
    if format_name == "json":
        every = comparison.ranking.every_pair(top or PAIRS)
        click.echo(json.dumps([{"a": a, "b": b, "score": score} for a, b, score in every], indent=2))
        for note in notes:
            notify(visible(note))
        return
    click.echo(visible("\n".join([comparison.summary, *notes])))
    if pairs := comparison.pairs[: top or _PRINTED]:
        width = max(len(student) for pair in pairs for student in (pair.a, pair.b))
        click.echo(f"\nscore  {'students':{2 * width + 2}}  others as alike")
        for a, b, score, others in pairs:
            click.echo(
                visible(
                    f"{score:5.2f}  {f'{a:{width}}  {b}':{max(2 * width + 2, 8)}}  {some(others)}".rstrip()
                )
            )
        click.echo(f"\n{CAUTION}")
        click.echo(f"See them side by side in {out / SIMILAR}." if out else "--out shows them side by side.")


def _read(download: Download, challenge: Challenge) -> Iterator[tuple[str, Submission | Rejected]]:
    for entry in download.entries:
        try:
            yield entry.student, entry.load(challenge.modules, challenge.starter)
        except Rejected as reason:
            yield entry.student, reason


def _write(out: Path, html: str) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / SIMILAR).write_text(html, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{out / SIMILAR} cannot be written: {error.strerror}.") from None
