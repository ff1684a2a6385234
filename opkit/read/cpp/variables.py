"""Initialisation of variables: locals at once, and the others when they are first used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from opkit.read.cpp.classes import directly_initialised, initial_arguments
from opkit.read.cpp.conversions import bind, default_value
from opkit.read.cpp.names import (
    declared_type,
    function_declarator,
)
from opkit.read.cpp.scopes import (
    Scope,
    Unreadable,
    Variable,
)
from opkit.read.cpp.source import field, has_keyword, text_of, unsupported
from opkit.read.cpp.values import (
    AUTO,
    TUPLES,
    Compound,
    Instance,
    Reference,
    Refusal,
    Unset,
    load,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine


def initializer_of(declaration: Node, declarator: Node) -> Node | None:
    if declaration.type == "field_declaration":
        following = declarator.next_named_sibling
        return following if following in declaration.children_by_field_name("default_value") else None
    if declarator.type == "init_declarator":
        return field(declarator, "value")
    signature = function_declarator(declarator)
    return field(signature, "parameters") if signature else declaration.child_by_field_name("value")


def is_external(variable: Variable) -> bool:
    """Whether this is only the announcement of a variable that is defined elsewhere."""
    node = variable.declaration
    is_announced = has_keyword(node, b"extern") or (
        node.type == "field_declaration" and not has_keyword(node, b"inline")
    )
    return is_announced and initializer_of(node, variable.declarator) is None


def _initial_slot(
    machine: Machine, declaration: Node, declarator: Node, scope: Scope, is_zeroed: bool
) -> Reference:
    initializer = initializer_of(declaration, declarator)
    kind = initializer.type if initializer else ""
    specifier = field(declaration, "type")
    type, is_reference = declared_type(machine, specifier, declarator, scope, kind == "parameter_list")
    if initializer is None:
        return Reference([default_value(machine, type, is_zeroed)])
    if kind == "parameter_list":
        with machine.reparsed(initializer.start_byte + 1, initializer.end_byte - 1) as listed:
            arguments = initial_arguments(machine, listed, scope)
    elif initializer.prev_sibling is not None and initializer.prev_sibling.type == "=":
        return bind(machine, machine.evaluate(initializer, scope), type, is_reference)
    else:
        arguments = initial_arguments(machine, initializer, scope)
    return directly_initialised(machine, type, is_reference, arguments)


def declare_local(machine: Machine, node: Node, declarator: Node, name: Node, scope: Scope) -> None:
    machine.offset = name.start_byte
    machine.spend(4)
    if has_keyword(node, b"extern"):
        raise unsupported(node)
    if not has_keyword(node, b"static", b"thread_local"):
        # The name is in scope in its own initialiser, where a lambda may capture it to call itself.
        slot = scope.names[text_of(name)] = Reference([Unset(AUTO)])
        initial = _initial_slot(machine, node, declarator, scope, is_zeroed=False)
        slot.items, slot.index = initial.items, initial.index
        name_slot(name, slot, scope)
        return
    key = (machine.context.source, name.start_byte, scope.instantiation)
    if key not in machine.statics:
        machine.statics[key] = _initial_slot(machine, node, declarator, scope, is_zeroed=True)
    name_slot(name, machine.statics[key], scope)


def name_slot(name: Node, slot: Reference, scope: Scope) -> None:
    """Declares a local variable, or the names of a structured binding."""
    if name.type != "structured_binding_declarator":
        scope.names[text_of(name)] = slot
        return
    whole = load(slot)
    parts: list[Reference] = []
    if whole.__class__ is Instance:
        parts = list(whole.fields.values())
    elif whole.__class__ is Compound and whole.type.kind in TUPLES | {"array", "c_array"}:
        parts = [Reference(whole.items, index) for index in range(min(len(whole.items), 256))]
    if len(parts) != name.named_child_count:
        raise Refusal("the value does not have as many parts as there are names")
    scope.names.update(zip(map(text_of, name.named_children), parts, strict=False))


def slot_of(machine: Machine, variable: Variable) -> Reference:
    if variable.slot is None:
        if variable.is_busy:
            raise Refusal("this variable is used in its own initialiser")
        if is_external(variable):
            raise Refusal("this variable is declared, but not defined in this file or its headers")
        node = variable.declaration
        variable.is_busy = True
        with machine.inside(variable.context):
            try:
                variable.context.source.require(node)
                machine.offset = node.start_byte
                variable.slot = _initial_slot(
                    machine, node, variable.declarator, variable.scope, is_zeroed=True
                )
            except Refusal as refusal:
                raise machine.error(node.start_byte, refusal) from None
            except RecursionError:
                raise machine.error(node.start_byte, Refusal("this code is nested too deeply")) from None
            finally:
                variable.is_busy = False
    if isinstance(variable.slot, Unreadable):
        raise variable.slot.error
    return variable.slot
