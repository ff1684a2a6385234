import pytest

from opkit.model.project import Folder
from opkit.model.targets import SourceRole
from opkit.read.project import Project
from tests.trees import write_tree

TARGETS = """project(ops)
include(cmake/func.cmake)
add_library(op_host_aclnn SHARED)
add_library(optiling SHARED)
add_library(opsproto SHARED)
add_subdirectory(moe/my_op/op_host)
"""
MACRO = """macro(add_modules_sources)
  target_sources(optiling PRIVATE my_op_tiling.cpp)
  target_sources(opsproto PRIVATE my_op_infershape.cpp)
endmacro()
"""


@pytest.mark.parametrize("functions", ["", MACRO])
def test_a_tree_with_targets_builds_all_of_a_new_operator(opkit, tmp_path, functions):
    files = {
        "CMakeLists.txt": TARGETS,
        "cmake/func.cmake": functions,
        "cmake/variables.cmake": "set(OPS_CATEGORY_LIST a)",
    }
    top = write_tree(tmp_path / "csrc", files)
    opkit("new", "my_op", "--category", "csrc/moe")
    folder = top / "moe/my_op"
    assert not any("add_all_modules" in path.read_text() for path in folder.rglob("CMakeLists.txt"))
    assert ("add_modules_sources(" in (folder / "op_host/CMakeLists.txt").read_text()) == bool(functions)
    assert all((top / name).read_text() == text for name, text in files.items())
    added = Project(tmp_path).cmake.of_folder(Folder(folder, "csrc/moe"), "ascend910b")
    assert {role: [path.name for path in target.sources] for role, target in added.roles.items()} == {
        SourceRole.DEFINITION: ["my_op_def.cpp"],
        SourceRole.TILING: ["my_op_tiling.cpp"],
        SourceRole.INFERENCE: ["my_op_infershape.cpp"],
    }


def test_a_project_with_no_call_for_operators_gets_none(opkit, tmp_path):
    write_tree(tmp_path, {"CMakeLists.txt": "project(ops)\nfile(GLOB ALL kernels/*/op_host/*.cpp)"})
    opkit("new", "my_op", "--category", "kernels")
    assert not list((tmp_path / "kernels").rglob("CMakeLists.txt"))
