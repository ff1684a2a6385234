"""A call of an Ascend C API, and what NumPy says that it gives. bench.h has the names that the C++ may use."""

from collections.abc import Callable
from typing import NamedTuple

import ml_dtypes
import numpy as np

from opkit.model.dtypes import DTYPES

BYTES = 4096
N = 128
FLOATS = ("float16", "float32")
ELEMENT_TYPES = [
    name for name, dtype in DTYPES.items() if dtype.simulated and dtype.bits >= 8 and "float8" not in name
]


def numpy_type(name):
    return np.dtype(getattr(ml_dtypes, DTYPES[name].numpy, DTYPES[name].numpy))


class Values:
    """The contents of the tensors before a case, widened to float64 or int64."""

    def __init__(self, name, architecture):
        self.name, self.architecture, self.dtype = name, architecture, numpy_type(name)
        self.size = self.dtype.itemsize
        self.lanes, self.per_block = 256 // self.size, 32 // self.size
        self.is_float = self.dtype.kind not in "iub"
        random, shape = np.random.default_rng(1), (3, BYTES // self.size)
        if self.is_float:
            values = random.integers(-63, 64, shape) / 16
        else:
            values = random.integers(*{"i": (-9, 10), "u": (0, 19), "b": (0, 2)}[self.dtype.kind], shape)
        if name != "bool":
            values[1][values[1] == 0] = 1
        self.a, self.b, self.out = values
        self.stored = values.astype(self.dtype)

    def rows(self, count, width):
        return self.a[: count * width].reshape(count, width)


class Case(NamedTuple):
    code: str
    expected: Callable
    """From `Values`, the leading elements of `where`. All else must stay as it was."""
    dtypes: object = ("float32",)
    """Names, or a field of the architecture's instruction set."""
    where: str = "out"
    """Or gout, or noted for the arguments of `note`, or printed."""
    result: str = ""
    """The dtype of the result, if it is not that of the case."""
    declared: str = ""
    """The fact of the architecture without which the API is not declared."""
    needs: str = ""
    """The fact without which a call is reported as unavailable."""
    blocks: int = 1
    rules: tuple = ()

    def dtypes_on(self, architecture):
        names = (
            getattr(architecture.instructions, self.dtypes) if isinstance(self.dtypes, str) else self.dtypes
        )
        return [name for name in ELEMENT_TYPES if name in names]


def noting(code, *numbers, **options):
    """A case about scalars. A number may be a function of `Values`."""
    return Case(code, lambda v: [x(v) if callable(x) else x for x in numbers], where="noted", **options)


def after(v, *pieces):
    """`v.out` with each piece, given as an offset and values, written over it."""
    result = v.out.copy()
    for offset, values in pieces:
        result[offset : offset + np.size(values)] = np.ravel(values)
    return result
