"""Findings for people: the message, the source line, the lines that explain it, and what to do."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from opkit.model.diagnostics import Diagnostic, Location, Severity
from opkit.model.errors import ReadError
from opkit.read.text import read_bytes

_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.NOTE: "1;36"}
_BOLD, _FRAME = "1", "1;34"
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PIPE_WIDTH = 120


def write_text(diagnostics: Iterable[Diagnostic], stream: TextIO) -> None:
    renderer = _Renderer(stream)
    for diagnostic in diagnostics:
        stream.write("\n".join(renderer.lines(diagnostic)) + "\n\n")


def printable(text: str) -> str:
    """Users' text must not steer the terminal, nor start a line of its own."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


class _Renderer:
    def __init__(self, stream: TextIO) -> None:
        terminal = stream.isatty()
        self._coloured = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._width = (os.get_terminal_size(stream.fileno()).columns if terminal else 0) or _PIPE_WIDTH
        self._sources: dict[Path, list[bytes]] = {}

    def lines(self, diagnostic: Diagnostic) -> Iterator[str]:
        colour = _COLOURS[diagnostic.severity]
        places = [(diagnostic.location, "", "^", colour)] if diagnostic.path else []
        places += [(location, label, "-", _FRAME) for location, label in diagnostic.related]
        margin = " " * max((len(str(location.line)) for location, *_ in places), default=0)
        title = self._paint(f"{diagnostic.severity.value}[{diagnostic.rule}]", colour)
        fixable = " [*]" if diagnostic.fixable else ""
        yield f"{title}{fixable}: {self._paint(printable(diagnostic.message), _BOLD)}"
        for location, label, mark, mark_colour in places:
            text, start, length = self._excerpt(location, self._width - len(margin) - 4)
            yield f"{margin}{self._paint('-->', _FRAME)} {printable(str(location))}"
            if length:
                bar = self._paint(f"{margin} |", _FRAME)
                yield bar
                yield f"{self._paint(f'{location.line:>{len(margin)}} |', _FRAME)} {text}"
                room = max(1, self._width - len(margin) - 5 - start - len(label))
                marks = f"{mark * min(length, room)} {label}".rstrip()
                yield f"{bar} {' ' * start}{self._paint(marks, mark_colour)}"
        if diagnostic.hint:
            yield f"{self._paint('help', _COLOURS[Severity.NOTE])}: {printable(diagnostic.hint)}"

    def _excerpt(self, location: Location, room: int) -> tuple[str, int, int]:
        """As much of a line as fits, and the cells at which its mark starts and that it takes."""
        line = self._line(location).rstrip()
        column = min(location.column - 1, max(len(line) - 1, 0))
        before, rest = line[max(0, column - 1000) : column], line[column : column + 1000]
        before, rest = (printable(part.replace("\t", "    ")) for part in (before, rest))
        if len(before) + len(rest) > room:
            before = before if len(before) <= room // 3 else "..." + before[-(room // 3) :]
            rest = rest if len(before) + len(rest) <= room else rest[: max(room - len(before) - 3, 1)] + "..."
        marked = re.split(r",\s*(?=\"|$)", rest)[0] if location.path.suffix == ".json" else rest
        return before + rest, _cells(before), _cells(marked or rest[:1])

    def _line(self, location: Location) -> str:
        if location.path not in self._sources:
            if len(self._sources) > 8:
                self._sources.clear()
            try:
                self._sources[location.path] = read_bytes(location.path).split(b"\n")
            except ReadError:
                self._sources[location.path] = []
        lines = self._sources[location.path]
        return lines[location.line - 1].decode("utf-8-sig", "replace") if location.line <= len(lines) else ""

    def _paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._coloured else text


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import east_asian_width

    return sum(1 + (east_asian_width(character) in "WF") for character in text)
