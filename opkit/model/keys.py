"""Simplified keys: the strings by which the runtime finds the kernel for a call.

These follow the kernel compiler in all its quirks, since its keys are the ones that ship.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from opkit.model.definition import Signature
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS
from opkit.model.kernels import Kernel, KernelOptions, Tensor

CUSTOM_MODE = 2
IMPL_MODES = (
    "optional",
    "high_performance",
    "high_precision",
    "super_performance",
    "support_out_of_bound_index",
    "enable_float_32_execution",
    "enable_hi_float_32_execution",
    "keep_fp16",
)
"""In the order of their `p=` codes. `optional` also serves calls that name no mode."""

_MATCH_MODES = {
    "dtype_match_mode": (None, "DtypeByte"),
    "format_match_mode": (None, "FormatAgnostic", "FormatDefault", "FormatFixed"),
    "formatMode": (None, "normal", "nd_agnostic", "static_nd_agnostic"),
}
_QUERY_LISTS = {"dtypeForBinQuery": "dtype_match_mode", "formatForBinQuery": "format_match_mode"}
KEYED_TENSOR_FIELDS = frozenset(
    ("name", "index", "dtype", "format", "paramType", "shape", *_MATCH_MODES, *_QUERY_LISTS)
)
"""An output with any other field leaves its kernel without a key."""

_KEY_FORMATS = {name: code for name, code in FORMATS.items() if code <= FORMATS["FRACTAL_NZ_C0_32"]}
_DTYPE_OF_WIDTH = {64: "int64", 32: "int32", 16: "int16", 8: "int8"}


class KeyScheme(NamedTuple):
    """What a kernel's key holds."""

    mode: int
    optional_tensors: bool = False
    list_lengths: bool = False


class NoKey(NamedTuple):
    """Why a kernel gets no key."""

    reason: str
    place: tuple[str | int, ...]
    """The keys that lead from the entry to the cause."""


class CallTensor(NamedTuple):
    """A tensor of a call, or the first of a dynamic one."""

    dtype: str
    format: str = "ND"


def key_scheme(kernel: Kernel, key_mode: int | None) -> KeyScheme | NoKey:
    if kernel.custom_key:
        return KeyScheme(CUSTOM_MODE)
    obstacle = (None if key_mode == 0 else _attribute_obstacle(kernel)) or _output_obstacle(kernel)
    if obstacle:
        return obstacle
    optional_mode = kernel.file_fields.get("optional_input_mode")
    if optional_mode not in ("gen_placeholder", "no_placeholder"):
        optional_mode = "gen_placeholder" if key_mode == 0 else "no_placeholder"
    folded = kernel.file_fields.get("dynamic_param_mode") == "folded_with_desc"
    placeholders = optional_mode == "gen_placeholder"
    if key_mode is None:
        key_mode = _inferred_mode(kernel, placeholders, folded)
    elif key_mode == 0 and not placeholders:
        return NoKey("key mode 0 does not go with `no_placeholder`", ())
    return KeyScheme(1, not placeholders, not folded) if key_mode else KeyScheme(0)


def key_bodies(kernel: Kernel, scheme: KeyScheme) -> list[str]:
    """The kernel's keys after `<Type>/d=..,p=..`: one for each position of its `...ForBinQuery` lists."""
    if scheme.mode == CUSTOM_MODE:
        return ["/" + kernel.custom_key]
    tail = _attribute_text(kernel) if scheme.mode else ""
    return [
        _tensor_text(kernel, "inputs", scheme, position)
        + _tensor_text(kernel, "outputs", scheme, position)
        + tail
        for position in range(query_count(kernel))
    ]


def simplified_keys(
    op_type: str, kernel: Kernel, options: KernelOptions, deterministic: str = "ignore"
) -> list[str]:
    """`supportInfo.simplifiedKey` of the compiled kernel. Empty when it gets no key."""
    scheme = key_scheme(kernel, options.key_mode)
    if isinstance(scheme, NoKey):
        return []
    modes = sorted(options.impl_mode.replace(" ", "").split(","), key=lambda mode: mode == "optional")
    codes = [IMPL_MODES.index(mode) for mode in modes if mode in IMPL_MODES] or [0]
    bodies = key_bodies(kernel, scheme)
    return [
        f"{op_type}/d={flag},p={code}{body}"
        for flag in {"ignore": (0, 1), "true": (1,), "false": (0,)}[deterministic]
        for code in codes
        for body in bodies
    ]


def call_key(signature: Signature, tensors: Sequence[CallTensor | None]) -> str:
    """The mode-0 key that a generated aclnn API looks up. `tensors` has an item for each port."""
    keyed = (tensor for port, tensor in zip(signature.ports, tensors) if port.param_type != "optional")
    parts = (f"/{DTYPES[tensor.dtype].code},{FORMATS[tensor.format]}" if tensor else "/," for tensor in keyed)
    return f"{signature.op_type}/d=0,p=0{''.join(parts)}"


def select_kernel(
    kernels: Sequence[Kernel],
    options: KernelOptions,
    tensors: Sequence[CallTensor | None],
    attributes: Sequence[object] = (),
) -> Kernel | None:
    """The first kernel whose key fits a call, as on a device.

    `tensors` has an item for each input and output, `attributes` a value for each attribute.
    A kernel with a custom key or with none is compared by all the tensors that the call has.
    """
    for kernel in kernels:
        scheme = key_scheme(kernel, options.key_mode)
        if isinstance(scheme, NoKey) or scheme.mode == CUSTOM_MODE:
            scheme = KeyScheme(CUSTOM_MODE, optional_tensors=True)
        values = zip(kernel.attributes if scheme.mode == 1 else (), attributes)
        if len(kernel.tensors) != len(tensors) or any(
            item and item.get("value") not in (None, value) for item, value in values
        ):
            continue
        for position in range(query_count(kernel)):
            if all(_fits(own, given, scheme, position) for own, given in zip(kernel.tensors, tensors)):
                return kernel
    return None


def query_lengths(kernel: Kernel) -> set[int]:
    """The lengths of the `...ForBinQuery` lists that count. A match mode overrides its list."""
    return {
        len(tensor.fields[field])
        for tensor in kernel.tensors
        if tensor and ("dtypeForBinQuery" in tensor.fields or "formatForBinQuery" in tensor.fields)
        for field, mode in _QUERY_LISTS.items()
        if tensor.fields.get(field) and not tensor.fields.get(mode)
    }


def query_count(kernel: Kernel) -> int:
    return min(query_lengths(kernel), default=1)


def key_dtype(tensor: Tensor, position: int = 0) -> str:
    """The dtype that stands in the key at one position of the `...ForBinQuery` lists."""
    if tensor.fields.get("dtype_match_mode") == "DtypeByte":
        return dtype_of_width(tensor.dtype)
    listed = tensor.fields.get("dtypeForBinQuery")
    return str(listed[min(position, len(listed) - 1)]) if listed else tensor.dtype


def key_format(tensor: Tensor, position: int = 0) -> str:
    listed = None if tensor.fields.get("format_match_mode") else tensor.fields.get("formatForBinQuery")
    return str(listed[position]) if listed else tensor.format


def dtype_of_width(name: str) -> str:
    """What `DtypeByte` makes of a dtype: one stand-in for all dtypes of its width."""
    dtype = DTYPES.get(name)
    if dtype is None or not dtype.cpp:
        return "float6_e3m2" if name.startswith("float6") else name
    return "float4_e2m1" if name.startswith("float4") else _DTYPE_OF_WIDTH.get(dtype.bits, name)


def _fits(own: Tensor | None, given: CallTensor | None, scheme: KeyScheme, position: int) -> bool:
    if own is not None and own.param_type == "optional" and not (scheme.optional_tensors and given):
        return True
    if own is None or given is None:
        return own is None and given is None
    by_width = own.fields.get("dtype_match_mode") == "DtypeByte"
    dtype = dtype_of_width(given.dtype) if by_width else given.dtype
    return dtype == key_dtype(own, position) and given.format == key_format(own, position)


def _tensor_text(kernel: Kernel, side: str, scheme: KeyScheme, position: int) -> str:
    text = ""
    length = 0
    for slot, tensor in zip(kernel.entry[side], kernel.inputs if side == "inputs" else kernel.outputs):
        # The compiler keeps the last list's length for the plain tensors that follow it.
        length = len(slot) if isinstance(slot, list) else length
        if tensor is None:
            text += "/,"
        elif tensor.param_type != "optional" or scheme.optional_tensors:
            dtype = DTYPES.get(key_dtype(tensor, position))
            text += f"/{dtype and dtype.code},{_KEY_FORMATS.get(key_format(tensor, position))}"
            text += f",{length}" if length and scheme.list_lengths else ""
    return text


def _attribute_text(kernel: Kernel) -> str:
    values = [item.get("value") for item in kernel.attributes if item]
    texts = (
        "" if value is None else str(int(value) if isinstance(value, bool) else value) for value in values
    )
    return "/" + ",".join(texts) if values else ""


def _attribute_obstacle(kernel: Kernel) -> NoKey | None:
    for index, item in enumerate(kernel.attributes):
        if item and item.get("value") is not None:
            allowed = {"bool": bool, "string": str}.get(item["dtype"], type(None))
            if not isinstance(item["value"], allowed):
                reason = f"outside key mode 0, the {item['dtype']} attribute `{item['name']}` must be null"
                return NoKey(reason, ("attrs", index, "value"))
    return None


def _output_obstacle(kernel: Kernel) -> NoKey | None:
    """The compiler checks inputs too, but then overwrites that verdict with the one on outputs."""
    for index, tensor in enumerate(kernel.outputs):
        field = tensor and _unkeyed_field(tensor.fields)
        if tensor and field:
            reason = f"the output `{tensor.name}` has a `{field}` that keys cannot hold"
            return NoKey(reason, ("outputs", index, *([0] if tensor.is_list else []), field))
    return None


def _unkeyed_field(fields: Mapping[str, Any]) -> str:
    if not KEYED_TENSOR_FIELDS.issuperset(fields):
        return next(name for name in fields if name not in KEYED_TENSOR_FIELDS)
    if fields.get("shape") != [-2]:
        return "shape"
    if fields["format"] not in _KEY_FORMATS:
        return "format"
    return next((name for name, allowed in _MATCH_MODES.items() if fields.get(name) not in allowed), "")


def _inferred_mode(kernel: Kernel, placeholders: bool, folded: bool) -> int:
    has_value = any(item and item.get("value") is not None for item in kernel.attributes)
    has_list = any(tensor and tensor.is_list for tensor in kernel.outputs)
    has_optional = False
    # The compiler stops at the first input with a fault, and asks only the one before whether it is optional.
    for tensor in filter(None, kernel.inputs):
        has_list |= tensor.is_list
        if _unkeyed_field(tensor.fields):
            break
        has_optional = tensor.param_type == "optional"
    return int(has_value or (has_list and not folded) or (has_optional and not placeholders))
