import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opkit
from opkit.call.findings import CallError
from opkit.call.fractals import matrix_shape

TILING = "custom/twice/op_host/twice_tiling.cpp"


@given(st.lists(st.integers(0, 40), min_size=2, max_size=3), st.sampled_from(["int8", "float16", "int32"]))
def test_a_matrix_comes_back_from_its_fractals(shape, dtype):
    matrix = np.random.default_rng(0).integers(1, 100, shape).astype(dtype)
    fractals = opkit.nz(matrix)
    assert fractals.shape[-2:] == (16, 32 // matrix.itemsize)
    assert np.count_nonzero(fractals) == matrix.size
    np.testing.assert_array_equal(fractals.copy().matrix(), matrix)


def test_columns_of_fractals_come_first():
    matrix = np.arange(20 * 40, dtype=np.int16).reshape(20, 40)
    fractals = opkit.nz(matrix)
    assert fractals.shape == (3, 2, 16, 16)
    assert fractals[2, 1, 3, 5] == matrix[19, 37]
    assert opkit.nz(matrix, 8).shape == (5, 2, 16, 8)


def test_a_part_is_no_matrix():
    part = opkit.nz(np.ones((32, 32)))[:1]
    assert matrix_shape(part) is None
    with pytest.raises(CallError, match="only a part"):
        part.matrix()
    with pytest.raises(CallError, match="takes a matrix"):
        opkit.nz([1, 2])


def test_host_code_gets_both_shapes_and_the_kernel_of_that_format(request, tmp_path):
    ports = (
        "-i",
        "x:float16,float16,float32:ND,FRACTAL_NZ,ND",
        "-o",
        "y:float16,float16,float32:ND,FRACTAL_NZ,ND",
    )
    request.getfixturevalue("opkit")("new", "twice", "--expr", "y = 2 * x", *ports, "-C", tmp_path)
    check = """for (const auto* shape : {context->GetInputShape(0), context->GetOutputShape(0)}) {
        if (shape->GetOriginShape() != gert::Shape({20, 40})) return Refuse("origin");
        if (shape->GetStorageShape() != gert::Shape({3, 2, 16, 16})) return Refuse("storage");
    }
    if (context->GetInputDesc(0)->GetOriginFormat() != ge::FORMAT_ND) return Refuse("origin format");
    if (context->GetInputDesc(0)->GetStorageFormat() != ge::FORMAT_FRACTAL_NZ) return Refuse("format");
    """
    path = tmp_path / TILING
    path.write_text(path.read_text().replace("*tiling = {};", f"{check} *tiling = {{}};"))
    twice, x = opkit.load(tmp_path / "custom/twice"), np.arange(800, dtype=np.float16).reshape(20, 40)
    np.testing.assert_array_equal(twice(opkit.nz(x), out=opkit.nz(0 * x)).matrix(), 2 * x)
    with pytest.raises(CallError, match="writes y as FRACTAL_NZ"):
        twice(opkit.nz(x))
    with pytest.raises(CallError, match="takes x as FRACTAL_NZ"):
        twice(opkit.nz(x.astype(np.float32)))
