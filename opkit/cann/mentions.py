"""What the text of host sources shows before they are compiled. Each answer errs on the safe side."""

from __future__ import annotations

import re
from typing import NamedTuple

from opkit.model.cpp_text import code_of
from opkit.plan.records import Plan

ANY_TYPE = "*"
"""Stands for an op type that a macro's parameter hides."""

_API_HEADER = re.compile(rb"aclnn\w+\.h")
_CLASS_MACRO = b"REGISTER_TILING_DATA_CLASS"
_CLASS_OWNER = re.compile(_CLASS_MACRO + rb"(?:\s*\(\s*(\w+)\s*,)?")
_DEFINE = re.compile(rb"^[ \t]*#[ \t]*define\b.*", re.MULTILINE)
_DIRECTIVE_OR_PARSE = re.compile(
    rb"^[ \t]*#[ \t]*(\w*).*|\bIMPL_OP(?:_OPTILING)?\s*\(\s*(\w+)\s*\)[^;#]*\.\s*TilingParse\b", re.MULTILINE
)


class _Facts(NamedTuple):
    api_headers: frozenset[str]
    class_owners: frozenset[str]
    tells_libraries_apart: bool
    has_parse: bool


class Mentions:
    """Each file is read once."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._facts: dict[str, _Facts] = {}
        self._closures: dict[str, list[_Facts]] = {}
        self._parsed: dict[str, set[str]] = {}

    def api_headers(self, source: str) -> set[str]:
        """The names like `aclnn*.h` that it may include."""
        return {name for facts in self._closure(source) for name in facts.api_headers}

    def class_owners(self, source: str) -> set[str]:
        """The names under which it may register a tiling class, or `ANY_TYPE`."""
        return {name for facts in self._closure(source) for name in facts.class_owners}

    def tells_libraries_apart(self, source: str) -> bool:
        """Whether its object for the tiling library may differ from that for the prototype library."""
        return any(facts.tells_libraries_apart for facts in self._closure(source))

    def parsed_types(self, source: str) -> set[str]:
        """The op types for which it is certain to register a `TilingParse` function."""
        if source not in self._parsed:
            self._parsed[source] = _parsed_types(self._text(source)) if self._of(source).has_parse else set()
        return self._parsed[source]

    def _closure(self, source: str) -> list[_Facts]:
        if source not in self._closures:
            self._closures[source] = [
                facts for facts in map(self._of, self._plan.closure([source])) if any(facts)
            ]
        return self._closures[source]

    def _of(self, name: str) -> _Facts:
        if name not in self._facts:
            text = self._text(name)
            self._facts[name] = _Facts(
                frozenset(map(bytes.decode, _API_HEADER.findall(text))),
                _class_owners(text) if _CLASS_MACRO in text else frozenset(),
                b"OP_TILING_LIB" in text or b"OP_PROTO_LIB" in text,
                b"TilingParse" in text,
            )
        return self._facts[name]

    def _text(self, name: str) -> bytes:
        content = self._plan.files[name]
        text = content if isinstance(content, bytes) else content.read_bytes()
        return text.replace(b"\\\r\n", b"").replace(b"\\\n", b"")


def _class_owners(text: bytes) -> frozenset[str]:
    if any(_CLASS_MACRO in line for line in _DEFINE.findall(text)):
        return frozenset([ANY_TYPE])
    return frozenset(name.decode() or ANY_TYPE for name in _CLASS_OWNER.findall(text))


def _parsed_types(text: bytes) -> set[str]:
    op_types, depth = set(), 0
    for directive, op_type in _DIRECTIVE_OR_PARSE.findall(code_of(text)):
        if directive.startswith(b"if"):
            depth += 1
        elif directive == b"endif":
            depth -= 1
        elif op_type and not depth:
            op_types.add(op_type.decode())
    return op_types
