"""How well a value suits a parameter, as overload resolution sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from opkit.read.cpp.arithmetic import promoted
from opkit.read.cpp.values import (
    AUTO,
    BOOL,
    DOUBLE,
    FLOAT,
    LISTS,
    NULL,
    NUMBERS,
    TABLES,
    TUPLES,
    Braces,
    Reference,
    Type,
    element_type,
    type_of,
)

if TYPE_CHECKING:
    from opkit.read.cpp.machine import Machine


EXACT, PROMOTION, CONVERSION, CONSTRUCTION, IMPOSSIBLE = range(5)


def derives(derived: Type, base: Type) -> bool:
    return derived.kind == "class" and base in derived.origin.lineage()


def rank(machine: Machine, value: Any, type: Type) -> int:
    machine.spend(1)
    actual, kind = type_of(value), type.kind
    if value.__class__ is Reference:
        value = value.peek()
    if actual == type or type is AUTO:
        return EXACT
    if value.__class__ is Braces:
        return _rank_braces(machine, value.items, type)
    if actual.kind in NUMBERS and kind in NUMBERS:
        if kind == "enum" or (actual.kind == "enum" and actual.arguments[1]):
            return IMPOSSIBLE
        return PROMOTION if promoted(actual) == type or (actual, type) == (FLOAT, DOUBLE) else CONVERSION
    if kind in ("class", "native"):
        return CONVERSION if derives(actual, type) else _rank_constructors(machine, [value], type)
    if kind == "pointer" and actual.kind in ("pointer", "c_array"):
        return EXACT
    if kind in ("text", "pointer", "function") and value is NULL:
        return CONVERSION
    if type is BOOL and actual.kind in ("text", "pointer"):
        return CONVERSION
    if kind in TUPLES and actual.kind in TUPLES:
        return _rank_braces(machine, value.items, type)
    is_built = (actual.kind, kind) in (
        ("text", "string"),
        ("initializer_list", "vector"),
        ("class", "function"),
    )
    return CONSTRUCTION if is_built else IMPOSSIBLE


def _rank_braces(machine: Machine, items: Sequence[Any], type: Type) -> int:
    if type.kind in LISTS | TABLES:
        element = element_type(type)
        worst = max((rank(machine, item, element) for item in items), default=EXACT)
        if worst < IMPOSSIBLE:
            return worst if type.kind == "initializer_list" else CONSTRUCTION
        kinds = [type_of(item).kind for item in items]
        fits = (
            (len(items) == 1 and rank(machine, items[0], type) < IMPOSSIBLE)
            or kinds == ["pointer", "pointer"]
            or (len(items) == 2 and kinds[0] == "integer" and rank(machine, items[1], element) < IMPOSSIBLE)
        )
        return CONSTRUCTION if fits and type.kind != "initializer_list" else IMPOSSIBLE
    if type.kind in TUPLES and len(items) == len(type.arguments):
        return max(
            CONSTRUCTION,
            *(rank(machine, item, part) for item, part in zip(items, type.arguments, strict=False)),
        )
    if type.kind in ("class", "native"):
        return _rank_constructors(machine, items, type, is_braced=True)
    return rank(machine, items[0], type) if len(items) == 1 else IMPOSSIBLE if items else EXACT


def _rank_constructors(machine: Machine, items: Sequence[Any], type: Type, is_braced: bool = False) -> int:
    if is_braced and len(items) == 1 and type_of(items[0]) == type:
        return CONSTRUCTION
    if type.kind == "class":
        return CONSTRUCTION if machine.can_construct(type, items, is_braced) else IMPOSSIBLE
    for parameters, _ in type.origin.constructors:
        if len(parameters) == len(items) and all(
            rank(machine, item, parameter) < CONSTRUCTION
            for item, parameter in zip(items, parameters, strict=False)
        ):
            return CONSTRUCTION
    return IMPOSSIBLE
