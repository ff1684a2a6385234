import json

import pytest

from opkit.checks.catalog import rules_page
from opkit.checks.registry import RULES
from tests.checks.cases import (
    BINARY,
    CMAKE,
    DEFINITION,
    FOLDER,
    INI,
    KERNEL,
    PROTO,
    Case,
    case_after,
    entry,
    findings,
)
from tests.trees import REPOSITORY, definition, operator_files, write_tree

CONFIG = f"{FOLDER}/op_host/config"


def other_bias(case):
    case.copy_entry()["inputs"][1]["dtype"] = "float32"


def custom_keys(*keys):
    return lambda case: [
        item.update(simplified_key=key) for item, key in zip(case.entries, keys, strict=True)
    ]


def by_width(case):
    for side in ("inputs", "outputs"):
        case.each(side, 0, dtype_match_mode="DtypeByte")


def same_width(case):
    copy = case.copy_entry()
    copy["inputs"][0]["dtype"] = copy["outputs"][0]["dtype"] = "bfloat16"


def kernel(text):
    return lambda case: case.put(KERNEL, text)


def ini(text):
    return lambda case: case.put(INI, text)


def in_definition(old, new):
    return lambda case: case.replace(DEFINITION, old, new)


def tiling(text):
    return lambda case: case.put(f"{FOLDER}/op_host/scale_tiling.cpp", text)


def swap_attributes(case):
    for item in case.entries:
        item["attrs"].reverse()


def former_unit(case):
    case.replace(DEFINITION, "ascend910b", "ascend910_95")
    case.move(BINARY, f"{CONFIG}/ascend910_95/scale_binary.json")


def without_definition(case):
    case.put(DEFINITION, None)
    case.put(KERNEL, None)


# The rule and its severity, then the changes to the clean operator that bring about that finding alone.
FAILING = [
    ("invalid-json error", lambda c: c.put(BINARY, c.text()[:-5])),
    ("invalid-json error", lambda c: c.put(BINARY, "\ufeff" + c.text())),
    ("schema error", lambda c: c.each("inputs", 0, dtype="fp16")),
    ("schema error", lambda c: c.each("outputs", 0, format="NZ")),
    ("schema error", lambda c: [item["inputs"][0].pop("shape") for item in c.entries]),
    ("schema error", lambda c: c.entries[1].pop("bin_filename")),
    ("schema error", lambda c: c.entries[0]["attrs"][0].pop("value")),
    ("schema error", lambda c: c.data.pop("op_type")),
    ("schema error", lambda c: c.put(BINARY, "[]")),
    ("schema warning", lambda c: c.each("inputs", 0, format_match_mode="Agnostic")),
    ("op-type-line error", lambda c: c.put(BINARY, json.dumps(c.data))),
    ("op-type-line error", lambda c: c.replace(BINARY, '"op_type": ', '"op_type":\n')),
    ("op-type-line error", lambda c: c.data.update(_comment="see op_type")),
    ("duplicate-json-key warning", lambda c: c.replace(BINARY, '"index": 1,', '"index": 7, "index": 1,')),
    ("unknown-field warning", lambda c: c.entries[0].update(simplifiedKey="diy")),
    ("empty-op-list warning", lambda c: c.entries.clear()),
    ("op-type-mismatch error", lambda c: c.replace(BINARY, "Scale", "Scaled")),
    ("no-definition warning", lambda c: c.put(DEFINITION, None)),
    ("bin-filename-chars error", lambda c: c.entries[0].update(bin_filename="Scale_a ")),
    ("bin-filename-chars error", lambda c: c.entries[0].update(bin_filename="Scale_" + "a" * 178)),
    ("duplicate-bin-filename error", lambda c: c.entries[1].update(bin_filename="Scale_float16")),
    ("bin-filename-prefix error", lambda c: c.replace(BINARY, "Scale_", "scale_")),
    ("bin-filename-prefix warning", Case.hand_written_api, lambda c: c.replace(BINARY, "Scale_", "Abs_")),
    (
        "bin-filename-prefix warning",
        lambda c: c.replace(CMAKE, "aclnn)", "aclnn_inner)"),
        lambda c: c.put(f"{FOLDER}/op_api/api.cpp", "// not aclnnInnerScale\nauto f = aclnnInnerScaleGrad;"),
        lambda c: c.replace(BINARY, "Scale_", "Abs_"),
    ),
    (
        "bin-filename-prefix error",
        lambda c: c.replace(CMAKE, "aclnn)", "aclnn_inner)"),
        lambda c: c.put(f"{FOLDER}/op_api/api.cpp", "auto f = aclnnInnerScaleGetWorkspaceSize;"),
        lambda c: c.replace(BINARY, "Scale_", "Abs_"),
    ),
    ("tensor-count error", lambda c: [item["inputs"].pop() for item in c.entries]),
    ("tensor-count error", without_definition, lambda c: c.entries[1]["inputs"].pop()),
    ("tensor-slot error", lambda c: c.entries[0].update(outputs=[None])),
    ("tensor-slot error", lambda c: [item.update(outputs=[item["outputs"]]) for item in c.entries]),
    ("tensor-slot error", in_definition('"x").ParamType(REQUIRED', '"x").ParamType(DYNAMIC')),
    ("dynamic-not-list warning", without_definition, lambda c: c.each("inputs", 0, paramType="dynamic")),
    ("param-type warning", lambda c: c.each("inputs", 1, paramType="required")),
    ("unknown-tensor-key warning", lambda c: c.each("inputs", 0, ori_format="ND")),
    ("shape-not-dynamic-rank warning", lambda c: c.each("inputs", 0, shape=[-1])),
    ("tensor-name note", lambda c: c.each("inputs", 0, name="input")),
    ("index note", lambda c: c.each("inputs", 1, index=0)),
    ("attr-count error", lambda c: [item["attrs"].pop() for item in c.entries]),
    ("attr-count error", lambda c: c.entries[0]["attrs"][1].update(name="factor")),
    ("attr-count error", lambda c: c.entries[1]["attrs"].append({"name": "a", "dtype": "int", "value": 0})),
    ("attr-count error", without_definition, lambda c: c.entries[1].pop("attrs")),
    ("attr-order warning", swap_attributes),
    ("attr-order error", lambda c: c.each("attrs", 1, value="exact"), swap_attributes),
    ("attr-name warning", lambda c: c.each("attrs", 0, name="alpha")),
    ("attr-value-type error", lambda c: c.each("attrs", 0, value=1)),
    ("def-dtype-uncovered warning", lambda c: c.entries.pop()),
    ("entry-not-in-def warning", lambda c: c.entries.append(entry("int8"))),
    ("entry-not-in-def warning", lambda c: c.each("inputs", 1, dtype="int8")),
    ("format-not-in-def warning", lambda c: c.each("inputs", 0, format="NHWC")),
    ("format-not-in-def warning", in_definition("FORMAT_ND", "FORMAT_NCHW")),
    ("no-simplified-key error", ini("[Scale]\ndefault=1\n")),
    (
        "no-simplified-key warning",
        Case.hand_written_api,
        lambda c: c.data.update(optional_input_mode="no_placeholder"),
    ),
    (
        "bin-query-length error",
        lambda c: c.entries[0]["inputs"][0].update(
            dtypeForBinQuery=["float16"], formatForBinQuery=["ND", "NCHW"]
        ),
    ),
    (
        "entries-disagree error",
        lambda c: c.entries[1]["inputs"][0].update(format_match_mode="FormatAgnostic"),
    ),
    ("entries-disagree warning", Case.hand_written_api, custom_keys("diy,1", "")),
    ("duplicate-key-custom error", custom_keys("diy,1", "diy,1")),
    ("duplicate-key-optional warning", other_bias),
    ("duplicate-key-optional warning", other_bias, kernel("// DTYPE_BIAS\n#ifndef DTYPE_BIAS\n#endif\n")),
    ("duplicate-key-optional warning", other_bias, kernel("Run<DTYPE_BIAS, false>(); Run<float, true>();")),
    ("duplicate-key-optional error", other_bias, kernel("Run<DTYPE_X, DTYPE_BIAS>(); Run<float, half>();")),
    (
        "duplicate-key-optional error",
        other_bias,
        kernel('#include "scale.h"\n'),
        lambda c: c.put(f"{FOLDER}/op_kernel/scale.h", "#if ORIG_DTYPE_BIAS == DT_FLOAT\n#endif\n"),
    ),
    (
        "duplicate-key-optional warning",
        other_bias,
        kernel("#define RUN(T, B) Run<T, B>()\nRUN(DTYPE_BIAS, false); RUN(float, true);"),
    ),
    (
        "duplicate-key-optional warning",
        other_bias,
        kernel("if (TILING_KEY_IS(0)) { Plain<DTYPE_BIAS>(); } else if (TILING_KEY_IS(1)) { Wide(); }"),
    ),
    ("duplicate-key-optional warning", other_bias, kernel("if (t.isWide) Wide(); else Run<DTYPE_BIAS>();")),
    ("duplicate-key-optional warning", other_bias, kernel("#if 0\nRun<DTYPE_BIAS>();\n#endif\n")),
    (
        "duplicate-key-optional error",
        other_bias,
        kernel("if (TILING_KEY_IS(0)) { A<DTYPE_BIAS>(); } else if (TILING_KEY_IS(1)) { B<DTYPE_BIAS>(); }"),
    ),
    (
        "duplicate-key-optional error",
        other_bias,
        kernel('#include "use.h"\n'),
        lambda c: c.put(f"{FOLDER}/../common/op_kernel/use.h", "void f() { Run<DTYPE_BIAS>(); }"),
    ),
    ("duplicate-key-attrs warning", lambda c: c.copy_entry()["attrs"][0].update(value=2.0)),
    ("duplicate-key-dtypebyte warning", by_width, same_width),
    ("duplicate-key-identical warning", lambda c: [c.copy_entry(index) for index in (0, 0, 1)]),
    ("ignored-location warning", lambda c: c.move(BINARY, f"{CONFIG}/scale_binary.json")),
    ("ignored-file-name warning", lambda c: c.move(BINARY, f"{CONFIG}/ascend910b/scale.json")),
    ("unknown-unit warning", lambda c: c.move(BINARY, f"{CONFIG}/Ascend910B3/scale_binary.json")),
    ("unknown-unit warning", lambda c: c.move(BINARY, f"{CONFIG}/ascend910_95/scale_binary.json")),
    ("unknown-unit warning", former_unit),
    ("invalid-definition error", in_definition("ascend910b", "ascend901b")),
    ("unit-not-in-def warning", lambda c: c.put(f"{CONFIG}/ascend310p/scale_binary.json", c.text())),
    ("ini-ignored-location warning", lambda c: c.move(INI, f"{CONFIG}/scale_simplified_key.ini")),
    ("ini-value error", ini("[Scale]\ndefault=2\n")),
    ("ini-value error", ini("[Scale]\ndefault=0\ndefault=0\n")),
    ("ini-value error", ini("[Scale]\n; default=1\ndefault=0\n")),
    ("ini-value error", ini("[Scale]\ndefault=0 ; 默认\n")),
    ("ini-section warning", ini("[scale]\ndefault=0\n")),
    ("ini-section warning", ini("[Scale] default=1")),
    ("ini-section warning", ini("[Scale]\n; see [1]\ndefault=1\n")),
    ("ini-section warning", ini("default=1\n")),
    ("ini-ignored-key warning", ini("[Scale]\ndefault=0\nascend910b=1\n")),
    ("ini-overridden warning", ini("[Scale]\ndefault=1\n"), lambda c: c.put(CMAKE, "add_kernel_sources()\n")),
    ("ini-crlf warning", lambda c: c.replace(INI, "\n", "\r\n")),
    ("ini-spaces note", ini("[Scale]\ndefault = 0\n")),
    ("op-type-vs-proto warning", lambda c: c.replace(PROTO, "Scale", "SCALE")),
    ("missing-kernel-entry error", lambda c: c.move(KERNEL, f"{FOLDER}/op_kernel/other.cpp")),
    ("missing-kernel-entry warning", kernel(None)),
    ("no-compute-unit warning", lambda c: c.put(BINARY, None), in_definition("this->AICore", "// ")),
    ("uncompilable-dtype warning", lambda c: c.put(BINARY, None), in_definition("DT_FLOAT16", "DT_STRING")),
    ("duplicate-op-type error", lambda c: c.files.update(operator_files("nn/scale"))),
    (
        "duplicate-op-type warning",
        lambda c: c.files.update(operator_files("second/scale") | {"second/build.sh": ""}),
    ),
    ("aclnn-refused error", in_definition('"x").ParamType(REQUIRED)', '"x").Version(1)')),
    (
        "fallback-refused error",
        lambda c: c.put(BINARY, None),
        in_definition('"y").ParamType(REQUIRED', '"y").ParamType(OPTIONAL'),
        in_definition("this->AICore", "EnableFallBack(); this->AICore"),
    ),
    ("adapter-refused error", in_definition('"x").ParamType(REQUIRED)', '"x").InitValue(0)')),
    ("kernel-entry-function error", kernel("__global__ __aicore__ void scale(GM_ADDR x) {}")),
    ("tiling-op-type error", tiling("IMPL_OP_OPTILING(ScaleV2).Tiling(Tile);")),
    ("unreadable error", in_definition("OP_ADD(Scale)", "")),
    (
        "invalid-definition error",
        in_definition('"y").ParamType(REQUIRED).DataType({', '"y").DataType({ge::DT_INT8, '),
    ),
    (
        "extension-ignored warning",
        lambda c: c.files.update({"opkit.yaml": "version: 1\nmodule_extensions: [more]\n", "more/a": ""}),
    ),
]

# What looks like a fault and builds and runs all the same.
PASSING = {
    "clean": [],
    "no binary JSON": [lambda c: c.put(BINARY, None)],
    "no ini": [ini(None)],
    "no definition": [without_definition],
    "CRLF and tabs": [lambda c: c.put(BINARY, json.dumps(c.data, indent="\t").replace("\n", "\r\n"))],
    "op_type last": [lambda c: c.data.update(op_type=c.data.pop("op_type"))],
    "op_type after the brace": [lambda c: c.replace(BINARY, '{\n  "op_type"', '{"op_type"')],
    "op_type inside a word": [
        lambda c: c.replace(BINARY, "mode", "fused_op_type"),
        in_definition("mode", "fused_op_type"),
    ],
    "a comment field": [lambda c: c.data.update(_comment="[[[说明" * 40)],
    "the longest name": [lambda c: c.entries[0].update(bin_filename="Scale_" + "a" * 177)],
    "an absent optional input": [lambda c: c.entries[0]["inputs"].__setitem__(1, None)],
    "null and falsy values": [
        lambda c: c.each("attrs", 0, value=0),
        lambda c: c.each("attrs", 1, value=None),
    ],
    "any attribute dtype": [lambda c: c.each("attrs", 0, dtype="float32", value=1.5)],
    "a value list with custom keys": [
        custom_keys("diy,1", "diy,2"),
        lambda c: c.entries[0]["attrs"].__setitem__(
            0, {"name": "factor", "dtype": "float", "value_list": [1.0]}
        ),
    ],
    "custom keys cover what they like": [lambda c: c.entries.pop(), custom_keys("diy,1")],
    "one kernel for a width": [
        by_width,
        in_definition("DT_FLOAT16", "DT_BF16"),
        lambda c: c.each("inputs", 1, dtype="float32"),
    ],
    "one kernel for two rows": [
        lambda c: c.entries.pop(),
        lambda c: [
            c.each(side, 0, dtypeForBinQuery=["float16", "float32"]) for side in ("inputs", "outputs")
        ],
    ],
    "ND for NCHW": [
        in_definition("FORMAT_ND", "FORMAT_NCHW"),
        lambda c: [c.each(side, 0, format_match_mode="FormatAgnostic") for side in ("inputs", "outputs")],
    ],
    "FormatFixed is the default": [
        lambda c: c.entries[0]["inputs"][0].update(format_match_mode="FormatFixed")
    ],
    "mode 1 tells optional dtypes apart": [
        ini("[Scale]\ndefault=1"),
        other_bias,
        lambda c: c.each("attrs", 0, value=None),
    ],
    "an ini with a BOM": [ini("\ufeff[Scale]\ndefault=0\n")],
    "an ini with GBK comments": [ini("; 说明\n[Scale]\ndefault=0\n".encode("gbk"))],
    "a unit line that repeats the default": [ini("[Scale]\ndefault=0\nascend910b=0\n[Other]\ndefault=1\n")],
    "a former unit that the project lists": [
        former_unit,
        lambda c: c.put("opkit.yaml", "version: 1\ncompute_units: [ascend910_95]"),
    ],
    "a tuning file": [
        lambda c: c.put(f"{CONFIG}/ascend910b/Scale_runtime_kb.json", '{"id": 1}\n{"id": 2}\n')
    ],
    "the same type in experimental": [lambda c: c.files.update(operator_files("experimental/math/scale"))],
    "the same type for another unit": [lambda c: c.files.update(operator_files("nn/scale", ["ascend310p"]))],
    "another operator's prototype": [
        lambda c: c.put(PROTO, None),
        lambda c: c.put(f"{FOLDER}/op_graph/fused_proto.h", "REG_OP(Fused)"),
    ],
}


@pytest.mark.parametrize("row", FAILING, ids=[row[0] for row in FAILING])
def test_a_fault_gives_one_finding(opkit, tmp_path, row):
    rule, severity = row[0].split()
    case_after(*row[1:]).write(tmp_path)
    assert findings(opkit, "--extend-select", rule) == [(rule, severity)]
    assert findings(opkit, "--ignore", rule) == []


@pytest.mark.parametrize("changes", PASSING.values(), ids=PASSING)
def test_a_working_file_gives_none(opkit, tmp_path, changes):
    case_after(*changes).write(tmp_path)
    assert findings(opkit, "--select", "all") == []


@pytest.mark.parametrize("row", FAILING, ids=[row[0] for row in FAILING])
def test_a_fix_mends_what_it_promises_and_nothing_else(opkit, tmp_path, row):
    rule = row[0].split()[0]
    case_after(*row[1:]).write(tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    before = [path.read_bytes() for path in files]
    [found] = opkit("validate", "--format=json", "--extend-select", rule, status=None).json
    left = findings(opkit, "--extend-select", rule, "--fix")
    after = [path.read_bytes() for path in files]
    assert (after != before) == found["fixable"]
    assert (rule in dict(left)) != found["fixable"]
    assert not found["fixable"] or RULES[rule].fix
    assert findings(opkit, "--extend-select", rule, "--fix") == left
    assert [path.read_bytes() for path in files] == after


def test_a_built_in_type_is_reported_with_an_installed_cann(opkit, tmp_path, monkeypatch):
    from tests.doubles.toolkit import make_toolkit

    project = Case().write(tmp_path / "project")
    write_tree(project, operator_files("math/mine") | {"math/mine/op_host/mine_def.cpp": definition("Mine")})
    root = make_toolkit(tmp_path / "cann")
    info = "opp/built-in/op_impl/ai_core/tbe/config/ascend910b/aic-ascend910b-ops-info.json"
    write_tree(root, {info: '{"Scale": {}, "Abs": {}}'})
    assert findings(opkit, project) == []
    monkeypatch.setenv("ASCEND_HOME_PATH", str(root))
    assert findings(opkit, project) == [("builtin-op-type", "warning")]


def test_every_rule_has_a_failing_case():
    tested_elsewhere = {"aicpu-unreachable", "builtin-op-type", "unknown-dependency", "inactive-definition"}
    tested_elsewhere |= {"missing-header", "missing-checkout", "unportable-header"}
    assert {row[0].split()[0] for row in FAILING} | tested_elsewhere == set(RULES)


def test_every_rule_explains_itself(opkit):
    listing = opkit("explain").out
    for name, rule in RULES.items():
        assert rule.summary in listing
        assert rule.explanation and rule.explanation in opkit("explain", name).out
    assert "Did you mean attr-count" in opkit("explain", "atr-count", status=2).err


def test_the_rules_page_is_current():
    page = (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8")
    assert page == rules_page(), "run: opkit explain --all > docs/rules.md"
