"""grader doctor"""

import json
import sys
from contextlib import closing
from typing import Any

import click

from grader import __version__
from grader.cli.output import text_or_json_option
from grader.notices import notify
from sandbox.host.box import Backend
from sandbox.host.image import base_image, image_tag
from sandbox.host.pool import Needs, Pool
from sandbox.protocol import SandboxError


@click.command("doctor")
@text_or_json_option
def doctor_command(format_name: str) -> None:
    """Start each sandbox, run its self-test and show what it enforces. Exits with 3 if neither works."""
    backends = {"docker": _examine("docker"), "native": _examine("native")}
    chosen = next((name for name, facts in backends.items() if facts["available"]), None)
    if format_name == "json":
        summary = {
            "version": __version__,
            "sandbox": chosen,
            "image": image_tag(),
            "base_image": base_image(),
        }
        click.echo(json.dumps(summary | backends, indent=2))
    else:
        click.echo(f"grader  {__version__}\nimage   {image_tag()}, on {base_image()}")
        for name, facts in backends.items():
            if facts["available"]:
                versions = ", ".join(f"{package} {version}" for package, version in facts["versions"].items())
                click.echo(f"{name}  ready ({versions})\n        enforces: {', '.join(facts['enforces'])}")
            else:
                click.echo(f"{name}  not available. {facts['reason']}")
        advice = "Install and start Docker, or use Linux 5.13 or newer with libseccomp2."
        click.echo(f"auto    takes {chosen}" if chosen else f"auto    has nothing to take. {advice}")
    sys.exit(0 if chosen else 3)


def _examine(backend: Backend) -> dict[str, Any]:
    with closing(Pool(backend, 1, notify)) as pool:
        try:
            return {"available": True, **pool.describe(Needs())}
        except SandboxError as error:
            return {"available": False, "reason": str(error)}
