import re

import numpy as np
import pytest

import opkit as api
from opkit.testing import OperatorError


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dtype", "int32"], "the cube does not multiply int32"),
        (["-u", "ascend310p", "--dtype", "float16"], "ascend310p cannot run this template's cube code"),
        (["-i", "x"], "declares a, b, bias, transpose_a, transpose_b itself"),
        (["--expr", "y = relu(x)"], "it does not read the product"),
        (["--expr", "y = product + bias"], "bias belongs to the matrix product"),
        (["--expr", "y = product; z = -product"], "has one output"),
        (["--expr", "y = product * s", "-i", "s:int32"], "s cannot be int32"),
        (["--expr", "y = product * s", "-i", "s:optional"], "s must be required"),
        (["--dtype", "int8", "-o", "y:float16"], "y cannot be float16 where a and b are int8"),
        (["-o", "a"], "in.place"),
    ],
)
def test_what_it_cannot_write_is_refused(opkit, tmp_path, arguments, message):
    result = opkit("new", "product", "--template", "matmul", *arguments, status=None)
    assert result.status != 0 and re.search(message, result.err)
    assert not any(tmp_path.iterdir())


def test_leading_axes_empty_matrices_and_long_rows(opkit, tmp_path):
    opkit("new", "linear", "--template", "matmul", "--dtype", "float32")
    linear, rng = api.load(tmp_path / "custom/linear"), np.random.default_rng(0)
    for of_a, of_b in (((2, 3, 5), (5, 7)), ((0, 5), (5, 7)), ((2, 70001), (70001, 3))):
        a, b = (rng.integers(-3, 4, shape).astype(np.float32) for shape in (of_a, of_b))
        np.testing.assert_array_equal(linear(a, b), a @ b)
        assert not linear.findings
    with pytest.raises(OperatorError, match="refused"):
        linear(a, b[1:])
    with pytest.raises(OperatorError, match="refused"):
        linear(a, b, np.zeros(4, np.float32))
