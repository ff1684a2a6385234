"""A set of changes to a project: shown as a diff, or made whole."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opkit.edits.lock import locked
from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError

if TYPE_CHECKING:
    from opkit.edits.steps import Step


class NewFile(NamedTuple):
    content: bytes
    executable: bool = False


class Change(NamedTuple):
    """Of one file."""

    path: Path
    old: bytes | None
    """What the change was worked out from. None for a new file."""
    new: bytes
    summary: str = ""

    def diff(self, context: int = 3) -> bytes:
        """In the form that `git apply` and `patch -p1` take."""
        from difflib import diff_bytes, unified_diff

        name = os.fsencode(display_path(self.path)).lstrip(b"/")
        old, new = (_lines(content) for content in (self.old or b"", self.new))
        source = b"/dev/null" if self.old is None else b"a/" + name
        lines = diff_bytes(unified_diff, old, new, source, b"b/" + name, n=context)
        return b"".join(
            line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
        )


@dataclass
class Changes:
    root: Path
    created: dict[Path, NewFile] = field(default_factory=dict)
    edited: dict[Path, Change] = field(default_factory=dict)
    """By the path before any move, as are links."""
    relinked: dict[Path, str] = field(default_factory=dict)
    """Symbolic links, each with its new target."""
    moved: dict[Path, Path] = field(default_factory=dict)
    """Files and folders, in the order in which they move."""
    notes: list[str] = field(default_factory=list)
    confirm: Callable[[], None] = field(default=lambda: None)
    """Looks at the changed tree, and raises to have the changes taken back."""

    def add(self, changes: Iterable[Change]) -> Changes:
        for change in changes:
            if change.old is None:
                self.created[change.path] = NewFile(change.new)
            elif change.new != change.old:
                self.edited[change.path] = change
        return self

    def check(self) -> None:
        taken = [path for path in (*self.created, *self.moved.values()) if os.path.lexists(path)]
        if taken or len(set(self.moved.values())) < len(self.moved):
            listed = ", ".join(map(display_path, taken[:5] or self.moved.values()))
            raise OpkitError(f"nothing was changed, because this would overwrite {listed}")

    def apply(self) -> None:
        if not (self.created or self.edited or self.moved):
            return
        from opkit.edits import journal

        with locked(self.root):
            self.check()
            journal.run(self.root, list(self._steps()), self.confirm)

    def describe(self) -> Iterator[str]:
        """The edits as a unified diff, then what is created, linked and moved."""
        for change in self.edited.values():
            yield from change.diff(context=0).decode(errors="replace").splitlines()
        yield from (f"create {display_path(path)}" for path in self.created)
        yield from (f"link {display_path(path)} -> {target}" for path, target in self.relinked.items())
        yield from (f"move {display_path(old)} -> {new.name}" for old, new in self.moved.items())

    def _steps(self) -> Iterator[Step]:
        from opkit.edits.steps import Create, MakeFolder, Move, Relink, Write

        for path, old, new, _ in _once_each(self.edited.values(), _file_number):
            # The superuser may write anything, so the mode is asked too.
            if not os.access(path, os.W_OK) or not os.stat(path).st_mode & 0o222:
                raise OpkitError(f"nothing was changed, because {display_path(path)} is read-only")
            yield Write(path, old or b"", new)
        for path, target in self.relinked.items():
            status = os.lstat(path)
            yield Relink(path, os.readlink(path), target, status.st_uid, status.st_gid)
        folders = {folder for path in self.created for folder in path.parents}
        yield from (MakeFolder(folder) for folder in sorted(folders) if not os.path.lexists(folder))
        new_files = (Change(path, None, file.content) for path, file in self.created.items())
        for path, _, content, _ in _once_each(new_files, os.path.realpath):
            yield Create(path, content, 0o777 if self.created[path].executable else 0o666)
        yield from (Move(old, new) for old, new in self.moved.items())


def _once_each(changes: Iterable[Change], identity: Callable[[Path], object]) -> Iterator[Change]:
    """Through links, one file may have several names."""
    seen: dict[object, Change] = {}
    for change in changes:
        first = seen.setdefault(identity(change.path), change)
        if first is change:
            yield change
        elif first.new != change.new:
            names = f"{display_path(first.path)} and {display_path(change.path)}"
            message = f"nothing was changed, because {names} are one file, and need different contents"
            raise OpkitError(message, "Replace the link with a copy.")


def _file_number(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _lines(content: bytes) -> list[bytes]:
    *whole, last = content.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])
