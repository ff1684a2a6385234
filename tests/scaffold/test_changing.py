"""`opkit add-unit` and `opkit rename`."""

import os
import re

import pytest

from tests.trees import definition, operator_files, write_tree

TABLES = "scripts/kernel/binary_config"


def contents(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }


def units(opkit):
    (shown,) = opkit("show", ".", "--format", "json").json
    return shown["ops_info"]


def test_add_unit_gives_what_new_would_have(opkit, tmp_path):
    for name, listed in (("added", "ascend910b"), ("whole", "ascend910b,ascend310p")):
        (tmp_path / name).mkdir()
        opkit("new", "-C", name, "top_k_v2", "--op-type", "TopKV2", "-u", listed)
    opkit("add-unit", "-C", "added", "TopKV2", "Ascend310P3")
    assert contents(tmp_path / "added/custom") == contents(tmp_path / "whole/custom")
    assert "already" in opkit("add-unit", "-C", "added", "top_k_v2", "ascend310p", status=1).err


@pytest.mark.parametrize(
    "statement",
    [
        'this->AICore().AddConfig("ascend910b", config); // 配置',
        'AICore()\n.SetTiling(Tile)\n.AddConfig("ascend910b", config);',
        'for (auto unit : {"ascend910b"}) {\nthis->AICore().AddConfig(unit, config);\n}',
    ],
)
def test_add_unit_repeats_the_nearest_units_configuration_and_only_adds(opkit, tmp_path, statement):
    extra = f'OpAICoreConfig config;\nconfig.ExtendCfgInfo("opFile.value", "other");\n{statement}'
    before = definition("MyOp", ["ascend950"], extra).replace("\n", "\r\n").encode("utf-8-sig")
    write_tree(tmp_path, {"math/my_op/op_host/my_op_def.cpp": before})
    opkit("add-unit", "my_op", "ascend910_93")
    after = (tmp_path / "math/my_op/op_host/my_op_def.cpp").read_bytes()
    assert re.sub(rb"\r\n.*ascend910_93.*;", b"", after) == before
    assert units(opkit)["ascend910_93"] == units(opkit)["ascend910b"]


def test_add_unit_leaves_out_the_dtypes_that_the_unit_lacks(opkit):
    opkit("new", "my_op", "--dtype", "bf16,fp16")
    assert "no bfloat16" in opkit("add-unit", "my_op", "ascend310p").err
    assert units(opkit)["ascend310p"]["input0"]["dtype"] == "float16"
    opkit("validate", "--strict")
    opkit("new", "brain", "--dtype", "bf16")
    assert "every combination" in opkit("add-unit", "brain", "ascend310p", status=1).err


@pytest.mark.parametrize(
    ("old", "arguments"),
    [
        ("my_op", ""),
        ("add", ""),
        ("copy", "-t generic"),
        ("reduce_sum", "-t reduce"),
        ("sigmoid", "--expr y=sigmoid(x)"),
    ],
)
def test_rename_gives_what_new_would_have(opkit, tmp_path, old, arguments):
    for folder, name in (("renamed", old), ("fresh", "other_name")):
        (tmp_path / folder).mkdir()
        opkit("new", "-C", folder, name, *arguments.split())
    opkit("rename", "-C", "renamed", old, "other_name")
    renamed, fresh = contents(tmp_path / "renamed"), contents(tmp_path / "fresh")
    assert renamed.keys() == fresh.keys()
    for name, content in fresh.items():
        # Lines wrap at other places, a kernel's name ends in a hash, and prose keeps the old name.
        words = [
            re.sub(rb'_[0-9a-f]{32}|//.*|"[^"\n]* [^"\n]*"', b"", text).split()
            for text in (content, renamed[name])
        ]
        assert words[0] == words[1] or name.endswith((".md", "compile_commands.json")), name


PROSE = {
    "run.sh": 'echo "scale=2; 1/3" | bc  # Scale\n',
    "cases.csv": "name,mode\nscale,Scale\n",
    "README.md": "Scale the input by a scale.\n",
    "tests/test_more.py": 'MODE = "scale"  # Scale\n',
    "op_host/text.h": 'auto a = "Scale", b = "scale", c = R"x(\nScale(scale))x"; // Scale\n',
    "op_host/plugin.h": 'X.OriginOpType("Scale");\n',
    "more.cmake": "set(MODE scale)  # scale\nmessage(STATUS scale)\n",
    "table.json": '{"Scale": 2, "mode": "scale"}\n',
}
BINDING = {
    "op_host/bound.h": (
        'REGISTER_TILING_TEMPLATE("Scale", T, 1); auto kN = "Scale"; REGISTER_CPU_KERNEL(kN, K);',
        'REGISTER_TILING_TEMPLATE("Mul2", T, 1); auto kN = "Mul2"; REGISTER_CPU_KERNEL(kN, K);',
    ),
    "build.sh": (
        "g++ op_host/scale_tiling.cpp; opkit test scale",
        "g++ op_host/mul2_tiling.cpp; opkit test mul2",
    ),
    "tests/test_it.py": ('load("math/scale", op="scale")', 'load("math/mul2", op="mul2")'),
}


def test_rename_changes_a_name_only_where_it_binds_and_lists_the_rest(opkit, tmp_path):
    settings = "# scale 缩放\r\ngroups: {{all: [{0}]}}\r\nunit_operators: {{ascend910b: ['{0}']}}\r\n"
    settings += "operators:\r\n  {0}: {{compile_options: [-DMODE=scale]}}\r\n"
    own = PROSE | {name: before for name, (before, _) in BINDING.items()}
    files = operator_files("math/scale") | {f"math/scale/{name}": text for name, text in own.items()}
    write_tree(
        tmp_path, files | {"opkit.yaml": settings.format("scale").encode("utf-8-sig"), "ci.sh": "make scale"}
    )
    listed = set(re.findall(r"^  (\S+):\d+: ", opkit("rename", "scale", "mul2").out, re.MULTILINE))
    after = contents(tmp_path)
    for name, text in (PROSE | {name: text for name, (_, text) in BINDING.items()}).items():
        assert after[f"math/mul2/{name}"].decode() == text
    assert after["opkit.yaml"] == settings.format("mul2").encode("utf-8-sig")
    assert listed >= {"ci.sh", "opkit.yaml", *(f"math/mul2/{name}" for name in PROSE)}
    assert listed.isdisjoint(f"math/mul2/{name}" for name in BINDING)


@pytest.mark.parametrize(("renamed", "other"), [("experimental/math", "math"), ("math", "experimental/math")])
def test_rename_leaves_the_paths_that_lead_to_a_namesake(opkit, tmp_path, renamed, other):
    def references(*paths):
        return {
            f"{renamed}/common/CMakeLists.txt": "".join(
                f"list(APPEND SOURCES ${{ROOT}}/{path})\n" for path in paths
            ),
            f"{renamed}/common/shared.h": "".join(f'#include "{path}"\n' for path in paths),
        }

    own, namesake = f"{renamed}/move/op_api/move.h", f"{other}/move/op_api/move.h"
    files = operator_files("math/move") | operator_files("experimental/math/move") | {own: "", namesake: ""}
    write_tree(tmp_path, files | references(own, namesake))
    opkit("rename", tmp_path / renamed / "move", "shift")
    expected = references(f"{renamed}/shift/op_api/shift.h", namesake)
    assert {name: (tmp_path / name).read_text() for name in expected} == expected


def test_rename_follows_references_and_spares_namesakes(opkit, tmp_path):
    kernel = (
        '#include "log.h"\n#include "log/log.h"\nvoid log(GM_ADDR x) { Log(x); log(2.0); KernelLog k; }\n'
    )
    files = {
        **operator_files("math/log", kernel=kernel),
        **operator_files(
            "math/log_sum", cmake="DEPENDENCIES log", kernel='#include "../log/log.h"\nLogShared s;\n'
        ),
        **operator_files("experimental/math/log"),
        "math/log/op_kernel/log.h": "class KernelLog {};\nstruct LogShared {}; // 中文\n".encode("gbk"),
        "more/math/log/op_host/log_950_def.cpp": (
            'ops::OpAICoreConfig Make() { return ops::OpAICoreConfig("ascend950"); }\n'
            "REGISTER_OP_AICORE_CONFIG(Log, ascend950, Make);"
        ),
        f"{TABLES}/ascendc_config.json": '[{"name": "Log", "compile_options": ["-g"]}]',
        f"{TABLES}/all_ops_impl_mode.ini": "Log=high_precision\n",
        "opkit.yaml": "version: 1\nmodule_extensions: [more]\noperators:\n  log: {auto_sync: false}\n",
    }
    write_tree(tmp_path, files)
    twin = contents(tmp_path / "experimental")
    opkit("rename", "log", "my_log")
    after = contents(tmp_path)
    assert after["math/my_log/op_kernel/my_log.cpp"].startswith(
        b'#include "my_log.h"\n#include "log/log.h"\n'
        b"void my_log(GM_ADDR x) { Log(x); log(2.0); KernelMyLog k; }"
    )
    assert (
        after["math/my_log/op_kernel/my_log.h"].decode("gbk")
        == "class KernelMyLog {};\nstruct LogShared {}; // 中文\n"
    )
    assert after["math/log_sum/op_kernel/log_sum.cpp"].startswith(
        b'#include "../my_log/my_log.h"\nLogShared s;'
    )
    assert b"OPTYPE log_sum ACLNNTYPE aclnn DEPENDENCIES my_log)" in after["math/log_sum/CMakeLists.txt"]
    assert b"(MyLog, ascend950" in after["more/math/my_log/op_host/my_log_950_def.cpp"]
    assert b"  my_log: {" in after["opkit.yaml"]
    assert after[f"{TABLES}/all_ops_impl_mode.ini"] == b"Log=high_precision\nMyLog=high_precision\n"
    assert re.findall(rb"\w*Log", after[f"{TABLES}/ascendc_config.json"]) == [b"Log", b"MyLog"]
    assert contents(tmp_path / "experimental") == twin


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("rename my_op mine --dry-run", 0, "+OP_ADD(Mine);"),
        ("add-unit my_op ascend950 --dry-run", 0, '+        this->AICore().AddConfig("ascend950");'),
        ("rename my_op taken", 1, "already"),
        ("rename my_op class", 2, "reserved"),
        ("rename my_op conv_3d", 2, "conv3d.cpp"),
        ("rename my_po mine", 2, "Did you mean my_op"),
        ("add-unit my_op ascend999", 2, "unknown compute unit"),
    ],
)
def test_dry_runs_and_refusals_change_nothing(opkit, tmp_path, arguments, status, said):
    write_tree(tmp_path, operator_files("math/my_op") | operator_files("nn/taken"))
    before = contents(tmp_path)
    result = opkit(*arguments.split(), status=status)
    assert said in result.out + result.err
    assert contents(tmp_path) == before


def test_a_rename_that_fails_at_its_last_step_is_taken_back(opkit, tmp_path, monkeypatch):
    opkit("new", "my_op")
    before, move = contents(tmp_path), os.rename

    def refuse_the_folder(old, new):
        if new.name == "mine":
            raise PermissionError(13, "Permission denied", str(old))
        move(old, new)

    monkeypatch.setattr(os, "rename", refuse_the_folder)
    assert "nothing was changed" in opkit("rename", "my_op", "mine", status=1).err
    assert contents(tmp_path) == before


def test_an_operator_defined_once_for_each_architecture_is_one_operator(opkit, tmp_path):
    files = {"k/pool/op_kernel/pool.cpp": "", "k/pool/op_kernel/arch35/pool.cpp": ""}
    files["k/pool/op_host/pool.cpp"] = definition("Pool")
    files["k/pool/op_host/arch35/pool.cpp"] = definition("Pool", ["ascend950"])
    write_tree(tmp_path, files)
    opkit("rename", "pool", "mine")
    opkit("add-unit", "mine", "ascend350")
    shown = opkit("show", ".", "--format", "json").json
    assert sorted((each["op_type"], *each["ops_info"]) for each in shown) == [
        ("Mine", "ascend910b"),
        ("Mine", "ascend950", "ascend350"),
    ]


def test_add_unit_refuses_a_unit_that_would_have_no_kernel(opkit, tmp_path):
    files = {"k/a/op_host/a_def.cpp": definition("A", ["ascend950"]), "k/a/op_kernel/arch35/a.cpp": ""}
    before = contents(write_tree(tmp_path, files))
    assert "would have no kernel" in opkit("add-unit", "a", "ascend910b", status=1).err
    assert contents(tmp_path) == before


def test_rename_moves_an_operators_own_folders_in_op_host_and_op_kernel(opkit, tmp_path):
    files = {
        "op_host/old_op/old_op_host.cpp": '#include "../../op_kernel/old_op/old_op.h"\n'
        + definition("OldOp"),
        "op_kernel/old_op/old_op.cpp": "",
        "op_kernel/old_op/old_op.h": "",
    }
    write_tree(tmp_path, files)
    opkit("rename", "old_op", "new_op")
    assert "op_kernel/new_op/new_op.h" in (tmp_path / "op_host/new_op/new_op_host.cpp").read_text()
    opkit("package")


def test_add_unit_names_the_fault_of_a_file_that_it_would_copy(opkit, tmp_path):
    broken = {"math/abs/op_host/config/ascend910b/abs_binary.json": "[1]"}
    write_tree(tmp_path, operator_files("math/abs") | broken)
    assert "abs_binary.json:1:1" in opkit("add-unit", "abs", "ascend910_93", status=1).err
