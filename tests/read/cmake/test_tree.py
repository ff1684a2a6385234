import json
from pathlib import Path

import pytest

from opkit.model.errors import ReadError
from opkit.model.project import Folder
from opkit.model.targets import TOOLKIT, SourceRole, Targets
from opkit.read.kernel_settings import kernel_options
from opkit.read.project import Project
from tests.trees import definition, operator_files, write_tree

UNIT = "ascend910b"
OWN = "math/abs/op_host/CMakeLists.txt"
ROOT = """cmake_minimum_required(VERSION 3.16)
project(ops)
include(cmake/func.cmake)
{}
file(GLOB NAMES RELATIVE ${{CMAKE_SOURCE_DIR}}/math ${{CMAKE_SOURCE_DIR}}/math/*)
foreach(NAME ${{NAMES}})
  set(OP_DIR ${{CMAKE_SOURCE_DIR}}/math/${{NAME}})
  add_subdirectory(${{OP_DIR}}/op_host)
endforeach()
"""
FUNCTIONS = """add_library(flags INTERFACE)
target_include_directories(flags INTERFACE $<BUILD_INTERFACE:${CMAKE_SOURCE_DIR}/utils/inc> $ENV{ELSEWHERE})
target_compile_options(flags INTERFACE -Wall -O2 $<$<COMPILE_LANGUAGE:CXX>:-std=c++17>
  $<$<CONFIG:Debug>:-DSLOW>
  $<IF:$<VERSION_GREATER:${CMAKE_C_COMPILER_VERSION},5>,-fstack-protector-strong,-fstack-protector-all>)
function(add_tiling_modules)
  if(NOT TARGET host_tiling_obj)
    add_library(host_tiling_obj OBJECT common/src/log.cpp)
    target_include_directories(host_tiling_obj PRIVATE common/inc ${ASCEND_CANN_PACKAGE_PATH}/pkg_inc)
    target_compile_definitions(host_tiling_obj PRIVATE NAME="tiling")
    target_link_libraries(host_tiling_obj PRIVATE flags -Wl,--as-needed platform)
  endif()
endfunction()
macro(add_modules_sources)
  add_tiling_modules()
  file(GLOB FOUND ${OP_DIR}/op_host/*_tiling.cpp)
  target_sources(host_tiling_obj PRIVATE ${FOUND})
endmacro()
"""


def tree(root, own="add_modules_sources()", shared="", below="", **more):
    files = operator_files("math/abs", units=(UNIT, "ascend950")) | {
        "CMakeLists.txt": ROOT.format(shared),
        "cmake/func.cmake": FUNCTIONS,
        "math/abs/CMakeLists.txt": "",
        "common/inc/a.h": "",
        "utils/inc/b.h": "",
        "math/abs/op_host/abs_tiling.cpp": "",
        OWN: own,
    }
    write_tree(root / below, files | more)
    return Project(root), Folder(root / below / "math/abs", "math")


def operator(project):
    (found,) = project.operators_named("abs")
    return found


def options(project, unit=UNIT):
    return kernel_options(project, operator(project), unit).compile_options


@pytest.fixture(autouse=True)
def no_checkouts(monkeypatch):
    monkeypatch.delenv("OPKIT_CHECKOUTS", raising=False)


def test_options_are_computed(tmp_path):
    own = """math(EXPR N "${N} * 8")
    option(FAST "" ON)
    if(FAST AND 9.0 VERSION_GREATER 8.1 AND ASCEND_COMPUTE_UNIT MATCHES "9[0-9]+b")
      set(MORE -DFAST)
    endif()
    tile(${N} ${MORE})"""
    shared = """set(N 8)
    function(tile size)
      add_ops_compile_options(OP_NAME Abs OPTIONS -DTILE=${size} ${ARGN})
    endfunction()
    add_ops_compile_options(ALL OPTIONS -DEVERY)"""
    project, _ = tree(tmp_path, own, shared)
    assert options(project) == ("-DEVERY", "-DTILE=64", "-DFAST")
    assert options(project, "ascend950") == ("-DEVERY", "-DTILE=64")


def test_variables_of_the_files_above_and_of_presets(tmp_path):
    presets = [
        {"name": "base", "cacheVariables": {"FIRST": "neg", "ASCEND_COMPUTE_UNIT": UNIT}},
        {"name": "default", "inherits": "base"},
    ]
    files = {"CMakePresets.json": json.dumps({"configurePresets": presets})}
    project, _ = tree(
        tmp_path, "add_modules_sources(DEPENDENCIES ${FIRST} ${NEXT})", "set(NEXT sign)", **files
    )
    assert operator(project).declaration.dependencies == ("neg", "sign")


@pytest.mark.parametrize(
    "own",
    [
        "execute_process(COMMAND nproc OUTPUT_VARIABLE N)\nadd_ops_compile_options(Abs OPTIONS -DN=${N})",
        "if(DEFINED ENV{FAST})\nadd_ops_compile_options(Abs OPTIONS -DFAST)\nendif()",
        "\nadd_modules_sources(HOSTNAME a $ENV{MORE})",
        "\nset(abs_depends $ENV{MORE})",
        "\nif($ENV{INNER})\ntarget_sources(op_host_aclnnInner PRIVATE abs_def.cpp)\nendif()",
    ],
)
def test_an_unknown_value_that_counts_is_a_located_error(tmp_path, own):
    project, folder = tree(tmp_path, own)
    (error,) = project.read(folder).diagnostics
    assert error.location[:2] == (tmp_path / OWN, 2)
    assert "depends on" in error.message
    assert error.hint


def test_an_unknown_value_that_does_not_count_is_no_error(tmp_path):
    own = (
        "execute_process(COMMAND id OUTPUT_VARIABLE WHO)\nadd_modules_sources(HOSTNAME ${WHO} DEPENDENCIES a)"
    )
    assert operator(tree(tmp_path, own)[0]).declaration.dependencies == ("a",)


def test_an_error_for_one_unit_spares_the_others(tmp_path):
    own = "if(ASCEND_COMPUTE_UNIT STREQUAL ascend950)\nadd_ops_compile_options(Abs OPTIONS $ENV{X})\nendif()"
    project, folder = tree(tmp_path, own)
    assert options(project) == ()
    project.cmake.of_folder(folder, UNIT)
    with pytest.raises(ReadError, match="environment variable X"):
        project.cmake.of_folder(folder, "ascend950")


@pytest.mark.parametrize(
    ("own", "shared", "aclnn_type"),
    [
        ("target_sources(op_host_aclnnInner PRIVATE abs_def.cpp)", "", "aclnn_inner"),
        ("add_mc2_modules_sources(OPTYPE abs ACLNNTYPE aclnn_inner)", "", "aclnn_inner"),
        (
            "target_sources(op_host_aclnnExc PRIVATE abs_def.cpp)\nadd_modules_sources(ACLNNTYPE aclnn)",
            "",
            "aclnn_exclude",
        ),
        ("", f"target_sources(op_host_aclnnInner PRIVATE {Path(OWN).parent}/abs_def.cpp)", "aclnn_inner"),
        ("", "set(ENV{OPS_PROJECT_NAME} aclnnInner)", "aclnn_inner"),
        ("opbuild(OPS_SRC abs_def.cpp PROJECT_NAME aclnnInner)", "", "aclnn_inner"),
        ("npu_op_code_gen(SRC abs_def.cpp OPTIONS OPS_ACLNN_GEN 0)", "", "aclnn_exclude"),
    ],
)
def test_aclnn_types(tmp_path, own, shared, aclnn_type):
    assert operator(tree(tmp_path, own, shared)[0]).aclnn_type == aclnn_type


def test_a_flat_project(tmp_path):
    files = {
        "build.sh": "#!/bin/sh\nexport OPS_PROJECT_NAME=aclnnInner\n",
        "CMakeLists.txt": "project(opp)\nfind_package(ASC REQUIRED)\nadd_subdirectory(op_host)",
        "op_host/CMakeLists.txt": "aux_source_directory(. ALL)\nadd_definitions(-DNEW)\n"
        "npu_op_library(host TILING ${ALL})",
        "op_host/abs.cpp": definition("Abs"),
    }
    project, folder = Project(write_tree(tmp_path, files)), Folder(tmp_path, "")
    assert operator(project).aclnn_type == "aclnn_inner"
    shared = project.cmake.shared(folder, UNIT)[SourceRole.TILING]
    assert (shared.defines, shared.sources) == (("NEW",), ())
    assert project.cmake.of_folder(folder, UNIT)[SourceRole.TILING].sources == (tmp_path / "op_host/abs.cpp",)


@pytest.mark.parametrize(
    ("own", "shared"),
    [
        ("set(abs_depends math/neg PARENT_SCOPE)", ""),
        ('set(abs_depends math/neg CACHE INTERNAL "")', ""),
        ("list(APPEND ${NAME}_depends math/neg)", ""),
        ("", "set(abs_depends math/neg)"),
    ],
)
def test_the_depends_variable(tmp_path, own, shared):
    assert operator(tree(tmp_path, own, shared)[0]).declaration.dependencies == ("math/neg",)


@pytest.mark.parametrize("below", ["", "csrc/npu"])
def test_what_each_role_gets(tmp_path, below):
    own = """add_modules_sources()
    target_include_directories(host_tiling_obj PRIVATE ../op_kernel)
    target_compile_options(host_tiling_obj PRIVATE -Werror -fpermissive -DOWN=1)"""
    project, folder = tree(tmp_path, own, "add_compile_options(-include${CMAKE_SOURCE_DIR}/c.h)", below)
    top = project.cmake.top(folder)
    assert top == tmp_path / below
    shared = project.cmake.shared(folder, UNIT)[SourceRole.TILING]
    assert shared.sources == (top / "common/src/log.cpp",)
    assert shared.include_folders == (top / "common/inc", Path(TOOLKIT, "pkg_inc"), top / "utils/inc")
    assert shared.defines == ('NAME="tiling"',)
    assert shared.options == ("-std=c++17", "-include", f"{top}/c.h")
    assert shared.libraries == ("platform",)
    added = project.cmake.of_folder(folder, UNIT)[SourceRole.TILING]
    assert added.sources == (folder.path / "op_host/abs_tiling.cpp",)
    assert added.include_folders == (folder.path / "op_kernel",)
    assert (added.defines, added.options) == (("OWN=1",), ("-fpermissive",))


def test_one_folder_does_not_change_what_another_gets(tmp_path):
    other = operator_files("math/neg") | {"math/neg/op_host/CMakeLists.txt": "add_modules_sources()"}
    project, folder = tree(tmp_path, "target_compile_definitions(flags INTERFACE ABS)", **other)
    assert project.cmake.of_folder(folder, UNIT)[SourceRole.TILING].defines == ("ABS",)
    assert (
        project.cmake.of_folder(Folder(tmp_path / "math/neg", "math"), UNIT)[SourceRole.TILING].defines == ()
    )


def test_a_stand_in_for_canns_library_is_not_compiled_in(tmp_path):
    shared = "add_library(cust_opapi SHARED common/a.cpp)\nadd_library(opapi SHARED common/stub.cpp)"
    project, folder = tree(tmp_path, shared=shared)
    assert project.cmake.shared(folder, UNIT)[SourceRole.API].sources == (tmp_path / "common/a.cpp",)


def test_canns_library_is_linked_in_the_place_of_its_stand_in(tmp_path):
    shared = """add_library(cust_opapi SHARED)
    add_library(stub SHARED common/stub.cpp)
    set_target_properties(stub PROPERTIES OUTPUT_NAME opapi_math)
    target_link_libraries(cust_opapi PRIVATE stub)"""
    project, folder = tree(tmp_path, shared=shared)
    target = project.cmake.shared(folder, UNIT)[SourceRole.API]
    assert (target.sources, target.libraries) == ((), ("opapi_math",))


def test_an_unknown_define_is_refused(tmp_path):
    project, folder = tree(tmp_path, shared="if($ENV{SAFE})\nadd_definitions(-DSAFE)\nendif()")
    with pytest.raises(ReadError, match=r"CMakeLists.txt:4:1: .*SAFE"):
        project.cmake.shared(folder, UNIT)


@pytest.mark.parametrize("named_by", ["variable", "include_folders", ""])
def test_a_checkout_is_seen_at_its_place(tmp_path, monkeypatch, named_by):
    shared = """set(BASE ${CMAKE_SOURCE_DIR}/third_party/base)
    FetchContent_Declare(base GIT_REPOSITORY https://example.org/base.git GIT_TAG v1 SOURCE_DIR ${BASE})
    file(GLOB FOUND ${BASE}/src/*.cpp)
    add_library(base_objs OBJECT ${FOUND})
    add_library(optiling SHARED $<TARGET_OBJECTS:base_objs>)"""
    own = """if(EXISTS ${BASE}/src)
      add_ops_compile_options(Abs OPTIONS -I${BASE}/src -I ../lib -I$ENV{MORE} -I${UNSET} -DAFTER)
    endif()"""
    base = place = tmp_path / "tree/third_party/base"
    if named_by:
        base = write_tree(tmp_path / "checkouts/base", {"src/a.cpp": ""})
    if named_by == "variable":
        monkeypatch.setenv("OPKIT_CHECKOUTS", str(base.parent))
    # The project's own folder of that name is no checkout.
    folders = "own/base" + ", ../checkouts/base/src" * (named_by == "include_folders")
    write_tree(tmp_path / "tree", {"opkit.yaml": f"include_folders: [{folders}]", "own/base/a.h": ""})
    project, folder = tree(tmp_path / "tree", own, shared)
    targets = project.cmake.shared(folder, UNIT)
    assert [checkout[:4] for checkout in targets.checkouts] == [
        ("base", place, "https://example.org/base.git", "v1")
    ]
    assert targets[SourceRole.TILING].sources[-1] == base / ("src/a.cpp" if named_by else "src/*.cpp")
    assert options(project) == (f"-I{base}/src", f"-I{folder.path}/lib", "-I", "-DAFTER")


def test_launch_kernels(tmp_path):
    project, folder = tree(
        tmp_path, shared="ascendc_library(k STATIC math/abs/op_kernel/abs.cpp other/k.cpp)"
    )
    assert project.cmake.launch_kernels(UNIT) == [folder.path / "op_kernel/abs.cpp", tmp_path / "other/k.cpp"]


def test_a_tree_without_cmake(tmp_path):
    project, folder = Project(write_tree(tmp_path, {"a/op_host/a.cpp": ""})), Folder(tmp_path / "a", "")
    assert project.cmake.shared(folder, UNIT) == project.cmake.of_folder(folder, UNIT) == Targets()
    assert project.cmake.top(folder) == tmp_path


def test_the_toolkit_has_the_headers_of_the_newest_release(tmp_path):
    shared = "if(EXISTS $ENV{ASCEND_HOME_PATH}/include/register/op_def.h)\nadd_definitions(-DNEW)\nendif()"
    project, folder = tree(tmp_path, shared=shared)
    assert "NEW" in project.cmake.shared(folder, UNIT)[SourceRole.TILING].defines


GLOBBING = "file(GLOB FOUND ${CMAKE_SOURCE_DIR}/common/[ab].cpp)\nadd_library(optiling SHARED ${FOUND})"


@pytest.mark.parametrize("name", ["[old] ops", "what?", "项目 (1)"])
def test_the_trees_own_path_is_no_pattern(tmp_path, name):
    root = write_tree(tmp_path / name, {"common/a.cpp": "", "common/c.cpp": ""})
    project, folder = tree(root, shared=GLOBBING)
    assert project.cmake.shared(folder, UNIT)[SourceRole.TILING].sources[1:] == (root / "common/a.cpp",)


@pytest.mark.parametrize("name", ["a;b", "a[b"])
def test_a_path_that_cmake_cannot_list_is_refused(tmp_path, name):
    project, folder = tree(tmp_path / name, shared=GLOBBING)
    with pytest.raises(ReadError, match="cannot hold this folder's path"):
        project.cmake.shared(folder, UNIT)


@pytest.mark.parametrize(
    "search",
    [
        "NAMES ops_base PATHS ${CANN} PATH_SUFFIXES lib64",
        "NAME ops_base PATHS ${CANN}/${CMAKE_SYSTEM_PROCESSOR}-linux/lib64 NO_CMAKE_SYSTEM_PATH",
        "ops_base ${CANN}/lib64",
    ],
)
def test_an_imported_library_is_linked_by_its_files_name(tmp_path, search):
    shared = f"""set(CANN $ENV{{ASCEND_HOME_PATH}})
    find_library(FOUND {search})
    get_filename_component(FOUND ${{FOUND}} REALPATH)
    add_library(opsbase SHARED IMPORTED)
    set_target_properties(opsbase PROPERTIES IMPORTED_LOCATION ${{FOUND}})
    add_library(cust_opapi SHARED)
    target_link_libraries(cust_opapi PRIVATE opsbase)"""
    project, folder = tree(tmp_path, shared=shared)
    assert project.cmake.shared(folder, UNIT)[SourceRole.API].libraries == ("ops_base",)


def test_a_relative_source_after_a_generator_expression_starts_at_its_folder(tmp_path):
    shared = "add_library(optiling SHARED $<$<CONFIG:Debug>:a.cpp b.cpp> common/src/more.cpp)"
    project, folder = tree(tmp_path, shared=shared)
    sources = project.cmake.shared(folder, UNIT)[SourceRole.TILING].sources
    assert set(sources) == {tmp_path / "common/src/log.cpp", tmp_path / "common/src/more.cpp"}
