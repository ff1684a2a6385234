"""The directives of a C++ file."""

from __future__ import annotations

import os
import re
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_INCLUDES, MAX_NESTING
from opkit.read.text import locate

_OPERAND = rb'(?:"([^"\n]+)"|<([^>\n]+)>)'
HEADER_NAME = re.compile(_OPERAND)
PROBE = re.compile(rb"__has_include(?:_next)?\s*\(\s*" + _OPERAND + rb"\s*\)")
# Besides includes, this finds what may hide one: a comment or a line splice before the directive's name ends.
_PLAIN_INCLUDE = re.compile(rb"\#[ \t]*(?:include[ \t]*" + _OPERAND + rb"|include|/\*|[a-z]*\\)")
_DIRECTIVE = re.compile(rb"^[ \t\f\v]*(\#)[ \t]*(\w*)([^\n]*)", re.MULTILINE)
_SPLICED_LINES = re.compile(rb"^(?:[^\n]*\\\n)+[^\n]*", re.MULTILINE)


class Purpose(Enum):
    INCLUDE = "include"
    NEXT = "include_next"
    PROBE = "__has_include"
    COMPUTED = "a macro names the file"


class Include(NamedTuple):
    name: str
    """The operand as written, when it is computed."""
    quoted: bool
    offset: int
    purpose: Purpose = Purpose.INCLUDE


class Test(NamedTuple):
    expression: bytes
    must_hold: bool
    """False for the earlier branches of the same `#if`."""


class MacroDefinition(NamedTuple):
    text: bytes | None
    """What follows `#define`. None for an `#undef`."""
    offset: int
    is_fallback: bool
    """Whether it stands directly under an `#ifndef` of its own name, as an include guard does."""


class Directives:
    """All that conditions and computed includes need. Most files never need more than `includes_in`."""

    def __init__(self, path: str, content: bytes) -> None:
        self.includes: list[Include] = []
        self.definitions: dict[bytes, list[MacroDefinition]] = {}
        self.tests: dict[int, tuple[Test, ...]] = {}
        """By the offset of an include or a definition, the conditions that it stands under."""
        self._path = Path(path)
        self._content = _normalised(path, content)
        self._blocks: list[list[Test]] = []
        self._read()

    def _read(self) -> None:
        from opkit.read.cpp.comments import blank_comments, blank_literals

        joined = _SPLICED_LINES.sub(_join, self._content) if b"\\\n" in self._content else self._content
        code = blank_comments(self._path, joined)[1]
        # Only a raw string can hold a line that looks like a directive.
        outside_literals = blank_literals(code) if b'R"' in code else code
        previous = b""
        for match in _DIRECTIVE.finditer(code):
            offset, name, rest = match.start(1), match[2], match[3].strip()
            if outside_literals[offset] == code[offset]:
                self._obey(name, rest, offset, previous)
                previous = rest if name == b"ifndef" else b""

    def _obey(self, name: bytes, rest: bytes, offset: int, tested_undefined: bytes) -> None:
        if name in (b"include", b"include_next"):
            self.includes.append(include_of(rest, offset, Purpose(name.decode())))
        elif name in (b"define", b"undef") and (macro := re.match(rb"\w+", rest)):
            text = rest if name == b"define" else None
            self.definitions.setdefault(macro[0], []).append(
                MacroDefinition(text, offset, macro[0] == tested_undefined)
            )
            if macro[0] == tested_undefined and rest == macro[0]:
                # An include guard holds the first time.
                self._blocks[-1][-1] = Test(b"1", True)
        elif name.startswith((b"if", b"el", b"endif")):
            self._branch(name, rest, offset)
        self.tests[offset] = tuple(test for block in self._blocks for test in block)
        self.includes += (_named(probe, offset, Purpose.PROBE) for probe in PROBE.finditer(rest))

    def _branch(self, name: bytes, rest: bytes, offset: int) -> None:
        if name.startswith(b"if"):
            self._blocks.append([])
            if len(self._blocks) > MAX_NESTING:
                raise ReadError(self._locate(offset), f"#if is nested deeper than the limit of {MAX_NESTING}")
        elif not self._blocks:
            raise ReadError(self._locate(offset), f"#{name.decode()} has no #if")
        if name == b"endif":
            self._blocks.pop()
            return
        block = self._blocks[-1]
        if len(block) > MAX_INCLUDES:
            raise ReadError(self._locate(offset), f"#if has more branches than the limit of {MAX_INCLUDES}")
        if block:
            block[-1] = block[-1]._replace(must_hold=False)
        if name.endswith(b"def"):
            rest = (b"!defined " if name.endswith(b"ndef") else b"defined ") + rest
        block.append(Test(b"1" if name == b"else" else rest, True))

    def _locate(self, offset: int) -> Location:
        return locate(self._path, self._content, offset)


def includes_in(path: str, content: bytes) -> tuple[Include, ...]:
    """Those under any condition."""
    includes = _plain_includes(_normalised(path, content))
    if includes is None:
        includes = Directives(path, content).includes
    if len(includes) > MAX_INCLUDES:
        message = f"the file has more #include lines than the limit of {MAX_INCLUDES}"
        raise ReadError(Location(Path(path)), message)
    return tuple(includes)


def include_of(operand: bytes, offset: int, purpose: Purpose = Purpose.INCLUDE) -> Include:
    header = HEADER_NAME.match(operand)
    if header is None:
        return Include(os.fsdecode(operand), True, offset, Purpose.COMPUTED)
    return _named(header, offset, purpose)


def place_of(path: str, content: bytes, include: Include) -> Location:
    return locate(Path(path), _normalised(path, content), include.offset)


def _plain_includes(content: bytes) -> list[Include] | None:
    """None unless each is surely a directive. Blanking a file's comments takes ten times as long."""
    if b"__has_include" in content:
        return None
    includes: list[Include] = []
    clear = 0
    for match in _PLAIN_INCLUDE.finditer(content):
        start = match.start()
        line = content.rfind(b"\n", clear, start) + 1
        if not match.lastindex or (includes and not line) or content[line - 2 : line] == b"\\\n":
            return None
        comment = content.rfind(b"/*", clear, start)
        if comment >= 0 and content.find(b"*/", comment + 2, line) < 0:
            return None
        if content.find(b'R"', clear, start) >= 0:
            return None
        before = content[line:start].strip()
        if not before:
            includes.append(_named(match, start, Purpose.INCLUDE))
        elif not before.startswith(b"//"):
            return None
        clear = match.end()
    return includes


def _named(match: re.Match[bytes], offset: int, purpose: Purpose) -> Include:
    return Include(os.fsdecode(match[1] or match[2]), match[2] is None, offset, purpose)


def _join(lines: re.Match[bytes]) -> bytes:
    return lines[0].replace(b"\\\n", b"").ljust(len(lines[0]))


def _normalised(path: str, content: bytes) -> bytes:
    """Offsets count in this form."""
    if b"\0" in content:
        raise ReadError(Location(Path(path)), "the file is not UTF-8 text", "Save it as UTF-8.")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.removeprefix(b"\xef\xbb\xbf")
