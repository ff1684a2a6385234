"""A C++ file without its comments, or the reason why it cannot be read. Blanks keep every offset."""

from __future__ import annotations

import re
from pathlib import Path

from opkit.model.cpp_text import LITERAL, NOT_CODE
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_SOURCE_BYTES
from opkit.read.cpp.source import File
from opkit.read.text import locate, read_bytes


def read_code(path: Path) -> tuple[File, bytes]:
    """The file, and its text with comments and line splices turned into as many spaces."""
    return blank_comments(path, read_bytes(path, MAX_SOURCE_BYTES))


def blank_comments(path: Path, content: bytes) -> tuple[File, bytes]:
    """As `read_code`, for a file that has been read. The result has no byte order mark and no CR."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in content:
        raise ReadError(Location(path), "the file is not UTF-8 text", "Save it as UTF-8.")

    def blank(match: re.Match[bytes]) -> bytes:
        text = match[0]
        if text[0] not in b"/\\":
            return text
        if text.startswith(b"/*") and (len(text) < 4 or not text.endswith(b"*/")):
            raise ReadError(locate(path, content, match.start()), "this comment is never closed")
        if text.startswith(b"//") and b"\\\n" in text and "\ufffd\\\n" in text.decode(errors="replace"):
            message = "this comment ends in a GBK character that compilers take for a line continuation"
            raise ReadError(locate(path, content, match.start()), message, "Save the file as UTF-8.")
        return b" " * len(text)

    return File(path, content), NOT_CODE.sub(blank, content)


def blank_literals(code: bytes) -> bytes:
    """Empties the strings and characters of a text that has no comments."""
    return re.sub(LITERAL, lambda match: b'""'.ljust(len(match[0]))[: len(match[0])], code)
