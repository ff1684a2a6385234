"""AI CPU libraries, really cross-compiled, against a toolkit double."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from opkit.cpu.compile.aicpu import enums_header
from opkit.model.resources import PACKAGE
from opkit.packaging.doctor.libraries import read_library
from opkit.packaging.format import layout
from tests.aicpu_operators import OP_INFO, json_operator
from tests.cann.projects import package_tree, two_operators
from tests.doubles.toolkit import make_toolkit
from tests.trees import write_tree

COMPILER = "aarch64-linux-gnu-g++"
LIBRARY = f"{layout.AICPU_LIBRARIES}/libcust_aicpu_kernels.so"
ARCHIVES = {
    "8.5": ("lib64", "libaicpu_context.a", "libbase_ascend_protobuf.a"),
    "8.1": (
        "opp/built-in/op_impl/aicpu/aicpu_kernel/lib/Ascend",
        "libcpu_kernels_context.a",
        "libascend_protobuf.a",
    ),
}
pytestmark = pytest.mark.skipif(not shutil.which(COMPILER), reason=f"needs {COMPILER}")


def toolkit_with_framework(folder, release):
    root = make_toolkit(folder, release)
    place, context, protobuf = ARCHIVES[release]
    headers = ("cpu_kernel.h", "cpu_kernel_utils.h", "cust_cpu_utils.h", "log.h")
    files = {
        f"include/aicpu/{name}": '#include "enums.h"\n#include "opkit/aicpu/log.h"\n' for name in headers
    }
    files |= {
        "include/aicpu/enums.h": b"#pragma once\n" + enums_header(),
        f"{place}/{protobuf}": b"!<arch>\n",
    }
    write_tree(root, files)
    shutil.copytree(PACKAGE / "cpu/native/aicpu", root / "include/aicpu/opkit/aicpu")
    entry = b'extern "C" unsigned RunCpuKernel(void*) { return 0; }'
    subprocess.run([COMPILER, "-fPIC", "-xc++", "-c", "-", "-o", folder / "entry.o"], input=entry, check=True)
    subprocess.run(["ar", "rcs", root / place / context, folder / "entry.o"], check=True)
    return root


@pytest.fixture(scope="module")
def toolkits(tmp_path_factory):
    return {
        release: toolkit_with_framework(tmp_path_factory.mktemp("Ascend"), release) for release in ARCHIVES
    }


@pytest.fixture
def package(opkit, toolkits, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(toolkits["8.5"]))
    return lambda *arguments: Path(opkit("package", "--format=json", *arguments).json[0]["path"])


def saved(folder, content):
    return write_tree(folder, {"built.so": content}) / "built.so"


@pytest.mark.parametrize("release", ARCHIVES)
def test_the_scaffold_is_built_with_every_hardening_flag(opkit, package, toolkits, tmp_path, release):
    opkit("new", "my_sum", "--template=aicpu")
    # The double has no graph headers.
    for part in ("op_host", "op_graph"):
        shutil.rmtree(tmp_path / "custom/my_sum" / part)
    tree = package_tree(package("--compute-unit=ascend910b", "--toolkit", toolkits[release]))
    library = read_library(saved(tmp_path, tree[LIBRARY]))
    hardening = library.hardening._replace(fortify=True)  # Shows only where there is a call to fortify.
    assert (library.machine, set(hardening)) == ("aarch64", {True})
    assert b"RunCpuKernel" in tree[LIBRARY] and b"MySum" in tree[LIBRARY]


def test_one_library_beside_ai_core_operators_also_from_a_source_package(package, tmp_path):
    write_tree(
        tmp_path, {**two_operators(), **json_operator("a/one", "One"), **json_operator("a/two", "Two")}
    )
    direct = package_tree(package("--exclude=shift"))
    assert [name for name in direct if name.startswith("op_impl/cpu/")] == [LIBRARY, layout.AICPU_CONFIG]
    assert json.loads(direct[layout.AICPU_CONFIG]).keys() == {"One", "Two"}
    operators = json.loads(direct[layout.MANIFEST])["operators"]
    assert [(item["op_type"], item["unit"]) for item in operators] == [
        ("Scale", "ascend910b"),
        ("One", "aicpu"),
        ("Two", "aicpu"),
    ]
    source = package("--exclude=shift", "--toolchain=source")
    subprocess.run(["sh", source, f"--install-path={tmp_path}/.target"], check=True, capture_output=True)
    assert (tmp_path / ".target/vendors/customize" / LIBRARY).read_bytes() == direct[LIBRARY]


def plain_library(function):
    op_info = OP_INFO | {"opKernelLib": "KFCKernel", "kernelSo": "libscatter.so", "functionName": "Launch"}
    return {
        "opkit.yaml": "aicpu_libraries:\n  libscatter.so: {cxx11_abi: false, defines: [AICPU_COMPILE]}\n",
        "comm/scatter/op_kernel_aicpu/scatter.json": json.dumps({"Scatter": {"opInfo": op_info}}),
        "comm/scatter/op_kernel_aicpu/scatter.cc": "#if !defined(AICPU_COMPILE) "
        "|| _GLIBCXX_USE_CXX11_ABI\n#error\n#endif\n"
        f"{function}(void*) {{ return 0; }}",
    }


def test_a_library_of_plain_entry_points_has_its_own_options_and_no_framework(package, tmp_path):
    write_tree(tmp_path, {**plain_library('extern "C" int Launch'), **json_operator("a/one", "One")})
    tree = package_tree(package())
    symbols = subprocess.check_output(
        ["nm", "-D", saved(tmp_path, tree[f"{layout.AICPU_LIBRARIES}/libscatter.so"])]
    )
    assert b" T Launch" in symbols and b"RunCpuKernel" not in symbols
    assert LIBRARY in tree


def test_a_library_is_linked_from_the_folder_of_the_device(package, toolkits, tmp_path):
    folder = write_tree(toolkits["8.5"] / "lib64/device/lib64", {"log.cpp": "int Log() { return 0; }"})
    subprocess.run([COMPILER, "-shared", folder / "log.cpp", "-o", folder / "libdevice_log.so"], check=True)
    files = plain_library('int Log();\nint logged = Log();\nextern "C" int Launch')
    files["opkit.yaml"] = files["opkit.yaml"].replace("{", "{libraries: [device_log], ")
    write_tree(tmp_path, files)
    library = package_tree(package())[f"{layout.AICPU_LIBRARIES}/libscatter.so"]
    assert "libdevice_log.so" in read_library(saved(tmp_path, library)).needed


def test_an_entry_point_that_the_device_would_not_find_fails_the_build(package, opkit, tmp_path):
    write_tree(tmp_path, plain_library("int Launch"))
    assert "Launch' not defined" in opkit("package", status=1).err


def test_a_toolkit_without_the_framework_is_named(opkit, tmp_path, tmp_path_factory):
    write_tree(tmp_path, json_operator("a/one", "One"))
    toolkit = make_toolkit(tmp_path_factory.mktemp("Ascend"))
    assert "lacks lib64/libaicpu_context.a" in opkit("package", "--toolkit", toolkit, status=1).err
