import json

import pytest

from tests.checks.cases import BINARY, DEFINITION, INI, Case, entry, findings

ROWS = ".DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});\n"
X = f'this->Input("x").ParamType(REQUIRED){ROWS}'
BIAS = f'this->Input("bias").ParamType(OPTIONAL){ROWS}'
FACTOR = 'this->Attr("factor").AttrType(OPTIONAL).Float(1.0);'

EDITS = {
    "add an attribute": [(FACTOR, f'this->Attr("axes").ListInt(); {FACTOR}')],
    "remove an attribute": [(FACTOR, "")],
    "remove all attributes": [("this->Attr", "// ")],
    "rename an attribute": [("factor", "alpha")],
    "retype an attribute": [("Float(1.0)", "Bool(true)")],
    "swap attributes": [(FACTOR, ""), ("this->AICore", f"{FACTOR} this->AICore")],
    "add an input": [
        (X, f'this->Input("n").DataType({{ge::DT_INT8, ge::DT_INT32}}).FormatList({{ge::FORMAT_ND}}); {X}')
    ],
    "remove an input": [(BIAS, "")],
    "swap inputs": [(X, ""), (BIAS, BIAS + X)],
    "make an input dynamic": [('"x").ParamType(REQUIRED', '"x").ParamType(DYNAMIC')],
    "make an input required": [("OPTIONAL).Data", "REQUIRED).Data")],
    "add a dtype": [("ge::DT_FLOAT}", "ge::DT_FLOAT, ge::DT_BF16}")],
    "add a format": [
        ("FLOAT}).FormatList({", "FLOAT, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND, "),
        ("ge::FORMAT_ND}", "ge::FORMAT_FRACTAL_NZ}"),
    ],
    "add a unit": [("this->AICore()", 'this->AICore().AddConfig("ascend950"); this->AICore()')],
}


def read(root):
    return json.loads((root / BINARY).read_bytes())


@pytest.mark.parametrize("edits", EDITS.values(), ids=EDITS)
def test_sync_follows_an_edited_definition(opkit, tmp_path, edits):
    case = Case()
    case.each("attrs", 0, value=2.5)
    for old, new in edits:
        case.replace(DEFINITION, old, new)
    case.write(tmp_path)
    assert "would" in opkit("sync", "--check", status=1).out
    assert (tmp_path / BINARY).read_text() == case.text()
    opkit("sync")
    assert findings(opkit, "--select", "all") == []
    assert [item["bin_filename"] for item in read(tmp_path)["op_list"][:2]] == [
        "Scale_float16",
        "Scale_float32",
    ]
    opkit("sync", "--check", "--prune")


@pytest.mark.parametrize("edits", EDITS.values(), ids=EDITS)
def test_an_updated_file_has_the_entries_of_a_new_one(opkit, tmp_path, edits):
    def entries():
        unnamed = [item | {"bin_filename": ""} for item in read(tmp_path)["op_list"]]
        return sorted(json.dumps(item, sort_keys=True) for item in unnamed)

    case = Case()
    case.put(BINARY, None)
    case.write(tmp_path)
    opkit("sync", "scale")
    for old, new in edits:
        case.replace(DEFINITION, old, new)
    case.write(tmp_path)
    opkit("sync", "Scale")
    updated = entries()
    (tmp_path / BINARY).unlink()
    opkit("sync", "math/scale")
    assert updated == entries()


def test_an_addition_takes_the_files_own_layout(opkit, tmp_path):
    def layout(data):
        return json.dumps(data, indent="\t").replace("\n", "\r\n").encode()

    case = Case()
    case.put(BINARY, layout(case.data))
    case.replace(DEFINITION, "this->AICore", 'this->Attr("axis").Int(); this->AICore')
    case.write(tmp_path)
    opkit("sync")
    for item in case.entries:
        item["attrs"].append({"name": "axis", "dtype": "int", "value": 0})
    assert (tmp_path / BINARY).read_bytes() == layout(case.data)


def test_hand_tuning_is_kept_and_copied(opkit, tmp_path):
    case = Case()
    case.hand_written_api()
    case.entries.pop()
    case.each("inputs", 0, name="input", dtype_match_mode="DtypeByte")
    case.each("inputs", 1, paramType="required")
    case.write(tmp_path)
    opkit("sync")
    kept, added = read(tmp_path)["op_list"]
    assert kept == case.entries[0]
    assert added["inputs"] == [tensor | {"dtype": "float32"} for tensor in kept["inputs"]]


def test_custom_keys_are_kept_and_never_invented(opkit, tmp_path):
    case = Case()
    case.data["op_list"] = [entry("int8") | {"simplified_key": "diy,2"}]
    case.write(tmp_path)
    opkit("sync", "--prune")
    assert (tmp_path / BINARY).read_text() == case.text()


def test_entries_are_removed_only_when_asked(opkit, tmp_path):
    case = Case()
    case.entries.insert(0, entry("int8"))
    case.copy_entry(1)["attrs"][0]["value"] = 2.0
    case.write(tmp_path)
    opkit("sync", "--check")
    assert "removed 2 entries" in opkit("sync", "--prune").out
    assert (tmp_path / BINARY).read_text() == Case().text()


def test_kernel_names_follow_the_op_type(opkit, tmp_path):
    case = Case()
    case.replace(BINARY, "Scale", "Old")
    case.write(tmp_path)
    opkit("sync")
    assert (tmp_path / BINARY).read_text() == Case().text()


def test_a_new_file_gets_keys_in_mode_1(opkit, tmp_path):
    case = Case()
    case.files.update({BINARY: None, INI: "[Scale]\ndefault=1\n"})
    case.write(tmp_path)
    assert "created" in opkit("sync").out
    assert findings(opkit) == []


def test_a_file_that_cannot_be_read_is_left_alone(opkit, tmp_path):
    case = Case()
    case.put(BINARY, "{ // mine\n")
    case.replace(DEFINITION, *EDITS["add a unit"][0])
    case.write(tmp_path)
    result = opkit("sync", status=1)
    assert "JSON has no comments" in result.err
    assert "created math/scale/op_host/config/ascend950/scale_binary.json" in result.out
    assert (tmp_path / BINARY).read_text() == "{ // mine\n"


def test_wrong_calls(opkit, tmp_path):
    Case().write(tmp_path)
    assert "Did you mean" in opkit("sync", "scael", status=2).err
    assert "declares ascend950" in opkit("sync", "-u", "ascend950", status=2).err
