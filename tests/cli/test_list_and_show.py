import os
import subprocess
import sys

import pytest

from tests.trees import definition, operator_files, write_tree

EXTENSION = """#include "register/op_config_registry.h"
namespace ops {
static OpAICoreConfig Config() { return OpAICoreConfig("%s"); }
REGISTER_OP_AICORE_CONFIG(Abs, %s, Config);
}
"""


@pytest.fixture(autouse=True)
def project(tmp_path):
    write_tree(tmp_path, operator_files("math/abs") | operator_files("nn/relu", units=("ascend950",)))


def test_list_as_json(opkit):
    rows = opkit("list", "--compute-unit", "Ascend910B3", "--format", "json").json
    expected = {
        "name": "abs",
        "op_type": "Abs",
        "category": "math",
        "compute_unit": "ascend910b",
        "kernels": 2,
    }
    assert rows[0].items() >= (expected | {"extensions": [], "skipped": None}).items()
    assert (rows[1]["kernels"], rows[1]["skipped"]) == (0, "not declared for ascend910b, only for ascend950")


def test_a_module_extension_adds_a_unit(opkit, tmp_path):
    write_tree(tmp_path, {"ext/math/abs/op_host/abs_310p_def.cpp": EXTENSION % (("ascend310p",) * 2)})
    result = opkit("list", "-u", "ascend310p", "--module-extension", "ext")
    assert "abs  Abs, 2 kernels" in result.out
    assert "+ ext/math/abs/op_host/abs_310p_def.cpp" in result.out
    assert not result.err


@pytest.mark.parametrize(
    ("path", "unit"),
    [
        ("ext/math/abs/op_host/abs_x_def.cpp", "ascend910b"),
        ("ext/nn/abs/op_host/abs_x_def.cpp", "ascend310p"),
    ],
)
def test_an_extension_without_effect_is_reported(opkit, tmp_path, path, unit):
    write_tree(tmp_path, {path: EXTENSION % (unit, unit)})
    result = opkit("list", "--module-extension", "ext", "--format", "json")
    assert "extension-ignored" in result.err
    assert path in result.err


def test_an_unreadable_definition_is_listed_and_the_rest_is_shown(opkit, tmp_path):
    write_tree(tmp_path, {"math/bad/op_host/bad_def.cpp": definition("Bad", extra="Unknown();")})
    assert "cannot be read" in opkit("list", "--format", "json", status=1).json[-1]["skipped"]
    result = opkit("show", ".", "--format", "json", status=1)
    assert [row["op_type"] for row in result.json] == ["Abs", "Relu"]
    assert "math/bad/op_host/bad_def.cpp:9:9" in result.err


@pytest.mark.parametrize("target", ["abs", "Abs", "math", "math/abs", "math/abs/op_host/abs_def.cpp"])
def test_show_takes_a_name_a_folder_or_a_file(opkit, target):
    (row,) = opkit("show", target, "--format", "json").json
    assert row["definition"] == "math/abs/op_host/abs_def.cpp"
    assert row["ops_info"]["ascend910b"]["input0"]["dtype"] == "float16,float32"


def test_show_reads_a_lone_file_and_draws_a_table(opkit, tmp_path):
    write_tree(tmp_path, {"lone.cpp": definition("Lone")})
    assert "│ float16 ND │ float16 ND │" in opkit("show", "lone.cpp").out


@pytest.mark.parametrize(
    "arguments",
    [
        ["show", "gone.cpp"],
        ["list", "-u", "ascend1"],
        ["list", "--ops", "x"],
        ["list", "-C", "gone"],
        ["new", "--from", "gone.json"],
    ],
)
def test_wrong_calls_exit_2(opkit, arguments):
    assert not opkit(*arguments, status=2).out


def test_the_project_option_may_come_first(opkit):
    assert opkit("-C", "math", "list").out == opkit("list", "-C", "math").out


def test_a_folder_of_loose_definitions_is_read(opkit, tmp_path):
    files = {"a_def.cpp": definition("A"), "more/b.cpp": definition("B"), "c_def.cpp": "OP_ADD(", "d.cpp": ""}
    write_tree(tmp_path / "loose", files)
    assert [row["op_type"] for row in opkit("show", "loose", "--format", "json", status=1).json] == ["A", "B"]
    assert [row["path"] for row in opkit("validate", "loose", "--format", "json", status=1).json] == [
        "loose/c_def.cpp"
    ]


def test_an_empty_list_says_where_opkit_looks(opkit, tmp_path):
    (tmp_path / "empty").mkdir()
    result = opkit("list", "-C", "empty", "--format", "json")
    assert result.json == []
    assert "op_host" in result.err


def test_a_closed_pipe_does_not_stop_sync_halfway(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-u", "-m", "opkit", "sync"]
    assert not subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE).stderr
    os.close(writer)
    assert len(list(tmp_path.rglob("*_binary.json"))) == 2


@pytest.mark.parametrize("locked", ["op_host", "op_host/config/ascend910b"])
@pytest.mark.parametrize("command", ["validate", "package"])
def test_a_locked_folder_is_not_taken_for_an_empty_one(opkit, monkeypatch, locked, command):
    opkit("sync")
    scandir = os.scandir

    def scan(path):
        # Permissions do not bind root, who may be running the tests.
        if str(path).endswith(f"math/abs/{locked}"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scan)
    result = opkit(command, status=1)
    assert "Permission denied" in result.out + result.err


def test_chinese_names_in_an_ascii_locale(opkit, tmp_path):
    write_tree(tmp_path, operator_files("激活/gelu") | operator_files("索引/pick"))
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "opkit", "package", "--split-by", "category"]
    subprocess.run(command, cwd=tmp_path, env=ascii_only, check=True)
    packages = sorted((tmp_path / "dist").iterdir())
    assert [path.name.split("-")[0] for path in packages] == [
        "customize_math",
        "customize_u6fc0u6d3b",
        "customize_u7d22u5f15",
    ]
    opkit("inspect", packages[1])


@pytest.mark.parametrize(
    ("redirection", "message"), [(">&-", ""), (">/dev/full", "error: No space left on device\n")]
)
def test_output_that_cannot_be_written(tmp_path, redirection, message):
    command = ["sh", "-c", f'"$0" -m opkit validate {redirection}', sys.executable]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr == message


def test_a_tilde_after_an_equals_sign_is_the_home_folder(opkit, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    opkit("package", "--output=~/out")
    assert len(list(tmp_path.glob("home/out/*.run"))) == 1


def test_definitions_for_two_architectures_are_one_operator_to_shape(opkit, tmp_path):
    write_tree(tmp_path, {"math/abs/op_host/arch35/abs_def.cpp": definition("Abs", ["ascend950"])})
    error = opkit("show", "abs", "--shape", "8", "-u", "ascend310p", status=1).err
    assert "not declared for ascend310p" in error
