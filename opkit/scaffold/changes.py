"""A set of changes to a tree that happens whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError


class NewFile(NamedTuple):
    content: bytes
    executable: bool = False


@dataclass
class Changes:
    created: dict[Path, NewFile] = field(default_factory=dict)
    edited: dict[Path, bytes] = field(default_factory=dict)
    """By the path before any move."""
    moved: dict[Path, Path] = field(default_factory=dict)
    """Files and folders, in the order in which they move."""
    notes: list[str] = field(default_factory=list)
    confirm: Callable[[], None] = field(default=lambda: None)
    """Looks at the changed tree, and raises to have the changes taken back."""

    def check(self) -> None:
        taken = [path for path in (*self.created, *self.moved.values()) if os.path.lexists(path)]
        if taken or len(set(self.moved.values())) < len(self.moved):
            listed = ", ".join(map(display_path, taken[:5] or self.moved.values()))
            raise OpkitError(f"nothing was changed, because this would overwrite {listed}")

    def apply(self) -> None:
        self.check()
        try:
            with ExitStack() as undo:
                for path, content in self.edited.items():
                    before = path.read_bytes()
                    _replace(path, content)
                    undo.callback(_replace, path, before)
                for path, file in self.created.items():
                    _create(path, file, undo)
                for old, new in self.moved.items():
                    os.rename(old, new)
                    undo.callback(os.rename, new, old)
                self.confirm()
                undo.pop_all()
        except OSError as error:
            place = display_path(Path(error.filename)) if error.filename else "a file"
            raise OpkitError(
                f"nothing was changed, because {place} cannot be written: {error.strerror}"
            ) from None

    def describe(self) -> Iterator[str]:
        """The edits as a unified diff, then what is created and moved."""
        from difflib import unified_diff

        for path, content in self.edited.items():
            before, after = (
                text.decode(errors="replace").splitlines() for text in (path.read_bytes(), content)
            )
            yield from unified_diff(before, after, display_path(path), display_path(path), n=0, lineterm="")
        yield from (f"create {display_path(path)}" for path in self.created)
        yield from (f"move {display_path(old)} -> {new.name}" for old, new in self.moved.items())


def _create(path: Path, file: NewFile, undo: ExitStack) -> None:
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if file.executable else 0o666)
    undo.callback(os.unlink, path)
    with open(descriptor, "wb") as stream:
        stream.write(file.content)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _replace(path: Path, content: bytes) -> None:
    """A full disk leaves the old content in place."""
    path = path.resolve()
    descriptor, staged = tempfile.mkstemp(dir=path.parent, prefix=".opkit-")
    try:
        with open(descriptor, "wb") as stream:
            stream.write(content)
        shutil.copymode(path, staged)
        os.replace(staged, path)
    finally:
        Path(staged).unlink(missing_ok=True)
