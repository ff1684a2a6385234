"""A translation unit: its declarations, and the registration macros that it calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from opkit.model.cpp_text import LITERAL
from opkit.model.errors import ReadError
from opkit.model.limits import MAX_NESTING
from opkit.read.cpp.conversions import truth
from opkit.read.cpp.declarations import declare
from opkit.read.cpp.library import GLOBALS, STANDARD
from opkit.read.cpp.machine import Machine
from opkit.read.cpp.names import declared_name
from opkit.read.cpp.preprocess import MISSING_HEADER_HINT, FindHeader, Preprocessor
from opkit.read.cpp.recovery import Reader
from opkit.read.cpp.scopes import Context, Scope, Unreadable, Variable
from opkit.read.cpp.source import (
    WORD,
    File,
    Site,
    Source,
    Span,
    argument_list,
    field,
    has_keyword,
    text_of,
)
from opkit.read.cpp.values import Number, Refusal

if TYPE_CHECKING:
    from tree_sitter import Node


class NativeLibrary(NamedTuple):
    """What the headers that are never read would declare."""

    namespaces: Mapping[str, Mapping[str, Any]]
    constants: Mapping[bytes, Number]
    constant_list: re.Pattern[bytes]
    """Matches braces around nothing but such names."""
    macros: tuple[bytes, ...]
    """The macros whose calls are collected as `Invocation`s."""
    is_header: Callable[[str], object]


class Invocation(NamedTuple):
    macro: str
    arguments: list[Node]
    scope: Scope
    context: Context
    site: Site


class CppProgram:
    def __init__(
        self,
        path: Path,
        library: NativeLibrary,
        find_header: FindHeader,
        defines: Sequence[str] = (),
        forced: Sequence[Path] = (),
    ) -> None:
        self.library = library
        self.invocations: list[Invocation] = []
        self.other_macros: list[Site] = []
        """Calls of macros that are defined nowhere in sight."""
        self._definitions: list[tuple[Node, Source]] = []
        root = Scope(None, dict(GLOBALS))
        for name, names in {"std": STANDARD, **library.namespaces}.items():
            root.names[name] = Scope(root, dict(names))
        self.machine = Machine(Context(Source(b"", ()), 0), root, library.constants)
        preprocessor = Preprocessor(find_header, library.is_header, self._is_true)
        sources = preprocessor.run(path, defines, forced)
        self.missing_headers = preprocessor.missing
        if self.missing_headers:
            self.machine.unknown_name_hint = f"{self.missing_headers[0]} was not found. {MISSING_HEADER_HINT}"
        headers = Reader(library.constant_list)
        for source in sources:
            is_needed = source is sources[-1] or any(macro in source.text for macro in library.macros)
            try:
                tree = (Reader(library.constant_list) if source is sources[-1] else headers).parse(source)
            except ReadError as error:
                if is_needed:
                    raise
                self.machine.unknown_name_hint = (
                    f"It may be in a header that opkit cannot read: {error.message}"
                )
                continue
            self._declare_all(tree, source, root, 0)
            self._require_all_invocations(source)
        self._run_static_initialisers()

    def _is_true(self, condition: bytes) -> bool:
        statement = b"_=_((" + condition + b"));"
        machine = self.machine
        machine.spend(20 + len(statement) // 4)
        try:
            with machine.inside(Context(Source(statement, [Span(0, File(Path(), b""), 0)]), 0)):
                return truth(machine.value(argument_list(statement).named_children[0], machine.globals))
        except ReadError as error:
            raise Refusal(f"opkit cannot evaluate this condition: {error.diagnostic.message}") from None

    def _declare_all(self, parent: Node, source: Source, scope: Scope, depth: int) -> None:
        machine = self.machine
        for node in parent.named_children:
            machine.context = Context(source, machine.context.order + 1)
            kind = node.type
            try:
                machine.spend(5)
                if depth > MAX_NESTING:
                    raise Refusal(f"namespaces are nested deeper than the limit of {MAX_NESTING}")
            except Refusal as refusal:
                raise machine.error(node.start_byte, refusal) from None
            if kind == "namespace_definition":
                self._declare_all(field(node, "body"), source, self._namespace(node, scope), depth + 1)
            elif kind == "linkage_specification":
                body = field(node, "body")
                self._declare_all(body if body.type == "declaration_list" else node, source, scope, depth + 1)
            elif kind == "expression_statement":
                self._note_invocation(node, scope)
            else:
                self._definitions.append((node, source))
                # What cannot be declared matters only if it is used, and then its name is unknown.
                with suppress(Refusal, ReadError, RecursionError):
                    declare(machine, node, scope)

    def _namespace(self, node: Node, scope: Scope) -> Scope:
        name = node.child_by_field_name("name")
        for part in text_of(name).replace("::", " ").split()[:MAX_NESTING] if name else ():
            outer, inner = scope, scope.names.get(part)
            if inner.__class__ is not Scope:
                inner = outer.names[part] = Scope(outer)
                if part in self.library.namespaces:
                    self.machine.constants = {}
                if node.children[0].type == "inline":
                    outer.used += (inner,)
            scope = inner
        return scope

    def _note_invocation(self, statement: Node, scope: Scope) -> None:
        context = self.machine.context
        site = Site(context.source, statement.start_byte)
        for call in statement.named_children:
            name = call.child_by_field_name("function")
            if call.type == "call_expression" and name is not None and name.text in self.library.macros:
                context.source.require(statement)
                arguments = field(call, "arguments").named_children
                self.invocations.append(Invocation(text_of(name), arguments, scope, context, site))
            elif name is not None and name.type == "identifier":
                self.other_macros.append(site)

    def _require_all_invocations(self, source: Source) -> None:
        """A registration that the parser did not see would be an operator lost without a word."""
        seen = {invocation.site.offset for invocation in self.invocations if invocation.site.source is source}
        if sum(map(source.text.count, self.library.macros)) == len(seen):
            return
        pattern = LITERAL + rb"|\b(?P<macro>" + b"|".join(self.library.macros) + rb")\b"
        for match in re.finditer(pattern, source.text):
            if match["macro"] and match.start() not in seen:
                message = f"{match[0].decode()}(...); must stand on its own, outside any function or class"
                raise ReadError(source.locate(match.start()), message, "Look for a missing semicolon.")

    def _run_static_initialisers(self) -> None:
        """Variables are initialised on first use, unless another's initialiser may change them."""
        machine = self.machine
        named = [(declared_name(variable.declarator), variable) for variable in machine.variables]
        mutable: dict[bytes, list[Variable]] = {}
        for name, variable in named:
            if name is not None and not has_keyword(variable.declaration, b"const", b"constexpr"):
                mutable.setdefault((name.text or b"").rpartition(b":")[2], []).append(variable)
        if not mutable:
            return
        mentions = self._mentions()
        for name, variable in named:
            words = _words(variable.declaration, variable.context.source) - {name and name.text}
            pending = list(words)
            while pending:
                new = mentions.get(pending.pop(), set()) - words
                words |= new
                pending += new
            if changed := [other for word in words & mutable.keys() for other in mutable[word]]:
                with machine.inside(variable.context):
                    try:
                        machine.slot(variable)
                    except (Refusal, ReadError) as failure:
                        offset = variable.declaration.start_byte
                        error = machine.error(offset, failure) if isinstance(failure, Refusal) else failure
                        for other in changed:
                            other.slot = Unreadable(error)
            try:
                machine.spend(len(words) >> 2)
            except Refusal as refusal:
                raise ReadError(
                    variable.context.source.locate(variable.declaration.start_byte), refusal.message
                ) from None

    def _mentions(self) -> dict[bytes, set[bytes]]:
        """By the name of each function and class, the words in it."""
        mentions: dict[bytes, set[bytes]] = {}
        for node, source in self._definitions:
            while node.type == "template_declaration":
                node = node.named_children[-1]
            name = node.child_by_field_name("name") or declared_name(node.child_by_field_name("declarator"))
            for word in WORD.findall(name.text or b"") if name else ():
                mentions.setdefault(word, set()).update(_words(node, source))
        return mentions


def _words(node: Node, source: Source) -> set[bytes]:
    return set(WORD.findall(source.text, node.start_byte, node.end_byte))
