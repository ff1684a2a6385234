"""Replacing and removing a folder so that nobody sees half of it."""

from __future__ import annotations

import ctypes
import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opkit.model.cann_folders import host_architecture
from opkit.model.durability import flush

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
# By number, because glibc before 2.28 has no function for it.
_RENAMEAT2 = {"x86_64": 316, "aarch64": 276}


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keep other installers out of the folder's parent, and clear away what a killed one left."""
    descriptor = os.open(folder.parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        _recover(folder)
        try:
            yield
        finally:
            _recover(folder)
    finally:
        os.close(descriptor)


def staging_folder(folder: Path) -> Path:
    """Beside the folder, so that a rename can put it in place. CANN loads only the folders it is told of."""
    return folder.with_name(f".{folder.name}.opkit-staging")


def replace_with_staged(folder: Path) -> None:
    staged = staging_folder(folder)
    # Otherwise a power failure can keep the new names, and lose the contents of both trees.
    for parent, _, names in os.walk(staged):
        files = (Path(parent, name) for name in names)
        flush([*(file for file in files if _can_flush(file)), Path(parent)])
    if not os.path.lexists(folder):
        os.rename(staged, folder)
    elif not _exchange(staged, folder):
        os.rename(folder, _backup(folder))
        os.rename(staged, folder)
    flush([folder.parent])


def discard(folder: Path) -> None:
    os.rename(folder, staging_folder(folder))
    flush([folder.parent])


def _can_flush(file: Path) -> bool:
    """What a user added may be a link, a pipe or unreadable."""
    return stat.S_ISREG(file.lstat().st_mode) and os.access(file, os.R_OK)


def _backup(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.opkit-previous")


def _recover(folder: Path) -> None:
    _remove(staging_folder(folder))
    if os.path.lexists(_backup(folder)):
        # Renamed before it is deleted, so that a backup is always whole.
        os.rename(_backup(folder), staging_folder(folder) if os.path.lexists(folder) else folder)
        _remove(staging_folder(folder))


def _exchange(first: Path, second: Path) -> bool:
    """Swap two names in one step. False where the system or the file system, such as NFS, cannot."""
    number = _RENAMEAT2.get(host_architecture())
    if number is None or os.uname().sysname != "Linux":
        return False
    here = ctypes.c_long(_AT_FDCWD)
    arguments = (here, os.fsencode(first), here, os.fsencode(second), ctypes.c_long(_RENAME_EXCHANGE))
    return bool(ctypes.CDLL(None).syscall(ctypes.c_long(number), *arguments) == 0)


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    # CANN's installer leaves folders that their owner cannot write to.
    for parent, _, _ in os.walk(path):
        if not os.access(parent, os.W_OK):
            os.chmod(parent, stat.S_IRWXU)
    shutil.rmtree(path)
