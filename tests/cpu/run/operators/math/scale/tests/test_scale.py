import pytest

from opkit.testing import cases


@pytest.mark.parametrize("case", cases(__file__, shapes=[(0,), (3, 1001)]), ids=str)
def test_matches_numpy(case):
    case.check(lambda x, *, factor: factor * x)
