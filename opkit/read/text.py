"""The one way in which users' files are read."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from opkit.model import fs
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_FILE_BYTES


def read_bytes(path: Path | str, limit: int = MAX_FILE_BYTES) -> bytes:
    fs.note(fs.Question.CONTENT, path)
    try:
        # Without blocking, as the path may be a named pipe.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise ReadError(Location(Path(path)), "this is not a regular file")
            if status.st_size > limit:
                size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
                raise ReadError(Location(Path(path)), f"the file is larger than the limit of {size}")
            content = os.read(descriptor, status.st_size)
            while len(content) < status.st_size and (more := os.read(descriptor, status.st_size)):
                content += more
            return content
        finally:
            os.close(descriptor)
    except OSError as error:
        raise ReadError(Location(Path(path)), f"cannot read the file: {error.strerror}") from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The file as UTF-8, without a byte order mark."""
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        location = locate(path, error.object, error.start)
        raise ReadError(location, "the file is not UTF-8", "Save it as UTF-8.") from None


def locate(path: Path, content: bytes, offset: int) -> Location:
    """The line and column of a byte."""
    line_start = content.rfind(b"\n", 0, offset) + 1
    column = len(content[line_start:offset].decode("utf-8-sig", "replace")) + 1
    return Location(path, content.count(b"\n", 0, offset) + 1, column)
