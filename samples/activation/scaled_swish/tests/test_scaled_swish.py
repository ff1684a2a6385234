import numpy as np
import pytest

from opkit.testing import cases

ATTRS = [{}, {"alpha": 0.5}]
CASES = cases(__file__, attrs=ATTRS)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def reference(x, *, alpha):
    return x * sigmoid(alpha * x)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
