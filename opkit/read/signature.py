"""A signature as people write it, in any of its forms, becomes ports and attributes."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from opkit.model.definition import Attribute, Port, Signature
from opkit.model.diagnostics import NOWHERE, Location
from opkit.model.dtypes import DTYPE_ALIASES, DTYPES
from opkit.model.errors import OpkitError, ReadError, UsageError, did_you_mean
from opkit.model.formats import KERNEL_FORMATS
from opkit.model.limits import MAX_ROWS
from opkit.model.names import pascal_case, snake_case

FLOAT32_MAX = 3.4028235e38
ATTRIBUTE_TYPES = {
    "int": "int",
    "float": "float",
    "bool": "bool",
    "string": "str",
    "list_int": "listInt",
    "list_float": "listFloat",
    "list_bool": "listBool",
    "list_list_int": "listListInt",
}
"""The name that opkit documents for each type of ops-info."""

_ATTRIBUTE_SPELLINGS = {name.replace("_", ""): kind for name, kind in ATTRIBUTE_TYPES.items()} | {
    "str": "str",
    "int32": "int",
    "int64": "int",
    "float32": "float",
    "double": "float",
    # An OpDef holds a dtype as its number.
    "type": "int",
    "listtype": "listInt",
}
_ITEM_TYPES = {"listInt": "int", "listFloat": "float", "listBool": "bool", "listListInt": "listInt"}
_ZERO_VALUES = {"int": 0, "float": 0.0, "bool": False, "str": ""}
_ENUMERATORS = {dtype.enumerator.lower(): dtype.name for dtype in DTYPES.values()}
_FORMATS = {name.lower(): name for name in KERNEL_FORMATS} | {"nz": "FRACTAL_NZ"}


@dataclass(frozen=True)
class Blueprint:
    """What to create. An empty field leaves the choice to the template or the project."""

    name: str
    signature: Signature
    category: str = ""
    units: tuple[str, ...] = ()
    template: str = ""
    dtypes: tuple[str, ...] = ()
    """For the tensors that name none."""
    expression: str = ""
    reduction: str = ""
    expression_location: Location = NOWHERE


def refusal(location: Location, message: str, hint: str = "") -> OpkitError:
    """A fault in a file is located there. Any other is a wrong call."""
    return UsageError(message, hint) if location == NOWHERE else ReadError(location, message, hint)


def names_of(name: str, op_type: str = "") -> tuple[str, str]:
    """The operator's name and op type, from either or both."""
    if not op_type and name[:1].isupper():
        return snake_case(name), pascal_case(name)
    return name or snake_case(op_type), op_type or pascal_case(name)


def choice(text: object, known: dict[str, str], what: str, location: Location) -> str:
    key = str(text).strip().lower()
    if key not in known:
        names = list(dict.fromkeys(known.values()))
        hint = did_you_mean(key, names) or f"Choose from {', '.join(names)}."
        raise refusal(location, f"unknown {what} {str(text)[:80]!r}", hint)
    return known[key]


def dtype_named(text: object, location: Location = NOWHERE) -> str:
    bare = str(text).removeprefix("ge::").removesuffix("_t")
    return choice(bare, {name: name for name in DTYPES} | DTYPE_ALIASES | _ENUMERATORS, "dtype", location)


def format_named(text: object, location: Location = NOWHERE) -> str:
    return choice(str(text).removeprefix("ge::").removeprefix("FORMAT_"), _FORMATS, "format", location)


def kind_named(text: object, location: Location, kinds: str = "required optional dynamic") -> str:
    return choice(text, {kind: kind for kind in kinds.split()}, "kind of parameter", location)


def attribute_type(text: object, location: Location) -> str:
    kind = _ATTRIBUTE_SPELLINGS.get(str(text).strip().lower().replace("_", ""))
    if kind is None:
        hint = f"An Ascend C operator's attributes are {', '.join(ATTRIBUTE_TYPES)}."
        raise refusal(location, f"unknown attribute type {str(text)[:80]!r}", hint)
    return kind


def make_attribute(name: str, kind: str, required: bool, default: object, location: Location) -> Attribute:
    """An optional attribute with no default gets its type's zero, as in an OpDef."""
    if required:
        return Attribute(name, kind, location=location)
    try:
        value = _ZERO_VALUES.get(kind, ()) if default is None else _value(kind, default)
    except (ValueError, TypeError, OverflowError, RecursionError):
        spelling = next(spelling for spelling, known in ATTRIBUTE_TYPES.items() if known == kind)
        message = f"the default of {name} is not a value of type {spelling}: {str(default)[:80]}"
        raise refusal(location, message, f"Write one such as {json.dumps(example_value(kind))}.") from None
    return Attribute(name, kind, False, value, location=location)


def example_value(kind: str) -> Any:
    if kind in _ITEM_TYPES:
        return (example_value(_ITEM_TYPES[kind]),) * 2
    return {"int": 2, "float": 0.5, "bool": True, "str": "text"}[kind]


def align_rows(signature: Signature, dtypes: Sequence[str]) -> Signature:
    """Give every port one dtype and one format for each row. A single item serves all rows."""
    ports = [replace(port, dtypes=port.dtypes or tuple(dtypes)) for port in signature.ports]
    longest = max(ports, key=_row_count, default=Port(""))
    rows = _row_count(longest)
    if rows > MAX_ROWS:
        raise refusal(longest.location, f"{longest.name} has more rows than the limit of {MAX_ROWS}")
    for index, port in enumerate(ports):
        for what, items in (("dtypes", port.dtypes), ("formats", port.formats)):
            if len(items) not in (0, 1, rows):
                raise unequal_lists(port, f"{len(items)} {what}", longest, rows)
        formats = port.formats or ("ND",)
        formats *= rows // len(formats)
        ports[index] = replace(
            port,
            dtypes=port.dtypes * (rows // len(port.dtypes)),
            formats=formats,
            unknown_shape_formats=formats,
        )
    split = len(signature.inputs)
    return replace(signature, inputs=tuple(ports[:split]), outputs=tuple(ports[split:]))


def unequal_lists(port: Port, has: str, other: Port, rows: int) -> OpkitError:
    return refusal(
        port.location,
        f"the lists differ in length: {port.name} has {has}, but {other.name} has {rows} combinations",
        "Position N of every tensor's lists is one supported combination. Repeat items to make them equal.",
    )


def _row_count(port: Port) -> int:
    return max(len(port.dtypes), len(port.formats), 1)


def _value(kind: str, value: Any) -> Any:
    """Files hold defaults as JSON values, or as the C++ text that msopgen pastes."""
    if kind == "str":
        if isinstance(value, list | dict):
            raise TypeError
        text = value if isinstance(value, str) else json.dumps(value)
        return text[1:-1] if re.fullmatch(r"\".*\"|'.*'", text) else text
    if kind in _ITEM_TYPES:
        if isinstance(value, str):
            text = value.strip().translate(str.maketrans("{}()", "[][]"))
            value = json.loads(re.sub(r"[^\[\],\s]+", r'"\g<0>"', text if text[:1] == "[" else f"[{text}]"))
        if not isinstance(value, list | tuple) and value != {}:
            raise TypeError
        return tuple(_value(_ITEM_TYPES[kind], item) for item in value)
    text = str(value).strip().lower()
    if kind == "bool":
        return bool(("false", "true", "0", "1").index(text) % 2)
    if kind == "float":
        number = float(text.removesuffix("f"))
        if not math.isfinite(number) or abs(number) > FLOAT32_MAX:
            raise ValueError
        return number
    if text.removeprefix("ge::") in _ENUMERATORS:
        return DTYPES[_ENUMERATORS[text.removeprefix("ge::")]].code
    whole = int(re.sub(r"\.0*$", "", text), 16 if text.startswith("0x") else 10)
    if abs(whole) >= 2**63:
        raise ValueError
    return whole
