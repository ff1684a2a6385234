"""Initialisation, conversion, copying and assignment: C++'s value semantics."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from opkit.read.cpp.arithmetic import cast
from opkit.read.cpp.ranking import IMPOSSIBLE, derives, rank
from opkit.read.cpp.values import (
    ARRAYS,
    AUTO,
    BOOL,
    CHAR,
    FALSE,
    LISTS,
    NOTHING,
    NULL,
    NUMBERS,
    TABLES,
    TRUE,
    TUPLES,
    Braces,
    Compound,
    Instance,
    Native,
    Number,
    Pointer,
    Reference,
    Refusal,
    String,
    Type,
    Unset,
    decayed,
    element_type,
    load,
    standard_type,
    type_of,
)

if TYPE_CHECKING:
    from opkit.read.cpp.machine import Machine

_IMMUTABLE = NUMBERS | {"text", "string", "pointer", "function"}


def copy(machine: Machine, value: Any) -> Any:
    if value.__class__ is Compound:
        machine.allocate(len(value.items))
        machine.spend(1)
        if value.type.kind in LISTS and value.type.arguments[0].kind in _IMMUTABLE:
            return Compound(value.type, value.items[:])
        machine.spend(len(value.items) >> 1)
        return Compound(value.type, [copy(machine, item) for item in value.items], value.keys)
    if value.__class__ is Instance:
        machine.spend(1 + len(value.fields))
        duplicate = Instance(value.type)
        duplicate.native = value.native and copy(machine, value.native)
        for name, slot in value.fields.items():
            is_own = name not in value.references
            duplicate.fields[name] = Reference([copy(machine, slot.peek())]) if is_own else slot
        duplicate.references = value.references
        return duplicate
    if isinstance(value, Native):
        machine.spend(value.size())
        return value.copy()
    return value


def assign(machine: Machine, target: Any, value: Any) -> None:
    current = target.peek() if target.__class__ is Reference else target
    if current is NULL and target.__class__ is Reference:
        target.items[target.index] = convert(machine, value, AUTO)
    else:
        _overwrite(target, current, convert(machine, value, type_of(current)))


def _overwrite(target: Any, current: Any, new: Any) -> None:
    """Objects change in place, since references to them and to their parts stay valid."""
    if current.__class__ is Compound:
        if current.type.kind in ARRAYS | TUPLES:
            for index, item in enumerate(new.items):
                _overwrite(Reference(current.items, index), current.items[index], item)
        else:
            current.items[:], current.keys = new.items, new.keys
    elif current.__class__ is Instance:
        for name, slot in current.fields.items():
            _overwrite(slot, slot.peek(), new.fields[name].peek())
        if current.native:
            _overwrite(None, current.native, new.native)
    elif isinstance(current, Native):
        current.__dict__ = new.__dict__
    elif target.__class__ is Reference:
        target.items[target.index] = new
    else:
        raise Refusal("this cannot be assigned to")


def bind(machine: Machine, value: Any, type: Type, is_reference: bool) -> Reference:
    """The slot of a new variable or parameter."""
    if is_reference:
        held = value.peek() if value.__class__ is Reference else value
        actual = type_of(held)
        if held.__class__ is Instance and type.kind == "native" and held.native and held.native.type == type:
            return Reference([held.native])
        is_same = actual == type or (actual.kind == type.kind == "pointer") or derives(actual, type)
        if is_same or (type is AUTO and held.__class__ is not Braces):
            return value if value.__class__ is Reference else Reference([value])
    return Reference([convert(machine, value, type)])


def truth(value: Any) -> bool:
    if value.__class__ is Number:
        return bool(value.value)
    if value is not NULL and type_of(value).kind not in ("text", "pointer", "function"):
        raise Refusal(f"{type_of(value)} is not a condition")
    return value is not NULL


def integer(value: Any) -> int:
    value = load(value)
    if value.__class__ is not Number or value.type.kind == "floating":
        raise Refusal(f"an integer is needed here, not {type_of(value)}")
    return int(value.value)


def convert(machine: Machine, value: Any, type: Type, is_explicit: bool = False) -> Any:
    """A new value of the type, which shares nothing with the old one."""
    value = load(value)
    if value.__class__ is Braces:
        return _from_braces(machine, value, type)
    actual, kind = type_of(value), type.kind
    if actual.kind == "c_array" and kind in ("auto", "pointer"):
        return Pointer(value.items)
    if actual.kind in ("text", "string"):
        machine.steps += len(value) >> 9
    if actual is type or type is AUTO or actual == type:
        return copy(machine, value)
    if actual.kind in NUMBERS and kind in NUMBERS:
        if is_explicit or not (kind == "enum" or (actual.kind == "enum" and actual.arguments[1])):
            return cast(value, type)
    elif kind == "void":
        return NOTHING
    elif not type.arguments and kind in LISTS | TABLES | TUPLES:
        return construct(machine, type, [value])
    elif kind in ("class", "native") and not derives(actual, type):
        if is_explicit or rank(machine, value, type) < IMPOSSIBLE:
            return machine.construct(type, [value])
    elif rank(machine, value, type) < IMPOSSIBLE and kind not in ("class", "native"):
        if kind in TUPLES or kind == "vector":
            return _from_braces(machine, Braces(value.items), type)
        if type is BOOL:
            return TRUE if truth(value) else FALSE
        return String(value) if kind == "string" else copy(machine, value)
    raise Refusal(f"opkit cannot convert {actual} to {type}")


def default_value(machine: Machine, type: Type, is_zeroed: bool = True) -> Any:
    kind = type.kind
    if kind in NUMBERS or kind in ("text", "pointer"):
        return Unset(type) if not is_zeroed else cast(FALSE, type) if kind in NUMBERS else NULL
    if kind in ("class", "native"):
        return machine.construct(type, Braces(()) if is_zeroed else ())
    if kind in LISTS | TABLES | TUPLES and type.arguments and None not in type.arguments:
        if kind in TUPLES:
            return Compound(type, [default_value(machine, part) for part in type.arguments])
        count = type.arguments[1] if kind in ARRAYS else 0
        return Compound(type, _defaults(machine, type.arguments[0], count, is_zeroed))
    if kind in ("string", "function"):
        return String() if kind == "string" else NULL
    raise Refusal(f"{type} needs an initial value")


def _defaults(machine: Machine, type: Type, count: int, is_zeroed: bool = True) -> list[Any]:
    return repeat(machine, default_value(machine, type, is_zeroed), count) if count else []


def repeat(machine: Machine, value: Any, count: int) -> list[Any]:
    machine.allocate(count)
    return (
        [value] * count if type_of(value).kind in _IMMUTABLE else [copy(machine, value) for _ in range(count)]
    )


def convert_all(machine: Machine, items: Sequence[Any], type: Type) -> list[Any]:
    machine.allocate(len(items))
    machine.spend(len(items) >> 3)
    return [
        item if item.__class__ is Number and item.type is type else _convert_item(machine, item, type)
        for item in items
    ]


def _convert_item(machine: Machine, item: Any, type: Type) -> Any:
    machine.spend(1)
    return convert(machine, item, type)


def slots(machine: Machine, first: Any, last: Any) -> list[Reference]:
    """What lies between two iterators."""
    first, last = decayed(load(first)), decayed(load(last))
    if first.__class__ is not Pointer or last.__class__ is not Pointer:
        raise Refusal("two iterators are needed here")
    machine.allocate(count := first.distance_to(last))
    machine.spend(count >> 1)
    return [Reference(first.items, first.position + index * first.step) for index in range(count)]


def construct(machine: Machine, type: Type, arguments: Sequence[Any]) -> Any:
    """The value of `type(arguments)`."""
    kind, count = type.kind, len(arguments)
    kinds = [type_of(argument).kind for argument in arguments]
    if not type.arguments and kind in LISTS | TABLES | TUPLES:
        if kinds == [kind]:
            return copy(machine, load(arguments[0]))
        is_filled = kind == "vector" and count == 2 and kinds[0] == "integer"
        type = _deduce(type, arguments[1:] if is_filled else arguments if kind in TUPLES else ())
    if kind in ("class", "native") and not (count == 1 and type_of(arguments[0]) == type):
        return machine.construct(type, arguments or Braces(()))
    if not count:
        return default_value(machine, type)
    if kind in TUPLES and count == len(type.arguments):
        return _from_braces(machine, Braces(arguments), type)
    if kind in ("vector", "map", "set") and count == 2 and {"pointer", "c_array"}.issuperset(kinds):
        return _filled(machine, type, convert_all(machine, slots(machine, *arguments), element_type(type)))
    if kind == "vector" and count <= 2 and kinds[0] in ("integer", "enum"):
        element, size = type.arguments[0], integer(arguments[0])
        if count == 1:
            return Compound(type, _defaults(machine, element, size))
        return Compound(type, repeat(machine, convert(machine, arguments[1], element), size))
    if kind == "string" and kinds == ["integer", "integer"] and type_of(arguments[1]) is CHAR:
        machine.allocate(size := integer(arguments[0]))
        return String(chr(integer(arguments[1]) & 255) * size)
    if count == 1:
        return convert(machine, arguments[0], type, is_explicit=True)
    raise Refusal(f"opkit cannot make {type} from {', '.join(str(type_of(item)) for item in arguments[:4])}")


def _deduce(template: Type, items: Sequence[Any]) -> Type:
    """The type that `std::array{a, b}` and the like have."""
    types = [type_of(item) for item in items]
    if not types or template.kind == "map" or any(type.kind == "braces" for type in types):
        raise Refusal(f"opkit cannot deduce the template arguments of {template}")
    if template.kind in TUPLES:
        return template._replace(arguments=tuple(types))
    return template._replace(arguments=(types[0], len(types)) if template.kind == "array" else (types[0],))


def _from_braces(machine: Machine, braces: Braces, type: Type) -> Any:
    items, kind = braces.items, type.kind
    if kind == "vector" and type.arguments and braces.uniform is type.arguments[0]:
        return Compound(type, list(items))
    if len(items) == 1 and not braces.designators:
        only = type_of(items[0])
        if only == type or (only.kind == kind and kind in LISTS and not type.arguments):
            return convert(machine, items[0], only)
    if kind in ("class", "native"):
        return machine.construct(type, braces)
    if braces.designators:
        raise Refusal(f"{type} has no named fields")
    if type is AUTO:
        type, kind = standard_type("initializer_list"), "initializer_list"
    if not type.arguments and kind in LISTS | TABLES | TUPLES:
        type = _deduce(type, items)
    if kind in TUPLES and len(items) == len(type.arguments):
        return Compound(
            type, [convert(machine, item, part) for item, part in zip(items, type.arguments, strict=False)]
        )
    if kind in LISTS | TABLES:
        element = element_type(type)
        is_nested = len(items) == 1 and items[0].__class__ is Braces
        if kind == "array" and is_nested:
            # The inner braces are those of the C array that std::array wraps.
            return _filled(machine, type, convert_all(machine, items[0].items, element))
        if (
            len(items) > 2
            or kind in ARRAYS
            or all(rank(machine, item, element) < IMPOSSIBLE for item in items)
        ):
            return _filled(machine, type, convert_all(machine, items, element))
        if len(items) == 1 and type_of(items[0]).kind == "enum":
            raise Refusal(f"opkit cannot convert {type_of(items[0])} to {element}")
        return construct(machine, type, items)
    return convert(machine, items[0], type) if len(items) == 1 else construct(machine, type, items)


def _filled(machine: Machine, type: Type, items: list[Any]) -> Compound:
    if type.kind in TABLES:
        table = Compound(type, [])
        for item in items:
            insert_entry(machine, table, item)
        return table
    if type.kind in ARRAYS:
        element, size = type.arguments
        if size is None:
            return Compound(type._replace(arguments=(element, len(items))), items)
        if len(items) > size:
            raise Refusal(f"{len(items)} items do not fit in an array of {size}")
        items += _defaults(machine, element, size - len(items))
    return Compound(type, items)


def sort_key(machine: Machine, value: Any) -> Any:
    """A Python value that compares as the C++ value does."""
    value = load(value)
    if value.__class__ is Number:
        return value.value
    if value.__class__ is String:
        return value
    if value.__class__ is Compound and value.type.kind != "c_array":
        machine.spend(len(value.items))
        return tuple(sort_key(machine, item) for item in value.items)
    raise Refusal(f"opkit cannot compare values of {type_of(value)}")


def find_entry(machine: Machine, table: Compound, key: Any) -> tuple[int, bool]:
    """Where a key is or belongs in a map or a set, and whether it is there."""
    wanted = sort_key(machine, convert(machine, key, table.type.arguments[0]))
    index = bisect_left(table.keys, wanted)
    return index, index < len(table.keys) and table.keys[index] == wanted


def insert_entry(machine: Machine, table: Compound, entry: Any) -> tuple[int, bool]:
    """The entry's index, and whether its key is new."""
    key = entry.items[0] if table.type.kind == "map" else entry
    index, is_present = find_entry(machine, table, key)
    if not is_present:
        machine.allocate(len(table.items) + 1)
        # New lists, so that an iterator taken earlier still points at its own entry.
        table.keys = [*table.keys[:index], sort_key(machine, key), *table.keys[index:]]
        table.items = [*table.items[:index], entry, *table.items[index:]]
    return index, not is_present
