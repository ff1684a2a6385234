import numpy as np
import pytest

from opkit.testing import cases

# M, N and K: one element, whole fractals, ragged edges, and more blocks than there are cores.
SIZES = [(1, 1, 1), (64, 96, 32), (37, 129, 65), (900, 1800, 19)]


def exact(rng, shape, dtype):
    """Products of these add up to the same sum in any order."""
    return (rng.integers(-4, 5, shape) / (1 if np.dtype(dtype).kind == "i" else 4)).astype(dtype)


def shapes(m, n, k, transpose_a, transpose_b):
    return {
        "a": (k, m) if transpose_a else (m, k),
        "b": (n, k) if transpose_b else (k, n),
        "residual": (n,) if transpose_b else (m, n),
        "bias": (n,),
    }


INPUTS = {"a": exact, "b": exact, "bias": exact}
CASES = [
    case
    for of_a in (False, True)
    for of_b in (False, True)
    for case in cases(
        __file__,
        shapes=[shapes(*size, of_a, of_b) for size in SIZES],
        inputs=INPUTS,
        attrs=[{"transpose_a": of_a, "transpose_b": of_b}],
    )
]


def silu(x):
    return x / (1 + np.exp(-x))


def reference(a, b, residual, bias, *, transpose_a, transpose_b):
    a, b = a.astype(np.float64), b.astype(np.float64)
    product = (a.T if transpose_a else a) @ (b.T if transpose_b else b) + (0 if bias is None else bias)
    return silu(product) + residual


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
