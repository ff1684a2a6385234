import pytest

from opkit.testing import cases

CASES = cases(__file__)


def reference(a, b, weight):
    return a + weight * (b - a)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference, atol=1e-4)
