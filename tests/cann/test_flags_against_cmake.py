"""Each host source is compiled with the macros that CMake itself would give it."""

import json
import shlex
import shutil
import subprocess

import pytest

from opkit.actions.graph import graph_of
from opkit.actions.results import BuildError
from opkit.cann.toolchain import CannToolchain
from opkit.packaging.toolchain import BuildOptions
from tests.cann.projects import API, built_tree, operator, plan_of
from tests.trees import write_tree

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")

TOP = """cmake_minimum_required(VERSION 3.16)
project(p CXX)
add_compile_definitions(M_EVERYWHERE)
add_library(flags INTERFACE)
target_compile_definitions(flags INTERFACE M_LINKED=2)
add_library(helpers OBJECT common/helper.cpp)
target_compile_options(helpers PRIVATE -DM_LEVEL=1 -DM_HELPER)
add_library(p_opapi_obj OBJECT)
target_compile_definitions(p_opapi_obj PRIVATE M_API_ONLY M_LEVEL=2)
target_link_libraries(p_opapi_obj PRIVATE flags $<TARGET_OBJECTS:helpers>)
add_library(p_tiling_obj OBJECT)
target_compile_options(p_tiling_obj PRIVATE $<$<NOT:$<BOOL:${ENABLE_TEST}>>:-DM_TILING>)
target_link_libraries(p_tiling_obj PRIVATE $<TARGET_OBJECTS:helpers>)
add_library(cust_opapi SHARED common/entry.cpp $<TARGET_OBJECTS:p_opapi_obj>)
set_source_files_properties(common/entry.cpp PROPERTIES COMPILE_DEFINITIONS M_ONE_FILE)
add_subdirectory(math/scale)
"""
OWN = """target_sources(p_tiling_obj PRIVATE op_host/scale_tiling.cpp)
target_sources(p_opapi_obj PRIVATE op_api/aclnn_more.cpp)
"""


def macros(command):
    found = {}
    for word in (word for word in command if word.startswith(("-DM_", "-UM_"))):
        name, _, value = word[2:].partition("=")
        found[name] = (value or "1") if word.startswith("-D") else None
    return {name: value for name, value in found.items() if value}


@pytest.mark.parametrize("settings", ["", "host: {api_defines: [M_API_ONLY]}"])
def test_a_source_has_the_macros_of_its_own_target(double, tmp_path, settings):
    sources = ("common/helper.cpp", "common/entry.cpp", "math/scale/op_api/aclnn_more.cpp")
    files = {"CMakeLists.txt": TOP, "math/scale/CMakeLists.txt": OWN, "opkit.yaml": settings}
    root = write_tree(tmp_path / "tree", operator("math/scale") | dict.fromkeys(sources, "") | files)
    configure = ["cmake", "-S", root, "-B", tmp_path / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    subprocess.run(configure, check=True, capture_output=True)
    expected = {
        entry["file"].replace(str(root), "host"): macros(shlex.split(entry["command"]))
        for entry in json.loads((tmp_path / "build/compile_commands.json").read_text())
    }

    actions = graph_of(CannToolchain(plan_of(root), BuildOptions()).targets())
    compiles = [item.command for item in actions if item.name.startswith("compile ")]
    given = [(command[4], macros(command)) for command in compiles if command[4] in expected]
    assert len(expected) == 4
    assert {name for name, _ in given} == set(expected)
    assert given == [(name, expected[name]) for name, _ in given]


@pytest.mark.parametrize("target", ["p_opapi_obj", "p_tiling_obj", "graph_plugin_p_obj"])
def test_a_forced_header_also_precedes_generated_sources(double, tmp_path, target):
    top = f"""project(p)
    add_library({target} OBJECT)
    target_include_directories({target} PRIVATE deep)
    target_compile_options({target} PRIVATE -include ${{CMAKE_SOURCE_DIR}}/common/compat.h)"""
    files = {"CMakeLists.txt": top, "common/compat.h": "#include <level.h>", "deep/level.h": ""}
    root = write_tree(tmp_path, operator("math/scale") | files)
    assert API in built_tree(plan_of(root))
    write_tree(root, {"deep/level.h": "#error it was read"})
    with pytest.raises(BuildError, match="it was read"):
        built_tree(plan_of(root))
