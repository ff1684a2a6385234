"""Call expressions: of functions, of methods and of casts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from opkit.read.cpp import calls, containers, operators
from opkit.read.cpp.classes import overrider
from opkit.read.cpp.conversions import bind, convert
from opkit.read.cpp.names import (
    NAMES,
    declared_type,
    resolve,
    template_arguments,
)
from opkit.read.cpp.native_calls import call_native
from opkit.read.cpp.packs import arguments_of
from opkit.read.cpp.scopes import (
    Builtin,
    Class,
    Field,
    LibraryTemplate,
    NativeMethod,
    Overloads,
    Scope,
    Variable,
)
from opkit.read.cpp.source import field, text_of, unsupported
from opkit.read.cpp.values import (
    NOTHING,
    Instance,
    Native,
    Number,
    Reference,
    Refusal,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine


_CASTS = (b"static_cast", b"const_cast")


def value_of(machine: Machine, entity: Any, this: Instance | None) -> Any:
    kind = entity.__class__
    if kind is Reference or kind is Number or kind is Overloads or kind is Builtin:
        return entity
    if kind is Variable:
        return machine.slot(entity)
    if kind is Field and this is not None:
        if entity.name not in this.fields:
            raise Refusal(f"the field {entity.name} is used before it is initialised")
        return this.fields[entity.name]
    raise Refusal("this name is not a value")


def call_expression(machine: Machine, node: Node, scope: Scope) -> Any:
    # A chain of builder calls is a loop, so that its length is not a depth.
    chain = []
    while node.type == "call_expression":
        access, arguments = node.children
        if access.type != "field_expression":
            break
        node, arrow, name = access.children
        chain.append((arrow.type == "->", name, arguments))
    value = (
        _call_function(machine, node, scope)
        if node.type == "call_expression"
        else machine.evaluate(node, scope)
    )
    through_this = node.type == "this"
    for is_arrow, name, arguments in reversed(chain):
        try:
            machine.steps += 3
            if isinstance(value, Native) and not is_arrow:
                value = call_native(machine, value, name, arguments, scope)
            else:
                target = operators.dereference(value) if is_arrow else value
                value = _call_method(machine, target, name, arguments, scope, through_this)
        except Refusal as refusal:
            raise machine.error(name.start_byte, refusal) from None
        through_this = False
    return value


def _call_function(machine: Machine, node: Node, scope: Scope) -> Any:
    function, listed = field(node, "function"), field(node, "arguments")
    if function.type == "template_function" and field(function, "name").text in _CASTS:
        written = field(function, "arguments").named_children
        if len(written) != 1 or listed.named_child_count != 1:
            raise unsupported(node)
        return cast_to(machine, written[0], machine.evaluate(listed.named_children[0], scope), scope)
    callee = (
        resolve(machine, function, scope) if function.type in NAMES else machine.evaluate(function, scope)
    )
    if callee.__class__ is NativeMethod and scope.this and scope.this.native:
        return call_native(machine, scope.this.native, function, listed, scope)
    if callee.__class__ is LibraryTemplate:
        callee = callee.instantiate(())
    elif callee.__class__ in (Variable, Field):
        callee = value_of(machine, callee, scope.this)
    elif _is_method(callee) and scope.this and function.type != "qualified_identifier":
        callee = overrider(scope.this, callee, through_this=True)
    arguments = arguments_of(machine, listed, scope)
    machine.offset = node.start_byte
    return calls.call(machine, callee, arguments, scope.this)


def _is_method(callee: Any) -> bool:
    return callee.__class__ is Overloads and callee.functions[0].scope.__class__ is Class


def _call_method(
    machine: Machine, target: Any, name_node: Node, listed: Node, scope: Scope, through_this: bool
) -> Any:
    held = target.peek() if target.__class__ is Reference else target
    if isinstance(held, Native):
        return call_native(machine, held, name_node, listed, scope)
    if name_node.type == "dependent_name":
        name_node = name_node.named_children[0]
    is_template = name_node.type == "template_method"
    name = text_of(field(name_node, "name") if is_template else name_node)
    if held.__class__ is not Instance:
        return containers.call_method(machine, target, name, arguments_of(machine, listed, scope))
    method = (scope.owner if through_this and scope.owner else held.type.origin).find(name)
    if held.native and (method is None or method.__class__ is NativeMethod):
        return call_native(machine, held.native, name_node, listed, scope)
    if method is None:
        raise Refusal(f"opkit knows no method {name} of {held.type}")
    if method.__class__ is Overloads:
        method = overrider(held, method, through_this)
        if is_template:
            method = method._replace(template_arguments=template_arguments(machine, name_node, scope))
    return calls.call(machine, value_of(machine, method, held), arguments_of(machine, listed, scope), held)


def cast_to(machine: Machine, descriptor: Node, value: Any, scope: Scope) -> Any:
    declarator = descriptor.child_by_field_name("declarator")
    type, is_reference = declared_type(machine, field(descriptor, "type"), declarator, scope)
    if type.kind == "void":
        return NOTHING
    if is_reference:
        return bind(machine, value, type, is_reference=True)
    return convert(machine, value, type, is_explicit=True)
