"""`opkit new` up to the files that it writes. What those compute is in test_computing.py."""

import json
import os
import sys

import pytest

from opkit.model.units import UNITS
from tests.trees import definition, operator_files, write_tree

KERNEL_UNITS = [unit.name for unit in UNITS.values() if unit.platform]


def snapshot(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def test_an_empty_folder_becomes_a_project(opkit, tmp_path):
    opkit("new", "my_op", "-u", "ai_core-ascend910b1", "-u", "Ascend310P3")
    configs = tmp_path.glob("custom/my_op/op_host/config/*/my_op_binary.json")
    assert sorted(path.parent.name for path in configs) == ["ascend310p", "ascend910b"]
    assert "opkit validate" in (tmp_path / ".pre-commit-config.yaml").read_text()
    settings = json.loads((tmp_path / ".vscode/settings.json").read_text())
    assert all(
        (tmp_path / url).is_file() for url in [settings["json.schemas"][0]["url"], *settings["yaml.schemas"]]
    )
    opkit("new", "other", "--category", "激活")
    assert (tmp_path / "激活/other/op_host/config/ascend310p").is_dir()


@pytest.mark.parametrize("template", ["elementwise", "reduce", "generic"])
def test_every_template_validates_and_packages_for_its_units(opkit, tmp_path, template):
    units = [unit for unit in KERNEL_UNITS if (template, unit) != ("reduce", "ascend910")]
    opkit("new", "my_op", "--template", template, "-u", ",".join(units))
    assert opkit("validate", "--strict", "--format", "json").json == []
    opkit("package", "--toolchain", "source")
    assert len(list(tmp_path.glob("dist/*.run"))) == 1
    for path in tmp_path.glob("custom/**/*.*"):
        assert "{%" not in path.read_text() and "cookiecutter" not in path.read_text()


def test_an_op_type_that_the_name_does_not_give_names_its_kernel(opkit):
    opkit("new", "top_k_v2", "--op-type", "TopKV2")
    (shown,) = opkit("show", ".", "--format", "json").json
    assert shown["op_type"] == "TopKV2"
    assert "top_k_v2" in json.dumps(shown["ops_info"]["ascend910b"])
    opkit("validate", "--strict")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "needs a name"),
        ("my-op", "my_op"),
        ("../up", "cannot be an operator's name"),
        ("3d_op", "op_3d_op"),
        ("int", "reserved in C++"),
        ("lambda", "Python keyword"),
        ("tests", "folder with a meaning"),
        ("a --op-type my_type", "cannot be an op type"),
        ("a --category ../b", "cannot be a category"),
        ("a --category build", "cannot be a category"),
        ("a -t reduse", "Did you mean reduce"),
        ("a -u mc62", "do not describe mc62"),
        ("a -u ascend310p --dtype bf16", "ascend310p cannot hold bfloat16"),
        ("a -u ascend310b --dtype bf16", "ascend310b cannot compute in bfloat16"),
        ("a --dtype int64", "These units can: ascend950"),
        ("a -u ascend910 -t reduce", "float reductions"),
        ("a -u ascend910 -i x:dynamic", "tensor lists"),
        ("a -u ascend310b --expr y=erf(x)", "math library"),
        ("a --dtype flaot32", "Did you mean float32"),
        ("a -i x:string", "no type for string"),
        ("a -i x:optinal", "cannot read the tensor"),
        ("a -i class", "reserved in C++"),
        ("a -i tiling", "every kernel has"),
        ("a -i x -i X", "clashes"),
        ("a -i x -a x", "clashes"),
        ("a -i out -o y", "aclnn"),
        ("a -i x -a options:int", "adapter"),
        ("a -i x -a n:int=abc", "not a value of type int"),
        ("a -i x -a s:string=a\\b", "cannot carry"),
        ("a -i x:fp16,fp32,int32 -o y:fp16,fp32", "differ in length"),
        ("a -i x:fp16 -o x:fp32", "in-place"),
        ("a -t generic --expr y=x", "no use for an expression"),
        ("a -t reduce -a axis:int", "no use for axis"),
        ("a --expr y=sigmod(x)", "Did you mean sigmoid"),
        ("a --expr y=x^2", "A power is **"),
        ("a --expr y=x/0", "divides by zero"),
        ("a --expr y=exp(x) --dtype int32", "exp cannot be computed in int32"),
        ("a --expr y=x+z -i x", "z is neither"),
        ("a --expr y=x -i x -i w", "w is declared but never used"),
        ("a --expr y=__import__('os').getcwd()", "unknown function"),
        ("a --expr y=" + "-" * 3000 + "x", "nests deeper"),
        ("a --expr y=" + "x" * 5000, "longer than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_call_says_why_and_writes_nothing(opkit, tmp_path, arguments, said):
    assert said in opkit("new", *arguments.split(), status=2).err
    assert not snapshot(tmp_path)


@pytest.mark.parametrize("arguments", ["my_op", "my_op --category other", "fresh --op-type MyOp"])
def test_an_existing_operator_is_never_overwritten_or_doubled(opkit, tmp_path, arguments):
    opkit("new", "my_op")
    before = snapshot(tmp_path)
    assert "already" in opkit("new", *arguments.split(), status=1).err
    assert snapshot(tmp_path) == before


def test_a_dry_run_lists_the_files(opkit, tmp_path):
    assert "create custom/my_op/op_kernel/my_op.h" in opkit("new", "my_op", "--dry-run").out
    assert not snapshot(tmp_path)


def test_a_terminal_is_asked_until_the_answers_fit(opkit, monkeypatch):
    answers = iter(["my-op", "my_op", "generic", "x", "b:optional", "", "y", "", "n:int=3", "", "fp32", ""])
    monkeypatch.setattr("typer.prompt", lambda *_, **__: next(answers))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    result = opkit("new")
    assert "'my-op' cannot be" in result.err
    assert "MyOp(x, b, n=3) -> y [generic; ascend910b]" in result.out


@pytest.mark.parametrize(
    ("flags", "answers", "created"),
    [
        ("--expr y=-x --dtypes fp16", ["ascend950"], "(x) -> y [elementwise; ascend950]"),
        ("-t elementwise --compute-unit ascend910b", ["y = a * b", "fp32"], "(a, b) -> y [elementwise"),
        ("-t reduce --dtypes fp32", ["median", "max", ""], "[reduce; ascend910b]"),
        ("-t generic -i logits:fp32 --dtypes fp32", [""], "MyOp(logits) -> "),
        ("-t generic --attr n:int=1", ["x:fp32", "", "y:fp32", "", ""], "MyOp(x, n=1) -> y"),
    ],
)
def test_a_terminal_is_asked_only_what_the_flags_leave_out(opkit, monkeypatch, flags, answers, created):
    left = ["my_op", *answers]
    monkeypatch.setattr("typer.prompt", lambda *_, **__: left.pop(0))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert created in opkit("new", *flags.split()).out
    assert left == []


def test_a_teams_cookiecutter_gets_its_defaults_and_runs_hooks_only_when_allowed(opkit, tmp_path):
    files = {
        "team/cookiecutter.json": '{"name": "x", "title": "About {{ cookiecutter.op_type }}"}',
        "team/{{cookiecutter.name}}/notes.txt": "{{ cookiecutter.title }}: {{ op.inputs[0].name }}\n",
        "team/hooks/post_gen_project.py": "open('hooked', 'w').close()\n",
    }
    write_tree(tmp_path, files)
    assert "--run-hooks" in opkit("new", "my_op", "-t", "team", status=2).err
    opkit("new", "my_op", "-t", "team", "-i", "logits", "--run-hooks")
    assert sorted(os.listdir(tmp_path / "custom/my_op")) == ["hooked", "notes.txt"]
    assert (tmp_path / "custom/my_op/notes.txt").read_text() == "About MyOp: logits\n"


def test_a_teams_cookiecutter_may_extend_a_built_in_one(opkit, tmp_path):
    readme = "team/{{cookiecutter.name}}/README.md"
    write_tree(
        tmp_path, {"team/cookiecutter.json": '{"_opkit": {"extends": "reduce"}}', readme: "{{ nothing }}"}
    )
    assert "'nothing' is undefined" in opkit("new", "my_op", "-t", "team", status=1).err
    write_tree(tmp_path, {readme: "Ours: {{ plan.reduction }}"})
    opkit("new", "my_op", "-t", "team")
    assert (tmp_path / "custom/my_op/README.md").read_text() == "Ours: sum"
    opkit("validate", "--strict")


@pytest.mark.parametrize(
    ("functions", "macro", "categories", "registered"),
    [
        ("", "add_all_modules_sources", 'set(OPS_CATEGORY_LIST\r\n  "math"\r\n)', '"math"\r\n  "fresh"\r\n)'),
        (
            "macro(add_category_subdirectory)",
            "add_modules_sources",
            'set(OP_CATEGORY_LIST "math")',
            '"math" "fresh")',
        ),
    ],
)
def test_a_checkout_keeps_its_cmake_call_and_learns_a_category_once(
    opkit, tmp_path, functions, macro, categories, registered
):
    files = {"build.sh": "", "cmake/func.cmake": functions, "cmake/variables.cmake": categories}
    write_tree(tmp_path, files | operator_files("math/old"))
    opkit("new", "one", "--category", "fresh")
    opkit("new", "two", "--category", "fresh")
    assert (tmp_path / "cmake/variables.cmake").read_bytes().endswith(registered.encode())
    assert (tmp_path / "fresh/two/CMakeLists.txt").read_text().startswith(f"{macro}(")
    assert (tmp_path / "fresh/CMakeLists.txt").exists() == ("all" in macro)
    assert not (tmp_path / "opkit.yaml").exists()


def test_a_flat_project_gets_the_files_in_its_shared_folders(opkit, tmp_path):
    variables = {"ASCEND_COMPUTE_UNIT": {"type": "STRING", "value": "ascend310p"}}
    presets = json.dumps({"configurePresets": [{"name": "default", "cacheVariables": variables}]})
    write_tree(
        tmp_path, {"CMakePresets.json": presets, "CMakeLists.txt": "", "op_host/old.cpp": definition("Old")}
    )
    opkit("new", "my_op")
    assert (tmp_path / "op_host/config/ascend310p/my_op_binary.json").is_file()
    assert (tmp_path / "CMakeLists.txt").read_text() == ""
    assert "already" in opkit("new", "old", status=1).err
    opkit("rename", "my_op", "mine")
    assert {shown["op_type"] for shown in opkit("show", ".", "--format", "json").json} == {"Old", "Mine"}
    assert 'op="mine"' in (tmp_path / "tests/test_mine.py").read_text()


@pytest.mark.parametrize("tensor", ["int32", "float16:NC1HWC0", "float16:FRACTAL_NZ"])
def test_the_reduce_template_refuses_what_it_would_get_wrong(opkit, tensor):
    result = opkit("new", "total", "-t", "reduce", "-i", f"x:{tensor}", "-o", f"y:{tensor}", status=None)
    assert result.status != 0
    assert "takes floats in plain formats" in result.err
