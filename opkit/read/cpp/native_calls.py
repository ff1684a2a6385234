"""Calls of the methods of native objects, which are nearly all that a definition does."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from opkit.model.errors import ReadError, did_you_mean
from opkit.read.cpp.calls import choose_native
from opkit.read.cpp.names import NAMES, resolve
from opkit.read.cpp.packs import arguments_of
from opkit.read.cpp.scopes import Scope, lookup
from opkit.read.cpp.source import Site, field, text_of
from opkit.read.cpp.values import FUNCTION, Constant, Native, Number, Reference, Refusal

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine

_SOME_FUNCTION = Constant(FUNCTION)
_LITERALS = frozenset({"string_literal", "number_literal", "true", "false"})
_MAX_REMEMBERED_CALLS, _MAX_REMEMBERED_BYTES = 4096, 2048


class _Remembered(NamedTuple):
    implementation: Callable[..., Any]
    arguments: list[Any]
    name: str = ""
    constant: Number | None = None
    """What `name`, the one argument, must still stand for."""


_remembered: dict[tuple[type, bytes], _Remembered] = {}
"""By their text, the calls whose arguments are constants. A few hundred of them make up most definitions."""


def call_native(machine: Machine, target: Native, method: Node, listed: Node, scope: Scope) -> Any:
    source, start = machine.context.source, method.start_byte
    text = source.text[start : listed.end_byte]
    known = _remembered.get((target.__class__, text)) if machine.constants else None
    if known is None or (
        known.name and lookup(scope, known.name, machine.context.order) is not known.constant
    ):
        known = _prepare(machine, target, method, listed, scope, text)
    machine.steps += len(text) >> 7
    return known.implementation(target, Site(source, start), *known.arguments)


def _prepare(
    machine: Machine, target: Native, method: Node, listed: Node, scope: Scope, text: bytes
) -> _Remembered:
    name = text_of(method).rpartition(":")[2].strip()
    overloads = target.methods.get(name)
    if overloads is None:
        raise Refusal(f"opkit knows no method {name} of {target.type}", did_you_mean(name, target.methods))
    nodes = listed.named_children
    if overloads[0][0] == (FUNCTION,):
        return _Remembered(
            *choose_native(machine, name, overloads, [_callback(machine, node, scope) for node in nodes])
        )
    arguments = arguments_of(machine, listed, scope)
    call = _Remembered(*choose_native(machine, name, overloads, arguments))
    machine.steps += 3
    if len(nodes) == 1 and nodes[0].type == "identifier" and arguments[0].__class__ is Number:
        call = _Remembered(call.implementation, call.arguments, text_of(nodes[0]), arguments[0])
    elif not all(
        node.type in _LITERALS or (node.type == "initializer_list" and value.uniform)
        for node, value in zip(nodes, arguments, strict=False)
    ) or len(nodes) != len(arguments):
        return call
    if (
        machine.constants
        and len(text) <= _MAX_REMEMBERED_BYTES
        and not any(isinstance(value, Native) for value in call.arguments)
    ):
        if len(_remembered) >= _MAX_REMEMBERED_CALLS:
            _remembered.clear()
        _remembered[target.__class__, text] = call
    return call


def _callback(machine: Machine, node: Node, scope: Scope) -> Any:
    """A function that the library only stores need not be one that opkit can read, or even find."""
    named = field(node, "argument") if node.type == "pointer_expression" else node
    if named.type not in NAMES:
        return machine.evaluate(node, scope)
    try:
        entity = resolve(machine, named, scope)
    except (Refusal, ReadError):
        return _SOME_FUNCTION
    return entity if entity.__class__ is Reference else _SOME_FUNCTION
