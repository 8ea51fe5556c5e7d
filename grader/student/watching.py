"""Notices when a work folder changes. Polling also works on network drives and mounted folders."""

import os
import time
from contextlib import suppress
from pathlib import Path

from grader.submission.clutter import is_clutter

Snapshot = dict[Path, tuple[int, int]]
_POLL_SECONDS = 0.15


def snapshot(folder: Path) -> Snapshot:
    files: Snapshot = {}
    for parent, folders, names in os.walk(folder):
        siblings = {*folders, *names}
        folders[:] = [name for name in folders if not is_clutter(name, siblings)]
        for path in (Path(parent, name) for name in names if not is_clutter(name, siblings)):
            with suppress(OSError):
                status = path.stat()
                files[path] = (status.st_mtime_ns, status.st_size)
    return files


def wait_for_change(folder: Path, seen: Snapshot) -> Snapshot:
    """Returns once the folder differs from `seen` and has settled, as editors save in several steps."""
    last = seen
    while (now := snapshot(folder)) == seen or now != last:
        last = now
        time.sleep(_POLL_SECONDS)
    return now
