"""The `cann` toolchain. Cases that take `any_toolkit` also run on a real toolkit."""

import json
import shutil
import subprocess
import sys
from io import BytesIO

import pytest
from elftools.elf.elffile import ELFFile

from opkit.cann.toolkit import find_toolkit
from opkit.packaging.format.package import write_tree as write_vendor
from tests.cann.projects import API, HOST, TBE, TILING, binaries, kernel, operator, tiling
from tests.doubles.toolkit import calls
from tests.trees import definition, write_tree


def elf(content):
    return ELFFile(BytesIO(content))


def exported(content):
    return {
        symbol.name
        for symbol in elf(content).get_section_by_name(".dynsym").iter_symbols()
        if symbol["st_value"]
    }


def test_the_vendor_tree_is_complete_and_a_second_build_runs_nothing(any_toolkit, project, package):
    built = package()
    tree = built.tree
    assert built.path.name == f"customize-cann-ascend910b-{HOST}.run"
    assert tree.keys() >= {
        API,
        "op_api/include/aclnn_scale.h",
        "op_proto/inc/shift_proto.h",
        f"op_proto/lib/linux/{HOST}/libcust_opsproto_rt2.0.so",
        f"{TBE}/config/ascend910b/aic-ascend910b-ops-info.json",
        f"{TBE}/customize_impl/dynamic/scale.py",
        f"{TBE}/customize_impl/ascendc/scale/factor.h",
        f"{TBE}/kernel/config/ascend910b/shift.json",
    }
    assert tree[f"{TBE}/op_tiling/liboptiling.so"] == tree[TILING]
    assert tree["version.info"].decode() == f"custom_opp_compiler_version={find_toolkit().compiler_version}\n"
    assert exported(tree[API]) >= {"aclnnScale", "aclnnShift"}
    index = json.loads(tree[f"{TBE}/kernel/config/ascend910b/binary_info_config.json"])
    paths = [entry["binPath"] for name in ("Scale", "Shift") for entry in index[name]["binaryList"]]
    assert len(paths) == 4 and all(tree[f"{TBE}/kernel/{path}"] for path in paths)

    first = built.path.read_bytes()
    again = package()
    assert again.reasons == {} and again.path.read_bytes() == first


def test_a_failed_kernel_fails_the_build_with_its_log_and_leaves_no_package(any_toolkit, project, opkit):
    write_tree(project, {"nn/shift/op_kernel/shift.cpp": kernel("shift", "#error no such luck")})
    error = opkit("package", status=1).err
    assert "kernel Shift_" in error and "no such luck" in error
    assert "nn/shift/op_kernel/shift.cpp:2:" in error
    assert not (project / "dist").exists()


def test_a_binary_that_does_not_match_its_description_fails(double, project, opkit):
    write_tree(project, {"math/scale/op_kernel/factor.h": "// DAMAGE\n"})
    assert "SHA-256" in opkit("package", status=1).err


def test_keep_going_reports_every_failure_and_keeps_the_rest(double, project, opkit, package):
    broken = {
        "math/scale/op_kernel/factor.h": "#error first\n",
        "nn/shift/op_host/shift_infershape.cpp": "second\n",
    }
    write_tree(project, {**broken, "nn/shift/op_kernel/shift.cpp": kernel("shift", "// kept")})
    error = opkit("package", "--keep-going", "-j1", status=1).err
    assert "3 actions failed" in error and "nn/shift/op_host/shift_infershape.cpp:1:" in error
    write_tree(project, dict.fromkeys(broken, "// mended\n"))
    assert not package().ran("kernel Shift")


def test_op_build_reading_a_definition_differently_stops_the_build(double, project, opkit):
    text = (double / "tools/opbuild/op_build").read_text()
    other = shutil.copytree(double, project / ".other", symlinks=True)
    (other / "tools/opbuild/op_build").write_text(
        text.replace("precision_reduce.flag=true", "precision_reduce.flag=false")
    )
    error = opkit("package", "--toolkit", other, "--ops", "shift", status=1).err
    assert "precision_reduce.flag: op_build has 'false', opkit has 'true'" in error


def test_each_unit_gets_its_own_kernels_and_options(double, tmp_path, package):
    units = ("ascend910b", "ascend310p")
    flag = '-DTEXT="it\'s\\ 好"'
    cmake = (
        "add_all_modules_sources(OPTYPE scale ACLNNTYPE aclnn)\n"
        "add_kernel_sources(COMPUTE_UNITS ascend310p KERNEL_SRC old/entry.cpp"
        " AUTO_SYNC false SIMPLIFIED_KEY 1)\n"
    )
    files = {
        **operator("math/scale", units=units),
        "math/scale/CMakeLists.txt": cmake,
        # The adapter would take the included file for the entry.
        "math/scale/op_kernel/old/entry.cpp": '// older chip\n#include "../scale.cpp"\n',
        "opkit.yaml": json.dumps({"version": 1, "operators": {"scale": {"compile_options": [flag]}}}),
    }
    write_tree(tmp_path, files)
    tree = package("-u", ",".join(units)).tree
    for binary in binaries(tree, "scale"):
        assert "older chip" not in binary["source"] and binary["auto_sync"] and binary["flags"] == [flag]
    older = binaries(tree, "scale", "ascend310p")
    assert len(older) == 2 and "older chip" in older[0]["source"] and not older[0]["auto_sync"]
    assert (
        older[0]["options"]["simplified_key_mode"] == "1"
        and older[0]["options"]["soc_version"] == "Ascend310P3"
    )
    assert b"--cce-auto-sync=off" in tree[f"{TBE}/customize_impl/dynamic/scale.py"]


def test_selecting_an_operator_ships_the_kernels_of_its_dependencies(double, project, package):
    write_tree(project, operator("nn/shift", '#include "../scale/factor.h"', cmake="DEPENDENCIES scale"))
    tree = package("--ops", "shift").tree
    assert len(binaries(tree, "scale")) == 2 and "factor 1" in binaries(tree, "shift")[0]["source"]


def test_hand_written_api_shared_code_and_a_definition_that_names_its_tiling(double, tmp_path, package):
    hooked = definition("Hooked", extra="this->AICore().SetTiling(optiling::TileHooked);").replace(
        "namespace ops {",
        "namespace optiling { ge::graphStatus TileHooked(gert::TilingContext*); }\nnamespace ops {",
    )
    files = {
        **operator("math/inner"),
        "math/inner/CMakeLists.txt": "add_all_modules_sources(OPTYPE inner ACLNNTYPE aclnn_inner)\n",
        "math/inner/op_api/aclnn_inner.h": 'extern "C" [[gnu::visibility("default")]] int aclnnOuter();\n',
        "math/inner/op_api/aclnn_inner.cpp": '#include "aclnn_inner.h"\n#include "aclnnInner_inner.h"\n'
        '#include "shared.h"\nint aclnnOuter() { return aclnnInnerInner() + Shared(); }\n',
        "math/inner/op_graph/inner_proto.h": 'static Registration own("by hand\\n");\n',
        "common/inc/shared.h": "int Shared();\n",
        "common/src/shared.cpp": "int Shared() { return ANSWER; }\n",
        "opkit.yaml": "version: 1\nhost:\n  defines: [ANSWER=42]\n",
        **operator("math/hooked"),
        "math/hooked/op_host/hooked_def.cpp": hooked,
    }
    write_tree(tmp_path, files)
    tree = package().tree
    assert {name for name in tree if name.startswith("op_api/include")} == {
        "op_api/include/aclnn_inner.h",
        "op_api/include/aclnn_hooked.h",
    }
    proto = tree[f"op_proto/lib/linux/{HOST}/libcust_opsproto_rt2.0.so"]
    assert b"by hand" in proto and b"Proto Hooked" in proto and b"Proto Inner" not in proto
    write_vendor({"api.so": tree[API]}, tmp_path)
    call = [sys.executable, "-c", "import ctypes; print(ctypes.CDLL('./api.so').aclnnOuter())"]
    assert subprocess.check_output(call, env=find_toolkit().tools.process_environment()) == b"42\n"


def test_tiling_may_call_another_operators_and_a_missing_function_is_named(double, project, opkit, package):
    call = "int value = Helper();"
    files = {
        "math/scale/op_host/helper.h": "int Helper();\n",
        "math/scale/op_host/scale_tiling.cpp": tiling("scale", before="int Helper() { return 1; }"),
        "nn/shift/op_host/shift_tiling.cpp": tiling(
            "shift", before=f'#include "math/scale/op_host/helper.h"\n{call}'
        ),
    }
    write_tree(project, files)
    assert len(binaries(package().tree, "shift")) == 2
    error = opkit("package", "--ops", "shift", status=1).err
    assert "undefined symbol" in error and "Helper" in error and "DEPENDENCIES" in error


def test_binary_only_ships_no_source_and_reuses_the_kernels(double, project, package):
    package()
    built = package("--binary-only")
    assert built.reasons == {}
    assert [name for name in built.tree if "_impl/" in name[8:]] == [
        f"{TBE}/customize_impl/dynamic/__init__.py"
    ]
    info = json.loads(built.tree[f"{TBE}/config/ascend910b/aic-ascend910b-ops-info.json"])
    assert info["Scale"]["jitCompile"] == {"flag": "static_false,dynamic_false"}


@pytest.mark.parametrize(
    ("option", "setting", "symbols"),
    [("--debug", "ccec_g,ccec_O0", True), ("--sanitize", "sanitizer,ccec_g", False)],
)
def test_debug_and_sanitizer_builds(double, project, package, own_cache, option, setting, symbols):
    tree = package("--ops", "shift", option).tree
    assert binaries(tree, "shift")[0]["options"]["op_debug_config"] == setting
    assert (elf(tree[TILING]).get_section_by_name(".debug_info") is not None) == symbols
    assert str(own_cache).encode() not in tree[TILING]


def test_a_cross_build_ships_foreign_libraries_and_the_same_kernels(cross_toolkit, project, package):
    package("--ops", "shift")
    built = package("--ops", "shift", "--host-arch", "aarch64")
    libraries = [content for name, content in built.tree.items() if name.endswith(".so")]
    assert [elf(content)["e_machine"] for content in libraries] == ["EM_AARCH64"] * 4
    assert built.path.name.endswith("-aarch64.run") and not built.ran("kernel")


@pytest.mark.skipif(not shutil.which("ccache"), reason="needs ccache")
def test_ccache_serves_host_code_and_is_passed_to_the_kernel_compiler(
    double, project, package, own_cache, monkeypatch
):
    monkeypatch.setenv("CCACHE_DIR", str(project / ".ccache"))
    monkeypatch.setenv("CCACHE_STATSLOG", str(project / ".statistics"))
    package("--ops", "shift", "--ccache")
    shutil.rmtree(own_cache)
    (project / ".statistics").unlink()
    built = package("--ops", "shift", "--ccache")
    assert (project / ".statistics").read_text().count("cache_hit") == len(built.ran("compile"))
    assert binaries(built.tree, "shift")[0]["settings"] == {
        "ASCENDC_CCACHE_EXECUTABLE": shutil.which("ccache")
    }


def test_a_dry_run_prints_the_commands_and_runs_none(double, project, opkit, own_cache):
    out = opkit("package", "--dry-run").out
    assert (
        out.count("--soc_version=Ascend910B1") == 4 and "OPS_PROJECT_NAME=aclnn " in out and "\0" not in out
    )
    assert calls(double) == [] and not (project / "dist").exists()


def test_the_report_names_the_slowest_kernels_and_ends_with_the_package(double, project, opkit):
    result = opkit("package", "--slowest", "3")
    assert result.out.count(" s  kernel S") == 3
    assert f"cann package for ascend910b ({HOST})" in result.out.splitlines()[-1]
    assert f"CANN 8.5.0 in {double} (ASCEND_HOME_PATH)" in result.err


def test_a_wheel_holds_the_same_tree(double, project, package):
    wheel, run = package("--format", "wheel"), package()
    assert wheel.path.suffix == ".whl" and wheel.tree == run.tree
