"""A stand-in for an installed CANN toolkit, whose tools refuse what the real ones refuse.

Host code is really compiled, linked and loaded, against the small part of CANN's API in `parts/cann.h`.
Each tool adds a line to `<root>/calls.log`. Folders, links and version numbers are those of the releases.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from tests.trees import write_tree

PARTS = Path(__file__).parent / "parts"
LAYOUTS = ("8.1", "8.5")
HOST = f"{platform.machine()}-linux"
_HEADERS = ("op_def_registry.h", "op_impl_registry.h", "tilingdata_base.h")
_DRIVER_OPTIONS = "main_func input_param soc_version output impl_mode simplified_key_mode op_mode"
_OLD_OPTIONS = f"{_DRIVER_OPTIONS} op_debug_config tiling_key"
_NEW_OPTIONS = f"{_OLD_OPTIONS} op_relocatable_kernel_binary op_super_kernel_options kernel-template-input"
_OLD_VERSION = "Version=7.7.0.1.238\nversion_dir=8.1.RC1\n"
_OLD_RANGE = 'required_opp_abi_version=">=6.3, <=7.7"\n'


def make_toolkit(folder, layout="8.5"):
    """Install below `folder` as below /usr/local/Ascend, and return the toolkit's root."""
    return _make_old(folder / "ascend-toolkit") if layout == "8.1" else _make_new(folder / "cann")


def _make_old(base):
    release, root = base / "8.1.RC1", base / "latest"
    packages = "python/site-packages"
    _install(
        release,
        "8.1",
        {
            "compiler/version.info": _OLD_VERSION + _OLD_RANGE,
            "runtime/version.info": _OLD_VERSION + _OLD_RANGE,
            "opp/version.info": _OLD_VERSION,
            "toolkit/version.info": _OLD_VERSION,
            f"{HOST}/ascend_toolkit_install.info": "package_name=Ascend-cann-toolkit\nversion=8.1.RC1\n",
            f"{HOST}/include/experiment/slog/toolchain/slog.h": "",
            f"{packages}/opc_tool/constant.py": f"OPTIONS = {_OLD_OPTIONS!r}\n",
            f"{packages}/tbe/tikcpp/ascendc_compile_base.py": 'JOBS = "ASCENDC_PAR_COMPILE_JOB"\n',
        },
        op_build="toolkit/tools/opbuild/op_build",
        driver="opc",
        util="tools/op_project_templates/ascendc/customize/cmake/util",
        compiler="tbe.tikcpp",
    )
    # `latest` is a folder of links. It has no devlib.
    for name in (HOST, "compiler", "opp", "python", "runtime", "toolkit", "tools"):
        _link(root / name, release / name)
    for name in ("bin", "include", "lib64"):
        _link(root / name, root / HOST / name)
    for name in ("compiler", "runtime"):
        _link(release / name / "lib64/stub", release / HOST / "devlib")
    return root


def _make_new(root):
    packages = "python/site-packages"
    _install(
        root,
        "8.5",
        {
            "share/info/asc-devkit/version.info": "Version=8.5.0\n",
            "opp/version.info": "Version=8.5.0\n",
            f"{HOST}/ascend_toolkit_install.info": "version=8.5.0\n",
            f"{HOST}/include/toolchain/slog.h": "",
            f"{packages}/asc_opc_tool/constant.py": f"OPTIONS = {_NEW_OPTIONS!r}\n",
            f"{packages}/asc_op_compile_base/asc_op_compiler/ascendc_compile_base.py": (
                'JOBS = "TILINGKEY_PARALLEL_JOB"\n'
            ),
        },
        op_build="tools/opbuild/op_build",
        driver="asc_opc",
        util=f"{HOST}/tikcpp/ascendc_kernel_cmake/fwk_modules/util",
        compiler="asc_op_compile_base.asc_op_compiler",
    )
    for name in ("bin", "include", "lib64", "devlib"):
        _link(root / name, root / HOST / name)
    _link(root / "compiler/version.info", root / "share/info/asc-devkit/version.info")
    return root


def _install(folder, layout, files, op_build, driver, util, compiler):
    def part(name):
        text = (PARTS / name).read_text("utf-8")
        return text.replace("compiler_package", compiler).replace("driver_package", f"{driver}_tool")

    programs = {op_build: "op_build.py", f"{HOST}/bin/{driver}": "asc_opc.py"}
    write_tree(
        folder,
        {
            **files,
            f"{HOST}/include/graph/operator_reg.h": '#include "cann.h"\n',
            f"{HOST}/include/cann.h": part("cann.h"),
            **{f"{HOST}/include/register/{name}": '#include "cann.h"\n' for name in _HEADERS},
            f"{util}/ascendc_impl_build.py": part("generator.py")
            + f"\nwrite_scripts = write_scripts_{layout.replace('.', '_')}\n",
            f"python/site-packages/{compiler.replace('.', '/')}/__init__.py": part("device.py"),
            "opp/scene.info": "os=linux\n",
            "opp/built-in/op_impl/ai_core/tbe/impl/__init__.py": "",
            **{name: f"#!{sys.executable} -S\n{part(source)}" for name, source in programs.items()},
        },
    )
    for name in programs:
        (folder / name).chmod(0o755)
    (folder / "opp/vendors").mkdir()
    stubs = folder / HOST / "devlib/linux" / platform.machine()
    _compile("g++", stubs / "libascend_hal.so", "int halGetDeviceCount() { return 0; }")
    _link(stubs.parent.parent / "libascend_hal.so", stubs / "libascend_hal.so")
    libraries = folder / HOST / "lib64"
    _compile("g++", libraries / "libplatform.so", "int PlatformCores() { return 48; }")
    _compile("g++", libraries / "libopapi.so", "int l0Cast() { return 7; }")
    needs = (f"-L{libraries}", f"-L{stubs}", "-Wl,--no-as-needed", "-lplatform", "-lascend_hal")
    add_libraries(libraries, "g++", needs)


def add_libraries(folder, compiler, needs=()):
    """Without `needs`, as the stubs for another architecture: only the real libraries have dependencies."""
    _compile(compiler, folder / "libregister.so", (PARTS / "register.cpp").read_text("utf-8"), *needs)
    _compile(compiler, folder / "libascendcl.so", "void aclAppLog() {}")
    _compile(compiler, folder / "libexe_graph.so", "")
    for name in ("tiling_api", "nnopbase"):
        shutil.copy(folder / "libexe_graph.so", folder / f"lib{name}.so")
    # Nothing calls it, so only a whole archive brings it in. CANN finds the registrations through it.
    _compile(compiler, folder / "registry.o", "int GetRegisteredOpNum() { return 1; }", "-c")
    subprocess.run(["ar", "rcs", folder / "librt2_registry.a", folder / "registry.o"], check=True)


def _compile(compiler, path, source, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [compiler, "-fPIC", "-shared", "-xc++", "-", "-o", path, *options]
    subprocess.run(command, input=f'extern "C" {{\n{source}\n}}\n'.encode(), check=True)


def _link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def calls(root):
    """The tools' calls since this was last asked."""
    log = root / "calls.log"
    lines = log.read_text("utf-8").splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return sorted(lines)
