"""A library that was linked against the ascendcl stub."""

import subprocess

import pytest

from opkit.direct.building import LibraryRequest, build_library
from opkit.packaging.doctor.libraries import read_library
from tests.doubles.npu import compile_library, run_python
from tests.trees import write_tree

SOURCE = b"""
#include "acl/acl.h"
extern "C" aclError aclrtMemset(void*, size_t, int32_t, size_t);
extern "C" int set_device(int device) { return aclrtSetDevice(device); }
extern "C" int count_devices() { return aclrtGetDeviceCount(nullptr); }
extern "C" int fill() { return aclrtMemset(nullptr, 0, 0, 0); }
extern "C" const char* message() { return aclGetRecentErrMsg(); }
"""
LOAD = """
import ctypes, os, sys
library = ctypes.CDLL(sys.argv[1], os.RTLD_NOW)
library.message.restype = ctypes.c_char_p
"""
FAILED = 500000


@pytest.fixture(scope="module")
def library(npu_toolkit):
    return build_library(LibraryRequest(SOURCE, lazy_runtime=True, toolkit=str(npu_toolkit))).path


@pytest.fixture(scope="module")
def runtimes(npu_toolkit, tmp_path_factory):
    """Runtimes whose aclrtSetDevice adds their number to the device's."""
    base = tmp_path_factory.mktemp("runtimes")
    places = [
        "loaded/lib64",
        "home/lib64",
        "toolkit/runtime/lib64",
        "user/Ascend/ascend-toolkit/latest/lib64",
    ]
    for number, place in enumerate(places, 1):
        write_tree(
            base, {"one.cpp": f'extern "C" int aclrtSetDevice(int device) {{ return device + {number}; }}'}
        )
        compile_library(npu_toolkit, base / place / "libascendcl.so", base / "one.cpp")
    return base


def test_it_needs_no_library_of_cann_and_exports_none_of_its_names(library):
    assert not [name for name in read_library(library).needed if "ascend" in name or "mmpa" in name]
    assert b" acl" not in subprocess.run(["nm", "-D", library], capture_output=True, check=True).stdout


def test_it_loads_without_cann_fails_clearly_and_recovers(library, runtimes):
    script = f"""{LOAD}
assert library.set_device(10) == {FAILED}
print(library.message().decode())
os.environ["ASCEND_HOME_PATH"] = sys.argv[2]
assert library.set_device(10) == 12
"""
    done = run_python(script, library, runtimes / "home")
    assert "this call needs CANN" in done.stdout
    assert "cannot open shared object file" in done.stdout
    assert done.stderr == done.stdout


def test_the_search_order(library, runtimes):
    call = f"{LOAD}print(library.set_device(0))"
    variables = {"HOME": runtimes / "user", "LD_LIBRARY_PATH": runtimes / "loaded/lib64"}
    assert run_python(call, library, LD_LIBRARY_PATH=variables["LD_LIBRARY_PATH"]).stdout == "1\n"
    assert run_python(call, library, **variables).stdout == "4\n"
    variables["ASCEND_TOOLKIT_HOME"] = runtimes / "toolkit"
    assert run_python(call, library, **variables).stdout == "3\n"
    variables["ASCEND_HOME_PATH"] = runtimes / "home"
    assert run_python(call, library, **variables).stdout == "2\n"
    loaded = runtimes / "loaded/lib64/libascendcl.so"
    assert (
        run_python(f"import ctypes; ctypes.CDLL({str(loaded)!r})\n{call}", library, **variables).stdout
        == "1\n"
    )


def test_a_runtime_that_does_not_load_is_not_called_missing(library, npu_toolkit, runtimes, tmp_path):
    compile_library(
        npu_toolkit, tmp_path / "lib64/libascendcl.so", runtimes / "one.cpp", "-Wl,--no-as-needed", "-lmmpa"
    )
    script = f"{LOAD}assert library.set_device(0) == {FAILED}"
    done = run_python(script, library, ASCEND_HOME_PATH=tmp_path, ASCEND_TOOLKIT_HOME=runtimes / "toolkit")
    assert "cannot load" in done.stderr
    assert "libmmpa.so: cannot open" in done.stderr


def test_messages_pass_and_exceptions_do_not(library, npu_toolkit):
    script = f"""{LOAD}
assert library.count_devices() == {FAILED}
assert library.message() == b"aclrtGetDeviceCount threw an exception"
assert library.fill() == {FAILED}
assert b"has no aclrtMemset" in library.message()
runtime = ctypes.CDLL("libascendcl.so")
runtime.aclInit(None)
assert library.set_device(7) == 107001
assert library.message() == b"EE1001: no such device"
runtime.aclFinalize()
"""
    run_python(script, library, ASCEND_HOME_PATH=npu_toolkit)


def test_a_launch_goes_through_it(npu_toolkit, source):
    script = """
import sys, numpy as np, opkit
y = np.zeros(2, "float32")
opkit.jit(sys.argv[1], lazy_runtime=True).launch(np.float32([1, 2]), y, 2, 1)
assert y.tolist() == [3, 5]
"""
    run_python(script, source, ASCEND_HOME_PATH=npu_toolkit)


def test_a_function_that_it_lacks_fails_the_build(npu_toolkit, opkit, tmp_path):
    write_tree(
        tmp_path, {"k.asc": '#include "acl/acl.h"\nint f() { return aclrtFunctionOfALaterRelease(); }'}
    )
    result = opkit("compile", "k.asc", "--lazy-runtime", "--toolkit", npu_toolkit, status=1)
    assert "still needs libascendcl.so" in result.err


def test_its_printed_source_compiles_alone(opkit):
    command = ["g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc++", "-"]
    subprocess.run(command, input=opkit("compile", "--print-stub").out.encode(), check=True)
