import numpy as np
import pytest

from opkit.testing import cases

ATTRS = [{}, {"limit": 1.0}]
CASES = cases(__file__, attrs=ATTRS)


def reference(x, *, limit):
    return limit * np.tanh(x / limit)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
