"""Lambda expressions and their captures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from opkit.read.cpp.conversions import bind, copy
from opkit.read.cpp.scopes import (
    Block,
    CppFunction,
    Overloads,
    Scope,
)
from opkit.read.cpp.source import WORD, field, has_keyword, text_of, unsupported
from opkit.read.cpp.values import (
    AUTO,
    Reference,
    Refusal,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine


def closure(machine: Machine, node: Node, scope: Scope) -> Overloads:
    signature = node.child_by_field_name("declarator")
    if (signature and has_keyword(signature, b"mutable")) or node.child_by_field_name("template_parameters"):
        raise Refusal("opkit cannot evaluate mutable lambdas, or lambdas with template parameters")
    visible: dict[str, Any] = {}
    outer = scope
    used: tuple[Scope, ...] = ()
    while outer.__class__ is Block and outer.parent:
        visible, used, outer = outer.names | visible, used + outer.used, outer.parent
    captured = Block(outer, visible)
    captured.this, captured.used, captured.instantiation = scope.this, used, scope.instantiation
    machine.spend(10 + len(visible) // 4 + (node.end_byte - node.start_byte) // 64)
    captures = field(node, "captures").named_children
    copied: set[str] = set()
    for capture in captures:
        marker = capture.prev_sibling.type if capture.prev_sibling else ""
        if capture.text == b"=":
            copied = {word.decode() for word in WORD.findall(node.text or b"")}
        elif capture.type == "lambda_capture_initializer":
            value = machine.evaluate(field(capture, "right"), scope)
            name = text_of(field(capture, "left"))
            visible[name] = bind(machine, value, AUTO, text_of(capture).startswith("&"))
            copied.discard(name)
        elif capture.type == "identifier":
            (copied.discard if marker == "&" else copied.add)(text_of(capture))
        elif marker == "*" or capture.type not in ("this", "lambda_default_capture"):
            raise unsupported(capture)
    for name in copied & visible.keys():
        slot = visible[name]
        if slot.__class__ is Reference and slot not in machine.statics.values():
            visible[name] = Reference([copy(machine, slot.peek())])
    return Overloads(
        "the lambda", [CppFunction(node, signature, field(node, "body"), captured, machine.context)]
    )
