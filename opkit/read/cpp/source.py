"""Preprocessed text, its way back to users' files, and its syntax tree."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from opkit.model.cpp_text import LITERAL
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.read.cpp.values import Refusal
from opkit.read.text import locate

WORD = re.compile(rb"[A-Za-z_]\w*")
# By how a line of the parser's log begins: an ordinary step, an error, and a token that recovery skips.
_STEPS = {"process": 1, "detect_": 400, "skip_to": 40}


class File(NamedTuple):
    path: Path
    content: bytes


class Span(NamedTuple):
    """Text from `start` on is a copy of the file from `offset` on, or the expansion of a macro there."""

    start: int
    file: File
    offset: int
    is_copy: bool = True


class Doubt(NamedTuple):
    """Text under an `#if` whose macro may come from a header that was not found."""

    start: int
    end: int
    error: ReadError


class Source:
    __slots__ = ("braced_defaults", "broken", "doubts", "shift", "spans", "text")

    def __init__(
        self, text: bytes, spans: Sequence[Span], doubts: Sequence[Doubt] = (), shift: int = 0
    ) -> None:
        self.text, self.spans, self.doubts, self.shift = text, spans, doubts, shift
        self.broken: dict[int, int] = {}
        """By the start of each function body or declaration that was left unparsed, its syntax error."""
        self.braced_defaults: dict[int, int] = {}
        """The extent of each `{...}` that the tree has as `0`, since the grammar has no braced defaults."""

    def locate(self, offset: int) -> Location:
        offset += self.shift
        span = self.spans[max(bisect_right(self.spans, offset, key=lambda span: span.start) - 1, 0)]
        return locate(*span.file, span.offset + (max(offset - span.start, 0) if span.is_copy else 0))

    def syntax_error(self, offset: int) -> ReadError:
        line_end = self.text.find(b"\n", offset) % (len(self.text) + 1)
        scan = re.compile(LITERAL + rb"|(?P<foreign>[\x80-\xff]{1,4})")
        for match in scan.finditer(self.text, self.text.rfind(b"\n", 0, offset) + 1, line_end):
            if match["foreign"]:
                character = match[0].decode(errors="replace")[0]
                message = f"`{character}` (U+{ord(character):04X}) is not C++"
                return ReadError(self.locate(match.start()), message, "Type it again in ASCII.")
        return ReadError(self.locate(offset), "syntax error, or a macro that opkit has not seen defined")

    def require(self, node: Node) -> None:
        """Refuses code that is about to run and is not known for sure."""
        if self.broken and node.start_byte in self.broken:
            raise self.syntax_error(self.broken[node.start_byte])
        for doubt in self.doubts:
            if doubt.start < node.end_byte and node.start_byte <= doubt.end:
                raise doubt.error

    def as_arguments(self, start: int, end: int) -> tuple[Source, Node]:
        """Parses a part again, as the inside of an argument list."""
        text = b"_=_(" + self.text[start:end] + b");"
        return Source(text, self.spans, (), self.shift + start - len(b"_=_(")), argument_list(text)


class Site(NamedTuple):
    """A place that is turned into a line and a column only when it is needed."""

    source: Source
    offset: int

    @property
    def location(self) -> Location:
        return self.source.locate(self.offset)


@cache
def _language() -> Language:
    # The package's `__init__` imports importlib.resources, which takes as long as reading ten definitions.
    package = find_spec("tree_sitter_cpp")
    binding = package and PathFinder.find_spec("tree_sitter_cpp._binding", package.submodule_search_locations)
    if binding is None:
        raise ModuleNotFoundError("tree-sitter-cpp is not installed")
    return Language(module_from_spec(binding).language())


def parse(text: bytes) -> Node:
    return Parser(_language()).parse(text).root_node


def parse_steps(text: bytes, limit: int) -> int:
    """The work of a parse, which is cut short once that passes the limit."""
    steps = 0

    def count(kind: object, message: str) -> None:
        nonlocal steps
        steps += _STEPS.get(message[:7], 0)

    def read(offset: int, point: object) -> bytes:
        return text[offset : offset + 64] if steps <= limit else b""

    Parser(_language(), logger=count).parse(read)
    return steps


def argument_list(statement: bytes) -> Node:
    """The arguments in a statement of the form `_=_(...);`."""
    root = parse(statement)
    arguments = root.descendant_for_byte_range(3, len(statement) - 1)
    if root.has_error or arguments is None or arguments.type != "argument_list":
        raise Refusal("this is not an expression that opkit can parse")
    return arguments


def first_error(node: Node) -> int:
    """The offset of the first syntax error below a node that has one."""
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte


def text_of(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def field(node: Node, name: str) -> Node:
    found = node.child_by_field_name(name)
    if found is None:
        raise unsupported(node)
    return found


def has_keyword(node: Node, *keywords: bytes) -> bool:
    kinds = ("storage_class_specifier", "type_qualifier", "virtual", "lambda_specifier")
    return any(child.type in kinds and child.text in keywords for child in node.children)


def unsupported(node: Node) -> Refusal:
    return Refusal(
        f"opkit cannot evaluate this {node.type.replace('_', ' ')}",
        "Write it in plainer C++: docs/definitions.md lists what is understood.",
    )
