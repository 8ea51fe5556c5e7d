"""Lays files out in a folder, and removes a folder whatever a submission has made of it."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        if ".." in path.parts[len(folder.parts) :] or not path.is_relative_to(folder):
            raise ValueError(f"{name!r} is outside the folder")
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def remove_folder(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        # Unlike rmtree, these cope with any depth and with folders that deny their owner.
        if sys.platform != "win32" and folder.exists():
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, folder], check=False, stderr=subprocess.DEVNULL)
