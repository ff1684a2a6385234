"""Preprocessed C++, cut into its declarations by brackets alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from opkit.model.cpp_text import LITERAL
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError

Locate = Callable[[int], Location]

_PUNCTUATION = re.compile(LITERAL + rb"|[(){};]")
_SPACE = re.compile(rb"\s*")
_NAMESPACE = re.compile(rb'(?:(?:inline\s+)?namespace\b[\w\s:]*|extern\s*"C(?:\+\+)?"\s*)\{')
_MACRO_CALL = re.compile(rb"[A-Z][A-Z0-9_]*\s*\(")
_NEXT_DECLARATION = re.compile(rb"\s*(?!const\b\s*\{)[A-Za-z_]")
_BEFORE_BODY = re.compile(rb"\)\s*(?:(?:const|noexcept|override|final)\s*)*(?:->[\w\s:<>,&*]+)?\Z")
_CONTINUES = re.compile(rb"\s*[,;({)]")


class Extent(NamedTuple):
    start: int
    end: int
    bodies: list[tuple[int, int]]
    """Those of the functions inside it."""
    namespaces: tuple[bytes, ...]
    """What opens each block around it, such as `namespace ops {`."""


def extents(text: bytes, locate: Locate) -> Iterator[Extent]:
    position = 0
    openings: list[re.Match[bytes]] = []
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if opening := _NAMESPACE.match(text, position):
            position = opening.end()
            openings.append(opening)
        elif text[position] == ord("}"):
            if not openings:
                raise ReadError(locate(position), "this brace closes nothing")
            openings.pop()
            position += 1
        else:
            end, bodies = _declaration_end(text, position, locate)
            yield Extent(position, end, bodies, tuple(opening[0] for opening in openings))
            position = end
    if openings:
        raise ReadError(locate(openings[-1].end() - 1), "this brace is never closed")


def _declaration_end(text: bytes, start: int, locate: Locate) -> tuple[int, list[tuple[int, int]]]:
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
        raise ReadError(locate(braces[-1]), "this brace is never closed")
    return len(text), bodies
