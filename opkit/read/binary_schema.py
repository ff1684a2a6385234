"""The published schema of binary JSON, and a quick way to tell that a document fits it."""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import Any

from opkit.model.resources import load_schema

FILE_FIELDS = ("optional_input_mode", "optional_output_mode", "dynamic_param_mode")
"""The fields beside `op_list` that the kernel compiler reads."""


def binary_schema() -> dict[str, Any]:
    return load_schema("binary")


def has_usual_form(data: Any) -> bool:
    """True only for documents that fit the schema, and for nearly all of those.

    Importing a schema validator would take a fifth of the commit hook's time, so clean files do without one.
    """
    fields = binary_schema()["properties"]
    try:
        return (
            type(data["op_type"]) is str
            and data["op_type"] != ""
            and all(data[name] in fields[name]["enum"] for name in FILE_FIELDS if name in data)
            and type(data["op_list"]) is list
            and all(map(_is_usual_entry, data["op_list"]))
        )
    except (KeyError, TypeError):
        return False


def _is_usual_entry(entry: Any) -> bool:
    inputs, outputs, attributes = entry["inputs"], entry["outputs"], entry.get("attrs", [])
    if not type(inputs) is type(outputs) is type(attributes) is list:
        return False
    if not type(entry["bin_filename"]) is type(entry.get("simplified_key", "")) is str:
        return False
    for item in attributes:
        if not type(item["name"]) is type(item["dtype"]) is str or "value" not in item:
            return False
        if "value_list" in item or "value_range" in item:
            return False
    choices = _tensor_choices()
    for slot in inputs + outputs:
        tensor = slot[0] if type(slot) is list and len(slot) == 1 else slot
        if slot is not None and not _is_usual_tensor(tensor, *choices):
            return False
    return True


def _is_usual_tensor(
    tensor: Any, dtypes: set[str], formats: set[str], modes: set[tuple[object, ...]]
) -> bool:
    if tensor["dtype"] not in dtypes or tensor["format"] not in formats:
        return False
    get, shape = tensor.get, tensor["shape"]
    return (
        (get("paramType", ...), get("format_match_mode", ...), get("dtype_match_mode", ...)) in modes
        and type(get("name", "")) is str
        and type(get("index", 0)) in (int, str)
        and (shape == [-2] or (type(shape) is list and all(type(size) is int for size in shape)))
        and ("dtypeForBinQuery" not in tensor or _is_list_of(tensor["dtypeForBinQuery"], dtypes))
        and ("formatForBinQuery" not in tensor or _is_list_of(tensor["formatForBinQuery"], formats))
    )


def _is_list_of(value: object, choices: set[str]) -> bool:
    return type(value) is list and choices.issuperset(value)


@cache
def _tensor_choices() -> tuple[set[str], set[str], set[tuple[object, ...]]]:
    definitions = binary_schema()["definitions"]
    fields = definitions["tensor"]["properties"]
    modes = ([..., *fields[name]["enum"]] for name in ("paramType", "format_match_mode", "dtype_match_mode"))
    return set(definitions["dtype"]["enum"]), set(definitions["format"]["enum"]), set(product(*modes))
