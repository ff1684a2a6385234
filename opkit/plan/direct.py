"""The files of a direct-launch kernel: its source, and every header of the user's that it can reach."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from opkit.plan.records import DIRECT_ROOT, DirectSources
from opkit.plan.staging import Layout, Stage
from opkit.read.includes.files import SourceFiles
from opkit.read.includes.predefined import Predefined
from opkit.read.includes.resolver import Resolver
from opkit.read.includes.search import OUTSIDE, Found, Search

_TEXT_NAME = "kernel.asc"
_TEXT_PATH = f"\0/{_TEXT_NAME}"


class _Snapshot(SourceFiles):
    """Remembers what it read, so that a build holds exactly what was followed."""

    def __init__(self) -> None:
        super().__init__()
        self.contents: dict[str, bytes] = {}

    def read(self, path: str) -> bytes:
        if path not in self.contents:
            self.contents[path] = super().read(path)
        return self.contents[path]

    def find(self, folder: str, name: str) -> str:
        return "" if folder == os.path.dirname(_TEXT_PATH) else self.file(f"{folder}/{name}")


class _DirectSearch(Search):
    """The compiler runs here and now, so it is the judge of a header that is not the user's."""

    def on_path(self, name: str) -> Found | None:
        return super().on_path(name) or OUTSIDE


def gather(
    source: Path | bytes, include_folders: Sequence[Path], defines: Mapping[str, str]
) -> DirectSources:
    files = _Snapshot()
    folders = [files.folder(str(folder)) for folder in include_folders]
    if isinstance(source, bytes):
        entry, files.contents[_TEXT_PATH] = _TEXT_PATH, source
    else:
        entry = files.file(str(source)) or str(source)
    predefined = Predefined((f"-D{name}={value}" for name, value in defines.items()), npu_arch=0)
    reach = Resolver(_DirectSearch(files, folders, predefined)).follow(entry)
    on_disk = [path for path in reach.links if path != _TEXT_PATH]
    base = os.path.commonpath([*map(os.path.dirname, on_disk), *folders] or ["/"])

    def name_of(path: str) -> str:
        return _TEXT_NAME if path == _TEXT_PATH else f"{DIRECT_ROOT}/{os.path.relpath(path, base)}"

    stage = Stage()
    staged = stage.add(reach, Layout(DIRECT_ROOT, name_of))
    further = stage.settle(staged)
    named = [os.path.dirname(name_of(f"{folder}/_")) for folder in folders]
    return DirectSources(
        staged.name,
        {name: files.read(item) if isinstance(item, str) else item for name, item in stage.files.items()},
        {name_of(path): Path(path) for path in on_disk},
        list(dict.fromkeys([*named, *further])),
    )
