import numpy as np
import pytest

from opkit.testing import Values, cases

# The shapes of x and of indices.
PAIRS = [((10,), (1,)), ((10, 8), (0,)), ((10, 3, 5), (4, 7)), ((12, 1000), (150,))]
SHAPES = [{"x": table, "indices": at} for table, at in PAIRS]
INPUTS = {"indices": Values(-14, 14)}
CASES = cases(__file__, shapes=SHAPES, inputs=INPUTS)


def reference(x, indices):
    in_range = (-len(x) <= indices) & (indices < len(x))
    result = np.zeros(indices.shape + x.shape[1:], x.dtype)
    result[in_range] = x[indices[in_range]]
    return result


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
