"""An extension's files in the user's tree."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from opkit.edits.changes import Change, Changes
from opkit.extension.sources import MARK, Extension
from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError

_SUFFIXES = (".cpp", ".h", ".cmake")


class FolderUpdate(NamedTuple):
    changes: list[Change]
    outdated: list[Path]
    """Files that an earlier `opkit bind` wrote, and that the extension no longer has."""

    def apply(self, root: Path) -> None:
        Changes(root).add(self.changes).apply()
        for path in self.outdated:
            path.unlink()


def plan_update(extension: Extension, folder: Path) -> FolderUpdate:
    changes = []
    for name, content in extension.files.items():
        path = folder / name
        old = path.read_bytes() if path.exists() else None
        if old is not None and not _is_ours(old):
            message = f"{display_path(path)} would be overwritten, and `opkit bind` did not write it"
            raise OpkitError(message, "Give the extension a folder of its own, with --output.")
        # A checkout may have changed the line ends.
        if old is None or old.replace(b"\r\n", b"\n") != content:
            changes.append(Change(path, old, content))
    found = (*folder.glob("*"), *folder.glob("opkit/*/*"))
    others = (
        path
        for path in found
        if path.suffix in _SUFFIXES and path.relative_to(folder).as_posix() not in extension.files
    )
    return FolderUpdate(
        changes, sorted(path for path in others if path.is_file() and _is_ours(path.read_bytes()))
    )


def _is_ours(content: bytes) -> bool:
    return content.partition(b"\n")[0].rstrip().endswith(MARK.rstrip())
