"""AI CPU kernels on this machine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit import load
from opkit.cpu.run.aicpu import with_rows
from opkit.model.definition import Port, Signature
from opkit.testing import OperatorError
from tests.aicpu_operators import json_operator, kernel, op_def
from tests.trees import write_tree

X = np.array([3, 0, 5, 0, 7], np.int32)
MODES = """int kept = 0; switch (x[0]) {
    case 1: y[n] = 1; return 0;
    case 2: KERNEL_LOG_ERROR("not %d", x[0]); return 7;
    case 4: return *static_cast<volatile int*>(nullptr);
    case 5: ctx.Output(0)->GetTensorShape()->SetDimSizes({n + 1}); return 0; }
    for (int i = 0; i < n; i++) if (x[i]) y[kept++] = x[i];
    ctx.Output(0)->GetTensorShape()->SetDimSizes({kept}); return 0;"""


@pytest.fixture(scope="module")
def nonzero(tmp_path_factory):
    return load(
        write_tree(tmp_path_factory.mktemp("aicpu"), json_operator("a/pick", "Pick", MODES)) / "a/pick"
    )


def test_the_scaffold_passes_its_test_and_a_wrong_kernel_fails_it(opkit, tmp_path):
    opkit("new", "my_sum", "--template=aicpu")
    opkit("validate", "--strict")
    assert "12 passed" in opkit("test").out
    source = tmp_path / "custom/my_sum/op_kernel_aicpu/my_sum_aicpu.cpp"
    source.write_text(source.read_text("utf-8").replace("sum +=", "sum -="), "utf-8")
    assert "1 failed" in opkit("test", "my_sum", "-x", status=1).out


def test_the_template_refuses_what_it_cannot_compute(opkit):
    assert (
        "cannot add float16"
        in opkit("new", "half_sum", "--template=aicpu", "--dtype=float16", status=None).err
    )


def test_a_kernel_may_decide_its_outputs_shape(nonzero):
    assert nonzero(X, out=X.shape).tolist() == [3, 5, 7]


@pytest.mark.parametrize(
    ("mode", "rule", "line"),
    [(1, "out-of-bounds", 0), (2, "kernel-log", 10), (4, "crash", 11), (5, "output-shape", 0)],
)
def test_a_fault_of_the_kernel(nonzero, mode, rule, line):
    with pytest.raises(OperatorError) as caught:
        nonzero(np.full(3, mode, np.int32), out=(3,))
    assert (caught.value.findings[0].rule, caught.value.findings[0].line) == (rule, line)


def test_attributes_lists_of_tensors_and_shards(tmp_path):
    ports = """Input("x").ParamType(DYNAMIC).DataType({ge::DT_INT32}); Output("y").DataType({ge::DT_INT32});
        Attr("n").Int(); Attr("f").AttrType(OPTIONAL).Float(2); Attr("s").String(); Attr("b").ListBool();
        Attr("rows").ListListInt();"""
    body = """const int64_t seen[] = {ctx.GetAttr("n")->GetInt(), int(ctx.GetAttr("f")->GetFloat()),
        ctx.GetAttr("s")->GetString()[1], ctx.GetAttr("b")->GetListBool()[1],
        ctx.GetAttr("rows")->GetListListInt()[1][0],
        ctx.GetInputsSize(), ctx.GetAttr("absent") == nullptr};
        return CpuKernelUtils::ParallelFor(ctx, 7, 3, [&](int64_t i, int64_t end) { for (; i < end;
        i++) y[i] += seen[i]; });"""
    files = {
        "a/see/op_kernel_aicpu/see_aicpu_def.cpp": op_def("See", ports),
        "a/see/op_kernel_aicpu/see_aicpu.cpp": kernel("See", body),
    }
    see = load(write_tree(tmp_path, files) / "a/see")
    result = see([X, X, X], n=-4, s="ab", b=[False, True], rows=[[], [9]], out=(7,))
    assert result.tolist() == [-4, 2, ord("b"), 1, 9, 3, 1]


_DTYPES = st.lists(st.sampled_from(["float32", "int32", "int64", "bool"]), min_size=1, unique=True).map(tuple)


@given(st.lists(_DTYPES, min_size=1, max_size=3), _DTYPES)
def test_rows_cover_every_dtype_and_tie_inputs_with_one_list(inputs, output):
    ports = [Port(f"x{index}", dtypes=dtypes) for index, dtypes in enumerate([*inputs, output])]
    rows = with_rows(Signature("Op", tuple(ports[:-1]), (ports[-1],)))
    assert [set(port.dtypes) for port in rows.ports] == [set(port.dtypes) for port in ports]
    assert len({port.dtypes for port in rows.inputs}) == len(set(map(frozenset, inputs)))
