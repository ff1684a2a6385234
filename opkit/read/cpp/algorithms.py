"""The functions of the standard library that definitions may call."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from opkit.read.cpp.arithmetic import cast
from opkit.read.cpp.containers import call_method, compare, elements, swap, text
from opkit.read.cpp.conversions import assign, construct, convert, copy, integer, slots, sort_key, truth
from opkit.read.cpp.operators import apply, dereference
from opkit.read.cpp.scopes import Builtin
from opkit.read.cpp.values import (
    ARRAYS,
    AUTO,
    DOUBLE,
    FALSE,
    FLOAT,
    INT,
    LONG,
    SIZE,
    TRUE,
    TUPLES,
    Compound,
    Instance,
    Number,
    Pointer,
    Reference,
    Refusal,
    String,
    Type,
    Unset,
    decayed,
    load,
    standard_type,
    type_of,
)

if TYPE_CHECKING:
    from opkit.read.cpp.machine import Machine


def only_type(arguments: tuple[Any, ...]) -> Type:
    if len(arguments) != 1 or arguments[0].__class__ is not Type:
        raise Refusal("one type is needed as the template argument")
    return arguments[0]


class _Appender(NamedTuple):
    """A `std::back_inserter`."""

    container: Any
    type: Type = Type("inserter", "std::back_insert_iterator")


def _write(machine: Machine, output: Any, values: Iterable[Any]) -> Any:
    output = load(output)
    for value in values:
        machine.spend(1)
        if output.__class__ is _Appender:
            call_method(machine, output.container, "push_back", [value])
        else:
            slot = dereference(output)
            assign(machine, slot, value)
            output = Pointer(slot.items, slot.index, getattr(output, "step", 1)).moved(1)
    return output


def _fill_n(machine: Machine, output: Any, count: Any, value: Any) -> Any:
    machine.allocate(max(integer(count), 0))
    return _write(machine, output, [load(value)] * integer(count))


def _holds(machine: Machine, predicate: Any, *arguments: Any) -> bool:
    return truth(load(machine.call(predicate, arguments)))


def _equal(machine: Machine, value: Any, slot: Any) -> bool:
    machine.spend(1)
    return truth(apply(machine, "==", load(slot), load(value)))


def _searches(test: Callable[[Machine, Any, Any], bool]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """`find` and `count`, or their `_if` forms."""

    def find(machine: Machine, first: Any, last: Any, wanted: Any) -> Any:
        found = (
            index for index, slot in enumerate(slots(machine, first, last)) if test(machine, wanted, slot)
        )
        return load(last) if (index := next(found, None)) is None else decayed(load(first)).moved(index)

    def count(machine: Machine, first: Any, last: Any, wanted: Any) -> Number:
        return Number(sum(test(machine, wanted, slot) for slot in slots(machine, first, last)), LONG)

    return find, count


def _quantifier(combine: Callable[[Iterable[bool]], bool]) -> Callable[..., Number]:
    def quantify(machine: Machine, first: Any, last: Any, predicate: Any) -> Number:
        return (
            TRUE
            if combine(_holds(machine, predicate, slot) for slot in slots(machine, first, last))
            else FALSE
        )

    return quantify


def _for_each(machine: Machine, first: Any, last: Any, function: Any) -> Any:
    function = copy(machine, load(function))
    for slot in slots(machine, first, last):
        machine.call(function, [slot])
    return function


def _rearrangement(arrange: Callable[[Machine, list[Any]], Iterable[Any]]) -> Callable[..., Any]:
    def rearrange(machine: Machine, first: Any, last: Any) -> Any:
        values = [copy(machine, load(slot)) for slot in slots(machine, first, last)]
        return _write(machine, first, arrange(machine, values))

    return rearrange


def _sorted(machine: Machine, values: list[Any]) -> list[Any]:
    machine.spend(len(values))
    return sorted(values, key=lambda value: sort_key(machine, value))


def _iota(machine: Machine, first: Any, last: Any, start: Any) -> Any:
    count = len(slots(machine, first, last))
    return _write(
        machine, first, (apply(machine, "+", load(start), Number(step, INT)) for step in range(count))
    )


def _extreme(symbol: str) -> Callable[..., Any]:
    def pick(machine: Machine, types: tuple[Any, ...], *arguments: Any) -> Any:
        values = list(elements(machine, load(arguments[0])) if len(arguments) == 1 else arguments)
        if not values or len(arguments) > 2:
            raise Refusal("opkit does not know this form of std::min or std::max")
        best, *others = (convert(machine, value, only_type(types) if types else AUTO) for value in values)
        machine.spend(len(others))
        for other in others:
            best = other if truth(apply(machine, symbol, other, best)) else best
        return best

    return pick


def _get(machine: Machine, template: tuple[Any, ...], whole: Any) -> Reference:
    if (
        len(template) != 1
        or template[0].__class__ is not Number
        or type_of(whole).kind not in TUPLES | ARRAYS
    ):
        raise Refusal("opkit knows std::get only with an index into an array, a pair or a tuple")
    return Reference(load(whole).items, integer(template[0]))


def _move(machine: Machine, value: Any) -> Any:
    """What is left behind depends on constness and on the library, so a later use of it is refused."""
    moved = load(value)
    if value.__class__ is Reference and moved.__class__ in (Compound, String, Instance):
        value.items[value.index] = Unset(moved.type)
    return moved


def _to_string(machine: Machine, value: Any) -> String:
    is_floating = type_of(value).kind == "floating"
    return String(f"{load(value).value:f}" if is_floating else integer(value))


def _mathematical(function: Callable[..., float]) -> Callable[..., Number]:
    def compute(machine: Machine, *arguments: Any) -> Number:
        try:
            result = Number(
                float(function(*(convert(machine, item, DOUBLE).value for item in arguments))), DOUBLE
            )
        except (ValueError, OverflowError):
            raise Refusal("the result is not a finite number") from None
        return cast(result, FLOAT) if all(type_of(item) is FLOAT for item in arguments) else result

    return compute


def _absolute(machine: Machine, value: Any) -> Any:
    zero = Number(0, INT)
    return apply(machine, "-" if truth(apply(machine, "<", load(value), zero)) else "+", zero, load(value))


def _as_function(method: str) -> Callable[..., Any]:
    return lambda machine, container: call_method(machine, container, method, ())


def _step(direction: int) -> Callable[..., Any]:
    return lambda machine, iterator, count=TRUE: apply(
        machine, "+", load(iterator), Number(direction * integer(count), LONG)
    )


_find, _count = _searches(_equal)


_find_if, _count_if = _searches(_holds)


_PLAIN: dict[str, tuple[tuple[int, ...], Callable[..., Any]]] = {
    **{
        name: ((1,), _as_function(name))
        for name in ("begin", "end", "cbegin", "cend", "size", "empty", "data")
    },
    "next": ((1, 2), _step(1)),
    "prev": ((1, 2), _step(-1)),
    "distance": ((2,), lambda machine, first, last: apply(machine, "-", load(last), load(first))),
    "move": ((1,), _move),
    "swap": ((2,), swap),
    "make_pair": ((2,), lambda machine, *parts: construct(machine, standard_type("pair"), parts)),
    "make_tuple": ((-1,), lambda machine, *parts: construct(machine, standard_type("tuple"), parts)),
    "to_string": ((1,), _to_string),
    "back_inserter": ((1,), lambda machine, container: _Appender(container)),
    "for_each": ((3,), _for_each),
    "fill_n": ((3,), _fill_n),
    "fill": (
        (3,),
        lambda machine, a, b, value: _write(machine, a, [load(value)] * len(slots(machine, a, b))),
    ),
    "copy": ((3,), lambda machine, first, last, output: _write(machine, output, slots(machine, first, last))),
    "copy_if": (
        (4,),
        lambda machine, first, last, output, predicate: _write(
            machine,
            output,
            (slot for slot in slots(machine, first, last) if _holds(machine, predicate, slot)),
        ),
    ),
    "transform": (
        (4,),
        lambda machine, first, last, output, function: _write(
            machine, output, (machine.call(function, [slot]) for slot in slots(machine, first, last))
        ),
    ),
    "iota": ((3,), _iota),
    "reverse": ((2,), _rearrangement(lambda machine, values: values[::-1])),
    "sort": ((2,), _rearrangement(_sorted)),
    "find": ((3,), _find),
    "find_if": ((3,), _find_if),
    "count": ((3,), _count),
    "count_if": ((3,), _count_if),
    "any_of": ((3,), _quantifier(any)),
    "all_of": ((3,), _quantifier(all)),
    "none_of": ((3,), _quantifier(lambda results: not any(results))),
    "abs": ((1,), _absolute),
    "pow": ((2,), _mathematical(math.pow)),
    **{name: ((1,), _mathematical(getattr(math, name))) for name in ("sqrt", "exp", "log", "floor", "ceil")},
    "strcmp": ((2,), compare),
    "strlen": ((1,), lambda machine, value: Number(len(text(value)), SIZE)),
}

FUNCTIONS = {
    **{name: Builtin(f"std::{name}", dict.fromkeys(counts, run)) for name, (counts, run) in _PLAIN.items()},
    "min": Builtin("std::min", {-1: _extreme("<")}, is_template=True),
    "max": Builtin("std::max", {-1: _extreme(">")}, is_template=True),
    "forward": Builtin("std::forward", {1: lambda machine, types, value: value}, is_template=True),
    "get": Builtin("std::get", {1: _get}, is_template=True),
}
