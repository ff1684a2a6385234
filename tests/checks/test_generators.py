"""Definitions that `op_build` or the adapter generator refuses, and near misses that they accept."""

import re

import pytest

from tests.checks.cases import findings
from tests.trees import definition, operator_files, write_tree

ND = ".Format({ge::FORMAT_ND, ge::FORMAT_ND})"


def port(name, first="FLOAT", second="FLOAT", side="Input"):
    return f'{side}("{name}").DataType({{ge::DT_{first}, ge::DT_{second}}}){ND}'


def override(unit, statement):
    return f'OpAICoreConfig config; config.{statement}; AICore().AddConfig("{unit}", config)'


def valued(first, second):
    """`x` and `y` are float32 in both rows."""
    return f"{port('x')}; {port('y', side='Output')}; {port('v', first, second)}.ValueDepend(OPTIONAL)"


def messages(opkit, root, extra, aclnn_type="aclnn"):
    files = operator_files("math/scale", extra=f"{extra};")
    files["math/scale/CMakeLists.txt"] = f"add_all_modules_sources(OPTYPE scale ACLNNTYPE {aclnn_type})\n"
    write_tree(root, files)
    found = opkit("validate", "--format=json", status=None).json
    return [f"{item['rule']}: {item['message']}" for item in found if item["severity"] == "error"]


NO_API = {
    'Attr("k").ListListInt()': "`k` is a ListListInt",
    'Attr("k").Int().Version(1)': "attribute `k` has a Version",
    'Input("x").Version(1)': "input `x` has a Version",
    'Input("x").ParamType(VIRTUAL).Version(1)': "input `x` has a Version",
    'Output("y").Version(1)': "output `y` has a Version",
    'Input("x").ValueDepend(REQUIRED)': "`x` has float16, float32",
    valued("BOOL", "INT64"): "`v` has bool, int64",
    valued("INT32", "INT32"): "a row has int32",
    port("v", "INT32", "INT64") + ".ValueDepend(OPTIONAL)": "a row has int32",
    valued("INT32", "INT64") + ";" + override("kirinx90", port("v", "INT8", "INT8")): "a row has int8",
    valued("INT64", "INT64") + ";" + override("ascend950", port("v", "FLOAT16", "FLOAT16")): "has float16",
    port("v") + ".Scalar().ValueDepend(REQUIRED)": "both a scalar and ValueDepend",
    'Output("y").ValueDepend(REQUIRED)': "output `y` has ValueDepend",
    'Input("x").OutputShapeDependOnCompute()': "has OutputShapeDependOnCompute",
    'Input("x").AutoContiguous().IgnoreContiguous()': "both AutoContiguous",
    override("kirinx90", port("x") + ".AutoContiguous().IgnoreContiguous()"): "both AutoContiguous",
    port("v", "FLOAT", "HIFLOAT4"): "the dtype hifloat4",
    'MC2().HcclGroup("group")': "no string attribute",
    'Attr("group").Int(); MC2().HcclGroup("group")': "no string attribute",
    'Attr("x").Int()': "would be named `x`",
    'Attr("workspace_size").Int()': "would be named `workspaceSize`",
    'Attr("default").Int()': "`default` cannot be the name",
    f'Input("x").ParamType(OPTIONAL); {port("x", side="Output")}.ParamType(OPTIONAL)': "`xRefOptional`",
}
NEVER_BUILT = {
    'Attr("lambda").Float()': "adapter-refused: .*`lambda`",
    'Attr("options").Int()': "adapter-refused: .*`options`",
    'Attr("kernel_name").String()': "adapter-refused: .*`kernel_name`",
    'Input("x").ParamType(DYNAMIC); Attr("len").Int()': "adapter-refused: .*`len`",
    'Input("x").InitValue(0)': "adapter-refused: .*InitValue",
    port("a b"): "adapter-refused: .*`a b`",
    r'Attr("k").AttrType(OPTIONAL).String("a\"b")': "adapter-refused: .*default of `k`",
    'Attr("k").AttrType(OPTIONAL).Float(std::numeric_limits<float>::infinity())': "default of `k`",
    'Output("y").ParamType(OPTIONAL); EnableFallBack()': "fallback-refused: .*optional output",
    'Attr("k").ListListInt(); EnableFallBack()': "fallback-refused: .*ListListInt",
    "MC2().HcclServerType(static_cast<HcclServerType>(9))": "9 is not a value",
}
ACCEPTED = [
    valued("INT32", "INT64"),
    valued("BOOL", "BOOL"),
    valued("INT64", "INT64") + ";" + override("ascend950", port("v", "INT32", "INT32")),
    override("kirinx90", port("x", "HIFLOAT4", "FLOAT")),
    'Input("x").AutoContiguous();' + override("ascend950", port("x") + ".IgnoreContiguous()"),
    port("v") + '.ParamType(OPTIONAL).Version(1); Attr("k").AttrType(OPTIONAL).Int().Version(2)',
    'Attr("group").String(); MC2().HcclGroup("group")',
    'Attr("len").Int(); Attr("default_mode").AttrType(OPTIONAL).String("a=b"); Output("y").InitValue(0)',
    port("x", side="Output") + ".ParamType(OPTIONAL); EnableFallBack()",
]


@pytest.mark.parametrize(("extra", "words"), NO_API.items())
def test_only_a_generated_api_is_refused(opkit, tmp_path, extra, words):
    for aclnn_type in ("aclnn", "aclnn_inner"):
        [message] = messages(opkit, tmp_path, extra, aclnn_type)
        assert message.startswith("aclnn-refused") and words in message
    assert messages(opkit, tmp_path, extra, "aclnn_exclude") == []


@pytest.mark.parametrize(("extra", "pattern"), NEVER_BUILT.items())
def test_what_is_refused_with_any_api(opkit, tmp_path, extra, pattern):
    [message] = messages(opkit, tmp_path, extra, "aclnn_exclude")
    assert re.search(pattern, message)


@pytest.mark.parametrize("extra", ACCEPTED)
def test_a_near_miss_is_accepted(opkit, tmp_path, extra):
    found = messages(opkit, tmp_path, extra)
    assert [message for message in found if not message.startswith("missing-kernel-entry")] == []


def test_a_definition_outside_any_operator_is_checked(opkit, tmp_path):
    write_tree(tmp_path, {"loose_def.cpp": definition("Loose", extra='Attr("k").ListListInt();')})
    assert findings(opkit, "loose_def.cpp") == [("aclnn-refused", "error")]


def test_a_fault_on_another_unit_stops_the_package(opkit, tmp_path):
    extra = override("ascend950", port("x", "HIFLOAT4", "FLOAT")) + ";"
    write_tree(tmp_path, operator_files("math/scale", extra=extra))
    assert "aclnn-refused" in opkit("package", "--compute-unit", "ascend910b", status=1).err
