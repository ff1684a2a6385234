import shutil
from importlib.util import find_spec

import pytest

import opkit
from opkit.call.findings import CallError, OperatorWarning
from opkit.cli.app import run
from opkit.cpu.inference.refusals import NotDerivedError
from opkit.model.errors import OpkitError, UsageError
from tests.cpu.run.conftest import OPERATORS
from tests.trees import REPOSITORY

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
if find_spec("torch"):
    import torch
    from torch._dynamo.testing import CompileCounterWithBackend

SAMPLES = REPOSITORY / "samples"


def direct(op, x):
    z = torch.empty_like(x)
    op(x, x, z, x.numel())
    return z


def scattered(op, x):
    total = x.clone()
    op(total, every_row(x), x)
    return total


def every_row(x):
    return torch.arange(x.shape[0] - 1, -1, -1)


def weights():
    return torch.linspace(-1, 1, 1600).reshape(40, 40)


def rms_norm(x):
    return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6)


# Each with the arguments that it gets for an input x, and what it should give.
CASES = {
    "my_elementwise": (lambda x: (x, x), lambda x: x + x),
    "my_reduce": (lambda x: (x,), lambda x: x.sum(-1)),
    "my_generic": (lambda x: (x,), lambda x: 0 * x),
    "my_aicpu": (lambda x: (x, x), lambda x: x + x),
    "my_direct": (lambda x: (x, x, torch.zeros_like(x), x.numel()), lambda x: x + x),
    "my_gather": (lambda x: (x, every_row(x)), lambda x: x.flip(0)),
    "my_scatter": (lambda x: (x.clone(), every_row(x), x), lambda x: x + x.flip(0)),
    "my_matmul": (lambda x: (x, weights()), lambda x: x @ weights()),
    "matmul/linear_swish": (
        lambda x: (x, weights(), x),
        lambda x: torch.nn.functional.silu(x @ weights()) + x,
    ),
    "math/take_rows": (lambda x: (x, every_row(x)), lambda x: x.flip(0)),
    "activation/scaled_swish": (lambda x: (x, 1.5), lambda x: x * torch.sigmoid(1.5 * x)),
    "activation/soft_clip": (lambda x: (x,), lambda x: 2 * torch.tanh(x / 2)),
    "math/blend": (lambda x: (x, x, x), lambda x: x),
    "math/row_mean": (lambda x: (x, True), lambda x: x.mean(-1, keepdim=True)),
    "norm/row_rms_norm": (lambda x: (x, x[0]), lambda x: rms_norm(x) * x[0]),
}


def test_the_cases_cover_every_template_and_sample():
    from opkit.scaffold.templates import built_in_names

    samples = [str(path.parent.relative_to(SAMPLES)) for path in SAMPLES.glob("*/*/tests")]
    assert sorted(CASES) == sorted([*samples, *(f"my_{name}" for name in built_in_names())])


@pytest.mark.parametrize("name", CASES)
def test_it_passes_opcheck_and_compiles_and_exports_to_one_graph(scaffolds, name):
    arguments, reference = CASES[name]
    options = {"compute_unit": "ascend950"} if name in ("my_gather", "my_scatter", "math/take_rows") else {}
    op = opkit.torch.register((SAMPLES if "/" in name else scaffolds) / name, namespace="acme", **options)
    assert op is getattr(torch.ops.acme, name.rpartition("/")[2])
    torch.library.opcheck(op.default, arguments(torch.randn(3, 40)))

    class Model(torch.nn.Module):
        def forward(self, x):
            in_place = {"my_direct": direct, "my_scatter": scattered}.get(name)
            return (in_place(op, x) if in_place else op(*arguments(x))) * 2

    torch._dynamo.reset()
    inductor = CompileCounterWithBackend("inductor")
    compiled = torch.compile(Model(), backend=inductor, dynamic=True, fullgraph=True)
    exported = torch.export.export(
        Model(), (torch.randn(4, 40),), dynamic_shapes=[{0: torch.export.Dim("batch")}]
    )
    for batch in (2, 5, 33):
        x = torch.randn(batch, 40)
        for model in (compiled, exported.module()):
            torch.testing.assert_close(model(x), reference(x) * 2, rtol=1e-4, atol=1e-4)
    assert inductor.frame_count == 1


def test_lists_optional_inputs_and_outputs_in_place():
    op = opkit.torch.register(OPERATORS / "math/gather_sum", "acme")
    assert str(op.default._schema) == (
        "acme::gather_sum(Tensor[] xs, Tensor? bias, Tensor(a2!) total, float weight=2., int number=-7, "
        "bool flag=True, int[] axes=[1, 2], int[][]? pads=None) -> (Tensor echo, Tensor[] copies)"
    )
    xs, whole = [torch.randn(8), torch.randn(8)], torch.ones(16)
    total = whole[::2]
    echo, copies = op(xs, None, total, 3.0, pads=[[9]])
    torch.testing.assert_close([total, whole[1::2], *copies], [1 + 3 * sum(xs), torch.ones(8), *xs])
    assert (echo[:4].tolist(), op(xs, xs[0], total)[0][3]) == ([-7, 1, 2, 9], 4)
    assert total._version > 0
    torch.library.opcheck(op.default, (xs, None, total), test_utils=("test_schema", "test_faketensor"))


def test_strides_parameters_and_bfloat16():
    op = opkit.torch.register(SAMPLES / "activation/scaled_swish", "acme", name="swish")
    x = torch.nn.Parameter(torch.randn(9, 6, dtype=torch.bfloat16))
    torch.testing.assert_close(op(x.t()[1::2], alpha=1.0), torch.nn.functional.silu(x.t()[1::2]))
    with pytest.raises(CallError, match="no kernel"):
        op(x.detach().int())


def test_a_view_is_refused_where_the_npu_would_get_it_as_it_is(scaffolds, tmp_path):
    folder = shutil.copytree(scaffolds / "my_reduce", tmp_path / "custom/my_reduce")
    definition = folder / "op_host/my_reduce_def.cpp"
    definition.write_text(definition.read_text().replace('Input("x")', 'Input("x").IgnoreContiguous()'))
    op = opkit.torch.register(folder, "acme", name="takes_views")
    assert op(torch.ones(2, 3)).tolist() == [3, 3]
    with pytest.raises(CallError, match="x must be contiguous"):
        op(torch.ones(2, 3).t())


def test_a_backward_operator_can_be_attached(scaffolds):
    add = opkit.torch.register(scaffolds / "my_elementwise", "acme", name="with_backward")
    x = torch.randn(5, requires_grad=True)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        add(x, x).sum().backward()
    torch.library.register_autograd(add.default, lambda context, gradient: (gradient, gradient))
    add(x, x).sum().backward()
    assert x.grad.tolist() == [2] * 5


@pytest.fixture
def row_sum(scaffolds, tmp_path):
    """Makes a copy of the reduction, with a line of its InferShape replaced and with settings."""

    def make(line="", settings="{}"):
        folder = shutil.copytree(scaffolds / "my_reduce", tmp_path / "custom/my_reduce", dirs_exist_ok=True)
        config = f"version: 1\ntorch: {{namespace: mine}}\noperators:\n  my_reduce:\n    torch: {settings}\n"
        (tmp_path / "opkit.yaml").write_text(config)
        source = folder / "op_host/my_reduce_infershape.cpp"
        source.write_text(
            ""
            if line is None
            else source.read_text().replace("*output = *input;", f"*output = *input; {line}")
        )
        return folder

    return make


THROUGH_A_FLOAT = "output->SetDim(0, int64_t(double(input->GetDim(0))));"


def fake_shape(op):
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    mode = FakeTensorMode(shape_env=ShapeEnv())
    x = mode.from_tensor(torch.ones(5, 7), static_shapes=False)
    with mode:
        return op(x).shape, x.shape


def test_shapes_that_cannot_be_derived_take_a_rule(row_sum):
    op = opkit.torch.register(row_sum(THROUGH_A_FLOAT))
    assert op(torch.ones(2, 3)).tolist() == [3, 3]
    with pytest.raises(NotDerivedError, match=r"my_reduce_infershape.cpp:14:"):
        fake_shape(op)
    op = opkit.torch.register(row_sum(THROUGH_A_FLOAT, "{name: total, shapes: {y: 'x.shape[:-1]'}}"))
    (size,), (batch, _) = fake_shape(torch.ops.mine.total)
    assert size.node.expr == batch.node.expr and size.node.expr.is_Symbol


def test_a_rule_gives_the_shapes_where_there_is_no_infer_shape(row_sum):
    op = opkit.load(row_sum(None, "{shapes: {y: 'x.shape[:-1]'}}"))
    assert op(torch.ones(2, 3)).tolist() == [3, 3]


def test_a_rule_that_disagrees_with_infer_shape_fails_the_tests(row_sum, capfd):
    folder = row_sum("", "{shapes: {y: '[x.shape[0], 1]'}}")
    op = opkit.load(folder)
    with pytest.warns(OperatorWarning, match=r"gives y \[2, 1\], and InferShape gives it \[2\]"):
        op(torch.ones(2, 3))
    assert [(item.path.name, item.line) for item in op.findings] == [("opkit.yaml", 5)]
    assert run(["test", str(folder), "-C", str(folder.parents[1]), "-x"]) == 1
    assert "shape-rule" in capfd.readouterr().out


def test_an_output_that_is_given_is_written_in_place(row_sum):
    op = opkit.torch.register(row_sum(None, "{name: into, shapes: {y: given}}"))
    x, y = torch.ones(2, 3), torch.zeros(2)
    assert (op(x, y), y.tolist()) == (None, [3, 3])
    torch.library.opcheck(op.default, (x, y))


def test_a_changed_schema_must_be_registered_again(row_sum):
    op = opkit.torch.register(row_sum("", "{name: changing}"))
    row_sum("", "{name: changing, shapes: {y: given}}")
    with pytest.raises(OpkitError, match="has changed"):
        op(torch.ones(2, 3))


def test_a_launcher_refuses_a_strided_tensor(scaffolds):
    op = opkit.torch.register(
        scaffolds / "my_direct/my_direct.asc", "acme", name="halves", defines={"DTYPE": "half"}
    )
    x = torch.ones(4, 4, dtype=torch.float16)
    assert direct(op, x).sum() == 32
    with pytest.raises(CallError, match="x must be contiguous"):
        op(x.t(), x, x.clone(), 16)


@pytest.mark.parametrize("namespace", ["my-ops", "class", "a::b"])
def test_a_name_that_python_cannot_reach_is_refused(namespace):
    with pytest.raises(UsageError, match="cannot be a namespace"):
        opkit.torch.register(SAMPLES / "math/blend", namespace)
