"""Imports modules from one archive of bytecode, which is written as the image is built.

An import makes half a dozen calls to the file system, and a new container's can be slow. The order of
`sys.path` and each module's `__file__` stay as they are. A module that is not archived is imported as usual.
"""

import marshal
import mmap
import sys
from importlib import machinery
from importlib.machinery import ExtensionFileLoader, FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType

_ARCHIVE = f"{__file__.removesuffix('.py')}.archive"
_USUAL_LOADERS = (
    (ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)
_archived: dict[str, memoryview] = {}
"""Marshalled code, by the module's path. An extension module has a path and no code."""


class ArchiveLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        return marshal.loads(_archived[self.path]) if self.path in _archived else super().get_code(fullname)


class _Finder(FileFinder):
    """Finds an archived module without listing its folder."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        stem = f"{self.path}/{fullname.rpartition('.')[2]}"
        for suffix in ("/__init__.py", *machinery.EXTENSION_SUFFIXES, ".py"):
            if (path := stem + suffix) in _archived:
                loader = ArchiveLoader if _archived[path] else ExtensionFileLoader
                return spec_from_file_location(fullname, path, loader=loader(fullname, path))
        return super().find_spec(fullname, target)


def use_archive() -> None:
    """Has later imports use the archive. Outside the image there is none."""
    try:
        # Not by pathlib, which is yet to be imported.
        with open(_ARCHIVE, "rb") as file:  # noqa: PTH123
            places = marshal.loads(file.read(int.from_bytes(file.read(4))))
            # Mapped, so that a fork has no more memory to copy.
            code = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[file.tell() :]
    except FileNotFoundError:
        return
    _archived.update({path: code[start:end] for path, start, end in places})
    for folder in {path.rpartition("/")[0] for path in _archived}:
        sys.path_importer_cache[folder] = _Finder(folder, *_USUAL_LOADERS)


def write_archive() -> None:
    """Archives every module that this process has imported from a file."""
    places, code = [], bytearray()
    for module in list(sys.modules.values()):
        loader, start = getattr(module, "__loader__", None), len(code)
        if type(loader) is SourceFileLoader:
            code += marshal.dumps(loader.get_code(loader.name))
        if type(loader) is SourceFileLoader or type(loader) is ExtensionFileLoader:
            places.append((loader.path, start, len(code)))
    index = marshal.dumps(places)
    with open(_ARCHIVE, "wb") as file:  # noqa: PTH123
        file.write(len(index).to_bytes(4) + index + code)
