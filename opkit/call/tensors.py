"""PyTorch's tensors as arrays and back. Nothing here imports torch before the caller has."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from opkit.call.binding import Array, numpy_dtype
from opkit.call.findings import CallError
from opkit.model.dtypes import DTYPES

_BY_NUMPY_NAME = {dtype.numpy: dtype.name for dtype in DTYPES.values() if dtype.numpy}


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def tensors_in(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if is_tensor(value):
            yield value
        elif _is_sequence(value):
            yield from tensors_in(value)


def dtype_of(tensor: Any) -> str:
    """As a definition names it. PyTorch and NumPy spell dtypes alike."""
    name = str(tensor.dtype).removeprefix("torch.")
    if name not in _BY_NUMPY_NAME:
        raise CallError(f"opkit has no dtype for {tensor.dtype}")
    return _BY_NUMPY_NAME[name]


def as_arrays(value: Any) -> Any:
    """The value, with a view of its memory in place of each tensor."""
    if _is_sequence(value):
        return type(value)(map(as_arrays, value))
    if not is_tensor(value):
        return value
    torch = sys.modules["torch"]
    if not value.is_cpu or value.layout != torch.strided:
        raise CallError(
            f"this call takes dense tensors on the CPU, and got one of {value.layout} on {value.device}",
            "`opkit bind` makes an operator for tensors on the NPU.",
        )
    dtype = numpy_dtype(dtype_of(value))
    plain = value.detach().resolve_conj().resolve_neg()
    if dtype.isbuiltin != 1:
        plain = plain.view(getattr(torch, f"int{8 * dtype.itemsize}"))
    return plain.numpy().view(dtype)


def as_tensors(value: Any) -> Any:
    """The value, with a tensor in place of each array."""
    if _is_sequence(value):
        return type(value)(map(as_tensors, value))
    if not isinstance(value, np.ndarray):
        return value
    import torch

    array: Array = np.require(value, requirements=["C", "W"])
    if array.dtype.isbuiltin == 1:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, array.dtype.name))


def mark_changed(tensor: Any, array: Array) -> None:
    """After a write to the tensor's array. Autograd must know, and a conjugate's array is a copy."""
    tensor.detach().copy_(as_tensors(array.copy()))


def _is_sequence(value: object) -> bool:
    return type(value) in (list, tuple)
