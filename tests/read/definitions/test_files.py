"""Definition files as they lie on disk: encodings, headers, code that never runs, and extensions."""

import pytest

from opkit.model.errors import ReadError
from opkit.model.project import Folder
from opkit.read.definition import read_definitions
from opkit.read.definition_build import DefinitionBuild
from opkit.read.project import Project
from tests.read.definitions.sources import PORTS, UNIT, read, signature, source
from tests.trees import write_tree

COMMENTED = source(f"{PORTS} // 输入和输出\n/* 芯片 */ {UNIT}", "#define UNUSED \\\n 1")
TILING = """
BEGIN_TILING_DATA_DEF(Data)
  TILING_DATA_FIELD_DEF(uint32_t, size);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Demo, Data)
namespace optiling {
static ge::graphStatus Tiling(gert::TilingContext* context) {
    OP_CHECK(context == nullptr, OP_LOGE("}"), return ge::GRAPH_FAILED);
    kernel<<<1, 2>>>(new Thing); goto out; out: return 0;
}
static int registered = Registry::Get().Add(Tiling);
IMPL_OP_OPTILING(Demo).Tiling(Tiling).TilingParse<Info>(Parse);
}
REG_OP(Demo).INPUT(x, TensorType({DT_FLOAT})).OP_END_FACTORY_REG(Demo)
"""


@pytest.mark.parametrize(
    "saved",
    [
        COMMENTED.encode("utf-8-sig"),
        COMMENTED.encode("gbk"),
        COMMENTED.replace("\n", "\r\n"),
        COMMENTED.replace("\n", "\r"),
        COMMENTED.replace(" ", "\t"),
        source().partition("\n")[2].replace("\n", " "),
    ],
    ids=["BOM", "GBK", "CRLF", "CR", "tabs", "one line"],
)
def test_the_way_a_file_is_saved_does_not_matter(tmp_path, saved):
    assert read(tmp_path, saved).definitions[0].units == read(tmp_path, source()).definitions[0].units


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (COMMENTED.encode("utf-16"), "not UTF-8"),
        (source(f"// 運\n{PORTS}\n{UNIT}").encode("gbk"), "line continuation"),
        (source('Attr("a").String("中");').encode("gbk"), "not UTF-8"),
    ],
)
def test_an_encoding_that_changes_the_meaning_is_named(tmp_path, saved, message):
    with pytest.raises(ReadError, match=message):
        read(tmp_path, saved)


def test_columns_count_characters(tmp_path):
    found = signature(tmp_path, f"/* 芯片 */ {UNIT}")
    assert found.location == (tmp_path / "demo_def.cpp", 5, len("/* 芯片 */ AICore().") + 1)


def test_code_that_the_constructor_does_not_reach_may_be_anything(tmp_path):
    text = source(before=TILING).replace("} };", "} void Unused() { CHECK(1, return); } };")
    assert read(tmp_path, text).definitions[0].units == read(tmp_path, source()).definitions[0].units


def test_headers_are_found_beside_the_file_and_elsewhere_in_the_project(tmp_path):
    files = {
        "tiling.h": TILING,
        "common/types.h": (
            '#pragma once\n#include "../common/types.h"\n#include "unit.h"\nconst auto T = ge::DT_INT8;'
        ),
        "elsewhere/unit.h": '#ifndef UNIT_H\n#define UNIT_H\n#define NAME "ascend950"\n#endif',
        "rows.inc": "T,\nge::DT_BOOL",
    }
    write_tree(tmp_path, files)
    body = 'Input("x").DataType({\n#include "rows.inc"\n}); AICore().AddConfig(NAME);'
    text = source(body, '#include "tiling.h"\n#include "common/types.h"')
    find_header = DefinitionBuild(Project(tmp_path), Folder(tmp_path, "")).find_header
    (definition,) = read(tmp_path, text, find_header=find_header).definitions
    assert definition.units["ascend950"].inputs[0].dtypes == ("int8", "bool")
    with pytest.raises(ReadError, match=r"demo_def.cpp:8:24: .* name NAME\nunit.h was not found"):
        read(tmp_path, text)


def test_an_error_in_a_header_is_located_there(tmp_path):
    write_tree(tmp_path, {"help.h": "\ninline int Help() { return Unknown(); }"})
    with pytest.raises(ReadError, match=r"help.h:2:28"):
        signature(tmp_path, 'Attr("a").Int(Help());', '#include "help.h"')


def test_a_macro_may_write_the_whole_definition(tmp_path):
    macro = (
        f"#define DEFINE(T) struct T##Op : OpDef {{ T##Op(const char* n) : "
        f"OpDef(n) {{ {UNIT} }} }}; OP_ADD(T##Op);"
    )
    found = read(tmp_path, f"{macro}\nnamespace ops {{\nDEFINE(A)\nDEFINE(B)\n}}").definitions
    assert [(item.op_type, item.location.line) for item in found] == [("AOp", 3), ("BOp", 4)]


def test_the_builds_defines_count(tmp_path):
    text = source("#ifdef NEW\nAICore().AddConfig(CHIP);\n#endif")
    assert list(read(tmp_path, text, defines=["NEW", 'CHIP="ascend950"']).definitions[0].units) == [
        "ascend950"
    ]
    assert not read(tmp_path, text).definitions[0].units


def extension(op_type="Demo", unit="ascend950", dtype="DT_INT8"):
    return f"""namespace ops {{
        static OpAICoreConfig Config() {{ OpAICoreConfig c("{unit}");
        c.Input("x").DataType({{ge::{dtype}}}); return c; }}
        REGISTER_OP_AICORE_CONFIG({op_type}, {unit}, Config);
        }}"""


def extended(folder, *texts):
    write_tree(
        folder, {"demo_def.cpp": source(), **{f"{index}.cpp": text for index, text in enumerate(texts)}}
    )
    return read_definitions(folder / "demo_def.cpp", [folder / f"{index}.cpp" for index in range(len(texts))])


def test_an_extension_adds_a_unit(tmp_path):
    (definition,), diagnostics = extended(tmp_path, extension())
    assert definition.units["ascend950"].inputs[0].dtypes == ("int8",)
    assert definition.units["ascend950"].location[:2] == (tmp_path / "0.cpp", 4)
    assert definition.units["ascend910b"].inputs[0].dtypes == ("float32",)
    assert not diagnostics


def test_a_file_may_register_a_unit_for_itself(tmp_path):
    text = source() + "REGISTER_OP_AICORE_CONFIG(Demo, ascend950, []() { return ops::OpAICoreConfig(); });"
    assert set(read(tmp_path, text).definitions[0].units) == {"ascend910b", "ascend950"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (extension(unit="ascend910b"), "has another for ascend910b"),
        (extension(op_type="Dmeo"), "no op type Dmeo"),
        (extension(dtype="DT_BOOL"), "has another for ascend950"),
        ("// nothing yet", "registers no config"),
    ],
)
def test_an_extension_without_effect_is_reported(tmp_path, text, message):
    (definition,), (diagnostic,) = extended(tmp_path, text, extension())
    assert (diagnostic.rule, diagnostic.severity, diagnostic.location.path.name) == (
        "extension-ignored",
        "warning",
        "0.cpp",
    )
    assert message in diagnostic.message
    assert [found.inputs[0].dtypes for found in definition.units.values()] == [("float32",), ("int8",)]
