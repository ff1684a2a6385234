"""What inference and tiling get from the host runtime. The expected answers stand in host/answers."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, valid_tuple_axes

import opkit
from opkit.testing import OperatorError

X, AXES = np.zeros((2, 3, 4), np.float32), np.int32([-1, 0])
GROUPS = ["arithmetic", "shapes", "types", "checked_c", "contexts", "keys", "steps", "platform", "scratch"]


@pytest.fixture(scope="module")
def answers():
    return opkit.load(Path(__file__).parent / "host/answers")


@pytest.mark.parametrize("group", GROUPS)
def test_each_answer_is_right(answers, group):
    assert answers(X, AXES, group=group).tolist() == [0, 0, 0]


def test_a_wrong_answer_fails(answers):
    with pytest.raises(OperatorError, match=r"CeilDiv\(7, 2\) == 3"):
        answers(X, AXES, group="wrong")


@settings(max_examples=20)
@given(data=st.data(), shape=array_shapes(max_dims=4, max_side=3), keep_dims=st.booleans())
def test_a_reduction_gets_the_shape_that_numpy_gives(answers, data, shape, keep_dims):
    axes = data.draw(valid_tuple_axes(len(shape), min_size=1))
    x = np.zeros(shape, np.float32)
    assert answers(x, np.int32(axes), keep_dims=keep_dims).shape == x.sum(axes, keepdims=keep_dims).shape


def test_an_axis_that_the_shape_lacks_is_named(answers):
    with pytest.raises(OperatorError, match=r"\[2, 3, 4\] has no axis 3"):
        answers(X, np.int32([3]))
