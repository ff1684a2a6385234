"""Kernel variants: the entries of a binary JSON file, written by hand or derived from a signature."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from opkit.model.definition import Attribute, Port, Signature
from opkit.model.names import snake_case

_ZERO_VALUES: dict[str, Any] = {
    "str": "",
    "int": 0,
    "float": 0.0,
    "bool": False,
    "list_bool": [],
    "list_int": [],
    "list_float": [],
    "list_list_int": [[]],
}
_NUMBER_LIST = re.compile(r"\[\n\s*(-?\d+)\n\s*\]")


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
    def tensors(self) -> tuple[Tensor | None, ...]:
        """Inputs, then outputs."""
        return tuple(map(_tensor, self.entry["inputs"] + self.entry["outputs"]))

    @property
    def inputs(self) -> tuple[Tensor | None, ...]:
        return self.tensors[: len(self.entry["inputs"])]

    @property
    def outputs(self) -> tuple[Tensor | None, ...]:
        return self.tensors[len(self.entry["inputs"]) :]

    @property
    def attributes(self) -> Sequence[Mapping[str, Any] | None]:
        return self.entry.get("attrs") or ()

    @property
    def custom_key(self) -> str:
        """The key that the operator's own host code computes for this kernel, if any."""
        return self.entry.get("simplified_key") or ""

    def parameters(self, op_type: str) -> dict[str, Any]:
        """The document that makes the kernel compiler build this one kernel."""
        return {"op_type": op_type, **self.file_fields, "op_list": [self.entry]}


NO_AUTO_SYNC = "--cce-auto-sync=off"


@dataclass(frozen=True)
class KernelOptions:
    """How an operator's kernels are compiled for one unit."""

    key_mode: int | None = 0
    """None leaves the choice to the kernel compiler."""
    impl_mode: str = "high_performance,optional"
    further_impl_modes: tuple[str, ...] = ()
    """Each kernel is compiled once more for each of these."""
    auto_sync: bool = True
    compile_options: tuple[str, ...] = ()

    @property
    def is_auto_synchronised(self) -> bool:
        return self.auto_sync and NO_AUTO_SYNC not in self.compile_options


def derive_kernels(signature: Signature) -> tuple[Kernel, ...]:
    """The entries and kernel names that CANN generates for an operator with no binary JSON."""
    in_key = [port for port in signature.ports if port.param_type != "optional"]
    kernels: dict[tuple[tuple[str, str], ...], Kernel] = {}
    for row, served in _compiled_rows(signature).items():
        key = tuple((port.dtypes[row], port.formats[row]) for port in in_key)
        if key not in kernels:
            kernels[key] = derive_kernel(signature, row, served)
    return tuple(kernels.values())


def binary_json_text(signature: Signature) -> str:
    """A new `<op>_binary.json`, with what CANN would generate without one."""
    entries = [kernel.entry for kernel in derive_kernels(signature)]
    return json_text({"op_type": signature.op_type, "op_list": entries}) + "\n"


def json_text(value: object, indent: str = "  ") -> str:
    """Indented JSON in which a list of one number, such as a shape, stays on one line."""
    return _NUMBER_LIST.sub(r"[\1]", json.dumps(value, indent=indent, ensure_ascii=False))


def tensor_slot(port: Port, index: int, row: int, served: Sequence[int] = ()) -> object:
    """An item of `inputs` or `outputs` for one row. `served` are the rows that share its kernel."""
    tensor = {
        "name": port.name,
        "index": index,
        "dtype": port.dtypes[row],
        **({"dtypeForBinQuery": [port.dtypes[other] for other in served]} if served else {}),
        "format": port.formats[row],
        **({"formatForBinQuery": [port.formats[other] for other in served]} if served else {}),
        "paramType": port.param_type,
        "shape": [-2],
        "format_match_mode": "FormatAgnostic",
    }
    return [tensor] if port.param_type == "dynamic" else tensor


def attribute_item(attribute: Attribute) -> dict[str, Any]:
    """An item of `attrs`, with the zero value of its type."""
    dtype = snake_case(attribute.type)
    return {"name": attribute.name, "dtype": dtype, "value": deepcopy(_ZERO_VALUES.get(dtype))}


def _compiled_rows(signature: Signature) -> dict[int, list[int]]:
    """The rows that get a kernel, each with the rows that `...ForBinQuery` sends to it."""
    rows = range(signature.row_count)
    ports = signature.ports
    if not any(port.query_dtypes or port.query_formats for port in ports):
        return {row: [] for row in rows}
    declared = {tuple((port.dtypes[row], port.formats[row]) for port in ports): row for row in rows}
    asked: dict[tuple[tuple[str, str], ...], list[int]] = {}
    for row in rows:
        target = tuple(
            ((port.query_dtypes or port.dtypes)[row], (port.query_formats or port.formats)[row])
            for port in ports
        )
        asked.setdefault(target, []).append(row)
    alone: set[int] = set()
    shared: dict[int, list[int]] = {}
    for target, askers in asked.items():
        if target not in declared or askers == [declared[target]]:
            alone.update(askers)
        else:
            shared[declared[target]] = askers
    served = {row: [*askers, row] if row in alone else askers for row, askers in shared.items()}
    # CANN counts a row that is in both twice, and leaves out none when that count shows no saving.
    saves = len(alone) + len(shared) != len(rows)
    return {row: served.get(row, []) for row in rows if not saves or row in alone or row in served}


def derive_kernel(signature: Signature, row: int, served: Sequence[int] = ()) -> Kernel:
    """The entry for one row, named after the hash of its text."""
    # Loading OpenSSL would slow every commit hook.
    from hashlib import md5

    attributes = [attribute_item(attribute) for attribute in signature.attributes]
    entry: dict[str, Any] = {
        "bin_filename": "",
        "inputs": [tensor_slot(port, index, row, served) for index, port in enumerate(signature.inputs)],
        "outputs": [tensor_slot(port, index, row, served) for index, port in enumerate(signature.outputs)],
        **({"attrs": attributes} if attributes else {}),
    }
    text = json.dumps(Kernel(entry).parameters(signature.op_type), indent=2)
    digest = md5(text.encode(), usedforsecurity=False).hexdigest()
    return Kernel({**entry, "bin_filename": f"{signature.op_type}_{digest}"})


def _tensor(slot: Any) -> Tensor | None:
    is_list = isinstance(slot, list)
    fields = slot[0] if is_list and slot else slot
    if not fields:
        return None
    param_type = fields.get("paramType", "")
    return Tensor(fields.get("name", ""), fields["dtype"], fields["format"], param_type, is_list, fields)
