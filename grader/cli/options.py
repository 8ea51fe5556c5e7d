"""What the commands that run others' code have in common."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from grader.challenge import catalog
from grader.notices import notify
from sandbox.host.pool import Choice, Needs, Pool

if TYPE_CHECKING:
    from grader.report import AnyReport

sandbox_option = click.option(
    "--sandbox",
    type=click.Choice(["auto", "docker", "native", "unsafe"]),
    default="auto",
    show_default=True,
    envvar="GRADER_SANDBOX",
    help="auto takes Docker, else native (Linux). unsafe confines nothing: use it only on your own code.",
)
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="Fixes the random cases.")
min_percent_option = click.option(
    "--min-percent",
    type=click.FloatRange(0, 100),
    default=100,
    show_default=True,
    help="Exit with 1 below this.",
)


@contextmanager
def warm_pool(sandbox: Choice, challenge: str, workers: int | None = None) -> Iterator[Pool]:
    """Starts a sandbox at once, so that it comes up while the caller imports the rest of the grader."""
    settings = catalog.read_toml(catalog.find(challenge) / catalog.CONFIG_FILE)
    pool = Pool(sandbox, workers, notify)
    try:
        # An image is built only for packages that have been checked. Loading the challenge names any fault.
        with suppress(AttributeError):
            if not settings.get("packages"):
                memory_mb = settings.get("limits", {}).get("memory_mb", 0)
                pool.warm(Needs.of((), memory_mb if isinstance(memory_mb, int) else 0))
        yield pool
    finally:
        pool.close()


def exit_code(report: "AnyReport", min_percent: float) -> int:
    if report.status == "grader_error":
        return 2 if getattr(report, "error_kind", None) == "challenge_load" else 3
    return 0 if report.percent is not None and report.percent >= min_percent else 1
