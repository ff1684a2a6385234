import pytest

from opkit.testing import cases

SHAPES = [
    (1,),
    (0, 8),
    (4, 64),
    (3, 5, 37),
    (100, 3000),  # more rows than a tile holds
    (50001, 3),  # more rows than a core stores at once
    (2, 70001),  # rows longer than the Unified Buffer
]
ATTRS = [{}, {"keep_dims": True}]
CASES = cases(__file__, shapes=SHAPES, attrs=ATTRS)


def reference(x, *, keep_dims):
    return x.mean(axis=-1, keepdims=keep_dims)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_matches_numpy(case):
    case.check(reference)
