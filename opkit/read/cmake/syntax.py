"""A CMake file becomes nested commands. A command's arguments are split only when it first runs."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from pathlib import Path

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_CMAKE_BYTES, MAX_NESTING
from opkit.read.text import read_bytes

# All after the gap is optional, so that a mistake never makes the match go back into the gap.
_COMMAND = re.compile(
    r"""(?: \s+ | \#\[(=*)\[.*?\]\1\] | \#(?!\[=*\[)[^\n]* )*
    (?: ([A-Za-z_]\w*) \s* \( ( [^()"\#\\[]* (?:"[^"\\]*"[^()"\#\\[]*)* \) )? )?""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_TOKEN = re.compile(
    r"""\s+ | \#\[(?P<fence>=*)\[.*?(?:\](?P=fence)\]|\Z) | \#[^\n]*
    | (?P<paren>[()])
    | \[(?P<bars>=*)\[\n?(?P<bracket>.*?)(?:\](?P=bars)\]|\Z)
    | "(?P<quoted>[^"\\]*(?:\\.[^"\\]*)*)"
    | (?P<word>(?:\$\(\w*\)|[^\s()\#"\\]|\\[^\n])
        (?:[^\s()\#"\\$]+|\$(?:\(\w*\))?|\\[^\n]|"(?:\$\(\w*\)|[^\n()\#"\\]|\\[^\n])*")*)
    | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_REFERENCE = re.compile(r"\$\{([\w./+-]+)\}", re.ASCII)
_BLOCKS = frozenset({"if", "foreach", "while", "function", "macro", "block"})
_CLOSERS = frozenset({"else", "elseif", *(f"end{name}" for name in _BLOCKS)})


class Argument:
    __slots__ = ("is_quoted", "is_raw", "parts", "text")

    def __init__(self, text: str, is_quoted: bool, is_raw: bool = False) -> None:
        self.text = text
        self.is_quoted = is_quoted
        self.is_raw = is_raw
        """A bracket argument, in which nothing is expanded."""
        self.parts: list[str] | None = [text]
        """Text and names of variables in turn. None where there are escapes or nested references."""
        if not is_raw and ("$" in text or "\\" in text):
            parts = _REFERENCE.split(text)
            self.parts = None if "\\" in text or text.count("{") != len(parts) // 2 else parts


@lru_cache(maxsize=1024)
def _split_arguments(source: str) -> list[Argument]:
    """Remembered, as a tree's operators repeat the same lines."""
    arguments = []
    for token in _TOKEN.finditer(source):
        if (kind := token.lastgroup) is None or kind == "fence":
            continue
        text = token[kind]
        if kind == "quoted" and "\\\n" in text:
            text = re.sub(r"\\\n|(\\.)", r"\1", text)
        arguments.append(Argument(text, kind in ("quoted", "bracket"), kind == "bracket"))
    return arguments


class Command:
    __slots__ = ("_arguments", "_span", "body", "name", "offset", "otherwise", "script")

    def __init__(self, name: str, script: Script, offset: int, span: tuple[int, int]) -> None:
        self.name = name
        self.script = script
        self.offset = offset
        self.body: list[Command] = []
        self.otherwise: Command | None = None
        """The `elseif` or `else` that follows."""
        self._span = span
        self._arguments: list[Argument] | None = None

    @property
    def location(self) -> Location:
        return self.script.locate(self.offset)

    @property
    def arguments(self) -> list[Argument]:
        if self._arguments is None:
            self._arguments = _split_arguments(self.script.text[self._span[0] : self._span[1]])
        return self._arguments


class Script:
    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.text = decode(content)
        if "\0" in self.text:
            raise self._error(0, "the file is not UTF-8", "Save it as UTF-8.")
        self.commands = self._parse()

    def locate(self, offset: int) -> Location:
        column = offset - self.text.rfind("\n", 0, offset)
        return Location(Path(self.path), self.text.count("\n", 0, offset) + 1, column)

    def _error(self, offset: int, message: str, hint: str = "") -> ReadError:
        return ReadError(self.locate(offset), message, hint)

    def _parse(self) -> list[Command]:
        top: list[Command] = []
        body, position = top, 0
        # For each open block: its first command, its latest clause, and the body around it.
        blocks: list[tuple[Command, Command, list[Command]]] = []
        while (found := _COMMAND.match(self.text, position)) and found[2]:
            name, offset = found[2].lower(), found.start(2)
            start = found.start(3) if found[3] else found.end()
            position = found.end() if found[3] else self._end_of_arguments(name, offset, start)
            command = Command(name, self, offset, (start, position - 1))
            if name not in _CLOSERS:
                body.append(command)
                if name in _BLOCKS:
                    blocks.append((command, command, body))
                    body = command.body
                continue
            opener = name[3:] if name.startswith("end") else "if"
            if not blocks or blocks[-1][0].name != opener:
                hint = f"The {blocks[-1][0].name}() before it is still open." if blocks else ""
                raise self._error(offset, f"{name}() has no block to belong to", hint)
            first, clause, body = blocks.pop()
            if not name.startswith("end"):
                if clause.name == "else":
                    raise self._error(offset, f"{name}() comes after else()")
                clause.otherwise = command
                blocks.append((first, command, body))
                body = command.body
        if found and (rest := self.text[found.end() : found.end() + 40]):
            raise self._error(found.end(), f"expected a command, not {rest.splitlines()[0]!r}")
        if blocks:
            first = blocks[-1][0]
            raise self._error(first.offset, f"{first.name}() has no end{first.name}()")
        return top

    def _end_of_arguments(self, name: str, offset: int, start: int) -> int:
        depth = 1
        for token in _TOKEN.finditer(self.text, start):
            if token.lastgroup == "paren":
                depth += 1 if token[0] == "(" else -1
                if depth == 0:
                    return token.end()
                if depth > MAX_NESTING:
                    message = f"parentheses nest deeper than the limit of {MAX_NESTING}"
                    raise self._error(token.start(), message)
            elif token.lastgroup == "stray":
                problem = "this quotation has no end" if token[0] == '"' else "this backslash escapes nothing"
                raise self._error(token.start(), problem)
        raise self._error(offset, f"{name[:40]}( has no closing parenthesis")


def read_script(path: str) -> Script:
    return Script(path, read_bytes(Path(path), MAX_CMAKE_BYTES))


def decode(content: bytes) -> str:
    """Bytes that are not UTF-8, such as those of a GBK comment, are kept as a path would keep them."""
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return os.fsdecode(content.removeprefix(b"\xef\xbb\xbf"))
