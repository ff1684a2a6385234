"""Statements. A handler returns None, or the jump that ends its block."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from opkit.read.cpp.calls import Return
from opkit.read.cpp.containers import elements
from opkit.read.cpp.conversions import bind, integer, truth
from opkit.read.cpp.declarations import TYPE_SPECIFIERS, declare
from opkit.read.cpp.names import declared_name, declared_type
from opkit.read.cpp.scopes import Block, Scope
from opkit.read.cpp.source import field, text_of, unsupported
from opkit.read.cpp.values import NOTHING, Refusal, load
from opkit.read.cpp.variables import name_slot

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine

_BREAK, _CONTINUE = "break", "continue"


def _sequence(machine: Machine, statements: Iterable[Node], scope: Scope) -> Any:
    for statement in statements:
        if (jump := machine.execute(statement, scope)) is not None:
            return jump
    return None


def _block(machine: Machine, node: Node, scope: Scope) -> Any:
    return _sequence(machine, node.named_children, Block(scope))


def _expression(machine: Machine, node: Node, scope: Scope) -> None:
    for expression in node.named_children:
        machine.evaluate(expression, scope)


def _tested(machine: Machine, clause: Node, scope: Scope) -> Any:
    """The value in the parentheses of an `if`, a `while` or a `switch`."""
    if clause.type != "condition_clause":
        return machine.value(clause, scope)
    if initializer := clause.child_by_field_name("initializer"):
        machine.execute(initializer, scope)
    value = field(clause, "value")
    if value.type != "declaration":
        return machine.value(value, scope)
    machine.execute(value, scope)
    return load(scope.names.get(text_of(declared_name(field(value, "declarator")) or value), NOTHING))


def _if(machine: Machine, node: Node, scope: Scope) -> Any:
    scope = Block(scope)
    if truth(_tested(machine, field(node, "condition"), scope)):
        return machine.execute(field(node, "consequence"), scope)
    alternative = node.child_by_field_name("alternative")
    return alternative and _sequence(machine, alternative.named_children, scope)


def _loop(machine: Machine, node: Node, scope: Scope) -> Any:
    scope = Block(scope)
    initializer, condition, update = map(node.child_by_field_name, ("initializer", "condition", "update"))
    if initializer is not None:
        (machine.execute if initializer.type == "declaration" else machine.evaluate)(initializer, scope)
    body, skips_test = field(node, "body"), node.type == "do_statement"
    while skips_test or condition is None or truth(_tested(machine, condition, scope)):
        skips_test = False
        jump = machine.execute(body, scope)
        if jump is not None and jump is not _CONTINUE:
            return None if jump is _BREAK else jump
        if update is not None:
            machine.evaluate(update, scope)
    return None


def _range_loop(machine: Machine, node: Node, scope: Scope) -> Any:
    scope = Block(scope)
    if initializer := node.child_by_field_name("initializer"):
        machine.execute(initializer, scope)
    declarator, body = field(node, "declarator"), field(node, "body")
    type, is_reference = declared_type(machine, field(node, "type"), declarator, scope)
    name = declared_name(declarator) or declarator
    for element in elements(machine, machine.value(field(node, "right"), scope)):
        machine.spend(2)
        name_slot(name, bind(machine, element, type, is_reference), scope)
        jump = machine.execute(body, scope)
        if jump is not None and jump is not _CONTINUE:
            return None if jump is _BREAK else jump
    return None


def _switch(machine: Machine, node: Node, scope: Scope) -> Any:
    scope = Block(scope)
    wanted = integer(_tested(machine, field(node, "condition"), scope))
    cases = field(node, "body").named_children
    labels = [case.child_by_field_name("value") for case in cases]
    machine.spend(len(cases))
    if any(case.type != "case_statement" for case in cases):
        raise unsupported(node)
    matching = (
        i for i, label in enumerate(labels) if label and integer(machine.value(label, scope)) == wanted
    )
    first = next(matching, labels.index(None) if None in labels else len(cases))
    for case, label in zip(cases[first:], labels[first:], strict=False):
        if (jump := _sequence(machine, case.named_children[label is not None :], scope)) is not None:
            return None if jump is _BREAK else jump
    return None


def _return(machine: Machine, node: Node, scope: Scope) -> Return:
    return Return(machine.evaluate(node.named_children[0], scope) if node.named_children else NOTHING)


def _throw(machine: Machine, node: Node, scope: Scope) -> None:
    raise Refusal("the definition throws an exception here")


_DECLARATIONS = (
    *TYPE_SPECIFIERS,
    "declaration",
    "alias_declaration",
    "type_definition",
    "using_declaration",
    "namespace_alias_definition",
    "static_assert_declaration",
)

HANDLERS: dict[str, Callable[[Machine, Node, Scope], Any]] = {
    **dict.fromkeys(_DECLARATIONS, declare),
    "compound_statement": _block,
    "expression_statement": _expression,
    "init_statement": lambda machine, node, scope: _sequence(machine, node.named_children, scope),
    "attributed_statement": lambda machine, node, scope: machine.execute(node.named_children[-1], scope),
    "if_statement": _if,
    "for_statement": _loop,
    "while_statement": _loop,
    "do_statement": _loop,
    "for_range_loop": _range_loop,
    "switch_statement": _switch,
    "break_statement": lambda machine, node, scope: _BREAK,
    "continue_statement": lambda machine, node, scope: _CONTINUE,
    "return_statement": _return,
    "throw_statement": _throw,
    # A throw is refused, so no handler ever runs.
    "try_statement": lambda machine, node, scope: machine.execute(field(node, "body"), scope),
}
