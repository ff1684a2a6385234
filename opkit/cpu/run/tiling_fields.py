"""The fields of tiling data, read with the struct's layout in the kernel's debug information."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

_BOOLEAN, _FLOAT, _SIGNED, _SIGNED_CHAR = 2, 4, 5, 6
_FLOAT_CODES = {2: "e", 4: "f", 8: "d"}
_STRUCTS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")


def tiling_fields(library: Path, data: bytes, line: int | None = None) -> dict[str, Any]:
    """`line` tells which use of `GET_TILING_DATA` the kernel reached. Without it, the data's size does."""
    with library.open("rb") as stream:
        units = ELFFile(stream).get_dwarf_info().iter_CUs()
        copies = [
            copy
            for glue in _named(_named((unit.get_top_DIE() for unit in units), "opkit"), "glue")
            for copy in glue.iter_children()
            if _name(copy).startswith("TilingCopy<") and _value(copy, "byte_size")
        ]
        if line is None:
            copies = [copy for copy in copies if 0 <= len(data) - _value(copy, "byte_size") < 8]
        else:
            copies = [copy for copy in copies if _name(copy).endswith(f", {line}>")]
        # Two structs of one size could not be told apart.
        if not copies or (line is None and len({_name(copy).rpartition(",")[0] for copy in copies}) > 1):
            return {}
        copy = max(copies, key=lambda copy: _value(copy, "byte_size"))
        fields = _decode(copy, data.ljust(_value(copy, "byte_size"), b"\0"))["value"]
        return fields if isinstance(fields, dict) else {"value": fields}


def _named(parents: Any, name: str) -> Iterator[Any]:
    return (child for parent in parents for child in parent.iter_children() if _name(child) == name)


def _value(entry: Any, attribute: str, default: Any = None) -> Any:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return default if found is None else found.value


def _name(entry: Any) -> str:
    return str(_value(entry, "name", b"").decode(errors="replace"))


def _type(entry: Any) -> Any:
    """Without typedefs and qualifiers."""
    entry = entry.get_DIE_from_attribute("DW_AT_type")
    return (
        _type(entry)
        if entry.tag.removeprefix("DW_TAG_") in ("typedef", "const_type", "volatile_type")
        else entry
    )


def _decode(kind: Any, data: bytes) -> Any:
    if kind.tag in _STRUCTS:
        fields: dict[str, Any] = {}
        for member in kind.iter_children():
            is_stored = (
                "DW_AT_declaration" not in member.attributes and "DW_AT_bit_size" not in member.attributes
            )
            if member.tag in ("DW_TAG_member", "DW_TAG_inheritance") and is_stored:
                value = _decode(_type(member), data[_value(member, "data_member_location", 0) :])
                fields.update({_name(member): value} if _name(member) else value)
        return fields
    if kind.tag == "DW_TAG_array_type":
        lengths = [
            _value(axis, "count", _value(axis, "upper_bound", -1) + 1) for axis in kind.iter_children()
        ]
        return _decode_array(_type(kind), lengths, data)[0]
    raw, encoding = data[: _value(kind, "byte_size", 8)], _value(kind, "encoding")
    if encoding == _FLOAT and len(raw) in _FLOAT_CODES:
        return float(f"{struct.unpack(_FLOAT_CODES[len(raw)], raw)[0]:.8g}")
    number = int.from_bytes(raw, "little", signed=encoding in (_SIGNED, _SIGNED_CHAR))
    return bool(number) if encoding == _BOOLEAN else number


def _decode_array(item: Any, lengths: list[int], data: bytes) -> tuple[Any, int]:
    """The nested lists, and their size in bytes."""
    if not lengths:
        return _decode(item, data), _value(item, "byte_size", 8)
    values, offset = [], 0
    for _ in range(lengths[0]):
        value, size = _decode_array(item, lengths[1:], data[offset:])
        values.append(value)
        offset += size
    return values, offset
