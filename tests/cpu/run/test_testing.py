import re

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.model.errors import UsageError
from opkit.testing import AWKWARD_SHAPES, Values, assert_close, cases, operator
from tests.cpu.run.conftest import OPERATORS

SCALE = OPERATORS / "math/scale/tests/test_scale.py"


def test_cases_cover_every_dtype_shape_and_set_of_attributes():
    found = cases(SCALE, attrs=[{}, {"factor": 10}])
    assert len(set(map(str, found))) == 2 * (len(AWKWARD_SHAPES) * 2 + 1)
    assert list(map(str, found[-2:])) == ["int32-3x400001-factor=10", "int32-4801x129-2_cores"]


def test_optional_inputs_are_also_left_out():
    inputs = {"xs": Values(1, 2, count=2), "bias": Values(choices=[7])}
    whole, without = cases(OPERATORS / "math/gather_sum", shapes=[(9,)], inputs=inputs)
    assert (len(whole.inputs[0]), set(whole.inputs[1]), without.inputs[1]) == (2, {7}, None)
    for case in (whole, without):
        case.check(
            lambda xs, bias, total, weight: (
                total + weight * sum(xs) + (0 if bias is None else bias),
                None,
                xs,
            )
        )


def test_a_failure_shows_where_and_for_which_inputs():
    [case] = cases(SCALE, shapes=[(4, 10)], dtypes=["int32"], inputs={"x": (3, 3)})
    with pytest.raises(AssertionError) as raised:
        case.check("np.where(np.arange(10) < 8, factor * x, 0)")
    assert str(raised.value).splitlines()[:3] == [
        "y differs from the reference in 8 of 40 elements",
        "flat indexes: 8..9, 18..19, 28..29, 38..39",
        "  [0, 8]: got 6, expected 0  for x=3",
    ]


@pytest.mark.parametrize(
    ("reference", "message"), [(lambda x: None, "nothing was compared"), (np.sum, "has the shape")]
)
def test_a_reference_cannot_pass_by_comparing_less(reference, message):
    with pytest.raises(AssertionError, match=message):
        cases(SCALE, shapes=[(4,)])[0].check(reference)


@pytest.mark.parametrize("selection", [{"dtypes": ["int8"]}, {"shapes": []}, {"inputs": {"z": (0, 1)}}])
def test_a_selection_that_fits_nothing_is_an_error(selection):
    with pytest.raises(UsageError):
        cases(SCALE, **selection)


@given(
    st.sampled_from([np.float32, np.float16, ml_dtypes.bfloat16]),
    st.sampled_from([1e-3, 1, 1e3]),
    st.integers(0, 99),
    st.sampled_from([1.1, -1, 0, np.nan, np.inf]),
)
def test_rounding_passes_and_one_wrong_element_is_found_at_any_scale(dtype, size, place, factor):
    expected = size * np.linspace(1, 2, 100)
    assert_close(np.nextafter(expected.astype(dtype), dtype(0)), expected)
    actual = expected.copy()
    actual[place] *= factor
    with pytest.raises(AssertionError, match=re.escape(f"flat indexes: {place}\n")):
        assert_close(actual.astype(dtype), expected)


def test_large_integers_are_compared_exactly():
    with pytest.raises(AssertionError):
        assert_close(np.array([2**62 + 1]), np.array([2**62]))


def test_a_test_file_of_any_name_gets_the_unit_that_its_operator_declares(opkit, tmp_path):
    opkit("new", "my_op", "--compute-unit", "ascend310p")
    path = tmp_path / "custom/my_op/test_edge_cases.py"
    path.touch()
    assert operator(path).backend.program.operator.unit == "ascend310p"
