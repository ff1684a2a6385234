"""Making the tensors and attributes of existing entries follow a definition."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from opkit.checks.attributes import exact_value, fits_type, passed_attributes
from opkit.checks.coverage import match_rows
from opkit.checks.subjects import SIDES, binds, ports_of
from opkit.model.definition import Attribute, Port, Signature
from opkit.model.kernels import Kernel, attribute_item, tensor_slot

Entry = dict[str, Any]
_NEW = object()
"""Stands for a tensor that an entry does not have yet."""


def align_tensors(entries: list[Entry], signature: Signature, *, follow_param_types: bool) -> None:
    """Adds, drops, moves and rewraps tensors. A tensor that stays keeps its fields."""
    reorder = _fits_better_by_name(entries, signature)
    for entry in entries:
        moved = reorder or not binds(Kernel(entry), signature)
        slots = _slots_by_name(entry, signature) if moved else entry["inputs"] + entry["outputs"]
        row = None
        inputs = len(signature.inputs)
        for position, (slot, port) in enumerate(zip(slots, signature.ports, strict=False)):
            index = position if position < inputs else position - inputs
            if slot is _NEW or (slot is None and port.param_type != "optional"):
                row = _nearest_row(slots, signature) if row is None else row
                slots[position] = tensor_slot(port, index, row)
            elif slot is not None:
                slots[position] = _rewrap(slot, port, follow_param_types)
                if moved and "index" in first_tensor(slot):
                    first_tensor(slot)["index"] = index
        entry["inputs"][:], entry["outputs"][:] = slots[:inputs], slots[inputs:]


def align_attributes(entry: Entry, signature: Signature, *, valueless: bool, follow_types: bool) -> None:
    """Adds, drops, renames and sorts attributes. With `valueless`, a new one is null rather than zero."""
    items = entry.get("attrs") or []
    passed = {name: items[position] for name, position in passed_attributes(items).items()}
    names = [attribute.name for attribute in signature.attributes]
    # An unknown name in the place of a missing one is that attribute, renamed.
    renamed = {
        new: old for old, new in zip(passed, names, strict=False) if old not in names and new not in passed
    }
    valueless = valueless or (bool(passed) and all(item.get("value") is None for item in passed.values()))
    aligned = []
    for attribute in signature.attributes:
        fresh = attribute_item(attribute) | ({"value": None} if valueless else {})
        item = passed.get(renamed.get(attribute.name, attribute.name), fresh)
        _retype(item, attribute, fresh, follow_types or attribute.name in renamed)
        aligned.append(item)
    if list(map(id, aligned)) != list(map(id, passed.values())):
        items[:] = aligned
        entry["attrs"] = items
        if not aligned:
            del entry["attrs"]


def first_tensor(slot: Any) -> dict[str, Any]:
    tensor: dict[str, Any] = slot[0] if isinstance(slot, list) else slot
    return tensor


def _retype(item: dict[str, Any], attribute: Attribute, fresh: dict[str, Any], follow_type: bool) -> None:
    item["name"] = attribute.name
    value = exact_value(item.get("value"), attribute.type)
    other_type = _type_family(item["dtype"]) != _type_family(fresh["dtype"])
    if not fits_type(item.get("value"), attribute.type) or (follow_type and other_type):
        item["dtype"] = fresh["dtype"] if other_type else item["dtype"]
        if item.get("value") is not None:
            item["value"] = value if value and fits_type(value, attribute.type) else fresh["value"]


def _type_family(dtype: str) -> str:
    """`int`, `int32` and `uint32` are one type to an attribute, and so are `str` and `string`."""
    return re.sub(r"[_\d]|u(?=int)|(?<=str)ing", "", dtype.lower())


def _rewrap(slot: Any, port: Port, follow_param_type: bool) -> Any:
    tensor = first_tensor(slot)
    dynamic = port.param_type == "dynamic"
    if isinstance(slot, list) != dynamic:
        tensor["paramType"] = port.param_type
        return [tensor] if dynamic else tensor
    if follow_param_type:
        tensor["paramType"] = port.param_type
    return slot


def _slots_by_name(entry: Entry, signature: Signature) -> list[Any]:
    """For each port the tensor of its name; failing that, one of no port's name in or near its place."""
    free = {(side, position): slot for side in SIDES for position, slot in enumerate(entry[side])}
    wanted = {
        (side, position): port for side in SIDES for position, port in enumerate(ports_of(signature, side))
    }
    taken: dict[tuple[str, int], Any] = {}

    def is_named(old: tuple[str, int], new: tuple[str, int]) -> bool:
        return bool(free[old]) and first_tensor(free[old]).get("name") == wanted[new].name

    for matches in (
        lambda old, new: old[0] == new[0] and is_named(old, new),
        is_named,
        lambda old, new: old == new,
        lambda old, new: old[0] == new[0],
    ):
        for new in [place for place in wanted if place not in taken]:
            if old := next((place for place in free if matches(place, new)), None):
                taken[new] = free.pop(old)
    return [taken.get(place, _NEW) for place in wanted]


def _fits_better_by_name(entries: Sequence[Entry], signature: Signature) -> bool:
    """Whether the definition's tensors changed places. Names alone do not say, as they bind nothing."""
    as_written = [Kernel(entry) for entry in entries]
    if not entries or not all(binds(kernel, signature) for kernel in as_written):
        return False
    names = [[tensor and tensor.name for tensor in kernel.tensors] for kernel in as_written]
    defined = [port.name for port in signature.ports]
    if all(own == defined or set(own) != set(defined) for own in names):
        return False
    inputs = len(signature.inputs)
    moved = (_slots_by_name(entry, signature) for entry in entries)
    by_name = [Kernel({"inputs": slots[:inputs], "outputs": slots[inputs:]}) for slots in moved]
    return _fit(by_name, signature) > _fit(as_written, signature)


def _fit(kernels: Sequence[Kernel], signature: Signature) -> tuple[int, int]:
    pairs = (pair for kernel in kernels for pair in zip(kernel.tensors, signature.ports, strict=False))
    agreeing = sum(tensor is not None and tensor.param_type == port.param_type for tensor, port in pairs)
    return sum(map(bool, match_rows(signature, kernels).entries_of_row)), agreeing


def _nearest_row(slots: Sequence[Any], signature: Signature) -> int:
    kept = [
        (first_tensor(slot), port)
        for slot, port in zip(slots, signature.ports, strict=False)
        if slot and slot is not _NEW
    ]

    def likeness(row: int) -> tuple[int, int]:
        dtypes = sum(tensor["dtype"] == port.dtypes[row] for tensor, port in kept)
        return dtypes, sum(tensor["format"] == port.formats[row] for tensor, port in kept)

    return max(range(signature.row_count), key=likeness)
