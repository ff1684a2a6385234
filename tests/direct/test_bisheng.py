"""Finding the device compiler, its command line, and calling what it builds."""

import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.direct.bisheng import find_bisheng
from opkit.direct.settings import QUALIFIERS, c_string, kernel_type_of
from opkit.packaging.doctor.libraries import read_library
from tests.doubles.npu import BISHENG, compile_library, compiles, run_python
from tests.trees import write_tree


@pytest.mark.parametrize(
    "place", ["bin/bisheng", "bin/ccec", "compiler/bin/ccec", "tools/bisheng_compiler/bin/ccec"]
)
def test_the_compiler_is_found_at_each_place_in_a_toolkit(toolkit, place):
    (toolkit / place).parent.mkdir(parents=True, exist_ok=True)
    (toolkit / BISHENG).rename(toolkit / place)
    assert find_bisheng().path == toolkit / place


def test_a_compiler_on_the_path_brings_its_toolkit(toolkit, monkeypatch):
    monkeypatch.delenv("ASCEND_HOME_PATH")
    monkeypatch.setenv("PATH", str((toolkit / BISHENG).parent), prepend=os.pathsep)
    found = find_bisheng()
    assert (found.path, found.toolkit.root) == (toolkit / BISHENG, toolkit)


def test_a_missing_compiler_is_named(toolkit, source, opkit, monkeypatch):
    (toolkit / BISHENG).unlink()
    assert "has no bisheng" in opkit("compile", source, status=1).err
    monkeypatch.delenv("ASCEND_HOME_PATH")
    assert "needs bisheng or ccec" in opkit("compile", source, "--device", "npu", status=1).err


@pytest.mark.parametrize(
    ("name", "switch", "qualifier"),
    [
        ("AIC", "", "__cube__"),
        ("AIV", "OPKIT_JIT_AIC_AS_MIX", "__vector__"),
        ("MIX", "", "__mix__(1,2)"),
        ("aic", "OPKIT_JIT_AIC_AS_MIX", "__mix__(1,0)"),
        ("aiv", "OPKIT_JIT_AIV_AS_MIX", "__mix__(0,1)"),
        ("mix", "OPKIT_JIT_MIX_CV_11", "__mix__(1,1)"),
        ("mix_1_1", "", "__mix__(1,1)"),
    ],
)
def test_kernel_types(name, switch, qualifier, monkeypatch):
    if switch:
        monkeypatch.setenv(switch, "true")
    assert QUALIFIERS[kernel_type_of(name)] == qualifier


def test_options_reach_the_command_line(toolkit, source, opkit, tmp_path):
    options = ["-u", "ascend950", "--kernel-type", "mix", "--sanitize", "--version", '1.2 "rc"', "-DFLAG"]
    options += [
        "-D",
        "TEXT=$(id) `x`;",
        "-X",
        "--cce-auto-sync",
        "-o",
        "out/libscale.so",
        "--log-level",
        "debug",
    ]
    result = opkit("compile", source, *options)
    [arguments] = compiles(toolkit)
    assert arguments[:5] == ["-x", "asc", "-std=c++17", "-O2", "-shared"]
    assert {
        *(
            "--npu-arch=dav-3510",
            "-DKERNEL_ARCH=3510",
            "-DKERNEL_TYPE=__mix__(1,2)",
            "--cce-enable-sanitizer",
        ),
        *(r'-DKERNEL_VERSION="1.2 \042rc\042"', "-DFLAG=1", "-DTEXT=$(id) `x`;", "--cce-auto-sync"),
    } <= {*arguments}
    assert result.out == "out/libscale.so\n"
    assert "--npu-arch=dav-3510" in result.err
    assert "libascendcl.so" in read_library(tmp_path / "out/libscale.so").needed


def test_a_missing_runtime_library_comes_with_advice(toolkit, source, opkit):
    (toolkit / "lib64/libascendcl.so").unlink()
    assert "comes with CANN's runtime" in opkit("compile", source, status=1).err


def test_a_release_without_the_asc_language_is_refused_with_a_cure(toolkit, source, opkit):
    write_tree(toolkit, {"compiler/version.info": "Version=7.7.0.1.238\nversion_dir=8.1.RC1\n"})
    error = opkit("compile", source, status=1).err
    assert "CANN 8.1.RC1" in error and "--device cpu" in error and not compiles(toolkit)


def test_the_libraries_of_tiling_functions_are_linked_where_they_are_used(toolkit, opkit, tmp_path):
    for name in ("register", "platform", "graph_base"):
        write_tree(tmp_path, {"part.cpp": f"int from_{name}() {{ return 1; }}"})
        compile_library(toolkit, toolkit / f"lib64/lib{name}.so", tmp_path / "part.cpp")
    write_tree(tmp_path, {"k.asc": "int from_platform();\nint cores() { return from_platform(); }\n"})
    opkit("compile", "k.asc", "-o", "k.so")
    needed = read_library(tmp_path / "k.so").needed
    assert {"libplatform.so", "libascendcl.so"} <= {*needed} and "libregister.so" not in needed


LAUNCH_CODE = """
extern "C" int rtFunctionGetMetaInfoSize(void*, int, unsigned long*);
extern "C" void DlogRecord(int, int, const char*, ...) __attribute__((weak));
extern "C" int size() {
    unsigned long size = 0;
    DlogRecord(0, 3, "%s %d\\n", "logged", 7);
    return rtFunctionGetMetaInfoSize(nullptr, 5, &size) + size;
}
"""
RUNTIME = """
#include <cstdio>
extern "C" int rtFunctionGetMetaInfoSize(void*, int type, unsigned long* size) { *size = type; return 0; }
extern "C" void DlogVaList(int, int, const char* format, va_list arguments) { vprintf(format, arguments); }
"""


def test_a_lazy_library_reaches_the_runtime_behind_ascendcl(toolkit, opkit, tmp_path):
    write_tree(tmp_path, {"k.asc": LAUNCH_CODE, "runtime.cpp": RUNTIME})
    compile_library(toolkit, toolkit / "lib64/libruntime.so", tmp_path / "runtime.cpp")
    needs = ("-Wl,--no-as-needed,-rpath,$ORIGIN", "-lruntime")
    compile_library(toolkit, toolkit / "lib64/libascendcl.so", "-xc++", os.devnull, *needs)
    opkit("compile", "k.asc", "--lazy-runtime", "-X", "-lruntime", "-o", "k.so")
    assert "libruntime.so" not in read_library(tmp_path / "k.so").needed
    call = "import ctypes, sys; assert ctypes.CDLL(sys.argv[1]).size() == 5"
    assert run_python(call, tmp_path / "k.so").stdout == "logged 7\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kernel-type", "vec"], "unknown kernel type"),
        (["-D", "1X"], "cannot name a macro"),
        (["-D", "X=1\n#include <x>"], "not one line"),
        (["-X", "-I/usr/include"], "their own options"),
        (["-I", "nowhere"], "does not exist"),
        (["--device", "gpu"], "unknown device"),
        (["--device", "cpu", "--lazy-runtime"], "never needs CANN"),
        (["--log-level", "loud"], "unknown log level"),
        (["-u", "ascend610lite"], "architecture"),
    ],
)
def test_wrong_calls(source, opkit, options, message):
    assert message in opkit("compile", source, *options, status=2).err


def test_the_output_never_replaces_a_source(toolkit, source, opkit):
    before = source.read_bytes()
    assert "its own source" in opkit("compile", source, "-o", source, status=2).err
    assert source.read_bytes() == before


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_is_one_c_string(text):
    literal = c_string(text)
    assert not {*literal[1:-1]} & {*'"?\n'}
    assert literal[1:-1].encode().decode("unicode_escape").encode("latin-1") == os.fsencode(text)


CALLS = """
import ctypes, sys, numpy as np, opkit, pytest
from opkit.model.errors import OpkitError

kernel = opkit.jit(sys.argv[1], defines={"FACTOR": 3})
assert "libascendcl" not in open("/proc/self/maps").read()
x, y = np.arange(6, dtype="float32"), np.zeros(12, "float32")
kernel.launch(x, y[::2], 6, bias=0.5)
assert y[::2].tolist() == (3 * x + 0.5).tolist() and not y[1::2].any()
assert kernel.factor() == 3

runtime = ctypes.CDLL("libascendcl.so")
stream, memory = ctypes.c_void_p(), ctypes.c_void_p()
runtime.aclrtCreateStream(ctypes.byref(stream))
runtime.aclrtMalloc(ctypes.byref(memory), 4, 0)
with pytest.raises(OpkitError, match="no stream is given"):
    kernel.launch(memory.value, memory.value, 1, 7.0)
kernel.launch(memory.value, memory.value, 1, 7.0, stream=stream.value)
assert ctypes.c_float.from_address(memory.value).value == 0
runtime.aclrtSynchronizeStream(stream)
assert ctypes.c_float.from_address(memory.value).value == 7
runtime.aclrtFree(memory)
runtime.aclrtDestroyStream(stream)

with pytest.raises(OpkitError, match="built for ascend950, and this device is an ascend910b"):
    opkit.jit(sys.argv[1], compute_unit="ascend950").factor()
"""


def test_a_launcher_runs_on_the_device_with_arrays_or_addresses(toolkit, source):
    run_python(CALLS, source, LD_LIBRARY_PATH=toolkit / "lib64")
    assert len(compiles(toolkit)) == 2


def test_the_double_refuses_what_bisheng_refuses(toolkit, source):
    done = subprocess.run([toolkit / BISHENG, source, "-o", "x"], capture_output=True, encoding="utf-8")
    assert "--npu-arch is missing" in done.stderr
