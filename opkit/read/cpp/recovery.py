"""Parsing that keeps a syntax error inside the function or declaration that has it.

Tiling code is full of macros from CANN's headers. After one of those, tree-sitter's own recovery may swallow
the classes that follow, so the text is cut up by its brackets and the bad parts are blanked.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from opkit.model.cpp_text import LITERAL
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_CODE_BYTES, MAX_PARSE_STEPS
from opkit.read.cpp.source import Source, first_error, parse, parse_steps

if TYPE_CHECKING:
    from tree_sitter import Node

_ALWAYS_QUICK_BYTES = 6000
_PUNCTUATION = re.compile(LITERAL + rb"|[(){};]")
_BRACED_DEFAULT = re.compile(rb"(?<![=!<>])=\s{0,99}(\{[^{};=]*(?:\{[^{};=]*\}[^{};=]*)*\})(?=\s{0,99}[,)])")
_SPACE = re.compile(rb"\s*")
_NAMESPACE = re.compile(rb'(?:(?:inline\s+)?namespace\b[\w\s:]*|extern\s*"C(?:\+\+)?"\s*)\{')
_MACRO_CALL = re.compile(rb"[A-Z][A-Z0-9_]*\s*\(")
_NEXT_DECLARATION = re.compile(rb"\s*(?!const\b\s*\{)[A-Za-z_]")
_BEFORE_BODY = re.compile(rb"\)\s*(?:(?:const|noexcept|override|final)\s*)*(?:->[\w\s:<>,&*]+)?\Z")
_CONTINUES = re.compile(rb"\s*[,;({)]")
_CLASS_NAME = re.compile(rb"(?:template\s*<[^{;]{0,500}>\s*)?(?:class|struct|enum(?:\s+class)?)\s+(\w+)")
_DECLARED_NAME = re.compile(rb"\b([A-Za-z_]\w*)\s*[(={\[;]")


class Reader:
    """Parses sources within one allowance of size and work."""

    def __init__(self, constant_list: re.Pattern[bytes]) -> None:
        self._constant_list = constant_list
        self._bytes = 0
        self._steps_left = MAX_PARSE_STEPS

    def parse(self, source: Source) -> Node:
        """A tree without errors. What had to be left out is in `source.broken`.

        Lists of constants are empty in the tree. They are most of the text, and are read from it.
        """
        text = self._constant_list.sub(lambda match: b"{".ljust(len(match[0]) - 1) + b"}", source.text)
        size = len(text.translate(None, b" \t\n"))
        if self._bytes + size > MAX_CODE_BYTES:
            raise ReadError(
                source.locate(0), f"there is more code than the limit of {MAX_CODE_BYTES >> 10} KiB"
            )
        self._bytes += size
        root = self._parse(source, text)
        if not root.has_error:
            return root

        def hide(default: re.Match[bytes]) -> bytes:
            source.braced_defaults[default.start(1)] = default.end()
            return default[0][: -len(default[1])] + b"0".ljust(len(default[1]))

        repaired = bytearray(_BRACED_DEFAULT.sub(hide, text))
        for start, end, bodies in _declarations(source):
            if self._parse(source, repaired[start:end]).has_error:
                self._repair(source, repaired, start, end, bodies)
        root = self._parse(source, repaired)
        if root.has_error:
            raise source.syntax_error(first_error(root))
        return root

    def _parse(self, source: Source, code: bytes | bytearray) -> Node:
        text = bytes(code)
        size = len(text) - text.count(b" ")
        # Counting slows a parse tenfold, so a short text is charged the most that it can cost.
        root = parse(text) if size < _ALWAYS_QUICK_BYTES else None
        if root is None:
            self._steps_left -= parse_steps(text, self._steps_left)
        elif root.has_error:
            self._steps_left -= size * size // 250
        if self._steps_left < 0:
            message = f"parsing takes more steps than the limit of {MAX_PARSE_STEPS}"
            raise ReadError(source.locate(0), message, "Look for syntax errors.")
        return root or parse(text)

    def _repair(
        self, source: Source, text: bytearray, start: int, end: int, bodies: list[tuple[int, int]]
    ) -> None:
        prefix = b"void _()"
        for body_start, body_end in bodies:
            body = self._parse(source, prefix + text[body_start:body_end])
            if body.has_error:
                source.broken[body_start] = body_start + first_error(body) - len(prefix)
                text[body_start:body_end] = b"{".ljust(body_end - body_start - 1) + b"}"
        declaration = self._parse(source, text[start:end])
        if declaration.has_error:
            source.broken[start] = start + first_error(declaration)
            # A stand-in keeps the name declared, so that a use of it leads to the error.
            name = _CLASS_NAME.match(source.text, start, end) or _DECLARED_NAME.search(
                source.text, start, end
            )
            stand_in = b"_ %s;" % name[1] if name else b""
            if len(stand_in) > end - start or parse(stand_in).has_error:
                stand_in = b""
            text[start:end] = stand_in.ljust(end - start)


def _declarations(source: Source) -> Iterator[tuple[int, int, list[tuple[int, int]]]]:
    """The extent of each declaration in the file's namespaces, with the function bodies inside it."""
    text, position = source.text, 0
    namespaces: list[int] = []
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if opening := _NAMESPACE.match(text, position):
            position = opening.end()
            namespaces.append(position - 1)
        elif text[position] == ord("}"):
            if not namespaces:
                raise ReadError(source.locate(position), "this brace closes nothing")
            namespaces.pop()
            position += 1
        else:
            end, bodies = _declaration_end(source, position)
            yield position, end, bodies
            position = end
    if namespaces:
        raise ReadError(source.locate(namespaces[-1]), "this brace is never closed")


def _declaration_end(source: Source, start: int) -> tuple[int, list[tuple[int, int]]]:
    text = source.text
    is_macro = _MACRO_CALL.match(text, start)
    braces: list[int] = []
    bodies: list[tuple[int, int]] = []
    parentheses = body_depth = 0
    for match in _PUNCTUATION.finditer(text, start):
        token, end = match[0], match.end()
        if token == b"{":
            braces.append(match.start())
            if not body_depth and _BEFORE_BODY.search(text, max(start, end - 200), end - 1):
                body_depth = len(braces)
        elif token == b"}":
            if not braces:
                return match.start(), bodies
            is_body = body_depth == len(braces)
            opening = braces.pop()
            if is_body:
                bodies.append((opening, end))
                body_depth = 0
                if not braces and not parentheses and not _CONTINUES.match(text, end):
                    return end, bodies
        elif not braces:
            parentheses += (token == b"(") - (token == b")")
            ends_macro = token == b")" and is_macro and not parentheses and _NEXT_DECLARATION.match(text, end)
            if token == b";" or ends_macro:
                return end, bodies
    if braces:
        raise ReadError(source.locate(braces[-1]), "this brace is never closed")
    return len(text), bodies
