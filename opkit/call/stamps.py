"""What changes about a file when it is written or replaced."""

from __future__ import annotations

import os
from pathlib import Path

Stamp = tuple[int, ...]
"""It ends in the time of the last change. Empty for a file that is missing."""


def stamp_of(path: str | Path) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
