"""Every source file is built, or named with the reason why it is not."""

import pytest

from opkit.cpu.compile.purpose import SIMULATION
from opkit.model.errors import FindingsError, ReadError
from opkit.plan.records import HostSources
from opkit.plan.single import Origin, plan_folder
from tests.plan.planning import plan, planned, plans
from tests.trees import definition, operator_files, write_tree

TWO_UNITS = ("ascend910b", "ascend310p")


def unused(root, **selection):
    return {str(item.path.relative_to(root)): item.reason for item in planned(root, **selection).unused}


def built(whole):
    return [operator.name for operator in whole.operators]


@pytest.mark.parametrize(
    "name",
    [
        "math/abs/op_host/more.CPP",
        "math/abs/op_host/more.cxx",
        "math/abs/op_host/utils/more.cpp",
        "math/abs/op_host/arch22/deep/more.cpp",
        "common/src/tiling/more.cpp",
    ],
)
def test_host_sources_that_are_easy_to_miss_are_built(tmp_path, name):
    (operator,) = plan(write_tree(tmp_path, operator_files("math/abs") | {name: ""})).operators
    assert f"host/{name}" in operator.sources.tiling + operator.support.tiling
    assert not unused(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("math/abs/op_host/plain.c", "", ".cpp, .cc and .cxx"),
        ("math/abs/op_host/old.h", "", "nothing that is built includes it"),
        ("math/abs/op_kernel/abs_v2.cpp", "", "no kernel's entry file"),
        ("math/abs/op_host/arch35/abs_tiling.cpp", "", "another compute unit"),
        ("math/abs/framework/abs_plugin.cpp", "", "framework plugin"),
        ("math/abs/op_graph/fusion_pass/pass.cpp", '#include "es_ops.h"', "fusion pass"),
        ("common/src/framework/onnx.cpp", "", "framework plugin"),
        ("math/abs/op_host/extra.cpp", f"#ifdef EXTRA\n{definition('Extra')}#endif\n", "under an #if"),
        ("math/launch/op_kernel/launch.cpp", "__global__ void k() {}", "no operator definition"),
    ],
)
def test_what_no_build_uses_is_named_by_list_and_package(opkit, tmp_path, name, text, reason):
    write_tree(tmp_path, operator_files("math/abs") | {name: text, "math/abs/tests/ut.cpp": ""})
    ((path, given),) = unused(tmp_path).items()
    assert (path, reason in given) == (name, True)
    assert opkit("package", "--format", "json").json[0]["unused"] == [{"path": name, "reason": given}]
    shown = "1 file for other compute units" if "arch35" in name else name.rpartition("/")[2]
    assert shown in opkit("list").err
    assert shown in opkit("package").err


def test_a_flat_projects_plugins_are_named(tmp_path):
    files = {"op_host/add.cpp": definition("Add"), "op_kernel/add.cpp": "", "app/main.cpp": ""}
    assert list(unused(write_tree(tmp_path, files | {"framework/tf/add.cc": ""}))) == ["framework/tf/add.cc"]


def test_an_op_impl_folder_hides_neither_its_operator_nor_its_category(tmp_path):
    files = operator_files("math/abs") | {"math/abs/op_impl/abs.py": "", "math/op_impl/notes.txt": ""}
    vendor = {"vendors/acme/op_impl/a/op_kernel/a.cpp": "", "vendors/acme/op_api/include/a.h": ""}
    assert built(plan(write_tree(tmp_path, files | vendor))) == ["abs"]
    assert not unused(tmp_path)


def test_the_ophost_layout(tmp_path):
    files = {
        "src/abs/ophost/abs_def.cpp": definition("Abs"),
        "src/abs/ophost/abs_tiling.cpp": '#include "../data.h"\n',
        "src/abs/abs.cpp": '#include "data.h"\n',
        "src/abs/data.h": "",
    }
    whole = plan(write_tree(tmp_path, files))
    assert whole.closure([whole.operators[0].kernel_entry]) == ["ascendc/abs/abs.cpp", "ascendc/abs/data.h"]
    assert whole.operators[0].sources.tiling == ("host/src/abs/ophost/abs_tiling.cpp",)


def test_list_gives_a_missing_header_as_the_reason_and_only_warns_of_a_checkout(opkit, tmp_path):
    write_tree(tmp_path, operator_files("math/abs", kernel='#include "catlass/catlass.hpp"\n'))
    assert "catlass, which is not checked out" in opkit("list").err
    write_tree(tmp_path, operator_files("math/neg", kernel='#include "gone.h"\n'))
    rows = {row["name"]: row["skipped"] for row in opkit("list", "--format", "json", status=1).json}
    assert rows["abs"] is None
    assert rows["neg"].startswith("neg.cpp:1: gone.h is not in the project")


def test_a_neighbours_faulty_source_stops_only_the_neighbour(tmp_path):
    files = {
        "opkit.yaml": "operators: {sub: {aclnn: aclnn_inner}}",
        "op_host/add.cpp": definition("Add"),
        "op_host/sub.cpp": definition("Sub"),
        "op_host/sub_tiling.cpp": '#include "gone.h"\nIMPL_OP_OPTILING(Sub).Tiling(f);\n',
        "op_host/op_api/aclnn_sub.cpp": '#include "aclnnInner_sub.h"\n',
        "op_kernel/add.cpp": "",
        "op_kernel/sub.cpp": "",
    }
    assert sorted(plan(write_tree(tmp_path, files), ops=("add",)).files) == [
        "ascendc/add/add.cpp",
        "host/op_host/add.cpp",
    ]
    write_tree(tmp_path, {"op_host/gone.h": ""})
    assert "host/op_host/op_api/aclnn_sub.cpp" in plan(tmp_path).files


def test_tiling_in_another_operators_folder_brings_that_operator(tmp_path):
    files = operator_files("image/near") | operator_files("image/far") | operator_files("image/other")
    files["image/far/op_host/far_tiling.cpp"] = (
        "IMPL_OP_OPTILING(Far).Tiling(f);\nIMPL_OP_OPTILING(Near).Tiling(f);"
    )
    files["image/other/op_host/other_tiling.cpp"] = "// IMPL_OP_OPTILING(Near).Tiling(f);"
    whole = plan(write_tree(tmp_path, files), ops=("near",))
    assert built(whole) == ["far", "near"]
    assert "host/image/far/op_host/far_tiling.cpp" in whole.operators[1].support.tiling


def test_units_share_a_package_only_if_they_share_their_host_code(opkit, tmp_path):
    write_tree(tmp_path, operator_files("math/abs", units=TWO_UNITS))
    assert [part.units for part in plans(tmp_path, units=TWO_UNITS)] == [TWO_UNITS]
    cmake = "COMPUTE_UNIT ascend910b ascend310p TILING_DIR arch22 arch20"
    tiling = {f"math/abs/op_host/{arch}/tiling.cpp": "" for arch in ("arch22", "arch20")}
    write_tree(tmp_path, operator_files("math/abs", units=TWO_UNITS, cmake=cmake) | tiling)
    for part, own, other in zip(plans(tmp_path, units=TWO_UNITS), tiling, reversed(tiling), strict=True):
        assert (f"host/{own}" in part.files, f"host/{other}" in part.files) == (True, False)
    reports = opkit("package", "-u", "ascend910b", "-u", "ascend310p", "--format", "json").json
    assert [report["compute_units"] for report in reports] == [["ascend910b"], ["ascend310p"]]
    assert len(list(tmp_path.glob("dist/*.run"))) == 2


def test_a_dependencys_tiling_for_another_unit_also_divides_the_package(tmp_path):
    files = {
        **operator_files("math/abs", units=("ascend950",)),
        **operator_files("math/neg", cmake="DEPENDENCIES abs"),
        "math/abs/op_host/arch35/tiling.cpp": "",
        "math/abs/op_host/arch22/tiling.cpp": "",
    }
    assert len(plans(write_tree(tmp_path, files), units=("ascend910b", "ascend950"))) == 2


@pytest.fixture
def grouped(tmp_path):
    files = {
        "opkit.yaml": """
groups:
  signs: [abs, neg]
  all: [signs, relu, all_again]
  all_again: [all]
unit_operators:
  ascend910b: [signs]
  Ascend310P3: [relu]
"""
    }
    for name in ("abs", "neg", "relu"):
        files |= operator_files(f"math/{name}", units=(*TWO_UNITS, "ascend950"))
    return write_tree(tmp_path, files)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({}, ["abs", "neg"]),
        ({"units": ("ascend310p",)}, ["relu"]),
        ({"units": TWO_UNITS}, ["abs", "neg", "relu"]),
        ({"units": ("ascend950",), "exclude": ("signs",)}, ["relu"]),
        ({"exclude": ("neg",)}, ["abs"]),
        ({"ops": ("all",)}, ["abs", "neg", "relu"]),
    ],
)
def test_operators_by_unit_and_by_group(grouped, selection, expected):
    assert built(plan(grouped, **selection)) == expected


def test_an_operator_that_is_not_listed_has_that_as_its_reason(grouped):
    assert [(item.name, item.reason) for item in plan(grouped).skipped] == [
        ("relu", "not listed for ascend910b in opkit.yaml")
    ]


def test_a_misspelt_name_in_the_lists_is_refused_at_its_place(grouped):
    write_tree(grouped, {"opkit.yaml": "\nunit_operators: {ascend910b: [nge]}"})
    with pytest.raises(ReadError, match=r"opkit\.yaml:2:.* no operator 'nge'"):
        plan(grouped)


def test_a_definition_is_read_with_the_headers_and_macros_of_the_trees_cmake(tmp_path):
    extra = "\n#ifdef WIDE\nthis->AICore().AddConfig(UNIT);\n#endif\n"
    files = {
        "CMakeLists.txt": "include_directories(two)\nadd_compile_definitions(WIDE)",
        "math/abs/op_host/abs_def.cpp": f'#include "tiling/unit.h"\n{definition("Abs", extra=extra)}',
        "one/tiling/unit.h": '#define UNIT "ascend310p"',
        "two/tiling/unit.h": '#define UNIT "ascend950"',
    }
    assert built(plan(write_tree(tmp_path, operator_files("math/abs") | files), units=("ascend950",))) == [
        "abs"
    ]


def test_a_second_definition_under_a_false_condition_is_named(tmp_path):
    text = f"{definition('Add')}#ifdef EXTRA\n{definition('Sub')}#endif\n"
    (warning,) = planned(write_tree(tmp_path, {"op_host/ops.cpp": text, "op_kernel/add.cpp": ""})).warnings
    assert (warning.rule, text.splitlines()[warning.location.line - 1]) == (
        "inactive-definition",
        "OP_ADD(Sub);",
    )


def cmake_project(folder, define):
    top = f"project(p)\nadd_library(optiling SHARED)\ntarget_compile_definitions(optiling PRIVATE {define})\n"
    name = folder.rsplit("/", 1)[-1]
    own = f"target_sources(optiling PRIVATE op_host/{name}_tiling.cpp)\n"
    return operator_files(folder) | {
        f"{folder}/../CMakeLists.txt": f"{top}add_subdirectory({name})\n",
        f"{folder}/CMakeLists.txt": own,
    }


def test_the_sources_that_cmake_lists_are_built_and_the_others_named(tmp_path):
    write_tree(tmp_path, cmake_project("one/abs", "ONE") | {"one/abs/op_host/stale.cpp": '#include "gone.h"'})
    whole = plan(tmp_path)
    assert whole.operators[0].sources.tiling == ("host/one/abs/op_host/abs_tiling.cpp",)
    assert whole.by_role["tiling"].defines == ("ONE",)
    assert "one/abs/op_host/stale.cpp" in unused(tmp_path)


def test_one_cmake_projects_macros_do_not_reach_anothers_sources(tmp_path):
    whole = plan(write_tree(tmp_path, cmake_project("one/abs", "ONE") | cmake_project("two/neg", "TWO")))
    given = whole.source_options["tiling"]
    assert "tiling" not in whole.by_role
    assert [given[op.sources.tiling[0]] for op in whole.operators] == [("-DONE",), ("-DTWO",)]


def test_many_operators_give_the_same_plan_on_any_number_of_cores(tmp_path, monkeypatch):
    files = {"inc/deep/shared.h": "", "math/common/op_kernel/base.h": ""}
    for index in range(90):
        kernel = '#include "shared.h"\n#include "base.h"\n#include "../op_host/own.h"\n'
        files |= operator_files(f"math/op{index}", kernel=kernel) | {
            f"math/op{index}/op_host/own.h": f"{index}"
        }
    write_tree(tmp_path, files)
    # Other threads, such as those of a parallel test run, keep opkit from forking.
    monkeypatch.setattr("threading.active_count", lambda: 1)
    results = []
    for cores in ({0}, {0, 1, 2}):
        monkeypatch.setattr("os.sched_getaffinity", lambda _, cores=cores: cores)
        results.append(plan(tmp_path).to_json())
    assert results[0] == results[1]


def test_cmake_asks_the_toolkit_that_builds_which_files_it_has(tmp_path):
    root = write_tree(tmp_path / "tree", operator_files("math/abs"))
    condition = "EXISTS ${ASCEND_CANN_PACKAGE_PATH}/opp/new.h"
    write_tree(root, {"CMakeLists.txt": f"if({condition})\nadd_compile_options(-DNEW -std=c++11)\nendif()"})
    with pytest.raises(FindingsError, match="depends on whether there is"):
        plan(root)
    assert not plan(root, toolkit=write_tree(tmp_path / "old", {"opp/old.h": ""})).by_role
    given = plan(root, toolkit=write_tree(tmp_path / "new", {"opp/new.h": ""})).by_role["tiling"]
    assert (given.defines, given.options) == (("NEW",), ("-std=c++17",))


@pytest.mark.parametrize("path", ["math/abs", "copied/from/abs"])
def test_a_dependency_by_its_path(tmp_path, path):
    files = operator_files("math/abs") | operator_files("nn/neg")
    files["nn/neg/op_host/CMakeLists.txt"] = f"set(neg_depends {path} PARENT_SCOPE)"
    assert built(plan(write_tree(tmp_path, files), ops=("neg",))) == ["abs", "neg"]


def test_a_definition_is_read_with_its_units_macros_or_refused(tmp_path):
    extra = '\n#ifdef NEW\nthis->Attr("fast").AttrType(OPTIONAL).Bool(true);\n#endif\n'
    cmake = 'if(ASCEND_COMPUTE_UNIT STREQUAL "ascend310p")\nadd_compile_definitions(NEW)\nendif()'
    write_tree(tmp_path, operator_files("math/abs", TWO_UNITS, extra) | {"CMakeLists.txt": cmake})
    signatures = [plan(tmp_path, units=(unit,)).operators[0].signature for unit in TWO_UNITS]
    assert [len(signature.attributes) for signature in signatures] == [0, 1]
    with pytest.raises(FindingsError, match="tests NEW, which differs between ascend910b and ascend310p"):
        plans(tmp_path, units=TWO_UNITS)


def test_launch_kernels_outside_any_operator_folder_are_named(tmp_path):
    files = {
        "CMakeLists.txt": "file(GLOB ALL kernels/*.cpp)\nascendc_library(k SHARED ${ALL})",
        "kernels/a.cpp": "",
    }
    assert list(unused(write_tree(tmp_path, operator_files("math/abs") | files))) == ["kernels/a.cpp"]


def test_a_cpu_run_does_without_the_shared_sources_of_a_missing_checkout(tmp_path):
    top = """project(p)
    set(BASE ${CMAKE_SOURCE_DIR}/third_party/opbase)
    FetchContent_Declare(opbase GIT_REPOSITORY https://example.org/opbase.git GIT_TAG v1 SOURCE_DIR ${BASE})
    file(GLOB FOUND ${BASE}/src/*.cpp)
    add_library(optiling SHARED ${FOUND} common/own.cpp)"""
    write_tree(tmp_path, operator_files("math/abs") | {"CMakeLists.txt": top, "common/own.cpp": ""})
    (operator,) = plan_folder(
        Origin(tmp_path / "math/abs", "ascend910b", root=tmp_path), SIMULATION
    ).operators
    assert operator.support.tiling == ("host/common/own.cpp",)
    with pytest.raises(FindingsError) as refusal:
        plan(tmp_path)
    assert [item.rule for item in refusal.value.findings] == ["missing-checkout"]


@pytest.mark.parametrize("listing", ["CMakeLists.txt", "mc2/3rd/CMakeLists.txt"])
def test_a_copy_that_lends_its_tiling_does_not_replace_canns_operator(tmp_path, listing):
    top = """project(p)
    add_library(op_host_aclnn SHARED)
    add_library(optiling SHARED)
    add_library(cust_opapi SHARED)
    add_subdirectory(math/abs)
    """
    files = {
        "CMakeLists.txt": top,
        "math/abs/CMakeLists.txt": "set(abs_depends mc2/3rd PARENT_SCOPE)",
        "mc2/3rd/mm/CMakeLists.txt": "target_sources(cust_opapi PRIVATE op_api/aclnn_mm.cpp)",
        "mc2/3rd/mm/op_api/aclnn_mm.cpp": "",
        "mc2/3rd/mm/op_host/lent.cpp": "",
    }
    host = "${CMAKE_SOURCE_DIR}/mc2/3rd/mm/op_host"
    files[listing] = (
        files.get(listing, "") + f"target_sources(optiling PRIVATE {host}/mm_def.cpp {host}/lent.cpp)"
    )
    whole = plan(write_tree(tmp_path, operator_files("math/abs") | operator_files("mc2/3rd/mm") | files))
    assert built(whole) == ["abs"]
    assert "only its tiling" in whole.skipped[0].reason
    assert whole.operators[0].support == HostSources(tiling=("host/mc2/3rd/mm/op_host/lent.cpp",))


def test_the_template_of_a_tree_within_a_repository_is_not_packaged(tmp_path):
    files = (
        operator_files("csrc/moe/abs")
        | operator_files("csrc/scripts/template/add")
        | operator_files("own/scripts/neg")
    )
    write_tree(tmp_path, files | {"csrc/build.sh": "", "csrc/cmake/func.cmake": ""})
    assert built(plan(tmp_path)) == ["abs", "neg"]
    assert built(plan(tmp_path, ops=("add",))) == ["add"]
