"""What changes about a file when it is written or replaced."""

from __future__ import annotations

import os
import time
from pathlib import Path

Stamp = tuple[int, ...]
"""It ends in the time of the last change. Empty for a file that is missing."""

_COARSE_NANOSECONDS = 2 * 10**9
_TICK_NANOSECONDS = 20 * 10**6


def stamp_of(path: str | Path) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_settled(stamp: Stamp, since: int = 0) -> bool:
    """Whether any write after a time would show in it. That is a file's own time, or by default now."""
    if not stamp:
        return True
    # Some file systems count whole seconds, and the others lag by up to one of the kernel's ticks.
    latest = stamp[-1] if stamp[-1] % 10**9 else stamp[-1] + _COARSE_NANOSECONDS
    return latest < (since or time.time_ns() - _TICK_NANOSECONDS)
