"""The `__global__` functions of a direct-launch source, and the cores that each starts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opkit.cpu.compile.scan import KernelText, UnknownKernelTypeError, calls
from opkit.cpu.compile.sides import CUBE_ONLY, VECTOR_ONLY, Cores, cores_of_type
from opkit.model.errors import BeyondCpuError, UsageError

_GLOBAL = re.compile(r"\b__global__\b")
_NAME = re.compile(r"\bvoid\b[^(;{]*?(\w+)\s*(?:<[^(;{]*>\s*)?\(")
_MIX = re.compile(r"\b__mix__\s*\(\s*(\d)\s*,\s*(\d)\s*\)")
_LONGEST_HEAD = 8192


class GlobalFunction(NamedTuple):
    name: str
    cores: Cores | None
    """None where the source does not say."""
    workspace: int
    """The index of the parameter that is marked `__kfc_workspace__`, or -1."""


def global_functions(text: str) -> list[GlobalFunction]:
    """The text is preprocessed, with the qualifiers left in."""
    return list(dict.fromkeys(_declarations(text)))


def _declarations(text: str) -> Iterator[GlobalFunction]:
    starts = [found.start() for found in _GLOBAL.finditer(text)]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        if not (named := _NAME.search(text, start, min(end, start + _LONGEST_HEAD))):
            continue
        before = text[max(0, start - _LONGEST_HEAD) : start]
        head = re.split(r"[;{}]", before)[-1] + text[start : named.end()]
        rest = "call" + text[named.end() - 1 : end]
        parameters = next(calls(rest, "call"))[1]
        marked = [index for index, item in enumerate(parameters) if "__kfc_workspace__" in item]
        is_defined = re.split(r"(?<=[;{])", rest, maxsplit=1)[0].endswith("{")
        cores = _qualified(head) or (_stated(rest) if is_defined else None)
        if cores or is_defined:
            yield GlobalFunction(named[1], cores, marked[0] if marked else -1)


def _qualified(head: str) -> Cores | None:
    if mix := _MIX.search(head):
        return Cores(mix[1] != "0", int(mix[2]))
    return CUBE_ONLY if "__cube__" in head else VECTOR_ONLY if "__vector__" in head else None


def _stated(body: str) -> Cores | None:
    try:
        stated = KernelText(body).kernel_type(0)
    except UnknownKernelTypeError as error:
        raise UsageError(f"`{error}` is no kernel type") from None
    return cores_of_type(stated) if stated else None


def table_source(functions: Sequence[GlobalFunction], of_file: Cores) -> bytes:
    """`of_file` is what the calls of all kernels together need. kernel_table.h has the struct."""
    cure = "Declare each with __cube__, __vector__ or __mix__(1, 2), under a name of its own."
    rows: dict[str, str] = {}
    for function in functions:
        if function.cores is None and of_file != VECTOR_ONLY and len({item.name for item in functions}) > 1:
            raise BeyondCpuError(
                f"{function.name} does not say which cores it runs on, among several kernels", cure
            )
        cores = function.cores or of_file
        row = f"{int(cores.has_cube)}, {cores.vectors}, {function.workspace}"
        if rows.setdefault(function.name, row) != row:
            raise BeyondCpuError(f"two kernels named {function.name} run on different cores", cure)
    entries = "".join(f'{{"{name}", {row}}}, ' for name, row in rows.items())
    head = '#include "opkit/direct/kernel_table.h"\n'
    return f"{head}const opkit::direct::KernelRow opkit_kernel_table[] = {{{entries}{{}}}};\n".encode()
