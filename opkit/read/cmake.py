"""The commands of a CMake file, with variables expanded and conditions decided. Nothing is run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from opkit.model.errors import ReadError
from opkit.model.limits import MAX_CMAKE_EXPANSION, MAX_NESTING
from opkit.read.text import locate

_TOKEN = re.compile(
    rb"""\s+ | \#\[(?P<fence>=*)\[.*?(?:\](?P=fence)\]|\Z) | \#[^\n]*
    | (?P<paren>[()])
    | \[(?P<bars>=*)\[(?P<bracket>.*?)(?:\](?P=bars)\]|\Z)
    | "(?P<quoted>[^"\\]*(?:\\.[^"\\]*)*)"
    | (?P<word>(?:[^\s()#"\\]|\\.)(?:[^\s()#"\\]+|\\.|"[^"\n]*")*)
    | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_VARIABLE = re.compile(r"\$(?:ENV|CACHE)?\{([^${}]*)\}")
_FALSE = re.compile(r"|0|OFF|NO|FALSE|N|IGNORE|(.*-)?NOTFOUND", re.IGNORECASE)
_TRUE = re.compile(r"[1-9]\d*|ON|YES|TRUE|Y", re.IGNORECASE)


class Command(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    offset: int


class _Argument(NamedTuple):
    text: str
    kind: str


class CMakeFile:
    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self.content = content
        self._parsed = list(self._parse())
        self._variables: dict[str, str] = {}
        self._budget = 0

    def error(self, offset: int, message: str, hint: str = "") -> ReadError:
        return ReadError(locate(self.path, self.content, offset), message, hint)

    def commands(self, variables: Mapping[str, str]) -> Iterator[Command]:
        """A variable that neither the caller nor the file sets is empty. A loop's body is seen once."""
        self._variables = {**variables, "CMAKE_CURRENT_SOURCE_DIR": str(self.path.parent)}
        self._budget = MAX_CMAKE_EXPANSION
        # For each open block: whether it runs, and whether one of its branches has already been taken.
        blocks: list[tuple[bool, bool]] = []
        for name, raw, offset in self._parsed:
            if name in ("endif", "endfunction", "endmacro", "else", "elseif") and not blocks:
                raise self.error(offset, f"{name}() has no block to belong to")
            running = not blocks or blocks[-1][0]
            if name in ("endif", "endfunction", "endmacro"):
                blocks.pop()
            elif name in ("if", "elseif", "else"):
                taken = not running if name == "if" else blocks.pop()[1]
                runs = not taken and (name == "else" or self._condition(self._expand(raw, offset)))
                blocks.append((runs, taken or runs))
            elif name in ("function", "macro"):
                blocks.append((False, True))
            elif running and name == "return":
                return
            elif running:
                command = Command(name, tuple(item.text for item in self._expand(raw, offset)), offset)
                self._assign(command)
                yield command

    def _parse(self) -> Iterator[tuple[str, list[_Argument], int]]:
        name, offset, depth = "", 0, 0
        arguments: list[_Argument] = []
        for token in _TOKEN.finditer(self.content, 3 * self.content.startswith(b"\xef\xbb\xbf")):
            kind = token.lastgroup
            if kind is None or kind == "fence":
                continue
            text = token[kind].decode(errors="replace")
            step = {"(": 1, ")": -1}[text] if kind == "paren" else 0
            if kind == "stray" or (depth == 0 and not (step == 1 if name else kind == "word")):
                problem = (
                    "this quotation has no end" if text == '"' else f"expected a command, not {text[:40]!r}"
                )
                raise self.error(token.start(), problem)
            depth += step
            if depth > MAX_NESTING:
                raise self.error(token.start(), f"parentheses nest deeper than the limit of {MAX_NESTING}")
            if not name:
                name, offset, arguments = text.lower(), token.start(), []
            elif depth == 0:
                yield name, arguments, offset
                name = ""
            elif depth > 1 or step != 1:
                arguments.append(_Argument(text, kind))
        if name:
            raise self.error(offset, f"{name[:40]}( has no closing parenthesis")

    def _expand(self, raw: list[_Argument], offset: int) -> list[_Argument]:
        def value(match: re.Match[str]) -> str:
            text = self._variables.get(match[1], "")
            self._spend(len(text) + 1, offset)
            return text

        expanded = []
        for text, kind in raw:
            replaced = kind != "bracket"
            while replaced and "$" in text:
                self._spend(len(text), offset)
                text, count = _VARIABLE.subn(value, text)
                replaced = count > 0
            if kind == "word":
                expanded += [_Argument(item, kind) for item in text.split(";") if item]
            else:
                expanded.append(_Argument(text.replace('\\"', '"'), kind))
        return expanded

    def _spend(self, characters: int, offset: int) -> None:
        # The constant keeps many small expansions as bounded as a few large ones.
        self._budget -= characters + 32
        if self._budget < 0:
            raise self.error(offset, f"variables expand past the limit of {MAX_CMAKE_EXPANSION} characters")

    def _assign(self, command: Command) -> None:
        arguments = command.arguments
        if command.name == "set" and arguments:
            end = arguments.index("CACHE", 1) if "CACHE" in arguments[1:] else len(arguments)
            self._variables[arguments[0]] = ";".join(arguments[1:end])
        elif command.name == "list" and arguments[:1] == ("APPEND",) and len(arguments) > 1:
            joined = ";".join(filter(None, [self._variables.get(arguments[1]), *arguments[2:]]))
            self._spend(len(joined), command.offset)
            self._variables[arguments[1]] = joined

    def _condition(self, arguments: list[_Argument]) -> bool:
        groups: list[list[_Argument]] = [[]]
        for argument in arguments:
            if argument == ("(", "paren"):
                groups.append([])
            elif argument == (")", "paren"):
                inner = self._flat_condition(groups.pop())
                groups[-1].append(_Argument(str(int(inner)), "word"))
            else:
                groups[-1].append(argument)
        return self._flat_condition(groups[0])

    def _flat_condition(self, arguments: list[_Argument]) -> bool:
        # CMake takes AND and OR from left to right, with equal precedence.
        result, joiner, negated = True, "AND", False
        term: list[_Argument] = []
        for argument in [*arguments, _Argument("AND", "word")]:
            if argument == ("NOT", "word"):
                negated = not negated
            elif argument.kind == "word" and argument.text in ("AND", "OR"):
                holds = self._test(term) != negated
                result = result and holds if joiner == "AND" else result or holds
                joiner, negated, term = argument.text, False, []
            else:
                term.append(argument)
        return result

    def _test(self, term: list[_Argument]) -> bool:
        values = [self._variables.get(text, text) if kind == "word" else text for text, kind in term]
        match [argument.text for argument in term]:
            case [text]:
                return bool(_TRUE.fullmatch(text)) or not _FALSE.fullmatch(self._variables.get(text, ""))
            case ["DEFINED", name]:
                return name in self._variables
            case ["EXISTS" | "IS_DIRECTORY", path]:
                return os.path.exists(path)
            case ["TARGET" | "COMMAND", _]:
                return True
            case [_, "STREQUAL" | "EQUAL", _]:
                return values[0] == values[2]
            case [_, "IN_LIST", name]:
                return values[0] in self._variables.get(name, "").split(";")
            case [_, "MATCHES", pattern]:
                return any(_matches(option, values[0]) for option in pattern.strip("()").split("|"))
        return False


def _matches(pattern: str, text: str) -> bool:
    """Anchors and literal text only, since a tree's own regular expression could run for ever."""
    literal = pattern.strip("^$()").removesuffix(".*")
    return ("^" * pattern.startswith("^") + literal + "$" * pattern.endswith("$")) in f"^{text}$"
