"""A kernel for the cube, and what NumPy says that it gives. cube_bench.h has the names that it may use."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_random = np.random.default_rng(2)
A, B = _random.integers(-4, 5, (2, 64, 64)).astype(float)
BIAS = _random.integers(-50, 50, 64)
SCALES = 2.0 ** _random.integers(-2, 2, 64)
WORDS = SCALES.astype(np.float32).view(np.uint32).astype(np.uint64)
HALF_WORD = "0x3F000000"
"""The quantisation word that halves."""
UNTOUCHED = 99
MIXED = "__mix__(1, 2)"


class CubeCase(NamedTuple):
    code: str
    expected: object = ()
    """The leading elements of `c`. All else must stay as it was."""
    factor: str = "float16"
    result: str = "float32"
    more: object = b""
    cores: str = "__cube__"
    only: Callable = lambda architecture: True
    rule: str = ""
    inputs: tuple = (A, B)


def pitched(matrix, pitch):
    return np.pad(matrix, ((0, 0), (0, pitch - matrix.shape[1])), constant_values=UNTOUCHED)


def as_nz(matrix, width=16):
    return matrix.reshape(len(matrix), -1, width).transpose(1, 0, 2)


def newer(architecture):
    return architecture.cube_takes_nz


def older(architecture):
    return not architecture.cube_takes_nz
