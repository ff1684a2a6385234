"""Making writes outlast a power failure."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable
from pathlib import Path


def flush(paths: Iterable[Path]) -> None:
    """A file's content, or a folder's names."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            # Some shared file systems cannot flush a folder.
            if error.errno != errno.EINVAL:
                raise
        finally:
            os.close(descriptor)
