"""Of all that an operator's host sources declare, what its inference functions need."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opkit.cpu.compile.scan import calls
from opkit.cpu.inference.declarations import HostDeclaration, HostText, innermost, name_parts
from opkit.model.cpp_text import code_of
from opkit.model.diagnostics import Location
from opkit.read.cpp.source import WORD

SHAPE, DTYPE = "InferShape", "InferDataType"

_LIKE_FIRST_INPUT = "opkit::inference::like_first_input"
_DIRECTIVE = re.compile(rb"using\s+namespace\b")
_RUNTIME_NAMESPACES = (b"std", b"ge", b"gert", b"fe", b"Ops", b"Base")
_REGISTERS = re.compile(rb"\bopkit_(?:impl_|definition_of_|config)")
_CONSTANT = re.compile(rb"[^=({]*\b(?:const|constexpr)\b")
_STATIC_VARIABLE = re.compile(rb"[{;]\s*static\s+(?!const)[^;(]*[;(]")


class InferenceRegistration(NamedTuple):
    step: str
    """`SHAPE` or `DTYPE`."""
    function: str
    """The expression that names it."""
    within: HostDeclaration
    location: Location


class Slice:
    """It grows from names, with no regard to scopes or overloads, and so may hold more than is called."""

    def __init__(self, source: HostText) -> None:
        self.source = source
        self._kept: set[HostDeclaration] = set()
        self._words: set[bytes] = set()
        self._by_name: dict[bytes, list[HostDeclaration]] = defaultdict(list)
        for declaration in source.declarations:
            for name in _keys(declaration):
                self._by_name[name].append(declaration)
        self._unnamed = [item for item in source.declarations if _is_operator(item) or _is_initialised(item)]

    @property
    def declarations(self) -> list[HostDeclaration]:
        known = {name.encode() for item in self.source.declarations for name in item.namespaces}
        known |= {b"using", b"namespace", *_RUNTIME_NAMESPACES}
        return [
            item
            for item in self.source.declarations
            if item in self._kept or (_DIRECTIVE.match(item.text) and item.words <= known)
        ]

    def add(self, code: bytes) -> None:
        pending = set(WORD.findall(code_of(code)))
        while pending:
            self._words |= pending
            found = {item for word in pending for item in self._by_name.get(word, ())} - self._kept
            self._kept |= found
            found = found or self._used_without_a_name()
            self._kept |= found
            pending = {word for item in found for word in item.words} - self._words
            if found and not pending:
                pending = {b""}

    def defines(self, name: bytes) -> bool:
        return any(not _is_prototype(item) for item in self._by_name.get(name, ()))

    def undefined(self) -> Iterator[tuple[bytes, HostDeclaration]]:
        """The functions, variables and classes whose definitions are in another source."""
        for item in self.declarations:
            if _is_prototype(item):
                yield from ((name, item) for name in item.names if not self._defines_like(name, item))

    def _defines_like(self, name: bytes, prototype: HostDeclaration) -> bool:
        if prototype.subject.type.endswith("_specifier"):
            return any(item.is_qualified for item in self._by_name[name])
        overloads = [item for item in self._by_name[name] if _arity(item) == _arity(prototype)]
        prototypes = {item.location for item in overloads if _is_prototype(item)}
        return sum(not _is_prototype(item) for item in overloads) >= len(prototypes)

    def _used_without_a_name(self) -> set[HostDeclaration]:
        """Operators on the slice's types, and the static objects that fill its registries."""
        stateful = {name for item in self._kept if _has_state(item) for name in item.names}
        found = set()
        for item in self._unnamed:
            if _is_operator(item):
                head = WORD.findall(item.text.partition(b"{")[0])
                is_used = all(word in self._words for word in head if word in self._by_name)
            else:
                is_used = bool(item.words & stateful)
            if is_used:
                found.add(item)
        return found - self._kept


def registrations(source: HostText, op_type: str) -> Iterator[InferenceRegistration]:
    implementation = f'OpImplRegisterV2("{op_type}")'.encode()
    for declaration in source.declarations:
        if implementation in declaration.text:
            yield from _registered_in(declaration, r"\.\s*")
        elif f"opkit_definition_of_{op_type}".encode() in declaration.words:
            definition = Slice(source)
            definition.add(op_type.encode())
            for item in definition.declarations:
                yield from _registered_in(item, "Set")


def _registered_in(declaration: HostDeclaration, prefix: str) -> Iterator[InferenceRegistration]:
    steps = {SHAPE: SHAPE, DTYPE: DTYPE, "InferOutDataTypeSameWithFirstInput": DTYPE}
    # Latin-1 keeps the offsets, and `calls` wants no letter before a match.
    text = re.sub(
        rf"{prefix}(?=Infer)", lambda found: "@".rjust(len(found[0])), declaration.text.decode("latin-1")
    )
    for found, arguments in calls(text, f"@({'|'.join(steps)})"):
        function = ", ".join(arguments) or _LIKE_FIRST_INPUT
        yield InferenceRegistration(steps[found[1]], function, declaration, declaration.locate(found.end()))


def _keys(declaration: HostDeclaration) -> Iterable[bytes]:
    if _DIRECTIVE.match(declaration.text) or _REGISTERS.search(declaration.text):
        return ()
    if declaration.is_qualified:
        # `Class::method` comes with its class, and `space::function` with its own name.
        parts = name_parts(innermost(declaration.subject.child_by_field_name("declarator")))
        return parts[-2:-1] if parts[-2][:1].isupper() and parts[-2] not in (b"Base", b"Ops") else parts[-1:]
    return declaration.names


def _arity(declaration: HostDeclaration) -> int | None:
    """None for what is no function."""
    node = declaration.subject.child_by_field_name("declarator")
    while node is not None and node.type in ("pointer_declarator", "reference_declarator"):
        node = node.named_children[-1]
    parameters = node.child_by_field_name("parameters") if node else None
    is_pointer = node is not None and node.children and node.children[0].type == "parenthesized_declarator"
    return None if parameters is None or is_pointer else parameters.named_child_count


def _is_prototype(declaration: HostDeclaration) -> bool:
    subject = declaration.subject
    if subject.type in ("class_specifier", "struct_specifier"):
        body = subject.child_by_field_name("body")
        members = [item for item in body.named_children if item.type.endswith("declaration")] if body else []
        return any(re.search(rb"\)[\s\w]*;\Z", member.text or b"") for member in members)
    is_extern = declaration.text.startswith(b"extern") and b"=" not in declaration.text
    return subject.type == "declaration" and (_arity(declaration) is not None or is_extern)


def _is_operator(declaration: HostDeclaration) -> bool:
    return not declaration.is_qualified and any(re.match(rb"operator\W", name) for name in declaration.names)


def _is_initialised(declaration: HostDeclaration) -> bool:
    is_variable = declaration.subject.type == "declaration" and _arity(declaration) is None
    return is_variable and b"(" in declaration.text and not _REGISTERS.search(declaration.text)


def _has_state(declaration: HostDeclaration) -> bool:
    if declaration.subject.type == "declaration" and _arity(declaration) is None:
        return not _CONSTANT.match(declaration.text)
    return _STATIC_VARIABLE.search(declaration.text) is not None
