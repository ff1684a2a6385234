import numpy as np
import pytest

from opkit.call.binding import bind
from opkit.model.definition import Attribute, Port, Signature
from opkit.testing import CallError

ND = ("ND", "ND")
SIGNATURE = Signature(
    "Mix",
    (
        Port("x", "required", ("float16", "float32"), ND),
        Port("axes", "optional", ("int32", "int64"), ND),
        Port("more", "optional", ("float16", "float32"), ND),
    ),
    (Port("y", "required", ("float16", "float32"), ND),),
    (Attribute("alpha", "float"), Attribute("sizes", "listInt", False, (1, 2))),
)
X = np.ones(3, np.float32)


def test_python_numbers_take_the_dtype_of_the_row():
    call = bind(SIGNATURE, [X.astype("float16"), [0, 1]], {"alpha": 1, "more": 2.5})
    assert [arrays[0].dtype for arrays in call.inputs] == ["float16", "int32", "float16"]
    assert call.attributes == (1.0, (1, 2))


def test_python_floats_alone_keep_most_precision():
    assert bind(SIGNATURE, [[0.1]], {"alpha": 1}).inputs[0][0].dtype == "float32"


def test_another_byte_order_is_converted():
    [array] = bind(SIGNATURE, [X.astype(">f4")], {"alpha": 1}).inputs[0]
    assert array.tobytes() == X.tobytes()


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ([X], {}, "alpha is required"),
        (
            [],
            {"alpha": 1},
            r"input x is missing\nCall it as Mix\(x, axes=None, more=None, \*, alpha, sizes=\(1, 2\)\)",
        ),
        ([X] * 4, {"alpha": 1}, "takes 3 inputs, and got 4"),
        ([X], {"alpah": 1}, "Did you mean alpha"),
        ([X], {"alpha": "1"}, "has the type float"),
        ([X], {"alpha": 1, "sizes": [1.5]}, "has the type listInt"),
        ([X], {"alpha": 1, "sizes": [2**63]}, "has the type listInt"),
        ([X, [0.5]], {"alpha": 1}, "no kernel of Mix serves"),
        ([X, np.ones(1, "int32")], {"alpha": 1}, "x=float32, axes=int32"),
        ([[[1], [2, 3]]], {"alpha": 1}, "x is not an array"),
        ([X], {"alpha": 1, "out": (-1,)}, "neither an array nor a shape"),
    ],
)
def test_wrong_calls_say_what_is_wrong(arguments, keywords, message):
    with pytest.raises(CallError, match=message):
        bind(SIGNATURE, arguments, keywords)
