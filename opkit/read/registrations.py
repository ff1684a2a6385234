"""The op types for which a host source registers tiling or inference."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_SOURCE_BYTES
from opkit.read.cpp.comments import blank_literals
from opkit.read.cpp.macros import Macros
from opkit.read.cpp.outline import Outline, outline
from opkit.read.cpp.source import WORD
from opkit.read.cpp.values import Refusal
from opkit.read.text import read_bytes

_MARKS = (b"IMPL_OP", b"TILING_TEMPLATE", b"REGISTER_OP_TILING")
"""Every macro that registers has one of these in its name."""
_CALL = re.compile(rb'(?P<macro>\w+)\s*\(\s*(?:(?P<op_type>\w+)|"" *)\s*[,)]')
_QUOTED_NAME = re.compile(rb'"(\w+)"')
_TEMPLATE_MACRO = re.compile(rb"\w*REGISTER_\w*TILING_TEMPLATE\w*")
_METHOD = re.compile(rb"\.\s*(Tiling(?:Parse)?|Infer\w+)\s*[(<]")


class Registrations(NamedTuple):
    """Each maps an op type to the first place in the file that registers it."""

    tiling: Mapping[str, Location]
    """The function that CANN calls: `IMPL_OP_OPTILING(Type).Tiling(...)`."""
    tiling_parse: Mapping[str, Location]
    tiling_templates: Mapping[str, Location]
    """Classes among which a tiling function chooses: `REGISTER_TILING_TEMPLATE(Type, ...)` and its kin."""
    inference: Mapping[str, Location]


def read_registrations(path: Path, content: bytes | None = None) -> Registrations:
    """Macros that the file defines are expanded, and headers are not read.

    Both sides of an `#if` count, unless its condition is a constant. The functions that a definition
    names itself are in `Definition.hooks`.
    """
    content = read_bytes(path, MAX_SOURCE_BYTES) if content is None else content
    found: dict[str, dict[str, Location]] = {role: {} for role in Registrations._fields}
    if _has_mark(content):
        source = outline(path, content)
        for role, op_type, offset in sorted(_registered(source), key=lambda item: item[2]):
            if op_type not in found[role]:
                found[role][op_type] = source.locate(offset)
    return Registrations(**found)


def _has_mark(text: bytes) -> bool:
    return any(mark in text for mark in _MARKS)


def _registered(source: Outline) -> Iterator[tuple[str, str, int]]:
    macros = Macros()
    for definition in filter(WORD.match, source.defines):
        macros.define(definition)
    yield from _calls(source.code, source.file.content, macros)
    for offset, expansion in _expansions(source, macros):
        calls = _calls(blank_literals(expansion), expansion, macros)
        yield from ((role, op_type, offset) for role, op_type, _ in calls)


def _calls(code: bytes, written: bytes, macros: Macros) -> Iterator[tuple[str, str, int]]:
    """The role, op type and offset of each registration. `written` still has the strings of `code`."""
    for mark in _MARKS:
        for match in re.finditer(mark, code):
            start = match.start()
            while code[start - 1 : start].replace(b"_", b"A").isalnum():
                start -= 1
            if call := _CALL.match(code, start):
                quoted = _QUOTED_NAME.search(written, start, call.end())
                if op_type := call["op_type"] or (quoted and quoted[1]):
                    # Unlike the others, this macro passes its argument on, which expands it.
                    if call["macro"] == b"IMPL_OP" and op_type in macros.defined:
                        op_type = macros.defined[op_type].body
                    statement = code[start : code.find(b";", start) % (len(code) + 1)]
                    for role in _roles(call["macro"], statement):
                        yield role, op_type.decode(errors="replace"), start


def _roles(macro: bytes, statement: bytes) -> list[str]:
    if _TEMPLATE_MACRO.fullmatch(macro):
        return ["tiling_templates"]
    if macro.startswith(b"REGISTER_OP_TILING"):
        return ["tiling"]
    if macro not in (b"IMPL_OP", b"IMPL_OP_OPTILING", b"IMPL_OP_INFERSHAPE"):
        return []
    roles = {b"Tiling": "tiling", b"TilingParse": "tiling_parse"}
    return [roles.get(method, "inference") for method in _METHOD.findall(statement)]


def _expansions(source: Outline, macros: Macros) -> Iterator[tuple[int, bytes]]:
    """Each statement that starts with a macro of the file's own which registers something."""
    registering = {name for name, macro in macros.defined.items() if _has_mark(macro.body)}
    while callers := {
        name
        for name, macro in macros.defined.items()
        if name not in registering and not registering.isdisjoint(WORD.findall(macro.body))
    }:
        registering |= callers
    for word in WORD.finditer(source.code) if registering else ():
        if word[0] in registering:
            try:
                expansion, end = macros.expand_call(source.code, word.start(), len(source.code))
            except Refusal as refusal:
                raise ReadError(source.locate(word.start()), refusal.message) from None
            yield word.start(), expansion + source.code[end : source.code.find(b";", end) + 1]
