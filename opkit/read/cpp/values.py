"""The types and values of evaluated C++.

A `const char*` is a Python `str` with one character for each byte, and `nullptr` is `NULL`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple


class Refusal(Exception):
    """Code that has no known value. The evaluator adds the place and makes it a `ReadError`."""

    def __init__(self, message: str, hint: str = "", rule: str = "unreadable") -> None:
        self.message, self.hint, self.rule = message, hint, rule


class Type(NamedTuple):
    kind: str
    name: str
    arguments: tuple[Any, ...] = ()
    """Template arguments; (bits, signed) of an integer; (underlying type, scoped) of an enum."""
    origin: Any = None
    """The scope of a class or an enum, or the Python class of a native type."""

    def __str__(self) -> str:
        if self.kind in ("integer", "enum") or not self.arguments:
            return self.name
        return f"{self.name}<{', '.join(map(str, self.arguments))}>"


@cache
def integer_type(bits: int, signed: bool) -> Type:
    return Type("integer", f"{'' if signed else 'u'}int{bits}_t", (bits, signed))


INT, UINT = integer_type(32, True), integer_type(32, False)
LONG, SIZE = integer_type(64, True), integer_type(64, False)
CHAR = Type("integer", "char", (8, True))
BOOL = Type("bool", "bool")
FLOAT, DOUBLE = Type("floating", "float"), Type("floating", "double")
TEXT, STRING = Type("text", "const char*"), Type("string", "std::string")
AUTO, VOID = Type("auto", "auto"), Type("void", "void")
FUNCTION, BRACES = Type("function", "a function"), Type("braces", "a braced list")
NULLPTR, ITERATOR = Type("null", "nullptr"), Type("pointer", "pointer", (AUTO,))

NUMBERS = frozenset({"integer", "bool", "floating", "enum"})
ARRAYS = frozenset({"array", "c_array"})
LISTS = ARRAYS | {"vector", "initializer_list"}
TUPLES = frozenset({"pair", "tuple"})
TABLES = frozenset({"map", "set"})


def standard_type(kind: str, *arguments: Any) -> Type:
    return Type(kind, f"std::{kind}", arguments)


def pointer_to(target: Type) -> Type:
    return TEXT if target is CHAR else Type("pointer", "pointer", (target,))


def element_type(container: Type) -> Type:
    if container.kind == "map":
        return standard_type("pair", *container.arguments)
    element: Type = container.arguments[0]
    return element


class Number:
    """An integer, a bool, an enumerator or a floating-point number. Never changed once made."""

    __slots__ = ("type", "value")

    def __init__(self, value: Any, type: Type) -> None:
        self.value, self.type = value, type


TRUE, FALSE = Number(1, BOOL), Number(0, BOOL)


class String(str):
    """A `std::string`. Changing one puts a new value in its variable."""

    type = STRING


class Unset(NamedTuple):
    """What a variable holds before its first assignment, and after `std::move`."""

    type: Type


class Constant(NamedTuple):
    type: Type


NULL, NOTHING = Constant(NULLPTR), Constant(VOID)


class Reference:
    """An lvalue: one slot of a list."""

    __slots__ = ("index", "items")

    def __init__(self, items: list[Any], index: int = 0) -> None:
        self.items, self.index = items, index

    def peek(self) -> Any:
        if 0 <= self.index < len(self.items):
            return self.items[self.index]
        raise Refusal(f"index {self.index} is outside a list of {len(self.items)} items")


def load(value: Any) -> Any:
    """The value itself, or what an lvalue holds."""
    if value.__class__ is Reference:
        value = value.peek()
        if value.__class__ is Unset:
            raise Refusal("this value is used before it is set, or after it was moved")
    return value


def type_of(value: Any) -> Type:
    if value.__class__ is Reference:
        value = value.peek()
    return TEXT if value.__class__ is str else value.type


class Compound:
    """A vector, array, pair, tuple, map or set. The last two keep `keys` sorted, beside `items`."""

    __slots__ = ("items", "keys", "type")

    def __init__(self, type: Type, items: list[Any], keys: Sequence[Any] = ()) -> None:
        self.type, self.items, self.keys = type, items, keys


class Braces(NamedTuple):
    """`{a, b}`, which has no type until it initialises something."""

    items: Sequence[Any]
    uniform: Type | None = None
    """The type of all items, when they are known to be plain numbers of one type."""
    designators: tuple[str, ...] = ()
    type: Type = BRACES


class Pointer(NamedTuple):
    """A pointer or an iterator. A reverse iterator has a step of -1."""

    items: list[Any]
    position: int = 0
    step: int = 1
    type: Type = ITERATOR

    def moved(self, distance: int) -> Pointer:
        return Pointer(self.items, self.position + distance * self.step, self.step)

    def distance_to(self, other: Pointer) -> int:
        if self.items is not other.items or self.step != other.step:
            raise Refusal("these iterators belong to different containers")
        return (other.position - self.position) * self.step


class Instance:
    """An object of a class of the file. `native` is its base, when that is a native type."""

    __slots__ = ("fields", "native", "references", "stage", "type")

    def __init__(self, type: Type) -> None:
        self.type = type
        self.stage = type.origin
        """The class that virtual calls go to, which is a base while the base's constructor runs."""
        self.fields: dict[str, Reference] = {}
        self.references: tuple[str, ...] = ()
        """The fields that are references, which a copy shares."""
        self.native: Native | None = None


Overload = tuple[tuple[Type, ...], Callable[..., Any]]
"""Parameter types, and a function that takes the object, the call's site and the converted arguments."""


class Native:
    """An object of a library class, written in Python."""

    type: ClassVar[Type]
    constructors: ClassVar[Sequence[Overload]] = ()
    methods: ClassVar[Mapping[str, Sequence[Overload]]] = {}

    def copy(self) -> Any:
        """Right for a class whose fields are immutable values."""
        duplicate = object.__new__(self.__class__)
        duplicate.__dict__.update(self.__dict__)
        return duplicate

    def size(self) -> int:
        """The cost of a copy, in steps."""
        return 1


def decayed(value: Any) -> Any:
    """A C array as the pointer to its first item."""
    return Pointer(value.items) if value.__class__ is Compound and value.type.kind == "c_array" else value
