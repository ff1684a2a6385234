"""The indexes through which CANN finds a compiled kernel."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from opkit.model.errors import OpkitError
from opkit.packaging.format import layout
from opkit.packaging.format.files import (
    Content,
    check_member_name,
    content_hash,
    expecting,
    read_json,
    text,
    texts,
)

RELOCATABLE_SUFFIX = "_relocatable"
"""Ends the name of a kernel that graph mode can fuse with others."""

_CORE_TYPES = {"MIX": 0, "AiCore": 1, "VectorCore": 2, "MIX_AICORE": 3, "MIX_VECTOR_CORE": 4, "MIX_AIV": 4}
_FORMAT_MODES = {
    "FormatAgnostic": "static_nd_agnostic",
    "FormatDefault": "nd_agnostic",
    "FormatFixed": "normal",
}
_DTYPE_MODES = {"DtypeByte": "bit"}
_COPIED_FIELDS = (
    "implMode",
    "int64Mode",
    "simplifiedKeyMode",
    "simplifiedKey",
    "dynamicParamMode",
    "staticKey",
    "inputs",
    "outputs",
    "attrs",
    "opMode",
    "optionalInputMode",
    "deterministic",
    "optionalOutputMode",
)


class CompiledKernel(NamedTuple):
    op_type: str
    op_file: str
    description: Mapping[str, Any]
    """The JSON file that the kernel compiler writes beside the binary."""
    binary: Content = b""

    @property
    def name(self) -> str:
        return str(self.description["binFileName"])

    @property
    def support(self) -> Mapping[str, Any]:
        support: Mapping[str, Any] = self.description["supportInfo"]
        return support

    def binary_path(self, unit: str) -> str:
        return f"{unit}/{self.op_file}/{self.name}{self.description['binFileSuffix']}"

    def json_path(self, unit: str) -> str:
        return f"{unit}/{self.op_file}/{self.name}.json"


class IndexEntry(NamedTuple):
    keys: tuple[str, ...]
    core_type: int
    binary: str
    """Relative to `layout.KERNELS`."""
    multi_kernel: bool = False


def read_compiled_kernel(
    op_type: str, op_file: str, json_path: Path, binary_path: Path | None = None
) -> CompiledKernel:
    """A kernel compiler's result, checked: the compiler exits with 0 also when it fails."""
    description = read_json(json_path)
    with expecting(json_path, "a kernel's description"):
        binary_name = text(description["binFileName"]) + text(description["binFileSuffix"])
        check_member_name(binary_name)
        _parameters(description["supportInfo"])
        binary = binary_path or json_path.with_name(binary_name)
    if not binary.is_file() or not binary.stat().st_size:
        raise OpkitError(f"the binary {binary_name} is missing or empty")
    if "sha256" in description and description["sha256"] != content_hash(binary):
        raise OpkitError(f"{binary_name} does not have the SHA-256 that its description records")
    return CompiledKernel(op_type, op_file, description, binary)


def kernel_files(unit: str, kernels: Iterable[CompiledKernel]) -> dict[str, Content]:
    """All that a unit has below `layout.KERNELS`."""
    kernels = list(kernels)
    files: dict[str, Content] = {**kernel_indexes(unit, kernels)}
    for kernel in kernels:
        description = {**kernel.description, "filePath": kernel.json_path(unit)}
        files[f"{layout.KERNELS}/{kernel.json_path(unit)}"] = json.dumps(description, indent=1).encode()
        files[f"{layout.KERNELS}/{kernel.binary_path(unit)}"] = kernel.binary
    return files


def kernel_indexes(unit: str, kernels: Iterable[CompiledKernel]) -> dict[str, bytes]:
    by_path: dict[str, CompiledKernel] = {}
    for kernel in kernels:
        if by_path.setdefault(kernel.json_path(unit), kernel) is not kernel:
            raise OpkitError(f"two kernels of {kernel.op_type} on {unit} are named {kernel.name}")

    documents: dict[str, dict[str, Any]] = {}
    for path, kernel in sorted(by_path.items()):
        if kernel.name.endswith(RELOCATABLE_SUFFIX):
            index = "relocatable_kernel_info_config"
        else:
            index = "binary_info_config"
            entry = {**_present(kernel.support, *_COPIED_FIELDS), "binInfo": {"jsonFilePath": path}}
            if not entry.get("attrs"):
                entry.pop("attrs", None)
            documents.setdefault(kernel.op_file, {"binList": []})["binList"].append(entry)
        operators = documents.setdefault(index, {})
        if kernel.support.get("simplifiedKey") is not None:
            if kernel.op_type not in operators:
                operators[kernel.op_type] = _operator_entry(kernel.support)
            operators[kernel.op_type]["binaryList"].append(_binary_entry(unit, kernel))
    return {
        f"{layout.index_folder(unit)}/{name}.json": json.dumps(document, indent=2).encode()
        for name, document in documents.items()
    }


def read_index(path: Path) -> dict[str, list[IndexEntry]]:
    """One entry for each binary. The older dialect repeats a binary for each of its keys."""
    document = read_json(path)
    index = {}
    with expecting(path, "a kernel index"):
        for op_type, operator in document.items():
            keys_of: dict[IndexEntry, list[str]] = {}
            for item in operator["binaryList"]:
                keys, binary = item["simplifiedKey"], text(item["binPath"])
                entry = IndexEntry((), item["coreType"], binary, item.get("multiKernelType") == 1)
                keys_of.setdefault(entry, []).extend([keys] if isinstance(keys, str) else texts(keys))
            index[op_type] = [entry._replace(keys=tuple(keys)) for entry, keys in keys_of.items()]
    return index


def _present(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def _operator_entry(support: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "dynamicRankSupport": True,
        **_present(support, "simplifiedKeyMode", "optionalInputMode", "optionalOutputMode"),
        "params": _parameters(support),
        "binaryList": [],
    }


def _parameters(support: Mapping[str, Any]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for side in ("inputs", "outputs"):
        slots = support.get(side)
        parameters[side] = slots and [_tensor_entry(slot) for slot in slots if slot is not None]
    if support.get("attrs") is not None:
        parameters["attrs"] = [_present(attribute, "name", "mode") for attribute in support["attrs"]]
    return parameters


def _tensor_entry(slot: Any) -> object:
    if isinstance(slot, list):
        return [_tensor_entry(slot[0])]
    dtype_mode, format_mode = slot.get("dtype_match_mode"), slot.get("format_match_mode")
    modes = {
        "dtypeMode": _DTYPE_MODES.get(dtype_mode, dtype_mode),
        "formatMode": _FORMAT_MODES.get(format_mode, format_mode),
    }
    return _present(slot, "name", "index", "paramType") | _present(modes, *modes)


def _binary_entry(unit: str, kernel: CompiledKernel) -> dict[str, Any]:
    core = kernel.description.get("coreType")
    if core not in _CORE_TYPES and unit != "ascend310b":
        raise OpkitError(f"the kernel {kernel.name} has the unknown core type {core!r}")
    type_by_tiling_key = core == "MIX" and kernel.description.get("taskRation") == "tilingKey"
    return {
        "coreType": _CORE_TYPES.get(str(core), -1),
        "simplifiedKey": kernel.support["simplifiedKey"],
        **({"multiKernelType": 1} if type_by_tiling_key else {}),
        "binPath": kernel.binary_path(unit),
        "jsonPath": kernel.json_path(unit),
    }
