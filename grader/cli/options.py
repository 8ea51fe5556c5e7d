"""What the commands that run others' code have in common."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from grader.challenge import catalog
from grader.notices import notify
from sandbox.host.pool import Choice, Needs, Pool
from sandbox.host.pythons import PYTHONS

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

sandbox_option = click.option(
    "--sandbox",
    type=click.Choice(["auto", "docker", "native", "unsafe"]),
    default="auto",
    show_default=True,
    envvar="GRADER_SANDBOX",
    help="auto takes Docker, else native (Linux). unsafe confines nothing: use it only on your own code.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), help="How many run at once.  [default: one a core]"
)
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="Fixes the random cases.")


@contextmanager
def warm_pool(
    sandbox: Choice, challenge: str, workers: int | None = None, *, wait: bool = True, busy: bool = False
) -> Iterator[Pool]:
    """Starts a sandbox at once, so that it comes up while the caller imports the rest of the grader.

    Without `wait`, a container is left to remove itself, which takes it a moment.
    """
    # Importing makes many objects and next to no garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    settings = catalog.read_toml(catalog.find(challenge) / catalog.CONFIG_FILE)
    pool = Pool(sandbox, workers, notify, busy=busy)
    try:
        # An image is built only for packages that have been checked. Loading the challenge names any fault.
        with suppress(AttributeError):
            if not settings.get("packages") and settings.get("python") in (None, *PYTHONS):
                memory_mb = settings.get("limits", {}).get("memory_mb", 0)
                pool.warm(
                    Needs.of((), memory_mb if isinstance(memory_mb, int) else 0, settings.get("python"))
                )
        # The caller's imports would hold the start up at each step. Building an image takes longer than this.
        pool.wait_for_start(timeout=0.5)
        yield pool
    except BaseException:
        pool.close()
        raise
    pool.close(wait=wait or pool.backend != "docker")
    # A process that is about to exit has no need to free its objects.
    gc.freeze()
