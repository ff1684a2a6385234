"""compile_commands.json, as clangd reads it."""

import json
import re
import subprocess

import pytest

from tests.cpu.native.programs import require_tools
from tests.trees import write_tree


def entries(root):
    return {entry["file"]: entry for entry in json.loads((root / "compile_commands.json").read_bytes())}


def errors_in(file):
    # With no lines to try its refactorings on, clangd only parses.
    command = ["clangd", f"--check={file}", "--check-lines=99999", "--log=error"]
    log = subprocess.run(command, capture_output=True, text=True, timeout=120).stderr
    return re.findall(r"^E\[.*?\] (.*)", log, re.MULTILINE)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--template", "reduce"],
        ["--template", "direct"],
        ["--template", "aicpu"],
        ["--input", "x:float16", "--output", "y:float16", "--compute-unit", "ascend950"],
    ],
    ids=" ".join,
)
def test_a_scaffold_has_no_errors(opkit, tmp_path, options):
    require_tools("clangd")
    opkit("new", "my_op", *options)
    sources = [path for path in tmp_path.rglob("*") if path.suffix in (".cpp", ".h", ".asc")]
    sources = [path for path in sources if "examples" not in path.parts]
    assert sources
    assert set(map(str, sources)) <= set(entries(tmp_path))
    assert {path.name: errors for path in sources if (errors := errors_in(path))} == {}


def test_clangd_sees_a_real_error(opkit, tmp_path):
    require_tools("clangd")
    opkit("new", "my_op")
    [kernel] = tmp_path.rglob("op_kernel/my_op.cpp")
    kernel.write_text(kernel.read_text() + "void wrong() { AscendC::DataCpy(); }\n")
    assert "DataCpy" in errors_in(kernel)[0]


def test_the_command_is_stable_and_keeps_other_entries(opkit, tmp_path):
    opkit("new", "my_op")
    first = entries(tmp_path)
    other = {"directory": "/build", "file": "/src/app.cpp", "arguments": ["c++", "app.cpp"]}
    write_tree(tmp_path, {"compile_commands.json": json.dumps([other])})
    [kernel] = tmp_path.rglob("op_kernel/my_op.cpp")
    kernel.write_text(kernel.read_text() + "// edited\n")
    assert f"Described {len(first)} files" in opkit("clangd").out
    assert entries(tmp_path) == {**first, "/src/app.cpp": other}


def test_a_renamed_operator_is_described_anew(opkit, tmp_path):
    opkit("new", "my_op")
    before = entries(tmp_path)
    assert "compile_commands.json" not in opkit("rename", "my_op", "other").out
    assert set(entries(tmp_path)) == {file.replace("my_op", "other") for file in before}


def test_a_damaged_database_is_left_alone(opkit, tmp_path):
    write_tree(tmp_path, {"compile_commands.json": "[{"})
    assert "clangd is not set up" in opkit("new", "my_op").err
    assert "is not JSON" in opkit("clangd", status=1).err
    assert (tmp_path / "compile_commands.json").read_text() == "[{"
