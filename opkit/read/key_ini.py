"""`<op>_simplified_key.ini`, read line by line as the `awk` program of CANN's repositories reads it."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from opkit.model import fs
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_DECLARATION_BYTES
from opkit.read.text import read_bytes

KEY_MODES = {"0": 0, "1": 1, "None": None}
_BRACKETS = re.compile(r"\[([^\]]*)\]?")


class IniLine(NamedTuple):
    location: Location
    offset: int
    """Of the line's first byte."""
    text: str
    section: str
    """What the last bracket held, on this line or above. A bracket in a comment counts too."""

    @property
    def is_comment(self) -> bool:
        return self.text.startswith((";", "#"))

    @property
    def is_header(self) -> bool:
        return "[" in self.text

    @property
    def key(self) -> str:
        return self.text.partition("=")[0].strip()

    @property
    def value(self) -> str:
        """As `awk` cuts it out: a comment after it is part of it."""
        return "".join([*self.text.split("="), ""][1].split())

    @property
    def bare_value(self) -> str:
        return re.split("[;#]", self.value)[0]


class KeyIni(NamedTuple):
    path: Path
    content: bytes
    lines: tuple[IniLine, ...]
    """Those that are not blank."""

    def mode_lines(self, op_type: str) -> list[IniLine]:
        """The lines whose values `awk` prints: all in the section with the word `default`, even comments."""
        in_section = (line for line in self.lines if line.section == op_type and not line.is_header)
        return [line for line in in_section if "default" in line.text and line.value]


# A file is asked for by its own rules and by those of the binary JSON beside it.
@lru_cache(maxsize=16)
def parse_key_ini(path: Path, content: bytes) -> KeyIni:
    if b"\0" in content:
        raise ReadError(Location(path), "the file is not UTF-8", "Save it as UTF-8.")
    lines = []
    section = ""
    offset = 0
    for number, raw in enumerate(content.split(b"\n"), 1):
        # Like awk, take comments in any encoding.
        text = raw.decode("utf-8", "replace").lstrip("\ufeff")
        if bracket := _BRACKETS.search(text):
            section = bracket[1]
        if text.strip():
            location = Location(path, number, len(text) - len(text.lstrip()) + 1)
            lines.append(IniLine(location, offset, text.strip(), section))
        offset += len(raw) + 1
    return KeyIni(path, content, tuple(lines))


def key_mode_of(ini: KeyIni, op_type: str) -> int | None:
    """The mode that the file sets: 0 when it sets none, None when it leaves the choice to the compiler.

    Comments that would only break the `awk` program are passed over. One that it obeys is obeyed.
    """
    printed = ini.mode_lines(op_type)
    if len(printed) == 1 and printed[0].value in KEY_MODES:
        return KEY_MODES[printed[0].value]
    lines = [line for line in printed if not line.is_comment]
    if len(lines) > 1:
        message = "`default` is set twice, and the kernel compiler would get both values as one"
        raise ReadError(lines[1].location, message, "Remove one of the lines.", "ini-value")
    if lines and lines[0].bare_value not in KEY_MODES:
        message = f"the key mode is `{lines[0].value}`, which the kernel compiler rejects"
        raise ReadError(lines[0].location, message, "Write 0, 1 or None.", "ini-value")
    return KEY_MODES[lines[0].bare_value] if lines else 0


def read_key_mode(path: Path, op_type: str) -> int | None:
    if not fs.lexists(path):
        return 0
    return key_mode_of(parse_key_ini(path, read_bytes(path, MAX_DECLARATION_BYTES)), op_type)
