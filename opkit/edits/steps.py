"""The steps of a change. Each can be taken back whether it ran wholly, in part or not at all."""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO, NamedTuple

from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError


class ChangedMeanwhileError(OpkitError):
    """Someone else has written to a path, so opkit leaves it alone."""

    def __init__(self, path: Path) -> None:
        message = f"nothing was changed, because {display_path(path)} has changed since it was read"
        super().__init__(message, "Run this again.")
        self.path = path


class Write(NamedTuple):
    """In place, so that the file keeps its mode, its owner, its attributes and all of its names."""

    path: Path
    old: bytes
    new: bytes

    def run(self) -> None:
        with open(self.path, "r+b", buffering=0) as file:
            # A link may lead here from another project, which has another lock.
            fcntl.flock(file, fcntl.LOCK_EX)
            if file.readall() != self.old:
                raise ChangedMeanwhileError(self.path)
            fill(file, self.new)

    def undo(self) -> None:
        content = self.path.read_bytes() if self.path.is_file() else None
        if content == self.old:
            return
        if content is None or not _is_between(content, self.old, self.new):
            raise ChangedMeanwhileError(self.path)
        with open(self.path, "r+b", buffering=0) as file:
            fill(file, self.old)


class MakeFolder(NamedTuple):
    path: Path

    def run(self) -> None:
        self.path.mkdir(exist_ok=True)

    def undo(self) -> None:
        if self.path.is_dir() and not os.listdir(self.path):
            self.path.rmdir()


class Create(NamedTuple):
    path: Path
    content: bytes
    mode: int

    def run(self) -> None:
        try:
            descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, self.mode)
        except FileExistsError:
            raise ChangedMeanwhileError(self.path) from None
        with open(descriptor, "wb", buffering=0) as file:
            fill(file, self.content)

    def undo(self) -> None:
        if os.path.lexists(self.path):
            if not (self.path.is_file() and _is_between(self.path.read_bytes(), b"", self.content)):
                raise ChangedMeanwhileError(self.path)
            self.path.unlink()


class Relink(NamedTuple):
    path: Path
    old: str
    new: str
    owner: int
    group: int

    def run(self) -> None:
        if not self.path.is_symlink() or os.readlink(self.path) != self.old:
            raise ChangedMeanwhileError(self.path)
        self._point_at(self.new)

    def undo(self) -> None:
        target = os.readlink(self.path) if self.path.is_symlink() else None
        if target != self.old:
            if os.path.lexists(self.path) and target != self.new:
                raise ChangedMeanwhileError(self.path)
            self._point_at(self.old)

    def _point_at(self, target: str) -> None:
        self.path.unlink(missing_ok=True)
        os.symlink(target, self.path)
        with suppress(PermissionError):
            os.lchown(self.path, self.owner, self.group)


class Move(NamedTuple):
    path: Path
    target: Path

    def run(self) -> None:
        if os.path.lexists(self.target):
            raise ChangedMeanwhileError(self.target)
        os.rename(self.path, self.target)

    def undo(self) -> None:
        if not os.path.lexists(self.target):
            return
        if os.path.lexists(self.path):
            # The steps before this one name their files by the old path.
            old, new = display_path(self.path), display_path(self.target)
            message = f"a change that moved {old} to {new} cannot be taken back, because both exist now"
            raise OpkitError(message, f"Take what you need from {old}, and remove it.")
        os.rename(self.target, self.path)


Step = Write | MakeFolder | Create | Relink | Move


def fill(file: BinaryIO, content: bytes) -> None:
    done = 0
    while done < len(content):
        done += os.pwrite(file.fileno(), content[done:], done)
    os.ftruncate(file.fileno(), len(content))
    os.fsync(file.fileno())


def _is_between(content: bytes, old: bytes, new: bytes) -> bool:
    """Whether a write that was cut short can have left it. A power failure also leaves zeros."""
    shortest, longest = sorted((len(old), len(new)))
    places = zip(content, zip_longest(old, new), strict=False)
    return content == new or (
        shortest <= len(content) <= longest and all(not byte or byte in pair for byte, pair in places)
    )
