"""Signatures from files, and their way through a scaffold and back."""

import json
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from opkit.model.dtypes import DTYPES
from opkit.model.formats import KERNEL_FORMATS
from opkit.read.ir_json import read_ir
from opkit.scaffold.literals import to_float32

INTEGERS = st.integers(-(2**63) + 1, 2**63 - 1)
FLOATS = st.floats(width=32, allow_nan=False, allow_infinity=False)
DEFAULTS = {
    "int": INTEGERS,
    "float": FLOATS,
    "bool": st.booleans(),
    "string": st.text("ab{}%|*/中", max_size=5),
    "list_int": st.lists(INTEGERS, max_size=3),
    "list_float": st.lists(FLOATS, max_size=3),
    "list_bool": st.lists(st.booleans(), max_size=3),
    "list_list_int": st.lists(st.lists(INTEGERS, max_size=2), max_size=2),
}
FORMATS = [name for name in KERNEL_FORMATS if not name.endswith(("_2", "_4", "_8"))]
NAMES = ["x", "x1", "self", "input", "D_offsets", "np", "pipe", "half", "axis", "kernel", "y", "min"]


@st.composite
def signatures(draw):
    rows = draw(st.integers(1, 3))
    names = iter(draw(st.permutations(NAMES)))

    def column(choices):
        return draw(st.lists(st.sampled_from(choices), min_size=rows, max_size=rows))

    def tensor(kinds=("required", "optional", "dynamic")):
        dtypes = column([name for name, dtype in DTYPES.items() if dtype.cpp])
        return {
            "name": next(names),
            "kind": draw(st.sampled_from(kinds)),
            "dtypes": dtypes,
            "formats": column(FORMATS),
        }

    def attribute():
        kind = draw(st.sampled_from(list(DEFAULTS)))
        return {"name": next(names), "type": kind} | (
            {"default": draw(DEFAULTS[kind])} if draw(st.booleans()) else {}
        )

    inputs = [tensor(("required", "dynamic")), *(tensor() for _ in range(draw(st.integers(0, 2))))]
    outputs = [tensor() for _ in range(draw(st.integers(0, 2)))] + inputs[: draw(st.integers(0, 1))]
    attributes = [attribute() for _ in range(draw(st.integers(0, 4)))]
    return {
        "name": "my_op",
        "compute_units": "ascend950",
        "inputs": inputs,
        "outputs": outputs,
        "attributes": attributes,
    }


def default_text(value):
    if isinstance(value, list):
        return f"[{','.join(map(default_text, value))}]"
    return f"{to_float32(value):g}" if isinstance(value, float) else str(value).lower()


@settings(max_examples=25)
@given(signature=signatures())
def test_show_reads_a_scaffold_back_to_its_signature(opkit, tmp_path, signature):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    (root / "my_op.op.yaml").write_text(yaml.safe_dump(signature))
    opkit("new", "-C", root, "--from", "my_op.op.yaml")
    (shown,) = opkit("show", root, "--format", "json").json
    info = shown["ops_info"]["ascend950"]
    for side in ("input", "output"):
        read = [fields for key, fields in info.items() if key.startswith(side)]
        assert [(each["name"], each["paramType"], each["dtype"], each["format"]) for each in read] == [
            (each["name"], each["kind"], ",".join(each["dtypes"]), ",".join(each["formats"]))
            for each in signature[f"{side}s"]
        ]
    assert info.get("attr", {"list": ""})["list"] == ",".join(
        each["name"] for each in signature["attributes"]
    )
    for attribute in signature["attributes"]:
        read = info[f"attr_{attribute['name']}"]
        assert read["type"].lower() == attribute["type"].replace("_", "").replace("string", "str")
        assert read.get("defaultValue") == (
            default_text(attribute["default"]) if "default" in attribute else None
        )
    opkit("validate", "-C", root)


def ir(**changes):
    tensor = {"param_type": "required", "format": ["ND"], "type": ["fp16", "float"]}
    operator = {
        "op": "MyOp",
        "language": "cpp",
        "input_desc": [{"name": "x", **tensor}],
        "output_desc": [{"name": "y", **tensor}],
    }
    return operator | changes


def read(tmp_path, operator):
    (tmp_path / "ir.json").write_text(json.dumps(operator))
    return read_ir(tmp_path / "ir.json")[0].signature


@pytest.mark.parametrize(
    ("kind", "written", "meant"),
    [
        ("bool", "false", False),
        ("int", "0.0", 0),
        ("float", "1e-12", 1e-12),
        ("float", "1.5f", 1.5),
        ("list_int", "{0}", (0,)),
        ("listInt", [1, 1], (1, 1)),
        ("list_int", "{}", ()),
        ("list_int", {}, ()),
        ("list_int", None, ()),
        ("list_list_int", "{{1, 2}, {3}}", ((1, 2), (3,))),
        ("str", '"mean"', "mean"),
        ("type", "DT_INT64", 9),
    ],
)
def test_ir_defaults_are_read_as_people_write_them(tmp_path, kind, written, meant):
    attribute = {"name": "a", "param_type": "optional", "type": kind, "default_value": written}
    assert repr(read(tmp_path, ir(attr=[attribute])).attributes[0].default) == repr(meant)


def test_ir_types_may_be_groups_or_carry_their_format(tmp_path):
    inputs = [{"name": "i", "type": "IndexNumberType"}, {"name": "x", "type": ["F16_5HD", "BOOL_Default"]}]
    indices, x = read(tmp_path, ir(input_desc=inputs)).inputs
    assert (indices.dtypes, x.dtypes, x.formats) == (
        ("int32", "int64"),
        ("float16", "bool"),
        ("NC1HWC0", "ND"),
    )


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"attr_desc": []}, "Did you mean attr?"),
        ({"op": "3DPool"}, "cannot be"),
        ({"op": "My-Add"}, "cannot be"),
        ({"input_desc": [{"name": "x", "type": ["fp16"]}]}, "differ in length"),
        ({"input_desc": [{"name": "x", "type": ["fp16", "fp32"], "format": ["ND"] * 3}]}, "differ in length"),
        ({"input_desc": [{"name": "x", "type": "fp16", "param_type": "requried"}]}, "Did you mean required"),
        ({"input_desc": [{"name": "x", "type": "fp16", "format": "NCWH"}]}, "unknown format"),
        ({"input_desc": [{"name": "x", "type": "fp16"}] * 2}, "clashes"),
        ({"input_desc": [{"type": "fp16"}]}, "has no 'name'"),
        ({"input_desc": {"name": "x"}}, "must be a list"),
        ({"attr": [{"name": "a", "type": "tensor"}]}, "unknown attribute type"),
        ({"attr": [{"name": "a", "type": "int", "default_value": "1.5"}]}, "not a value of type int"),
    ],
)
def test_a_fault_in_one_operator_is_located_and_stops_them_all(opkit, tmp_path, changes, said):
    (tmp_path / "ir.json").write_text(f"[{json.dumps(ir(op='Good'))},\n{json.dumps(ir(**changes))}]")
    error = opkit("new", "--from", "ir.json", status=1).err
    assert "ir.json:2:" in error and said in error
    assert [path.name for path in tmp_path.iterdir()] == ["ir.json"]


def test_every_operator_of_a_file_is_created_unless_one_is_named(opkit, tmp_path):
    text = json.dumps([ir(op="First"), ir(op="NLLLoss2"), ir(op="Third")], indent="\t").replace("\n", "\r\n")
    (tmp_path / "算子 ir.JSON").write_bytes(text.encode("utf-8-sig"))
    assert "first" not in opkit("new", "Third", "--from", "算子 ir.JSON", "--dry-run").out
    opkit("new", "--from", "算子 ir.JSON")
    assert sorted(path.name for path in (tmp_path / "custom").iterdir()) == ["first", "nll_loss2", "third"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name: a\nimputs: [x]", "2:1: unknown key 'imputs'"),
        ("operators:\n- name: a\n  dtypes: [half, flot]", "3:18: unknown dtype 'flot'"),
        (
            "name: a\ninputs:\n- {name: x, dtypes: [half]}\n- {name: w, dtypes: [half, float]}",
            "3:4: the lists differ",
        ),
        ("name: a\ncompute_units: ascend999", "2:1: unknown compute unit"),
        ("name: a\n\nexpr: y = foo(x)", "3:1: in the expression: unknown function foo"),
        ("version: 2\nname: a", "1:1: version"),
    ],
)
def test_a_fault_in_yaml_is_located(opkit, tmp_path, text, said):
    (tmp_path / "a.yaml").write_text(text)
    assert f"a.yaml:{said}" in opkit("new", "--from", "a.yaml", status=1).err
