"""The types and constants of the standard library that definitions may use."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any

from opkit.read.cpp.algorithms import FUNCTIONS, only_type
from opkit.read.cpp.containers import NPOS
from opkit.read.cpp.conversions import integer
from opkit.read.cpp.scopes import Builtin, LibraryTemplate, NativeMethod, Scope
from opkit.read.cpp.values import (
    ARRAYS,
    BOOL,
    CHAR,
    DOUBLE,
    FALSE,
    FLOAT,
    FUNCTION,
    INT,
    ITERATOR,
    LISTS,
    LONG,
    SIZE,
    STRING,
    TABLES,
    TRUE,
    UINT,
    VOID,
    Number,
    Refusal,
    Type,
    element_type,
    integer_type,
    load,
)

if TYPE_CHECKING:
    pass

_INTEGERS = {
    type.name: type for type in (integer_type(8 << n, signed) for n in range(4) for signed in (True, False))
}
_TYPEDEFS = {**_INTEGERS, "size_t": SIZE, "ssize_t": LONG, "ptrdiff_t": LONG}
PRIMITIVES = {**_TYPEDEFS, "int": INT, **{type.name: type for type in (BOOL, CHAR, FLOAT, DOUBLE, VOID)}}
_FLOATING_LIMITS = {
    FLOAT: (2.0**-126, (2 - 2.0**-23) * 2.0**127, 2.0**-23),
    DOUBLE: (sys.float_info.min, sys.float_info.max, sys.float_info.epsilon),
}


def size_of(type: Type) -> int:
    if type.kind in ARRAYS and type.arguments[1:] and isinstance(type.arguments[1], int):
        return size_of(type.arguments[0]) * type.arguments[1]
    if type.kind == "enum":
        return size_of(type.arguments[0])
    size = type.arguments[0] // 8 if type.kind == "integer" else {BOOL: 1, FLOAT: 4, DOUBLE: 8}.get(type)
    if size is None:
        raise Refusal(f"opkit does not know the size of {type}")
    return int(size)


def members_of(type: Type) -> Scope:
    """What `type::name` finds in a library type."""
    if type.kind == "native":
        return Scope(None, {name: NativeMethod(name) for name in type.origin.methods} | {type.name: type})
    names: dict[str, Any] = {"size_type": SIZE, "iterator": ITERATOR, "const_iterator": ITERATOR}
    if type.kind in LISTS | TABLES and type.arguments:
        names["value_type"] = element_type(type)
    return Scope(None, names | ({"npos": NPOS} if type is STRING else {}))


def array_size(size: Any) -> Any:
    """A number, or a template parameter that is still to be deduced."""
    if size.__class__ is not Type:
        return integer(load(size))
    if size.kind != "parameter":
        raise Refusal(f"the size of an array must be a number, and {size} is a type")
    return size


def _container(name: str, kind: str, count: int | None) -> LibraryTemplate:
    def instantiate(arguments: tuple[Any, ...]) -> Type:
        types = arguments
        if kind == "array" and len(arguments) == 2:
            types, size = arguments[:1], arguments[1]
            arguments = (*types, array_size(size))
        if (arguments and count not in (None, len(arguments))) or any(t.__class__ is not Type for t in types):
            raise Refusal(f"opkit does not know std::{name} with these template arguments")
        if bare := [t for t in types if t.kind in LISTS | TABLES and not t.arguments]:
            raise Refusal(f"{bare[0]} needs template arguments")
        return Type(kind, f"std::{name}", arguments)

    return LibraryTemplate(name, instantiate)


def _limits(type: Type) -> dict[str, Number]:
    if type.kind == "integer":
        bits, signed = type.arguments
        lowest = -(1 << bits - 1) * signed
        values = {"min": lowest, "lowest": lowest, "max": (1 << bits - signed) - 1}
    elif type in _FLOATING_LIMITS:
        least, most, epsilon = _FLOATING_LIMITS[type]
        values = {"min": least, "lowest": -most, "max": most, "epsilon": epsilon}
        values |= {"infinity": math.inf, "quiet_NaN": math.nan}
    else:
        raise Refusal(f"opkit does not know the limits of {type}")
    return {name: Number(value, type) for name, value in values.items()}


def _numeric_limits(arguments: tuple[Any, ...]) -> Scope:
    def constant(name: str, value: Number) -> Builtin:
        return Builtin(name, {0: lambda machine: value})

    return Scope(None, {name: constant(name, value) for name, value in _limits(only_type(arguments)).items()})


def _is_same(arguments: tuple[Any, ...]) -> Number:
    if len(arguments) != 2:
        raise Refusal("std::is_same takes two types")
    return TRUE if arguments[0] == arguments[1] else FALSE


STANDARD: dict[str, Any] = {
    **_TYPEDEFS,
    **FUNCTIONS,
    "string": STRING,
    "string_view": STRING,
    "vector": _container("vector", "vector", 1),
    "array": _container("array", "array", 2),
    "initializer_list": _container("initializer_list", "initializer_list", 1),
    "pair": _container("pair", "pair", 2),
    "tuple": _container("tuple", "tuple", None),
    "map": _container("map", "map", 2),
    "unordered_map": _container("unordered_map", "map", 2),
    "set": _container("set", "set", 1),
    "unordered_set": _container("unordered_set", "set", 1),
    "function": LibraryTemplate("function", lambda arguments: FUNCTION),
    "numeric_limits": LibraryTemplate("numeric_limits", _numeric_limits),
    "is_same": LibraryTemplate("is_same", lambda arguments: Scope(None, {"value": _is_same(arguments)})),
    "is_same_v": LibraryTemplate("is_same_v", _is_same),
}

_LIMITED = {name[:-2].upper(): type for name, type in _INTEGERS.items()} | {
    "INT": INT,
    "UINT": UINT,
    "LONG": LONG,
    "LLONG": LONG,
    "SIZE": SIZE,
    "FLT": FLOAT,
    "DBL": DOUBLE,
}
GLOBALS: dict[str, Any] = {
    **PRIMITIVES,
    "unsigned": UINT,
    "long": LONG,
    "short": integer_type(16, True),
    **{name: STANDARD[name] for name in ("strcmp", "strlen")},
    **{
        f"{prefix}_{name.upper()}": value
        for prefix, type in _LIMITED.items()
        for name, value in _limits(type).items()
        if name in ("min", "max", "epsilon")
    },
    "INFINITY": Number(math.inf, FLOAT),
    "NAN": Number(math.nan, FLOAT),
    "M_PI": Number(math.pi, DOUBLE),
}
