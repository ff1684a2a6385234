"""AI CPU operators in `show`, `list` and `validate`."""

import json

import pytest

from tests.aicpu_operators import description, json_operator, kernel, op_def
from tests.plan import planning
from tests.trees import operator_files, write_tree

DESCRIPTION = "cpu/pick/op_kernel_aicpu/pick.json"


@pytest.fixture
def project(tmp_path):
    ports = (
        'Input("x").ParamType(DYNAMIC).DataType({ge::DT_BF16, ge::DT_BOOL}); '
        'Output("y").DataType({ge::DT_INT8});'
    )
    twin = {
        "math/scale/op_kernel_aicpu/scale_aicpu_def.cpp": op_def("Scale", ports + "AICPU().FlagAsync(true);"),
        "math/scale/op_kernel_aicpu/scale_aicpu.cpp": kernel("Scale"),
    }
    return write_tree(tmp_path, {**json_operator("cpu/pick", "Pick"), **operator_files("math/scale"), **twin})


def test_an_op_def_is_described_as_op_build_does(project, opkit):
    (shown,) = opkit("show", "math/scale/op_kernel_aicpu/scale_aicpu_def.cpp", "--format=json").json
    assert shown["ops_info"]["aicpu"] == {
        "dynamic_input0": {"name": "x", "type": "DT_BF16,DT_BOOL"},
        "output0": {"name": "y", "type": "DT_INT8"},
        "opInfo": {
            "engine": "DNN_VM_AICPU",
            "computeCost": "100",
            "flagPartial": "False",
            "flagAsync": "True",
            "opKernelLib": "CUSTAICPUKernel",
            "kernelSo": "libcust_aicpu_kernels.so",
            "functionName": "RunCpuKernel",
            "userDefined": "False",
        },
    }


def test_json_is_shown_as_written(project, opkit):
    assert opkit("show", "pick", "--format=json").json[0]["ops_info"] == {
        "aicpu": json.loads(description("Pick"))["Pick"]
    }
    assert "input x: int32, float32" in opkit("show", "Pick").out


def test_they_are_listed_beside_ai_core_operators(project, opkit):
    def listed(*arguments):
        rows = opkit("list", "--format=json", *arguments).json
        return {(row["op_type"], row["compute_unit"]): row["skipped"] for row in rows}

    assert listed() == {("Pick", "aicpu"): None, ("Scale", "aicpu"): None, ("Scale", "ascend910b"): None}
    assert listed("--compute-unit=aicpu", "--exclude=scale") == {
        ("Pick", "aicpu"): None,
        ("Scale", "aicpu"): "excluded with --exclude",
    }
    assert listed("--ops=pick") == {("Pick", "aicpu"): None}
    assert opkit("validate", "--strict", "--format=json").json == []


@pytest.mark.parametrize(
    ("old", "new", "rule", "line", "message"),
    [
        ('"Pick"', '"Pik"', "aicpu-unreachable", 2, 'mentions "Pik"'),
        ("CUSTAICPUKernel", "AICPUKernel", "aicpu-unreachable", 2, "CANN's own kernels"),
        ("DT_FLOAT", "DT_FLAOT", "invalid-definition", 11, "DT_FLAOT is not a dtype"),
        ('"libcust', '"../libcust', "invalid-definition", 6, "a file name"),
        ("kernelSo", "kernelSO", "invalid-definition", 3, "no kernelSo"),
        ('"x"', "1", "invalid-definition", 10, "must be a string"),
        ("input0", "input1", "invalid-definition", 9, "there is no input0"),
        ("output0", "input0", "invalid-definition", 9, "given twice"),
        ('"x",', '"x"', "invalid-json", 11, "invalid JSON"),
    ],
)
def test_a_faulty_description(project, opkit, old, new, rule, line, message):
    write_tree(project, {DESCRIPTION: description("Pick").replace(old, new, 1)})
    (finding,) = opkit("validate", DESCRIPTION, "--strict", "--format=json", status=1).json
    assert (finding["rule"], finding["path"], finding["line"]) == (rule, DESCRIPTION, line)
    assert message in finding["message"]


def test_a_kernel_with_no_description(project, opkit):
    (project / DESCRIPTION).unlink()
    assert [item["rule"] for item in opkit("validate", "--format=json").json] == ["aicpu-unreachable"]


def test_one_op_type_twice(project, opkit):
    write_tree(project, json_operator("cpu/other", "Pick"))
    assert "defined twice" in opkit("validate", status=1).out
    assert "both describe Pick" in opkit("package", "--toolchain=source", status=1).err


def test_options_for_a_misspelt_library(project, opkit):
    write_tree(project, {"opkit.yaml": "aicpu_libraries:\n  libcust_aicpu_kernel.so: {defines: [A]}\n"})
    assert "Did you mean libcust_aicpu_kernels.so" in opkit("list", status=1).err


def test_its_prototype_is_not_taken_for_that_of_an_ai_core_neighbour(tmp_path):
    files = {name.removeprefix("a/scale/"): text for name, text in operator_files("a/scale").items()}
    files |= {name.removeprefix("a/pick/"): text for name, text in json_operator("a/pick", "Pick").items()}
    plan = planning.plan(write_tree(tmp_path, {**files, "op_graph/pick_proto.h": ""}))
    assert plan.operators[0].sources.graph_headers == ()
    assert plan.operators[-1].sources.graph_headers == ("host/op_graph/pick_proto.h",)


def test_a_hand_written_api_is_its_own_where_there_is_no_ai_core_operator(tmp_path):
    api = {"a/pick/op_api/aclnn_pick.cpp": "", "a/pick/op_api/aclnn_pick.h": ""}
    plan = planning.plan(write_tree(tmp_path, json_operator("a/pick", "Pick") | api))
    sources = plan.operators[-1].sources
    assert sources.api + sources.api_headers == tuple(f"host/{name}" for name in api)
