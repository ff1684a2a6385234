import os
from pathlib import Path

import pytest

from opkit.model.errors import ReadError, UsageError
from opkit.read.project import open_project, project_of
from tests.trees import definition, operator_files, write_tree


def operators(root):
    project = open_project(root)
    found = (operator for folder in project.folders for operator in project.read(folder).core_operators)
    return [(op.folder.area, op.folder.category, op.name, op.op_type) for op in found]


def test_categories_at_any_depth(tmp_path):
    for folder in ("math/abs", "nn/act/gelu", "experimental/math/abs", "examples/demo", "tests/ut/x"):
        write_tree(tmp_path, operator_files(folder))
    assert operators(tmp_path) == [
        ("examples", "examples", "demo", "Demo"),
        ("experimental", "math", "abs", "Abs"),
        ("", "math", "abs", "Abs"),
        ("", "nn/act", "gelu", "Gelu"),
    ]


def test_the_type_comes_from_the_definition(tmp_path):
    write_tree(tmp_path, {"loss/kl_div_v2/op_host/kl_div_v2_def.cpp": definition("KLDivV2")})
    assert operators(tmp_path) == [("", "loss", "kl_div_v2", "KLDivV2")]


def test_flat_msopgen_project(tmp_path):
    write_tree(
        tmp_path, {"op_host/add_custom.cpp": definition("AddCustom"), "op_host/b.cpp": definition("Sub")}
    )
    assert operators(tmp_path) == [("", "", "add_custom", "AddCustom"), ("", "", "sub", "Sub")]


def test_several_operators_in_a_folder_and_in_a_file(tmp_path):
    write_tree(tmp_path, {"kernels/bev/op_host/bev.cpp": definition("BEVPool") + definition("BEVPoolGrad")})
    assert [name for _, _, name, _ in operators(tmp_path)] == ["bev_pool", "bev_pool_grad"]


def test_links_loops_and_copies_add_nothing(tmp_path):
    write_tree(tmp_path, operator_files("数学 a/abs") | operator_files("env/x/abs") | {"env/pyvenv.cfg": ""})
    os.symlink(tmp_path, tmp_path / "数学 a/up")
    os.symlink("loop", tmp_path / "loop")
    os.symlink("数学 a", tmp_path / "alias")
    assert operators(tmp_path) == [("", "数学 a", "abs", "Abs")]


def test_a_linked_operator_from_elsewhere_is_found(tmp_path):
    write_tree(tmp_path, operator_files("elsewhere/abs") | {"project/math/.keep": ""})
    os.symlink(tmp_path / "elsewhere/abs", tmp_path / "project/math/abs")
    assert operators(tmp_path / "project") == [("", "math", "abs", "Abs")]


def test_folders_past_the_depth_limit_are_refused(tmp_path):
    (tmp_path / "/".join("d" * 40)).mkdir(parents=True)
    with pytest.raises(ReadError, match="limit of 32"):
        operators(tmp_path)


def test_the_root_is_found_from_inside(tmp_path, monkeypatch):
    write_tree(tmp_path, operator_files("math/abs") | {"opkit.yaml": "version: 1\n"})
    monkeypatch.chdir(tmp_path / "math/abs/op_host")
    assert open_project().root == tmp_path


def test_a_file_leads_to_its_own_folder_only(tmp_path):
    unit_test = "math/abs/tests/ut/op_host/test_abs.cpp"
    write_tree(
        tmp_path, operator_files("math/abs") | operator_files("math/neg") | {"opkit.yaml": "", unit_test: ""}
    )
    for name in ("math/abs/op_host/abs_def.cpp", "math/abs/CMakeLists.txt", unit_test):
        project = project_of(tmp_path / name)
        assert [folder.path.name for folder in project.folders_under(tmp_path / name)] == ["abs"]
        assert "folders" not in vars(project)


def test_an_unknown_name_offers_the_nearest(tmp_path):
    project = open_project(write_tree(tmp_path, operator_files("math/soft_plus")))
    assert project.operators_named("SoftPlus") == project.operators_named("soft_plus")
    with pytest.raises(UsageError, match=r"Did you mean .*soft_plus"):
        project.operators_named("soft_plsu")


@pytest.mark.parametrize(
    ("content", "cause"),
    [("// to do\n", "registers no operator"), (definition("Abs").encode("utf-16"), "UTF-")],
)
def test_a_definition_that_gives_nothing_is_reported(tmp_path, content, cause):
    project = open_project(write_tree(tmp_path, {"math/abs/op_host/abs_def.cpp": content}))
    (error,) = project.read_errors(project.folders)
    assert cause in error.message + error.hint


@pytest.mark.parametrize("place", ["op_host", "op_kernel", "op_host/config/ascend910b"])
def test_without_a_mark_the_root_is_not_a_part_of_an_operator(tmp_path, monkeypatch, place):
    write_tree(tmp_path, operator_files("math/abs") | {"math/abs/op_host/config/ascend910b/a.json": ""})
    monkeypatch.chdir(tmp_path / "math/abs" / place)
    assert open_project().root == project_of(Path("a.json")).root == tmp_path / "math/abs"


def test_an_unrelated_cmake_project_is_not_the_root(tmp_path, monkeypatch):
    files = {"CMakePresets.json": "// not JSON", "build.sh": "", "cmake/a.cmake": "", "ops/.keep": ""}
    monkeypatch.chdir(write_tree(tmp_path, files) / "ops")
    assert open_project().root == tmp_path / "ops"
    assert open_project(tmp_path).config.vendor == "customize"


def test_running_cmake_among_the_sources_hides_no_operator(tmp_path):
    files = operator_files("math/abs") | operator_files("out/math/abs")
    write_tree(tmp_path, files | {"math/abs/CMakeCache.txt": "", "out/CMakeCache.txt": ""})
    assert operators(tmp_path) == [("", "math", "abs", "Abs")]


def test_a_declaration_behind_a_broken_link_is_reported(tmp_path):
    write_tree(tmp_path, {"math/abs/op_host/abs_def.cpp": definition("Abs")})
    os.symlink("gone", tmp_path / "math/abs/CMakeLists.txt")
    project = open_project(tmp_path)
    assert [error.location.path.name for error in project.read_errors(project.folders)] == ["CMakeLists.txt"]
