"""Comparing a result with a reference, and showing where they differ."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from opkit.call.binding import Array
from opkit.call.tensors import as_arrays

# Those of the 16-bit floats are PyTorch's. In float32, kernels approximate functions more coarsely.
_TOLERANCES = {
    "float64": 1e-9,
    "complex128": 1e-9,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float16": 1e-3,
    "bfloat16": 1.6e-2,
}
_COARSEST = 0.25
_FEW_ELEMENTS = 32
_PYTORCH_ATOL = 1e-5
_SAMPLE = 10_007
_SHOWN = 5


class Leeway(NamedTuple):
    """What is accepted even where the default tolerances are tighter."""

    rtol: float = 0
    atol: float = 0
    share: float = 0
    """Of the elements, which may differ by any amount."""


def is_exact(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biu"


def widen(array: Array) -> Array:
    return (
        array
        if is_exact(array.dtype)
        else array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
    )


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    name: str = "the result",
    inputs: Mapping[str, Array] | None = None,
    leeway: Leeway | None = None,
) -> None:
    """`expected` is rounded to the dtype of `actual`. NaN equals NaN.

    The default `atol` is a share of a typical expected value, which keeps it strict for small results.
    `inputs` are shown beside a difference, and tell how long a sum may have been.
    """
    __tracebackhide__ = True
    actual, expected = as_arrays(actual), as_arrays(expected)
    with np.errstate(all="ignore"):
        wanted = widen(np.asarray(expected).astype(actual.dtype))
        got = widen(actual)
        if got.shape != wanted.shape and not got.size == wanted.size == 1:
            raise AssertionError(f"{name} has the shape {got.shape}, and the reference has {wanted.shape}")
        wanted = wanted.reshape(got.shape)
        share = rtol
        if rtol is None:
            rtol = 0 if is_exact(actual.dtype) else _TOLERANCES.get(actual.dtype.name, _COARSEST)
        if atol is None:
            terms = max([1, *(array.size // max(got.size, 1) for array in (inputs or {}).values())])
            share = _rounding(actual.dtype.name, rtol, terms) if share is None else share
            atol = share and share * _typical_size(wanted, _small_result(inputs, terms, share))
        leeway = leeway or Leeway()
        rtol, atol = max(rtol, leeway.rtol), max(atol, leeway.atol)
        wrong = (
            ~np.isclose(got, wanted, rtol, atol, equal_nan=True) if rtol or atol else _differs(got, wanted)
        )
        if np.count_nonzero(wrong) > leeway.share * wrong.size:
            limits = f" (rtol {rtol:.3g}, atol {atol:.3g})" if rtol or atol else ""
            headline = (
                f"{name} differs from the reference in {np.sum(wrong)} of {wrong.size} elements{limits}"
            )
            raise AssertionError("\n".join([headline, *_where(got, wanted, wrong, inputs or {})]))


def _differs(got: Array, wanted: Array) -> Array:
    return np.asarray((got != wanted) & ((got == got) | (wanted == wanted)))


def _rounding(dtype: str, rtol: float, terms: int) -> float:
    """The error that a kernel may have, as a share of a typical result that each takes in so many terms."""
    # The vector unit adds float16 in float16, level by level. It has no arithmetic in bfloat16.
    return {"float16": rtol * (1 + math.log2(terms) / 5), "bfloat16": rtol / 2}.get(dtype, rtol)


def _small_result(inputs: Mapping[str, Array] | None, terms: int, share: float) -> float:
    """The size of a mean of random terms. With no inputs to tell, that which gives PyTorch's `atol`."""
    if not inputs:
        return min(1.0, _PYTORCH_ATOL / share)
    return min(1.0, max(_typical_size(array, 0) for array in inputs.values())) / math.sqrt(terms)


def _typical_size(values: Array, least_of_few: float) -> float:
    sample = values.ravel()[:: values.size // _SAMPLE + 1]
    sizes = np.abs(sample[np.isfinite(sample) & (sample != 0)].astype(np.complex128))
    typical = float(np.median(sizes)) if sizes.size else 0.0
    # A few values may all be small by cancellation.
    return typical if sizes.size >= _FEW_ELEMENTS else max(typical, least_of_few)


def _where(got: Array, wanted: Array, wrong: Array, inputs: Mapping[str, Array]) -> list[str]:
    flat = np.flatnonzero(wrong)
    breaks = np.flatnonzero(np.diff(flat) > 1)
    firsts, lasts = flat[np.r_[0, breaks + 1]], flat[np.r_[breaks, -1]]
    runs = [
        f"{first}" if first == last else f"{first}..{last}"
        for first, last in zip(firsts[:8], lasts[:8], strict=True)
    ]
    lines = [
        f"flat indexes: {', '.join(runs)}" + (f" and {len(firsts) - 8} more runs" if len(firsts) > 8 else "")
    ]
    errors = np.abs(got.ravel()[flat].astype(np.complex128) - wanted.ravel()[flat])
    for place in flat[np.argsort(-np.nan_to_num(errors, nan=np.inf), kind="stable")[:_SHOWN]]:
        index = np.unravel_index(place, got.shape)
        there = [f"{name}={array[index]}" for name, array in inputs.items() if array.shape == got.shape]
        given = f"  for {', '.join(there)}" if there else ""
        lines.append(
            f"  {list(map(int, index))}: got {_number(got[index])}, expected {_number(wanted[index])}{given}"
        )
    return lines


def _number(value: Any) -> str:
    return str(value) if is_exact(value.dtype) else f"{value:.7g}"
