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
_CONSTANTS = {b"0": False, b"false": False, b"1": True, b"true": True}


class Outline(NamedTuple):
    file: File
    code: bytes
    """Comments, literals, `#if 0` branches and directives are blank, but each directive keeps its `#`."""
    defines: list[bytes]
    """The text after each `#define`."""

    def locate(self, offset: int) -> Location:
        return locate(*self.file, offset)


def outline(path: Path, content: bytes) -> Outline:
    file, text = blank_comments(path, content)
    plain = blank_literals(text)
    code = bytearray(plain)
    defines = []
    # For each open `#if`: whether its present branch may be compiled, and whether a later one may.
    conditionals: list[tuple[bool, bool]] = []
    position = 0
    for directive in _directives(plain):
        name, rest = directive[1], directive[2].strip()
        is_live = not conditionals or conditionals[-1][0]
        start, position = directive.start() + 1 if is_live else position, directive.end()
        code[start:position] = b" " * (position - start)
        if name == b"define" and is_live:
            defines.append(text[directive.start(2) : position].strip())
        elif name == b"endif":
            del conditionals[-1:]
        elif name.startswith((b"if", b"el")):
            is_open = conditionals.pop()[1] if name.startswith(b"el") and conditionals else is_live
            value = _CONSTANTS.get(rest.strip(b"( )"))
            conditionals.append((is_open and value is not False, is_open and value is not True))
    return Outline(file, bytes(code), defines)


def _directives(code: bytes) -> Iterator[re.Match[bytes]]:
    for match in _DIRECTIVE.finditer(code):
        if not code[code.rfind(b"\n", 0, match.start()) + 1 : match.start()].strip():
            yield match
