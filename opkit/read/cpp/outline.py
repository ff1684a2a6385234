"""What a C++ file may give the compiler, whatever its headers and the build define."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import Location
from opkit.read.cpp.comments import blank_comments, blank_literals
from opkit.read.cpp.source import File
from opkit.read.text import locate

_DIRECTIVE = re.compile(rb"\#[ \t]*(\w*)([^\n]*)")
_CONDITION = re.compile(rb"\#[ \t]*(?:el)?if\b")
_CONSTANTS = {b"0": False, b"false": False, b"1": True, b"true": True}


class Outline(NamedTuple):
    file: File
    text: bytes
    """Comments, literals and `#if 0` branches are blank."""
    code: bytes
    """Directives are blank too, but for their `#`."""
    defines: list[bytes]
    """The text after each `#define`."""

    def locate(self, offset: int) -> Location:
        return locate(*self.file, offset)


def outline(path: Path, content: bytes) -> Outline:
    file, text = blank_comments(path, content)
    plain = blank_literals(text)
    live, code = bytearray(plain), bytearray(plain)
    defines = []
    # For each open `#if`: whether its present branch may be compiled, and whether a later one may.
    conditionals: list[tuple[bool, bool]] = []
    position = 0
    for directive in _directives(plain):
        name, rest = directive[1], directive[2].strip()
        is_live = not conditionals or conditionals[-1][0]
        start, position = directive.start() + 1 if is_live else position, directive.end()
        code[start:position] = b" " * (position - start)
        if not is_live:
            # The condition of an `#elif` still counts.
            end = directive.start() if name == b"elif" else position
            live[start:end] = code[start:end]
        if name == b"define" and is_live:
            defines.append(text[directive.start(2) : position].strip())
        elif name == b"endif":
            del conditionals[-1:]
        elif name.startswith((b"if", b"el")):
            is_open = conditionals.pop()[1] if name.startswith(b"el") and conditionals else is_live
            value = _CONSTANTS.get(rest.strip(b"( )"))
            conditionals.append((is_open and value is not False, is_open and value is not True))
    return Outline(file, bytes(live), bytes(code), defines)


def _directives(code: bytes) -> Iterator[re.Match[bytes]]:
    for match in _DIRECTIVE.finditer(code):
        if not code[code.rfind(b"\n", 0, match.start()) + 1 : match.start()].strip():
            yield match


def is_plain_code(content: bytes, offset: int) -> bool:
    """A quick test that `outline` would keep the text at an offset as code. False means that it may not."""
    line = content.rfind(b"\n", 0, offset) + 1
    if content[line:offset].strip() or b"\\" in content[max(line - 3, 0) : line]:
        return False
    opening = content.rfind(b"/*", 0, offset)
    if opening >= 0 and content.find(b"*/", opening + 2, offset) < 0:
        return False
    return not _CONDITION.search(content, 0, offset) and content.find(b'R"(', 0, offset) < 0
