"""A preprocessed host source, as the declarations that the user's own files make."""

from __future__ import annotations

import ast
import os
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tree_sitter import Node

from opkit.cpu.compile.compiler import STAND_INS
from opkit.cpu.compile.native import RUNTIME_ROOT
from opkit.model.cpp_text import code_of
from opkit.model.diagnostics import Location
from opkit.read.cpp.extents import Extent, extents
from opkit.read.cpp.source import WORD, parse

_DIRECTIVE = re.compile(rb'^#(?: (\d+) ("(?:[^"\\]|\\.)*")([ \d]*)$|include <(\w+)>.*|.*)\n', re.MULTILINE)
_HEADERS = ("log", "acl_log", "math_util", "shape_util", "reduce_util", "const_util", "tiling_util")
"""Those of the host runtime that inference may use, beside its prelude."""
_NAMESPACE_NAME = re.compile(rb"namespace\b\s*([\w\s:]*)\{")
_CLASSES = ("class_specifier", "struct_specifier", "union_specifier", "enum_specifier")
_NAMES = ("identifier", "type_identifier", "field_identifier", "namespace_identifier", "operator_name")


@dataclass(eq=False)
class HostDeclaration:
    text: bytes
    file: str
    """As the plan names it."""
    location: Location
    namespaces: tuple[str, ...]
    """From the outermost. An unnamed one is empty, and an inline one starts with `inline `."""
    outline: Node
    """Its syntax tree, with empty function bodies."""
    is_in_c_block: bool = False

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(WORD.findall(code_of(self.text)))

    @cached_property
    def names(self) -> frozenset[bytes]:
        """What it declares. A member that is defined outside its class also counts under that class."""
        return frozenset(name for node in self.outline.children for name in _declared(node))

    @property
    def subject(self) -> Node:
        """Its node, below any `template` or `extern "C"`."""
        node = self.outline.children[0]
        while node.type in ("template_declaration", "linkage_specification"):
            node = node.named_children[-1]
        return node

    @property
    def is_qualified(self) -> bool:
        """Whether it defines a name of another scope, as `void Class::method() {}` does."""
        inner = innermost(self.subject.child_by_field_name("declarator"))
        return inner is not None and inner.type == "qualified_identifier"

    def locate(self, offset: int) -> Location:
        return self.location._replace(line=self.location.line + self.text.count(b"\n", 0, offset))


class HostText:
    def __init__(self, name: str, preprocessed: bytes, paths: Mapping[str, Path]) -> None:
        self.name = name
        self.includes: dict[str, None] = {}
        """The standard and runtime headers that it needs, in quotes or angle brackets."""
        self._paths = paths
        self._runs: list[tuple[int, str, int]] = []
        self._text = bytes(self._own_text(preprocessed))
        self._line_starts = [found.end() for found in re.finditer(b"\n", self._text)]
        self.declarations = list(map(self._declaration, extents(self._text, self._locate)))

    def _own_text(self, preprocessed: bytes) -> bytearray:
        """Within a run of one file, each line keeps its distance from the first."""
        text, position = bytearray(), 0
        file, line, is_own = "", 1, False
        for directive in _DIRECTIVE.finditer(preprocessed + b"\n#\n"):
            if is_own:
                piece = preprocessed[position : directive.start()] + (b"" if directive[1] else b"\n")
                text += piece
                line += piece.count(b"\n")
                if directive[4]:
                    self.includes[f"<{directive[4].decode()}>"] = None
            position = directive.end()
            if not directive[1]:
                continue
            name = posixpath.normpath(os.fsdecode(ast.literal_eval(_as_bytes(directive[2]))))
            is_own = not name.startswith(("<", "/", RUNTIME_ROOT, STAND_INS, "prelude.h"))
            if name in (f"{RUNTIME_ROOT}/opkit/host/{header}.h" for header in _HEADERS):
                self.includes[f'"{name.partition("/")[2]}"'] = None
            elif is_own and name == file and (gap := int(directive[1]) - line) in range(-1, 10_000):
                # A pragma, or a macro of a system header, splits its line.
                text[-1:] = b" " if gap < 0 else text[-1:] + b"\n" * gap
                line += gap
            elif is_own:
                file, line = name, int(directive[1])
                self._runs.append((len(text), file, line))
        return text

    def _place(self, offset: int) -> tuple[str, int]:
        start, file, line = self._runs[bisect_right(self._runs, offset, key=lambda run: run[0]) - 1]
        return file, line + bisect_right(self._line_starts, offset) - bisect_right(self._line_starts, start)

    def _locate(self, offset: int) -> Location:
        file, line = self._place(offset)
        return Location(self._paths.get(file, Path(file)), line)

    def _declaration(self, extent: Extent) -> HostDeclaration:
        text = self._text[extent.start : extent.end]
        outline = bytearray(text)
        for start, end in extent.bodies:
            outline[start - extent.start : end - extent.start] = b"{".ljust(end - start - 1) + b"}"
        names = ((opening, _NAMESPACE_NAME.search(opening)) for opening in extent.namespaces)
        namespaces = tuple(
            ("inline " if opening.startswith(b"inline") else "") + part.strip()
            for opening, found in names
            if found
            for part in found[1].decode().split("::")
        )
        file = self._place(extent.start)[0]
        is_c = any(b'"C"' in opening for opening in extent.namespaces)
        return HostDeclaration(
            text, file, self._locate(extent.start), namespaces, parse(bytes(outline)), is_c
        )


def _as_bytes(literal: bytes) -> str:
    return "b" + re.sub(rb"[\x80-\xff]", lambda byte: b"\\%o" % byte[0][0], literal).decode()


def innermost(declarator: Node | None) -> Node | None:
    """The name inside a declarator's pointers, brackets and parameters."""
    while declarator is not None and declarator.type.endswith("_declarator"):
        inner = declarator.child_by_field_name("declarator")
        is_around = declarator.type in (
            "reference_declarator",
            "parenthesized_declarator",
            "variadic_declarator",
        )
        declarator = declarator.named_children[-1] if is_around and declarator.named_children else inner
    return declarator


def name_parts(name: Node | None) -> list[bytes]:
    """`a::b<int>::c` gives a, b and c."""
    if name is None or name.type in _NAMES:
        return [name.text or b""] if name else []
    return [part for field in ("scope", "name") for part in name_parts(name.child_by_field_name(field))]


def _declared(node: Node) -> Iterator[bytes]:
    if node.type in ("template_declaration", "linkage_specification"):
        yield from _declared(node.named_children[-1])
    elif node.type == "using_declaration":
        yield from name_parts(node.named_children[-1])[-1:]
    elif node.type in (*_CLASSES, "alias_declaration", "namespace_alias_definition"):
        yield from name_parts(node.child_by_field_name("name"))[-1:]
        body = node.child_by_field_name("body") if node.type == "enum_specifier" else None
        for enumerator in body.named_children if body else ():
            yield from name_parts(enumerator.child_by_field_name("name"))
    else:
        kind = node.child_by_field_name("type")
        if kind is not None and kind.type in _CLASSES and kind.child_by_field_name("body"):
            yield from _declared(kind)
        for declarator in node.children_by_field_name("declarator"):
            yield from name_parts(innermost(declarator))[-2:]
