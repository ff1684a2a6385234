"""Kernel variants: the entries of a binary JSON file, written by hand or derived from a signature."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from opkit.model.definition import Port, Signature
from opkit.model.names import snake_case

_ZERO_VALUES = {"str": "", "int": 0, "float": 0.0, "bool": False, "listListInt": [[]]}


class Tensor(NamedTuple):
    name: str
    dtype: str
    format: str
    param_type: str
    is_list: bool
    fields: Mapping[str, Any]
    """The whole JSON object."""


@dataclass(frozen=True)
class Kernel:
    """One entry of `op_list`. It is kept whole because the kernel compiler gets it as written."""

    entry: Mapping[str, Any]
    file_fields: Mapping[str, Any] = field(default_factory=dict)
    """Fields beside `op_list` that apply to every entry, such as `optional_input_mode`."""

    @property
    def name(self) -> str:
        return str(self.entry["bin_filename"])

    @cached_property
    def inputs(self) -> tuple[Tensor | None, ...]:
        return tuple(map(_tensor, self.entry["inputs"]))

    @cached_property
    def outputs(self) -> tuple[Tensor | None, ...]:
        return tuple(map(_tensor, self.entry["outputs"]))

    def parameters(self, op_type: str) -> dict[str, Any]:
        """The document that makes the kernel compiler build this one kernel."""
        return {"op_type": op_type, **self.file_fields, "op_list": [self.entry]}


@dataclass(frozen=True)
class KernelOptions:
    """How an operator's kernels are compiled for one unit."""

    key_mode: int | None = 0
    """None leaves the choice to the kernel compiler."""
    impl_mode: str = "high_performance,optional"
    auto_sync: bool = True
    compile_options: tuple[str, ...] = ()


def derive_kernels(signature: Signature) -> tuple[Kernel, ...]:
    """The entries and kernel names that CANN generates for an operator with no binary JSON."""
    attributes = [
        {"name": attr.name, "dtype": snake_case(attr.type), "value": _ZERO_VALUES.get(attr.type, [])}
        for attr in signature.attributes
    ]
    in_key = [port for port in signature.ports if port.param_type != "optional"]
    kernels: dict[tuple[tuple[str, str], ...], Kernel] = {}
    for row in range(signature.row_count):
        key = tuple((port.dtypes[row], port.formats[row]) for port in in_key)
        if key in kernels:
            continue
        entry: dict[str, Any] = {
            "bin_filename": "",
            "inputs": [_slot(port, index, row) for index, port in enumerate(signature.inputs)],
            "outputs": [_slot(port, index, row) for index, port in enumerate(signature.outputs)],
            **({"attrs": attributes} if attributes else {}),
        }
        text = json.dumps(Kernel(entry).parameters(signature.op_type), indent=2)
        digest = hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
        kernels[key] = Kernel({**entry, "bin_filename": f"{signature.op_type}_{digest}"})
    return tuple(kernels.values())


def _slot(port: Port, index: int, row: int) -> object:
    tensor = {
        "name": port.name,
        "index": index,
        "dtype": port.dtypes[row],
        "format": port.formats[row],
        "paramType": port.param_type,
        "shape": [-2],
        "format_match_mode": "FormatAgnostic",
    }
    return [tensor] if port.param_type == "dynamic" else tensor


def _tensor(slot: Any) -> Tensor | None:
    is_list = isinstance(slot, list)
    fields = slot[0] if is_list and slot else slot
    if not fields:
        return None
    param_type = fields.get("paramType", "")
    return Tensor(fields.get("name", ""), fields["dtype"], fields["format"], param_type, is_list, fields)
