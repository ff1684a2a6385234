"""`opkit bind`: schemas, hand-written headers, and the files that it keeps."""

from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.cpu.inference.subject import Subject
from opkit.extension.schema import operator_schema
from opkit.model.config import TorchSettings
from opkit.model.definition import Attribute, Port, Signature
from opkit.scaffold.literals import to_float32
from tests.shaped_operators import BODY_LINE, FLOATS, X_TO_Y, shaped_operator, write_project

TAIL = "uint64_t* workspaceSize, aclOpExecutor** executor"


def header(parameters, name="aclnnProbe"):
    return f'// 接口\nextern "C" {{\nACLNN_API aclnnStatus {name}GetWorkspaceSize({parameters}, /* 大小, */ {TAIL});\n}}\n'


def schemas(result):
    return [line.partition("::")[2] for line in result.out.splitlines() if "::" in line]


def test_the_schema_has_all_that_the_definition_says(opkit, tmp_path):
    ints = ".DataType({ge::DT_INT64, ge::DT_INT64})"
    ports = f"""Input("x"){FLOATS}; Input("in").ParamType(DYNAMIC){FLOATS}; Input("cache"){FLOATS};
        Input("sizes").ValueDepend(REQUIRED){ints}; Input("alpha").Scalar(){FLOATS};
        Input("bias").ParamType(OPTIONAL){FLOATS}; Output("y"){FLOATS}; Output("cache"){FLOATS};
        Attr("epsilon").AttrType(OPTIONAL).Float(1e-5f); Attr("mode").AttrType(OPTIONAL).String("a b");
        Attr("limit").Float(std::numeric_limits<float>::infinity()); Attr("axes").AttrType(OPTIONAL).ListInt({{-1}});"""
    config = "torch: {namespace: acme}\noperators: {probe: {torch: {name: other}}}"
    write_project(tmp_path, shaped_operator("probe", ports=ports), config=config)
    assert opkit("bind").out.splitlines()[0] == (
        "acme::other(Tensor x, Tensor[] in_, Tensor(a2!) cache, int[] sizes, Scalar alpha, Tensor? bias=None, "
        'float epsilon=1e-05, str mode="a b", float? limit=None, int[] axes=[-1]) -> (Tensor y)'
    )


DEFAULTS = {
    "int": st.integers(-(2**63), 2**63 - 1),
    "bool": st.booleans(),
    "float": st.floats(width=32),
    "str": st.text(max_size=5),
    "listInt": st.lists(st.integers(-9, 9), max_size=3).map(tuple),
    "listFloat": st.lists(st.floats(width=32), max_size=3).map(tuple),
    "listBool": st.lists(st.booleans(), max_size=3).map(tuple),
}


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
@given(st.tuples(*DEFAULTS.values()))
def test_pytorch_reads_back_each_default_or_none(defaults):
    import torch

    attributes = tuple(
        Attribute(kind + "_value", kind, False, value) for kind, value in zip(DEFAULTS, defaults, strict=True)
    )
    signature = Signature("Probe", (Port("x", dtypes=("float32",)),), (), attributes)
    schema = operator_schema("probe", Subject("probe", signature, TorchSettings(), ()))
    for argument, value in zip(
        torch._C.parse_schema(f"a::b{schema.text}").arguments[1:], defaults, strict=True
    ):
        read = argument.default_value
        items = [
            to_float32(item) if type(item) is float else item
            for item in (read if type(read) is list else [read])
        ]
        assert read is None or items == list(value if type(value) is tuple else [value])
        assert read is not None or "Optional" in str(argument.type)


WITH_SCALE = f'{X_TO_Y} Attr("scale_value").AttrType(OPTIONAL).Float(2);'


@pytest.mark.parametrize(
    ("parameters", "schema", "is_warned"),
    [
        (
            "const aclTensor *x, float scaleValue, const aclTensor *yOut",
            "(Tensor x, float scale_value=2.0) -> (Tensor y)",
            False,
        ),
        (
            "aclTensor* y, double scaleValue, const aclTensor* const x",
            "(Tensor x, float scale_value=2.0) -> (Tensor y)",
            False,
        ),
        (
            "const aclTensor* self, double factor, aclTensor* out",
            "(Tensor self, float factor=2.0) -> (Tensor out)",
            False,
        ),
        # The definition's x is no longer where it was, so nothing can be told from places.
        (
            "const aclTensor* a, double factor, const aclTensor* x",
            "(Tensor(a0!) a, Tensor x, float factor) -> ()",
            True,
        ),
        (
            "aclTensor* x, double scaleValue, aclTensor* y",
            "(Tensor(a0!) x, Tensor(a1!) y, float scale_value) -> ()",
            True,
        ),
        (
            "const aclTensor* x, const aclIntArray* axesOptional, aclDataType to, int8_t n, const aclTensor* metaData",
            "(Tensor x, Tensor(a1!) meta_data, int[]? axes, ScalarType to, int n) -> ()",
            True,
        ),
    ],
)
def test_a_hand_written_function_takes_the_parameters_of_its_header(
    opkit, tmp_path, parameters, schema, is_warned
):
    write_project(tmp_path, shaped_operator("probe", ports=WITH_SCALE, header=header(parameters)))
    result = opkit("bind")
    assert (schemas(result), "aclnn_probe.h:3" in result.err) == ([f"probe{schema}"], is_warned)


def test_rules_give_results_to_a_function_that_differs_from_its_definition(opkit, tmp_path):
    text = header("const aclTensor* a, const aclTensor* b, const aclTensor* sum") + header(
        "aclTensor* selfRef", "aclnnInplaceProbe"
    )
    config = "operators: {probe: {torch: {shapes: {sum: a.shape}, dtypes: {sum: b.dtype}}}}"
    write_project(tmp_path, shaped_operator("probe", header=text), config=config)
    assert schemas(opkit("bind")) == [
        "probe(Tensor a, Tensor b) -> (Tensor sum)",
        "inplace_probe(Tensor(a0!) self_ref) -> ()",
    ]


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        (
            shaped_operator(
                "probe", header=header("const aclTensor* x,\n#if A\nint n,\n#endif\naclTensor* y")
            ),
            "cannot read the parameters",
        ),
        (
            shaped_operator("probe", header=header("const aclTensor* x, HcclComm comm")),
            "takes comm as HcclComm",
        ),
        (shaped_operator("probe", header="// Nothing."), "has no aclnn function"),
        (
            shaped_operator("probe", ports=X_TO_Y[:-1] + ".OutputShapeDependOnCompute();"),
            "only its kernel knows",
        ),
        (shaped_operator("probe", ports=f'Output("y"){FLOATS};'), "takes no tensor"),
    ],
)
def test_what_cannot_be_bound_is_left_out_with_the_reason(opkit, tmp_path, operator, message):
    write_project(tmp_path, operator, shaped_operator("plain"))
    result = opkit("bind")
    assert (schemas(result), "not-bound" in result.err, message in result.err) == (
        ["plain(Tensor x) -> (Tensor y)"],
        True,
        True,
    )
    assert "nothing to bind" in opkit("bind", "--ops", "probe", status=1).err


def test_outputs_whose_shapes_are_not_derived_are_passed_by_the_caller(opkit, tmp_path):
    operators = (
        shaped_operator("odd", "y = {NoSuchFunction()};"),
        shaped_operator("none", ""),
        shaped_operator("plain"),
    )
    write_project(tmp_path, *operators)
    result = opkit("bind")
    assert sorted(schemas(result)) == [
        "none(Tensor x, Tensor(a1!) y) -> ()",
        "odd(Tensor x, Tensor(a1!) y) -> ()",
        "plain(Tensor x) -> (Tensor y)",
    ]
    assert f"odd_infershape.cpp:{BODY_LINE}" in result.err and "shapes: {y: x.shape}" in result.err


def test_check_fails_exactly_when_the_files_are_stale(opkit, tmp_path):
    write_project(tmp_path, shaped_operator("probe"), shaped_operator("other"))
    folder, host = tmp_path / "torch_binding", tmp_path / "math/probe/op_host"
    opkit("bind", "--check", status=1)
    assert not folder.exists()
    opkit("bind")
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in folder.rglob("*.*"))
    (host / "probe_tiling.cpp").write_text("// Another tiling.\n")
    (folder / "library.cpp").write_bytes((folder / "library.cpp").read_bytes().replace(b"\n", b"\r\n"))
    opkit("bind", "--check")
    assert "torch_binding" not in "".join(opkit("list")[1:])
    for path, old, new in (
        (host / "probe_infershape.cpp", "y = x;", "y = {1};"),
        (host / "probe_def.cpp", '"x"', '"z"'),
    ):
        path.write_text(path.read_text().replace(old, new))
        assert "would update" in opkit("bind", "--check", status=1).out
        opkit("bind")
    (folder / "mine.cpp").write_text("// By hand.\n")
    assert (
        "would remove torch_binding/other.shapes.cpp"
        in opkit("bind", "--check", "--ops", "probe", status=1).out
    )
    opkit("bind", "--ops", "probe")
    assert [(folder / name).exists() for name in ("other.shapes.cpp", "mine.cpp")] == [False, True]


def test_a_file_of_the_user_is_never_overwritten(opkit, tmp_path):
    write_project(tmp_path, shaped_operator("probe"), {"csrc/library.cpp": "// Mine.\n"})
    assert "did not write it" in opkit("bind", "-o", "csrc", status=1).err
    assert [path.name for path in (tmp_path / "csrc").iterdir()] == ["library.cpp"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("operators: {probe: {torch: {name: other}}}", "2 operators would be torch.ops.customize.other"),
        ("operators: {probe: {torch: {shapes: {z: x.shape}}}}", "opkit.yaml:2:38: Probe has no output z"),
        ("operators: {probe: {torch: {shapes: {y: w.shape}}}}", "w is no input"),
        ("torch: {namespace: a-b}", "opkit.yaml:2"),
    ],
)
def test_bad_settings_are_refused(opkit, tmp_path, config, message):
    write_project(tmp_path, shaped_operator("probe"), shaped_operator("other"), config=config)
    assert message in opkit("bind", status=1).err
