"""How the kernel compiler passes an entry's attributes to the operator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from opkit.model.dtypes import DTYPES

_PYTHON_TYPES: dict[str, type] = {"int": int, "float": float, "bool": bool, "str": str}


def passed_attributes(items: Sequence[Mapping[str, Any] | None]) -> dict[str, int]:
    """The position of each item that is passed, by name. Of a repeated name, the last value is."""
    return {item["name"]: position for position, item in enumerate(items) if item}


def fits_type(value: object, attribute_type: str) -> bool:
    """The adapter's check of an argument, which lets every empty or zero value through."""
    return not value or _has_type(value, attribute_type.lower())


def exact_value(value: Any, attribute_type: str) -> Any:
    """The same number in the attribute's type, such as 1.0 for 1. Other values stay as they are."""
    kind = attribute_type.lower()
    if isinstance(value, list):
        return [exact_value(item, kind.removeprefix("list")) for item in value]
    if kind in ("int", "float") and type(value) in (int, float) and abs(value) < 2**53:
        converted = _PYTHON_TYPES[kind](value)
        return converted if converted == value else value
    return value


def _has_type(value: object, kind: str) -> bool:
    if kind.startswith("list"):
        return isinstance(value, list) and all(_has_type(item, kind[4:]) for item in value)
    if kind == "type":
        return isinstance(value, str) and value in DTYPES
    return isinstance(value, _PYTHON_TYPES.get(kind, object))
