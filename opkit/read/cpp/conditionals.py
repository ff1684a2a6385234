"""The conditional operator, whose type also depends on the branch that does not run."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from opkit.model.errors import ReadError
from opkit.read.cpp.arithmetic import COMPARISONS, cast, common_type, promoted
from opkit.read.cpp.calls import return_type
from opkit.read.cpp.conversions import truth
from opkit.read.cpp.names import NAMES, resolve, resolve_type
from opkit.read.cpp.operators import symbol_of
from opkit.read.cpp.scopes import Overloads, Scope
from opkit.read.cpp.source import field
from opkit.read.cpp.values import BOOL, LISTS, NUMBERS, SIZE, VOID, Refusal, Type, load, type_of

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine


def conditional(machine: Machine, node: Node, scope: Scope) -> Any:
    branches = [field(node, "consequence"), field(node, "alternative")]
    taken, other = branches if truth(machine.value(field(node, "condition"), scope)) else branches[::-1]
    value = machine.evaluate(taken, scope)
    type = type_of(value)
    if type.kind in NUMBERS:
        other_type = _type_without_running(machine, other, scope)
        if other_type.kind in NUMBERS and other_type != type:
            return cast(load(value), common_type(type, other_type))
    return value


def _type_without_running(machine: Machine, node: Node, scope: Scope) -> Type:
    """`VOID` when it cannot be told."""
    machine.spend(2)
    kind = node.type

    def of(name: str) -> Type:
        return _type_without_running(machine, field(node, name), scope)

    with suppress(Refusal, ReadError):
        if kind in NAMES or kind in ("number_literal", "char_literal", "true", "false"):
            return type_of(machine.evaluate(node, scope))
        if kind == "parenthesized_expression":
            return _type_without_running(machine, node.named_children[0], scope)
        if kind in ("cast_expression", "compound_literal_expression"):
            return resolve_type(machine, field(node, "type"), scope)
        if kind == "call_expression":
            return _result_type(machine, field(node, "function"), scope)
        if kind == "subscript_expression":
            container = of("argument")
            return container.arguments[container.kind == "map"] if container.kind in LISTS | {"map"} else VOID
        if kind == "field_expression" and field(node, "argument").type in NAMES | {"this"}:
            return type_of(machine.evaluate(node, scope))
        if kind == "conditional_expression":
            left, right = of("consequence"), of("alternative")
            return left if left == right else _arithmetic_type(left, right)
        if kind in ("unary_expression", "binary_expression"):
            symbol = symbol_of(node)
            if symbol in COMPARISONS or symbol in ("!", "&&", "||"):
                return BOOL
            if kind == "unary_expression" or symbol in ("<<", ">>"):
                return promoted(of("argument" if kind == "unary_expression" else "left"))
            return _arithmetic_type(of("left"), of("right"))
    return VOID


def _arithmetic_type(*types: Type) -> Type:
    known = [type for type in types if type.kind in NUMBERS]
    return common_type(known[0], known[-1]) if known else VOID


def _result_type(machine: Machine, function: Node, scope: Scope) -> Type:
    if function.type == "field_expression":
        return SIZE if field(function, "field").text in (b"size", b"length") else VOID
    if function.type == "template_function" and field(function, "name").text == b"static_cast":
        for written in field(function, "arguments").named_children:
            return resolve_type(machine, written, scope)
    callee = resolve(machine, function, scope)
    if callee.__class__ is Overloads and len(callee.functions) == 1:
        with machine.inside(callee.functions[0].context):
            return return_type(machine, callee.functions[0], callee.functions[0].scope)[0]
    return callee if callee.__class__ is Type else VOID
