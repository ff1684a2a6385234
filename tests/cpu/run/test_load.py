import os
import shutil
import time

import numpy as np
import pytest

import opkit as api
from opkit.actions.sandbox import ThisMachine
from opkit.model.errors import OpkitError, UsageError
from opkit.testing import CallError, OperatorError, OperatorWarning
from tests.cpu.run.conftest import OPERATORS
from tests.trees import write_tree

X = np.arange(5, dtype=np.float32)
SCALE_KERNEL = "math/scale/op_kernel/scale.cpp"


@pytest.fixture
def commands(monkeypatch):
    """The commands that builds really run."""
    ran, execute = [], ThisMachine.execute
    monkeypatch.setattr(
        ThisMachine, "execute", lambda self, job, *rest: ran.append(job) or execute(self, job, *rest)
    )
    return ran


@pytest.mark.parametrize(("dtype", "factor"), [("float32", 2), ("float32", 10), ("int32", 2)])
def test_template_keys_choose_the_instance(scale, dtype, factor):
    x = np.arange(3000, dtype=dtype).reshape(3, 1000).T
    np.testing.assert_array_equal(scale(x, factor=factor), x * factor, strict=True)


def test_a_declared_template_value_that_is_not_selected_has_no_kernel(scale):
    with pytest.raises(OperatorError, match="chose the key 1, and the kernel is built only for 0, 2"):
        scale(X, factor=3)


def test_dynamic_optional_and_in_place_tensors(gather_sum):
    total = np.ones(5, np.float32)
    result, _, copies = gather_sum([X, 2 * X], None, total, weight=0.5)
    np.testing.assert_array_equal(result, 1 + 1.5 * X)
    np.testing.assert_array_equal(copies, [X, 2 * X])
    np.testing.assert_array_equal(total, 1)
    np.testing.assert_array_equal(gather_sum([X], 10 * X, total)[0], 1 + 12 * X)


def test_attributes_and_platform_numbers_reach_tiling(gather_sum):
    assert gather_sum([X], None, X)[1].tolist() == [-7, 1, 2, 4, 196352, 48]
    echo = gather_sum([X], None, X, number=2**40, flag=False, axes=[9], pads=[[], [8]])[1]
    assert echo[:4].tolist() == [2**40, 0, 9, 8]


def test_an_out_array_receives_the_result(scale):
    out = np.zeros(5, np.float32)
    assert scale(X, out=out) is out
    np.testing.assert_array_equal(out, 2 * X)


def test_a_call_that_no_kernel_serves_lists_the_combinations(scale):
    with pytest.raises(CallError, match=r"x=double\n.*\n  x=float32 -> y=float32\n  x=int32 -> y=int32"):
        scale(X.astype(np.float64))


def test_only_what_a_call_needs_is_built(project, edit, scale, commands):
    scale(X)
    commands.clear()
    operator = api.load(project / "math/scale")
    operator(X)
    assert commands == []

    # No cache of an earlier run holds this kernel.
    edit(SCALE_KERNEL, "Add(tile, tile, tile", f"volatile auto mark = {time.time_ns()}; Mul(tile, tile, tile")
    np.testing.assert_array_equal(operator(X), X * X)
    assert [job.outputs[0] for job in commands] == ["kernel.i", "object.o", "library.so"]


def test_an_empty_call_compiles_no_kernel(project, edit):
    edit(SCALE_KERNEL, "TPipe pipe;", "no C++ here")
    assert api.load(project / "math/scale")(np.empty((0, 3), np.float32)).shape == (0, 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Add(tile, tile, tile, count)", "Exp(tile, tile, count)", r"scale.cpp:25:\d+: Exp[^\n]* \(int32\)$"),
        ("TPipe pipe;", "TPipe pipe; MicroAPI::Unheard();", r"scale.cpp:12:\d+: [^\n]*MicroAPI[^\n]*$"),
        ("GM_ADDR workspace, ", "", "scale.cpp:7:1: `scale` has 3 parameters, and is called with 4"),
        ("void scale(", "void other(", "no entry function `scale`"),
        ("TPipe pipe;", "TPipe pipe", r"算子 tree/math/scale/op_kernel/scale.cpp:\d+:\d+: error"),
    ],
)
def test_code_that_does_not_build_gets_a_located_message(project, edit, old, new, message):
    edit(SCALE_KERNEL, old, new)
    with pytest.raises(OpkitError, match=message):
        api.load(project / "math/scale")(X.astype(np.int32))


def test_a_dependency_gives_only_the_sources_that_are_needed(project, edit):
    files = {
        "scale/CMakeLists.txt": "add_modules_sources(OPTYPE scale ACLNNTYPE aclnn DEPENDENCIES faulty)",
        "faulty/op_host/blocks_tiling.cpp": "namespace shared {\nint Blocks() { return 1; }\n}",
        "faulty/op_host/other_tiling.cpp": "#error never compiled",
    }
    write_tree(project / "math", files)
    tiling = "math/scale/op_host/scale_tiling.cpp"
    edit(tiling, "namespace optiling {", "namespace shared { int Blocks(); }\nnamespace optiling {")
    edit(tiling, "SetBlockDim(1)", "SetBlockDim(shared::Blocks())")
    np.testing.assert_array_equal(api.load(project / "math/scale")(X), 2 * X)

    (project / "math/faulty/op_host/blocks_tiling.cpp").unlink()
    with pytest.raises(OperatorError, match=r"undefined-symbol.*shared::Blocks\(\)"):
        api.load(project / "math/scale")(X)


def test_a_package_runs_every_key_and_needs_no_sources(opkit, project, tmp_path):
    opkit(
        "package",
        "-C",
        project,
        "--toolchain",
        "cpu",
        "--ops",
        "gather_sum,scale",
        "--output",
        tmp_path / "out",
    )
    shutil.rmtree(project)
    [package] = (tmp_path / "out").glob("*cpu*.run")
    np.testing.assert_array_equal(api.load(package, op="scale")(X.astype("int32"), factor=10), 10 * X)
    gather_sum = api.load(package, op="GatherSum")
    np.testing.assert_array_equal(gather_sum([X], None, X)[0], 3 * X)
    np.testing.assert_array_equal(gather_sum([X], X, X)[0], 4 * X)
    with pytest.raises(UsageError, match="Did you mean scale"):
        api.load(package, op="scael")


@pytest.mark.skipif(not os.environ.get("OPKIT_TEST_ALL_COMPILERS"), reason="set OPKIT_TEST_ALL_COMPILERS=1")
@pytest.mark.parametrize(
    ("compiler", "emulator"),
    [("clang++", ""), ("aarch64-linux-gnu-g++", "qemu-aarch64 -L /usr/aarch64-linux-gnu")],
)
def test_other_compilers(monkeypatch, compiler, emulator):
    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("OPKIT_EMULATOR", emulator)
    np.testing.assert_array_equal(api.load(OPERATORS / "math/scale")(X, factor=10), 10 * X)
    np.testing.assert_array_equal(api.load(OPERATORS / "math/gather_sum")([X], X, X)[0], 4 * X)
    with pytest.raises(OperatorError, match=r"faulty.cpp:22: error\[crash\]: block 2"):
        api.load(OPERATORS / "math/faulty")(X, fault="crash")


def test_without_inference_only_an_elementwise_signature_gets_a_shape(project, edit):
    edit("math/scale/op_host/scale_tiling.cpp", ".InferShape(Ops::Base::InferShape4Elewise)", "")
    operator = api.load(project / "math/scale")
    np.testing.assert_array_equal(operator(X), 2 * X)
    assert [(found.rule, found.severity) for found in operator.findings] == [("infer-shape", "note")]
    edit("math/scale/op_host/scale_def.cpp", ".Int(2);", '.Int(2); Attr("perm").ListInt({0});')
    with pytest.raises(OperatorError, match="out= gives the output shapes"):
        operator(X)


def test_an_initial_value_fills_what_the_kernel_leaves(project, edit):
    edit(
        "math/faulty/op_host/faulty_def.cpp",
        'Output("y")',
        'Output("y").InitValue({ScalarType::FLOAT32, 2.5})',
    )
    assert api.load(project / "math/faulty")(X, fault="unwritten").tolist() == [2.5, 1, 2, 3, 4]


def test_sources_as_windows_saves_them(project):
    for path in (project / "math/gather_sum").glob("op_*/*"):
        path.write_bytes(
            b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + "// 注释".encode("gbk")
        )
    np.testing.assert_array_equal(api.load(project / "math/gather_sum")([X], X, X)[0], 4 * X)


def test_tiling_gets_the_macros_and_forced_headers_of_the_trees_cmake(project):
    top = """project(p)
    add_library(optiling SHARED)
    target_compile_definitions(optiling PRIVATE STEP=3 _GLIBCXX_USE_CXX11_ABI=0)
    target_compile_options(optiling PRIVATE -include ${CMAKE_SOURCE_DIR}/first.h)"""
    write_tree(project, {"CMakeLists.txt": top, "first.h": "#define BASE 4 // and _GLIBCXX_USE_CXX11_ABI"})
    tiling = project / "math/scale/op_host/scale_tiling.cpp"
    tiling.write_bytes(tiling.read_bytes() + b"static_assert(BASE + STEP == 7);\n")
    np.testing.assert_array_equal(api.load(project / "math/scale")(X, factor=2), 2 * X)


@pytest.mark.parametrize("setting", ["auto_sync: false", "compile_options: [--cce-auto-sync=off]"])
def test_a_missing_vector_barrier_is_a_hazard_only_without_auto_sync(project, edit, setting):
    x = np.ones(8, np.float32)
    edit(
        SCALE_KERNEL,
        "Add(tile, tile, tile, count);",
        "Abs(tile, tile, count);\nAdd(tile, tile, tile, count);",
    )
    assert api.load(project / "math/scale")(x).tolist() == [2] * 8
    edit("opkit.yaml", "operators:\n", f"operators:\n  scale: {{{setting}}}\n")
    both_lines = r"(?s)PipeBarrier<PIPE_V>.*scale.cpp:25: the earlier call"
    with pytest.warns(OperatorWarning, match=both_lines) as caught:
        api.load(project / "math/scale")(x)
    assert [item.lineno for item in caught] == [26]
