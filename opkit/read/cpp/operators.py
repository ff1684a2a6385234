"""Unary, binary and assignment operators on any value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from opkit.read.cpp import arithmetic
from opkit.read.cpp.arithmetic import COMPARISONS
from opkit.read.cpp.conversions import assign, integer, sort_key, truth
from opkit.read.cpp.source import field
from opkit.read.cpp.values import (
    CHAR,
    FALSE,
    INT,
    LONG,
    NULL,
    TRUE,
    Compound,
    Number,
    Pointer,
    Reference,
    Refusal,
    String,
    decayed,
    load,
    type_of,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine
    from opkit.read.cpp.scopes import Scope

_SPELT = {"and": "&&", "or": "||", "not": "!", "not_eq": "!=", "bitand": "&", "bitor": "|", "xor": "^"}
_ONE = Number(1, INT)


def symbol_of(node: Node) -> str:
    symbol = field(node, "operator").type
    return _SPELT.get(symbol, symbol)


def characters(value: Any) -> str | None:
    """The text of a string, a `const char*` or a `char`."""
    if isinstance(value, str):
        return value
    return chr(value.value & 255) if value.__class__ is Number and value.type is CHAR else None


def apply(machine: Machine, symbol: str, left: Any, right: Any) -> Any:
    if left.__class__ is Number and right.__class__ is Number:
        if symbol in machine.operators and "enum" in (left.type.kind, right.type.kind):
            raise Refusal(f"the file overloads operator{symbol}, which opkit cannot evaluate")
        return arithmetic.binary(symbol, left, right)
    left, right = decayed(left), decayed(right)
    classes = (left.__class__, right.__class__)
    pair: tuple[Any, Any] | None = None
    if String in classes:
        a, b = characters(left), characters(right)
        if a is not None and b is not None:
            machine.allocate(len(a) + len(b))
            if symbol == "+":
                return String(a + b)
            pair = (a, b)
    elif classes == (Pointer, Pointer):
        if symbol == "-":
            return Number(right.distance_to(left), LONG)
        pair = (0, left.distance_to(right))
    elif classes == (Pointer, Number) and symbol in ("+", "-"):
        return left.moved(integer(right) if symbol == "+" else -integer(right))
    elif (left is NULL or right is NULL) and Number not in classes and symbol in ("==", "!="):
        pair = (truth(left), truth(right))
    elif classes == (Compound, Compound) and left.type == right.type:
        pair = (sort_key(machine, left), sort_key(machine, right))
    if pair is None or symbol not in COMPARISONS:
        raise Refusal(f"opkit cannot apply {symbol} to {type_of(left)} and {type_of(right)}")
    return TRUE if COMPARISONS[symbol](*pair) else FALSE


def binary(machine: Machine, node: Node, scope: Scope) -> Any:
    symbol = symbol_of(node)
    machine.steps += 1
    left = machine.value(field(node, "left"), scope)
    if symbol in ("&&", "||"):
        is_decided = truth(left) == (symbol == "||")
        return TRUE if truth(left if is_decided else machine.value(field(node, "right"), scope)) else FALSE
    return apply(machine, symbol, left, machine.value(field(node, "right"), scope))


def unary(machine: Machine, node: Node, scope: Scope) -> Number:
    symbol, operand = symbol_of(node), machine.value(field(node, "argument"), scope)
    if symbol == "!":
        return FALSE if truth(operand) else TRUE
    if operand.__class__ is not Number or (symbol in machine.operators and operand.type.kind == "enum"):
        raise Refusal(f"opkit cannot apply {symbol} to {type_of(operand)}")
    return arithmetic.unary(symbol, operand)


def assignment(machine: Machine, node: Node, scope: Scope) -> Any:
    symbol = symbol_of(node)
    machine.steps += 2
    value = machine.value(field(node, "right"), scope)
    target = machine.evaluate(field(node, "left"), scope)
    if symbol != "=":
        value = apply(machine, symbol[:-1], load(target), value)
    assign(machine, target, value)
    return target


def update(machine: Machine, node: Node, scope: Scope) -> Any:
    machine.steps += 2
    target = machine.evaluate(field(node, "argument"), scope)
    before = load(target)
    assign(machine, target, apply(machine, symbol_of(node)[0], before, _ONE))
    return before if node.children[0].is_named else target


def dereference(value: Any) -> Reference:
    pointer = decayed(load(value))
    if pointer.__class__ is not Pointer:
        raise Refusal(f"{type_of(pointer)} does not point at anything that opkit knows")
    return Reference(pointer.items, pointer.position)


def indirection(machine: Machine, node: Node, scope: Scope) -> Any:
    operand = machine.evaluate(field(node, "argument"), scope)
    if type_of(operand).kind == "function":
        return operand
    if symbol_of(node) == "*":
        return dereference(operand)
    return Pointer(operand.items, operand.index) if operand.__class__ is Reference else Pointer([operand])
