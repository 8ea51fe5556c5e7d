"""Remembers what was worked out about one version of a challenge, in memory and on disk."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from sandbox.host.image import contents_digest


class Memo:
    """Values are JSON: positions of cases and digests, never a test's data."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._locks: defaultdict[str, Lock] = defaultdict(Lock)

    def get(self, key: str, work_out: Callable[[], Any]) -> Any:
        """A value of None is not kept."""
        with self._locks[key]:
            if self._values.get(key) is None:
                self._values[key] = _from_disk(key, work_out)
            return self._values[key]


def _from_disk(key: str, work_out: Callable[[], Any]) -> Any:
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("GRADER_CACHE") or user_cache_path("challenge-grader"))
    path = folder / f"{hashlib.sha256(f'{contents_digest()} {key}'.encode()).hexdigest()}.json"
    # A file that another process is still writing does not parse, and is worked out again.
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    value = work_out()
    if value is not None:
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.write_text(json.dumps(value), encoding="utf-8")
    return value
