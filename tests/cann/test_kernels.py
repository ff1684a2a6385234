"""What the kernel compiler is given, and what it must not see."""

import json
from dataclasses import replace

import pytest

from opkit.cann.toolchain import CannToolchain
from opkit.model.targets import TOOLKIT
from opkit.packaging.format.layout import MANIFEST
from opkit.packaging.toolchain import BuildOptions
from tests.cann.projects import (
    TBE,
    binaries,
    built_tree,
    flat_project,
    kernel,
    operator,
    plan_of,
    run_with_toolkit,
    tiling,
)
from tests.doubles.toolkit import LAYOUTS, calls, make_toolkit
from tests.trees import write_tree

GRAPH_MODE = """
import json, runpy, sys
import asc_op_compile_base.asc_op_compiler as compiler
compiler.SOC["SHORT_SOC_VERSION"] = sys.argv[2]
print(json.dumps(runpy.run_path(sys.argv[1])["shift"](None, None, "shift")))
"""
PLAIN = "// REGISTER_TILING_DEFAULT"


def with_options(root, *options, before=""):
    settings = {"operators": {"shift": {"compile_options": options}}}
    return write_tree(root, {**operator("nn/shift", before), "opkit.yaml": json.dumps(settings)})


def compile_in_graph_mode(tree, folder, unit="ascend910b", **variables):
    adapter = write_tree(folder, tree) / TBE / "customize_impl/dynamic/shift.py"
    return json.loads(run_with_toolkit(GRAPH_MODE, adapter, unit, TILINGKEY_PARALLEL_JOB="1", **variables))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_installed_vendor_does_not_reach_the_kernels(layout, tmp_path, package, opkit):
    toolkit = make_toolkit(tmp_path / "Ascend", layout)
    project = write_tree(tmp_path / "project", operator("nn/shift"))
    opkit("install", package("-C", project, "--toolkit", toolkit).path, "--toolkit", toolkit)
    assert "customize" in (toolkit / "opp/vendors/config.ini").read_text()
    write_tree(project, {"nn/shift/op_host/shift_tiling.cpp": tiling("shift", "width")})
    tree = package("-C", project, "--toolkit", toolkit).tree
    assert [binary["tiling"] for binary in binaries(tree, "shift")] == [["Field float width"]] * 2
    assert (toolkit / "opp/scene.info").exists()


def test_include_folders_serve_the_build_and_the_installed_adapter(double, tmp_path):
    plan = plan_of(write_tree(tmp_path / "project", operator("nn/shift")))
    (shift,) = plan.operators
    directives = '#include "same.h"\n#include "../above.h"\n#include "toolchain/slog.h"\n'
    files = {
        shift.kernel_entry: f"{PLAIN}\n{directives}".encode(),
        "ascendc/first/same.h": b"// first\n",
        "ascendc/second/same.h": b"// second\n",
        "ascendc/library/above.h": b"// above\n",
    }
    shift = replace(
        shift,
        kernel_include_folders=("ascendc/library/empty", "ascendc/first", "ascendc/second"),
        options=replace(shift.options, compile_options=(f"-I{TOOLKIT}/include",)),
    )
    includes = {**plan.includes, **dict.fromkeys(files, ()), shift.kernel_entry: tuple(files)}
    tree = built_tree(replace(plan, operators=(shift,), includes=includes, files={**plan.files, **files}))
    assert "// first\n\n// above\n" in binaries(tree, "shift")[0]["source"]
    elsewhere = write_tree(tmp_path / "other toolkit", {"include/toolchain/slog.h": "// other"})
    compiled = compile_in_graph_mode(tree, tmp_path / "vendor", ASCEND_HOME_PATH=str(elsewhere))
    assert "// first\n\n// above\n\n// other" in compiled["source"]


def test_one_adapter_synchronises_on_one_unit_and_not_on_another(double, tmp_path):
    units = ("ascend910b", "ascend310p")
    plan = plan_of(write_tree(tmp_path / "project", operator("nn/shift", PLAIN, units=units)), units=units)
    operators = tuple(
        replace(op, options=replace(op.options, auto_sync=op.unit == "ascend910b")) for op in plan.operators
    )
    tree = built_tree(replace(plan, operators=operators))
    assert [compile_in_graph_mode(tree, tmp_path / unit, unit)["auto_sync"] for unit in units] == [
        True,
        False,
    ]


def test_options_go_to_the_driver_or_to_the_compiler(any_double, tmp_path, package):
    for_driver = ["--oom", "--save-temp-files", "--tiling_key=7,0-2"]
    with_options(tmp_path, "--cce-auto-sync=off", "-mllvm", "-hoist=false", *for_driver, "-DROOM=1")
    binary = binaries(package("--debug").tree, "shift")[0]
    assert binary["flags"] == ["--cce-auto-sync=off", "-mllvm", "-hoist=false", "-DROOM=1"]
    assert not binary["auto_sync"]
    assert binary["options"]["op_debug_config"] == "ccec_g,ccec_O0,oom,dump_cce"
    assert binary["options"]["tiling_key"] == "0,1,2,7"


def test_relocatable_kernels_are_twins_with_an_index_of_their_own(double, tmp_path, package):
    with_options(tmp_path, "--op_relocatable_kernel_binary=true", "--op_super_kernel_options=early-start=1")
    tree = package().tree
    plain, twins = (
        [
            entry["binPath"]
            for entry in json.loads(tree[f"{TBE}/kernel/config/ascend910b/{name}"])["Shift"]["binaryList"]
        ]
        for name in ("binary_info_config.json", "relocatable_kernel_info_config.json")
    )
    assert len(plain) == 2 and twins == [path.replace(".o", "_relocatable.o") for path in plain]
    first, second = (json.loads(tree[f"{TBE}/kernel/{path}"])["options"] for path in (plain[0], twins[0]))
    assert second == first | {
        "op_relocatable_kernel_binary": "true",
        "op_super_kernel_options": "early-start=1",
    }
    assert "op_relocatable_kernel_binary" not in first
    assert len(json.loads(tree[MANIFEST])["operators"][0]["kernels"]) == 4


def test_options_that_an_older_driver_lacks_are_not_lost_in_silence(doubles, tmp_path, opkit):
    with_options(tmp_path, "--op_relocatable_kernel_binary=true")
    assert "relocatable kernels of shift are not built" in opkit("package", "--toolkit", doubles["8.1"]).err
    with_options(tmp_path, "--kernel-template-input=A=1")
    assert "use a newer CANN" in opkit("package", "--toolkit", doubles["8.1"], status=1).err


def test_a_kernel_without_the_chosen_keys_is_left_out_but_not_a_whole_operator(
    double, tmp_path, package, opkit
):
    keys = "// KEYS FOR float16: TILING_KEY_IS(1)"
    with_options(tmp_path, "--tiling_key=1", before=keys)
    assert len(binaries(package().tree, "shift")) == 1
    calls(double)
    assert "only the tiling keys" in opkit("package").err and not calls(double)
    with_options(tmp_path, "--tiling_key=2", before=keys)
    assert "no kernel of shift on ascend910b has a key" in opkit("package", status=1).err


def plain_tiling(name, number):
    return f"""#include "register/op_impl_registry.h"
static ge::graphStatus Tile(gert::TilingContext*) {{ return {number}; }}
IMPL_OP_OPTILING({name}).Tiling(Tile);
"""


def test_in_a_flat_project_a_tiling_edit_recompiles_only_kernels_that_read_it(double, tmp_path, package):
    files = {
        "op_host/plain_tiling.cpp": plain_tiling("Plain", 0),
        "op_kernel/plain.cpp": kernel("plain", PLAIN),
    }
    write_tree(tmp_path, flat_project("scale", "shift", "plain") | files)
    package()
    write_tree(tmp_path, {"op_host/plain_tiling.cpp": plain_tiling("Plain", 1)})
    assert not package().ran("kernel")
    write_tree(tmp_path, {"op_host/scale_tiling.cpp": tiling("scale", "width")})
    built = package()
    assert built.ran("kernel") == built.ran("kernel Scale")
    assert binaries(built.tree, "scale")[0]["tiling"] == ["Field float width"]


def test_a_class_that_a_macro_registers_reaches_the_kernel(double, tmp_path, package):
    macro = "#define REGISTER(type) \\\n    REGISTER_TILING_DATA_CLASS(type, ShiftData)"
    text = tiling("shift", before=macro).replace(
        "REGISTER_TILING_DATA_CLASS(Shift, ShiftData)", "REGISTER(Shift)"
    )
    write_tree(tmp_path, {**operator("nn/shift"), "nn/shift/op_host/shift_tiling.cpp": text})
    assert binaries(package().tree, "shift")[0]["tiling"] == ["Field float length"]


def test_a_kernel_of_fixed_shapes_gets_the_tiling_function(double, tmp_path):
    files = {**operator("nn/shift", PLAIN), "nn/shift/op_host/shift_tiling.cpp": plain_tiling("Shift", 0)}
    plan = plan_of(write_tree(tmp_path, files))
    (shift,) = plan.operators
    entry = json.loads(json.dumps(shift.kernels[0].entry).replace("[-2]", "[8]"))
    fixed = replace(plan, operators=(replace(shift, kernels=(replace(shift.kernels[0], entry=entry),)),))
    last = [CannToolchain(item, BuildOptions()).targets()[-1] for item in (plan, fixed)]
    assert [any(name.endswith("liboptiling.so") for name in action.inputs) for action in last] == [
        False,
        True,
    ]
