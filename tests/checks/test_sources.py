"""A kernel's entry function and the registration of tiling, against the definition."""

import pytest

from tests.checks.cases import findings
from tests.trees import operator_files, write_tree

FOUR = "GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling"
THREE = "GM_ADDR x, GM_ADDR y, GM_ADDR tiling"
KERNEL, HEADER = "math/scale/op_kernel/scale.cpp", "math/scale/op_kernel/more.h"
TILING = "math/scale/op_host/scale_tiling.cpp"
OWN, OTHER = "IMPL_OP_OPTILING(Scale).Tiling(Tile);\n", "IMPL_OP_OPTILING(Bump).Tiling(Tile);\n"


def entry(parameters=FOUR, name="scale"):
    return f'extern "C" __global__ __aicore__ void {name}({parameters})\n{{\n}}\n'


def as_saved_on_windows(text):
    return ("\ufeff// 说明\n" + text).replace("\n", "\r\n")


def check(opkit, root, files, extra=""):
    """The findings, which must not depend on how an editor saves the files."""
    found = []
    for save in (str, as_saved_on_windows):
        saved = {name: save(text) if name.endswith((".cpp", ".h")) else text for name, text in files.items()}
        write_tree(root, operator_files("math/scale", extra=extra) | saved)
        found.append(findings(opkit))
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize(
    "files",
    [
        {KERNEL: entry(THREE)},
        {KERNEL: entry(f"{FOUR}, __gm__ uint8_t* more")},
        {KERNEL: entry(name="bump")},
        {KERNEL: entry(name="bump") + "void f(float scale) {}"},
        {KERNEL: entry("GM_ADDR x, /* GM_ADDR y, */ GM_ADDR workspace, // 甲, 乙\nGM_ADDR tiling")},
        {KERNEL: f"/*\n{entry()}*/\n{entry(THREE)}"},
        {KERNEL: f"#if 0\n{entry()}#else\ntemplate <int key>\n{entry(THREE)}#endif\n"},
        {KERNEL: '#include "more.h"\n', HEADER: entry(THREE)},
    ],
)
def test_an_entry_that_cann_cannot_call(opkit, tmp_path, files):
    assert check(opkit, tmp_path, files) == [("kernel-entry-function", "error")]
    assert "kernel-entry-function" in opkit("package", "--compute-unit", "ascend910b", status=1).err


@pytest.mark.parametrize(
    "files",
    [
        {KERNEL: entry()},
        {KERNEL: entry(THREE, "helper") + entry()},
        {KERNEL: entry(f"{FOUR}, GM_ADDR more = nullptr")},
        {KERNEL: entry("GM_ADDR x,\n#ifdef A\nGM_ADDR a,\n#endif\nGM_ADDR y")},
        {KERNEL: entry("TENSORS, GM_ADDR workspace, GM_ADDR tiling")},
        {KERNEL: "#define AND_Y , GM_ADDR y\n" + entry("GM_ADDR x AND_Y, GM_ADDR workspace, GM_ADDR tiling")},
        {KERNEL: f"#ifdef OLD\n{entry(THREE)}#else\n{entry()}#endif\n"},
        {KERNEL: '#include "more.h"\n' + entry(name="helper"), HEADER: entry()},
        {KERNEL: "#define NAME scale\n" + entry(name="NAME")},
        {KERNEL: "DEFINE_KERNEL(scale)\n" + entry(name="helper")},
        {KERNEL: f"__aicore__ inline void scale({FOUR}) {{}}\n" + entry(name="helper")},
        {
            KERNEL: entry(name="NAME"),
            "opkit.yaml": "version: 1\noperators:\n  scale:\n    compile_options: [-DNAME=scale]\n",
        },
    ],
)
def test_an_entry_that_may_be_right(opkit, tmp_path, files):
    assert check(opkit, tmp_path, files) == []


def test_computed_shapes_are_one_more_parameter(opkit, tmp_path):
    extra = 'Output("y").OutputShapeDependOnCompute();'
    assert check(opkit, tmp_path, {KERNEL: entry(f"GM_ADDR more, {FOUR}")}, extra) == []
    assert check(opkit, tmp_path, {KERNEL: entry()}, extra) == [("kernel-entry-function", "error")]


@pytest.mark.parametrize(
    "files",
    [
        {TILING: OTHER},
        {TILING: f"// {OWN}{OTHER}"},
        {TILING: f"/*\n{OWN}*/\n{OTHER}"},
        {TILING: f"#if 0\n{OWN}#endif\n{OTHER}"},
        {TILING: OTHER + "IMPL_OP(Scale).InferShape(Infer);"},
        {TILING: OTHER, "math/scale/tests/ut/test.cpp": OWN},
        {TILING: OTHER, **operator_files("math/bump")},
    ],
)
def test_tiling_for_another_type_alone(opkit, tmp_path, files):
    assert check(opkit, tmp_path, files) == [("tiling-op-type", "error")]
    assert "tiling-op-type" in opkit("package", "--compute-unit", "ascend910b", status=1).err


@pytest.mark.parametrize(
    "files",
    [
        {TILING: OTHER + OWN},
        {TILING: OTHER, "math/scale/op_host/arch35/more.cpp": "IMPL_OP( Scale ).Tiling(Tile);"},
        {TILING: OTHER, **operator_files("nn/bump"), "nn/bump/op_host/bump_tiling.cpp": OWN},
        {TILING: OTHER + "TILED(Scale);", "common/inc/a.h": "#define TILED(t) IMPL_OP_OPTILING(t).Tiling(F)"},
    ],
)
def test_tiling_that_may_lie_elsewhere(opkit, tmp_path, files):
    assert check(opkit, tmp_path, files) == []


def test_a_draft_has_warnings_until_it_is_packaged(opkit, tmp_path):
    files = operator_files("math/scale") | {KERNEL: entry(THREE), TILING: OTHER}
    write_tree(tmp_path, {f"experimental/{name}": text for name, text in files.items()})
    assert findings(opkit) == [("kernel-entry-function", "warning"), ("tiling-op-type", "warning")]
    failure = opkit("package", "--compute-unit", "ascend910b", "--experimental", status=1).err
    assert "error[kernel-entry-function]" in failure and "error[tiling-op-type]" in failure
