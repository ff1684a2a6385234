from pathlib import Path

import numpy as np
import pytest

import opkit
from opkit.testing import assert_close

SOURCE = Path(__file__).parent.parent / "{{ op.name }}.asc"
CPP_TYPES = {{ plan.cpp_types }}


# Nothing, less than a tile, exactly one, a ragged end, and several tiles for each block.
@pytest.mark.parametrize("length", [0, 1, 4096, 10_007, 300_001])
@pytest.mark.parametrize("dtype", CPP_TYPES)
def test_matches_numpy(dtype, length):
    kernel = opkit.jit(SOURCE, kernel_type="aiv", defines={"DTYPE": CPP_TYPES[dtype]})
    x, y = np.random.default_rng(0).uniform(-100, 100, (2, length)).astype(dtype)
    # No sum reaches this value, so an element that the kernel skips shows.
    z = np.full(length, 1000, dtype)

    kernel(x, y, z, length)

    assert_close(z, x + y)
