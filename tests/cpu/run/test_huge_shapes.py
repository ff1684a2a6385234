"""Host code on shapes that no test could allocate."""

import re

import pytest

from tests.cpu.run.conftest import OPERATORS

TILING = "math/scale/op_host/scale_tiling.cpp"
SIZE = "context->GetInputShape(0)->GetStorageShape().GetShapeSize()"


@pytest.fixture
def with_default_shapes(opkit, project):
    call = ("test", "-C", project, "scale", "--reference", "2 * x", "-k", "float32-8x256")
    return lambda status: opkit(*call, status=status).out


@pytest.mark.parametrize(
    ("size", "words"),
    [
        (f"uint32_t({SIZE})", "elements are cut to 2048"),
        (f"int32_t({SIZE}) * 1ll", "cut to"),
        (f"int32_t({SIZE} / 4) * 4", "does not fit 'int'"),
        (f"{SIZE} + 0 * (1 / uint32_t({SIZE} - 2048 + ({SIZE} == 2048)))", "divi"),
    ],
)
def test_a_size_that_needs_32_bits_to_be_enough_fails_a_test(with_default_shapes, edit, size, words):
    edit(TILING, SIZE, size)
    assert re.search(rf"tiling.cpp:8: warning\[huge-shape\]: for the .*{words}", with_default_shapes(1))


@pytest.mark.parametrize("size", [SIZE, f"uint32_t({SIZE}); if ({SIZE} > INT32_MAX) return ge::GRAPH_FAILED"])
def test_wide_sizes_and_refusals_pass(with_default_shapes, edit, size):
    edit(TILING, SIZE, size)
    assert "huge-shape" not in with_default_shapes(0)


def test_with_shapes_of_its_own_a_test_gets_a_note(opkit, project, edit):
    edit(TILING, SIZE, f"uint32_t({SIZE})")
    assert "note[huge-shape]" in opkit("test", "-C", project, "scale").out


def test_show_runs_tiling_alone_at_any_size(opkit):
    call = ("show", "-C", OPERATORS, "scale", "--shape", "1048576,1048576,3")
    [report] = opkit(*call, "--format", "json").json
    assert (report["fields"], report["cost"], report["findings"]) == ({"length": 3 * 2**40}, None, [])
    assert "Only tiling ran" in opkit(*call).out
