"""The lock of a project, and what happens to a change that was cut short."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

JOURNAL = ".opkit-journal"

_held: ContextVar[frozenset[str]] = ContextVar("held", default=frozenset())


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Waits for other commands that change the project. Hold it from the first read to the last write."""
    place = os.path.realpath(root)
    if place in _held.get():
        yield
        return
    descriptor = os.open(root, os.O_RDONLY)
    token = _held.set(_held.get() | {place})
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.path.lexists(root / JOURNAL):
            from opkit.edits.journal import recover

            recover(root)
        yield
    finally:
        _held.reset(token)
        os.close(descriptor)


def settle(folder: Path) -> None:
    """Makes sure that nobody reads half of a change, wherever above the folder its project begins."""
    for place in (folder, *folder.parents):
        try:
            owner = os.lstat(f"{place}/{JOURNAL}").st_uid
        except OSError:
            continue
        # Anyone can leave a file in a folder such as /tmp.
        if place == folder or owner == os.geteuid():
            with locked(place):
                pass
