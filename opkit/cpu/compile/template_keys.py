"""Template tiling keys: the combinations that a kernel selects, and the key of each."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opkit.cpu.compile.scan import KERNEL_TYPES, KernelText, UnknownKernelTypeError, calls
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS
from opkit.model.kernels import Kernel

_KINDS = "UINT|BOOL|DTYPE|DATATYPE|FORMAT|KERNEL_TYPE"
_UI_LIST = 1
_CPP_TYPES = {dtype.code: dtype.cpp for dtype in DTYPES.values()}


class KeyParameter(NamedTuple):
    name: str
    kind: str
    bits: int
    values: tuple[int, ...]
    bound_to: int | None
    """The one value that this kernel variant allows, when the parameter follows a tensor."""

    def stored(self, value: int) -> int:
        return self.values.index(value) if self.kind == "UINT" else value

    def argument(self, value: int) -> str:
        return _CPP_TYPES.get(value, "void") if self.kind == "DATATYPE" else str(value)


class KernelInstance(NamedTuple):
    arguments: tuple[str, ...]
    tiling_struct: str
    kernel_type: str = ""


def template_instances(source: KernelText, variant: Kernel) -> dict[int, KernelInstance] | None:
    """By tiling key, what `ASCENDC_TPL_SEL` has built. None for a kernel that declares no template key."""
    declaration = next(calls(source.text, "ASCENDC_TPL_ARGS_DECL"), None)
    if declaration is None:
        return None
    declared = calls(", ".join(declaration[1]), f"ASCENDC_TPL_({_KINDS})_DECL")
    parameters = [_parameter(source, found[1], arguments, variant) for found, arguments in declared]
    instances: dict[int, KernelInstance] = {}
    for _, selection in calls(source.text, "ASCENDC_TPL_ARGS_SEL"):
        text = ", ".join(selection)
        struct = next((", ".join(names) for _, names in calls(text, "ASCENDC_TPL_TILING_STRUCT_SEL")), "")
        chosen = [types[0] for _, types in calls(text, "ASCENDC_TPL_KERNEL_TYPE_SEL")]
        for values in _combinations(source, text, parameters):
            key = shift = 0
            for parameter, value in zip(parameters, values, strict=False):
                key |= parameter.stored(value) << shift
                shift += parameter.bits
            types = chosen + [
                str(value)
                for item, value in zip(parameters, values, strict=False)
                if item.kind == "KERNEL_TYPE"
            ]
            arguments = tuple(map(KeyParameter.argument, parameters, values))
            instances.setdefault(
                key, KernelInstance(arguments, struct, _kernel_type(source, types[0]) if types else "")
            )
    return instances


def _kernel_type(source: KernelText, stated: str) -> str:
    if not source.has_number(stated) or source.number(stated) not in KERNEL_TYPES:
        raise UnknownKernelTypeError(stated)
    return KERNEL_TYPES[source.number(stated)]


def _parameter(source: KernelText, kind: str, arguments: Sequence[str], variant: Kernel) -> KeyParameter:
    name, *rest = arguments
    bound_to = None
    if tensor := re.fullmatch(r"ASCENDC_TPL_(IN|OUT)PUT\s*\((.*)\)", rest[-1]):
        rest.pop()
        port = (variant.inputs if tensor[1] == "IN" else variant.outputs)[source.number(tensor[2])]
        bound_to = port and (FORMATS[port.format] if kind == "FORMAT" else DTYPES[port.dtype].code)
    bits = source.number(rest.pop(0)) if kind == "UINT" else 1 if kind == "BOOL" else 8
    return KeyParameter(name, kind, bits, _values(source, kind, rest), bound_to)


def _values(source: KernelText, kind: str, arguments: Sequence[str]) -> tuple[int, ...]:
    numbers = [source.number(argument) for argument in arguments]
    if kind != "UINT":
        return tuple(numbers)
    if numbers[0] == _UI_LIST:
        return tuple(numbers[1:])
    end = 2 + 2 * numbers[1]
    ranges = (range(low, high + 1) for low, high in zip(numbers[2:end:2], numbers[3:end:2], strict=False))
    return (*itertools.chain(*ranges), *numbers[end:])


def _combinations(
    source: KernelText, selection: str, parameters: Sequence[KeyParameter]
) -> Iterator[tuple[int, ...]]:
    kinds = _KINDS.replace("KERNEL_TYPE", "SHARED_KERNEL_TYPE")
    # Nothing compiles a selection, so real ones hold names that are defined nowhere.
    selected = {
        arguments[0]: _values(source, found[1], [word for word in arguments[1:] if source.has_number(word)])
        for found, arguments in calls(selection, f"ASCENDC_TPL_({kinds})_SEL")
    }
    choices = [
        [
            value
            for value in selected.get(parameter.name, parameter.values)
            if parameter.bound_to in (None, value) and (parameter.kind != "UINT" or value in parameter.values)
        ]
        for parameter in parameters
    ]
    return itertools.product(*choices)
