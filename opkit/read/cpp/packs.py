"""Argument lists, and the parameter packs that expand in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import TYPE_CHECKING, Any

from opkit.read.cpp.conversions import truth
from opkit.read.cpp.operators import apply, symbol_of
from opkit.read.cpp.scopes import Block, Pack, Scope, lookup
from opkit.read.cpp.source import WORD, field, unsupported
from opkit.read.cpp.values import FALSE, NOTHING, SIZE, TRUE, Number, Refusal, load

if TYPE_CHECKING:
    from tree_sitter import Node

    from opkit.read.cpp.machine import Machine


def arguments_of(machine: Machine, listed: Node, scope: Scope) -> list[Any]:
    return list(expanded(machine, listed.named_children, scope))


def expanded(machine: Machine, nodes: Iterable[Node], scope: Scope) -> Iterator[Any]:
    for node in nodes:
        if node.type == "parameter_pack_expansion":
            yield from _repeated(machine, field(node, "pattern"), scope)
        else:
            yield machine.evaluate(node, scope)


def _packs(machine: Machine, pattern: Node, scope: Scope) -> dict[str, list[Any]]:
    machine.spend((pattern.end_byte - pattern.start_byte) // 4)
    found = (
        (name, lookup(scope, name, machine.context.order))
        for name in map(bytes.decode, WORD.findall(pattern.text or b""))
    )
    return {name: entity.items for name, entity in found if entity.__class__ is Pack}


def _repeated(machine: Machine, pattern: Node, scope: Scope) -> Iterator[Any]:
    packs = _packs(machine, pattern, scope)
    if len({len(items) for items in packs.values()}) != 1 or b"..." in (pattern.text or b""):
        raise Refusal("opkit cannot expand this parameter pack")
    for items in zip(*packs.values(), strict=False):
        yield machine.evaluate(pattern, Block(scope, dict(zip(packs, items, strict=False))))


def pack_size(machine: Machine, node: Node, scope: Scope) -> Number:
    for items in _packs(machine, node, scope).values():
        return Number(len(items), SIZE)
    raise unsupported(node)


def fold(machine: Machine, node: Node, scope: Scope) -> Any:
    symbol = symbol_of(node)
    sides = [field(node, "left"), field(node, "right")]
    is_packed = [side.is_named and bool(_packs(machine, side, scope)) for side in sides]
    values = (
        value
        for side, has_pack in zip(sides, is_packed, strict=False)
        if side.is_named
        for value in (_repeated(machine, side, scope) if has_pack else [machine.evaluate(side, scope)])
    )
    if symbol == ",":
        return [NOTHING, *values][-1]
    if symbol in ("&&", "||"):
        return TRUE if (all if symbol == "&&" else any)(truth(load(value)) for value in values) else FALSE
    operands = [load(value) for value in values]
    if not operands:
        raise Refusal("this fold has no operands")
    if is_packed[0]:
        return reduce(lambda right, left: apply(machine, symbol, left, right), reversed(operands))
    return reduce(lambda left, right: apply(machine, symbol, left, right), operands)
