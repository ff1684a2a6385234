"""The methods of the standard containers and of `std::string`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from opkit.read.cpp.conversions import (
    assign,
    construct,
    convert,
    convert_all,
    copy,
    default_value,
    find_entry,
    insert_entry,
    integer,
    repeat,
    slots,
)
from opkit.read.cpp.operators import apply, characters, dereference
from opkit.read.cpp.ranking import IMPOSSIBLE, rank
from opkit.read.cpp.values import (
    AUTO,
    BOOL,
    CHAR,
    INT,
    ITERATOR,
    NOTHING,
    SIZE,
    Braces,
    Compound,
    Number,
    Pointer,
    Reference,
    Refusal,
    String,
    Unset,
    element_type,
    load,
    standard_type,
    type_of,
)

if TYPE_CHECKING:
    from opkit.read.cpp.machine import Machine

NPOS = Number(2**64 - 1, SIZE)
_Implementation = TypeVar("_Implementation", bound=Callable[..., Any])
_METHODS: dict[tuple[str, str, int], Callable[..., Any]] = {}
_LISTS = "vector array c_array initializer_list"
_ALL = f"{_LISTS} map set"


def _method(kinds: str, names: str, *counts: int) -> Callable[[_Implementation], _Implementation]:
    """Registers a method for these numbers of arguments. -1 stands for any number."""

    def register(implementation: _Implementation) -> _Implementation:
        for kind in kinds.split():
            _METHODS.update(
                {(kind, name, count): implementation for name in names.split() for count in counts}
            )
        return implementation

    return register


def call_method(machine: Machine, target: Any, name: str, arguments: Sequence[Any]) -> Any:
    if name == "clear" and target.__class__ is Reference and target.peek().__class__ is Unset:
        assign(machine, target, Braces(()))
    held = load(target)
    kind = type_of(held).kind
    method = _METHODS.get((kind, name, len(arguments))) or _METHODS.get((kind, name, -1))
    if method is None:
        raise Refusal(f"opkit knows no method {name} of {type_of(held)} that takes these arguments")
    result = method(machine, target if kind == "string" else held, *arguments)
    return NOTHING if result is None else result


def elements(machine: Machine, container: Any) -> Iterable[Any]:
    """What a range-based `for` visits."""
    if container.__class__ is Braces:
        container = convert(machine, container, AUTO)
    if container.__class__ is String:
        return (Number(ord(character), CHAR) for character in container)
    first = call_method(machine, container, "begin", ())
    return (Reference(first.items, index) for index in range(len(first.items)))


def swap(machine: Machine, left: Any, right: Any) -> Any:
    kept = copy(machine, load(left))
    assign(machine, left, right)
    assign(machine, right, kept)
    return NOTHING


def text(value: Any) -> str:
    if (found := characters(load(value))) is None:
        raise Refusal(f"a string is needed here, not {type_of(value)}")
    return found


def _in_order(container: Compound) -> list[Any]:
    if "unordered" in container.type.name and len(container.items) > 1:
        raise Refusal(
            f"the order of a {container.type.name} depends on the compiler", "Use an ordered container."
        )
    return container.items


_method(_ALL, "size", 0)(lambda machine, self: Number(len(self.items), SIZE))
_method(_ALL, "empty", 0)(lambda machine, self: Number(int(not self.items), BOOL))
_method(_ALL, "begin cbegin data", 0)(lambda machine, self: Pointer(_in_order(self)))
_method(_ALL, "end cend", 0)(lambda machine, self: Pointer(self.items, len(self.items)))
_method(_ALL, "rbegin crbegin", 0)(lambda machine, self: Pointer(_in_order(self), len(self.items) - 1, -1))
_method(_ALL, "rend crend", 0)(lambda machine, self: Pointer(self.items, -1, -1))
_method(_LISTS, "front", 0)(lambda machine, self: Reference(self.items, 0))
_method(_LISTS, "back", 0)(lambda machine, self: Reference(self.items, len(self.items) - 1))
_method(_LISTS, "at operator[]", 1)(lambda machine, self, index: Reference(self.items, integer(index)))
_method("pointer", "operator[]", 1)(lambda machine, self, index: dereference(self.moved(integer(index))))
_method("vector string map set", "reserve shrink_to_fit", 0, 1)(lambda *ignored: None)
_method("vector array map set string", "swap", 1)(swap)


@_method("vector map set", "clear", 0)
def _clear(machine: Machine, self: Compound) -> None:
    self.items.clear()
    self.keys = ()


@_method("array", "fill", 1)
def _fill(machine: Machine, self: Compound, value: Any) -> None:
    self.items[:] = repeat(machine, convert(machine, value, self.type.arguments[0]), len(self.items))


def _splice(machine: Machine, self: Compound, index: int, items: list[Any]) -> Pointer:
    machine.allocate(len(self.items) + len(items), kept=index)
    self.items[index:index] = items
    return Pointer(self.items, index)


@_method("vector", "push_back", 1)
def _push_back(machine: Machine, self: Compound, value: Any) -> None:
    _splice(machine, self, len(self.items), [convert(machine, value, self.type.arguments[0])])


@_method("vector", "emplace_back", -1)
def _emplace_back(machine: Machine, self: Compound, *arguments: Any) -> Reference:
    item = construct(machine, self.type.arguments[0], arguments)
    return dereference(_splice(machine, self, len(self.items), [item]))


@_method("vector", "pop_back", 0)
def _pop_back(machine: Machine, self: Compound) -> None:
    if not self.items:
        raise Refusal("the vector is empty")
    self.items.pop()


@_method("vector", "resize", 1, 2)
def _resize(machine: Machine, self: Compound, size: Any, *value: Any) -> None:
    missing = integer(size) - len(self.items)
    if missing > 0 or integer(size) < 0:
        added = construct(machine, self.type, [Number(missing, SIZE), *value])
        _splice(machine, self, len(self.items), added.items)
    del self.items[integer(size) :]


@_method("vector", "assign", 1, 2)
def _assign(machine: Machine, self: Compound, *arguments: Any) -> None:
    self.items[:] = construct(machine, self.type, arguments).items


def _position(self: Compound, iterator: Any) -> int:
    iterator = load(iterator)
    if iterator.__class__ is not Pointer or not 0 <= Pointer(self.items).distance_to(iterator) <= len(
        self.items
    ):
        raise Refusal("this is not a position in the container")
    return int(iterator.position)


@_method("vector", "insert", 2, 3)
def _insert(machine: Machine, self: Compound, position: Any, *arguments: Any) -> Pointer:
    if len(arguments) == 1 and type_of(arguments[0]).kind not in ("braces", "initializer_list"):
        items = [convert(machine, arguments[0], self.type.arguments[0])]
    else:
        items = construct(machine, self.type, arguments).items
    return _splice(machine, self, _position(self, position), items)


@_method("vector", "erase", 1, 2)
def _erase(machine: Machine, self: Compound, first: Any, *last: Any) -> Pointer:
    start = _position(self, first)
    machine.allocate(len(self.items))
    del self.items[start : _position(self, last[0] if last else load(first).moved(1))]
    return Pointer(self.items, start)


@_method("map set", "count contains", 1)
def _count(machine: Machine, self: Compound, key: Any) -> Number:
    return Number(int(find_entry(machine, self, key)[1]), SIZE)


@_method("map set", "find", 1)
def _find(machine: Machine, self: Compound, key: Any) -> Pointer:
    index, is_present = find_entry(machine, self, key)
    return Pointer(self.items, index if is_present else len(self.items))


@_method("map", "at", 1)
def _at(machine: Machine, self: Compound, key: Any) -> Reference:
    index, is_present = find_entry(machine, self, key)
    if not is_present:
        raise Refusal("the map has no such key")
    return Reference(self.items[index].items, 1)


@_method("map", "operator[]", 1)
def _entry(machine: Machine, self: Compound, key: Any) -> Reference:
    if not find_entry(machine, self, key)[1]:
        _emplace(machine, self, key, default_value(machine, self.type.arguments[1]))
    return _at(machine, self, key)


@_method("map set", "emplace try_emplace", -1)
def _emplace(machine: Machine, self: Compound, *arguments: Any) -> Compound:
    index, is_new = insert_entry(machine, self, construct(machine, element_type(self.type), arguments))
    result = [Pointer(self.items, index), Number(int(is_new), BOOL)]
    return Compound(standard_type("pair", ITERATOR, BOOL), result)


@_method("map set", "insert", 1, 2)
def _insert_entries(machine: Machine, self: Compound, *arguments: Any) -> Compound | None:
    element = element_type(self.type)
    if len(arguments) == 1 and rank(machine, arguments[0], element) < IMPOSSIBLE:
        return _emplace(machine, self, *arguments)
    given = (
        slots(machine, *arguments) if len(arguments) == 2 else convert(machine, arguments[0], self.type).items
    )
    for entry in convert_all(machine, given, element):
        insert_entry(machine, self, entry)
    return None


@_method("map set", "erase", 1)
def _erase_key(machine: Machine, self: Compound, key: Any) -> Number:
    index, is_present = find_entry(machine, self, key)
    machine.allocate(len(self.items))
    if is_present:
        self.keys = [*self.keys[:index], *self.keys[index + 1 :]]
        self.items = self.items[:index] + self.items[index + 1 :]
    return Number(int(is_present), SIZE)


_method("string", "c_str data GetString", 0)(lambda machine, self: str(load(self)))
_method("string", "size length", 0)(lambda machine, self: Number(len(load(self)), SIZE))
_method("string", "empty", 0)(lambda machine, self: Number(int(not load(self)), BOOL))
_method("string", "clear", 0)(lambda machine, self: assign(machine, self, String()))


@_method("string", "append push_back", 1)
def _append(machine: Machine, self: Any, suffix: Any) -> Any:
    assign(machine, self, apply(machine, "+", load(self), load(suffix)))
    return self


@_method("string text", "at operator[]", 1)
def _character(machine: Machine, self: Any, index: Any) -> Number:
    if not 0 <= integer(index) <= len(text(self)):
        raise Refusal("the index is outside the string")
    return Number(ord(text(self)[integer(index) :][:1] or "\0"), CHAR)


@_method("string", "substr", 1, 2)
def _substring(machine: Machine, self: Any, start: Any, count: Any = NPOS) -> String:
    machine.allocate(len(text(self)))
    if not 0 <= integer(start) <= len(text(self)):
        raise Refusal("the index is outside the string")
    return String(text(self)[integer(start) :][: integer(count) % 2**64])


@_method("string", "find", 1, 2)
def _find_text(machine: Machine, self: Any, wanted: Any, start: Any = None) -> Number:
    machine.allocate(len(text(self)))
    return Number(text(self).find(text(wanted), integer(start) % 2**64 if start else 0) % 2**64, SIZE)


@_method("string", "compare", 1)
def compare(machine: Machine, left: Any, right: Any) -> Number:
    """Only the sign is specified."""
    return Number((text(left) > text(right)) - (text(left) < text(right)), INT)
