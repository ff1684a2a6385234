"""Matrices in the format FRACTAL_NZ, whose shape in memory differs from the one that an operator is told."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from opkit.call.findings import CallError

NZ = "FRACTAL_NZ"
_ROWS, _BLOCK_BYTES = 16, 32


class NzArray(np.ndarray[Any, np.dtype[Any]]):
    """The leading axes, then columns of fractals, rows of fractals, 16 rows, and their elements."""

    matrix_shape: tuple[int, ...] | None
    """None for an array of another shape that was made from one, such as a slice."""

    def __array_finalize__(self, source: NDArray[Any] | None) -> None:
        is_alike = source is not None and source.shape == self.shape
        self.matrix_shape = getattr(source, "matrix_shape", None) if is_alike else None

    def matrix(self) -> NDArray[Any]:
        """The values in rows and columns, without the padding."""
        if self.matrix_shape is None:
            raise CallError("this is only a part of a matrix in the format NZ")
        *batch, across, down, _, width = self.shape
        whole = np.moveaxis(np.asarray(self), -4, -2).reshape(*batch, down * _ROWS, across * width)
        return whole[..., : self.matrix_shape[-2], : self.matrix_shape[-1]]


def nz(matrix: ArrayLike, width: int = 0) -> NzArray:
    """The last two axes as fractals, padded with zeros. By default a fractal is 32 bytes wide."""
    values = np.asarray(matrix)
    if values.ndim < 2 or width < 0:
        raise CallError(f"the format NZ takes a matrix and a positive width, not {values.shape} and {width}")
    *batch, rows, columns = values.shape
    width = width or max(_BLOCK_BYTES // values.itemsize, 1)
    down, across = -(-rows // _ROWS), -(-columns // width)
    padded = np.zeros((*batch, down * _ROWS, across * width), values.dtype)
    padded[..., :rows, :columns] = values
    fractals = np.moveaxis(padded.reshape(*batch, down, _ROWS, across, width), -2, -4)
    result = np.ascontiguousarray(fractals).view(NzArray)
    result.matrix_shape = values.shape
    return result


def matrix_shape(value: object) -> tuple[int, ...] | None:
    return value.matrix_shape if isinstance(value, NzArray) else None
