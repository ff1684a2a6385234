"""Which entries of a binary JSON serve which rows of a definition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from opkit.model.definition import Port, Signature
from opkit.model.dtypes import DTYPES
from opkit.model.formats import KERNEL_FORMATS
from opkit.model.kernels import Kernel, Tensor
from opkit.model.keys import dtype_of_width, key_dtype, query_count

_COMPILABLE = {*KERNEL_FORMATS, *(dtype.name for dtype in DTYPES.values() if dtype.cpp)}
_READ_AS_ND = ("ND", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN", "NCL")


class Coverage(NamedTuple):
    """By dtypes alone, and only those of the tensors that select a kernel."""

    compared: tuple[int, ...]
    """The positions of those tensors among the ports."""
    entries_of_row: list[list[int]]

    def dtypes_of_row(self, signature: Signature, row: int) -> tuple[str, ...]:
        ports = signature.ports
        return tuple(ports[position].dtypes[row] for position in self.compared)


def match_rows(signature: Signature, kernels: Sequence[Kernel]) -> Coverage:
    """Every kernel must have as many inputs and outputs as the signature."""
    ports = signature.ports
    tensors = [kernel.tensors for kernel in kernels]
    compared = tuple(
        position
        for position, port in enumerate(ports)
        if port.param_type != "optional" and port.dtypes and all(own[position] for own in tensors)
    )
    # Entries are indexed by which of their tensors match by width, and then by their dtypes.
    served: dict[tuple[bool, ...], dict[tuple[str, ...], list[int]]] = {}
    for index, kernel in enumerate(kernels):
        own = [tensor for position in compared if (tensor := tensors[index][position])]
        by_dtypes = served.setdefault(tuple("dtype_match_mode" in tensor.fields for tensor in own), {})
        for query in range(query_count(kernel)):
            by_dtypes.setdefault(tuple(key_dtype(tensor, query) for tensor in own), []).append(index)
    coverage = Coverage(compared, [[] for _ in range(signature.row_count)])
    for row, entries in enumerate(coverage.entries_of_row):
        dtypes = coverage.dtypes_of_row(signature, row)
        for by_width, by_dtypes in served.items():
            folded = (
                dtype_of_width(name) if fold else name for name, fold in zip(dtypes, by_width, strict=True)
            )
            entries += by_dtypes.get(tuple(folded) if any(by_width) else dtypes, ())
    return coverage


def can_compile(signature: Signature, row: int) -> bool:
    """Whether the kernel compiler takes every dtype and format of a row."""
    ports = signature.ports
    return all(port.dtypes and {port.dtypes[row], port.formats[row]} <= _COMPILABLE for port in ports)


def refused_by_compiler(port: Port) -> list[str]:
    return sorted({*port.dtypes, *port.formats} - _COMPILABLE)


def serves_format(tensor: Tensor, wanted: str) -> bool:
    """Whether a tensor of an entry stands for a format of the definition."""
    if wanted == tensor.format or wanted in tensor.fields.get("formatForBinQuery", ()):
        return True
    relaxed = tensor.fields.get("format_match_mode") in ("FormatAgnostic", "FormatDefault")
    return relaxed and tensor.format == "ND" and wanted in _READ_AS_ND


def formats_of(port: Port) -> tuple[str, ...]:
    return tuple(dict.fromkeys(port.formats + port.unknown_shape_formats))
