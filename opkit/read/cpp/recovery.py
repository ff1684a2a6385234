"""Parsing that keeps a syntax error inside the function or declaration that has it.

Tiling code is full of macros from CANN's headers. After one of those, tree-sitter's own recovery may swallow
the classes that follow, so the text is cut up by its brackets and the bad parts are blanked.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from opkit.model.errors import ReadError
from opkit.model.limits import MAX_CODE_BYTES, MAX_PARSE_STEPS
from opkit.read.cpp.extents import extents
from opkit.read.cpp.source import Source, first_error, parse, parse_steps

if TYPE_CHECKING:
    from tree_sitter import Node

_ALWAYS_QUICK_BYTES = 6000
_BRACED_DEFAULT = re.compile(rb"(?<![=!<>])=\s{0,99}(\{[^{};=]*(?:\{[^{};=]*\}[^{};=]*)*\})(?=\s{0,99}[,)])")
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
        for start, end, bodies, _ in extents(source.text, source.locate):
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
