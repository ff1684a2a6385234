import numpy as np
import pytest

from opkit.testing import Values, cases

SHAPES = [(1,), (0, 8), (4, 64), (3, 50, 37), (2, 70001)]
INPUTS = {"gamma": Values(shape=lambda shape: shape[-1:])}
CASES = cases(__file__, shapes=SHAPES, inputs=INPUTS, attrs=[{}, {"epsilon": 0.5}])


def reference(x, gamma, *, epsilon):
    y = x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + epsilon)
    return y if gamma is None else y * gamma


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
