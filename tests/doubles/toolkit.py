"""A stand-in for an installed CANN toolkit, whose tools refuse what the real ones refuse.

Host code is really compiled, linked and loaded, against the small part of CANN's API in `parts/cann.h`.
Each tool adds a line to `<root>/calls.log`.
"""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

from tests.trees import write_tree

PARTS = Path(__file__).parent / "parts"
LAYOUTS = ("8.1", "8.5")
_HEADERS = ("op_def_registry.h", "op_impl_registry.h", "tilingdata_base.h")
_LIBRARIES = ("exe_graph", "tiling_api", "nnopbase", "ascendcl")


def make_toolkit(folder, layout="8.5"):
    """Install below `folder` as below /usr/local/Ascend, and return the toolkit's root."""
    old, host = layout == "8.1", f"{platform.machine()}-linux"
    root = folder / ("ascend-toolkit/latest" if old else "cann")
    util = (
        "tools/op_project_templates/ascendc/customize/cmake/util"
        if old
        else f"{host}/tikcpp/ascendc_kernel_cmake/fwk_modules/util"
    )
    programs = {
        "toolkit/tools/opbuild/op_build" if old else "tools/opbuild/op_build": "op_build.py",
        "bin/opc" if old else "bin/asc_opc": "asc_opc.py",
    }
    header = f"#!{sys.executable} -S\n"
    write_tree(
        root,
        {
            "compiler/version.info": "Version=7.7.0.1.238\nversion_dir=8.1.RC1\n"
            if old
            else "Version=8.5.0\n",
            f"{host}/ascend_toolkit_install.info": f"version={'8.1.RC1' if old else '8.5.0'}\n",
            f"{host}/include/graph/operator_reg.h": '#include "cann.h"\n',
            f"{host}/include/cann.h": (PARTS / "cann.h").read_bytes(),
            **{f"{host}/include/register/{name}": '#include "cann.h"\n' for name in _HEADERS},
            f"{util}/ascendc_impl_build.py": (PARTS / "generator.py").read_text("utf-8")
            + f"\nwrite_scripts = write_scripts_{layout.replace('.', '_')}\n",
            "python/site-packages/asc_op_compile_base/__init__.py": (PARTS / "device.py").read_bytes(),
            "opp/version.info": "",
            **{name: header + (PARTS / part).read_text("utf-8") for name, part in programs.items()},
        },
    )
    for name in programs:
        (root / name).chmod(0o755)
    add_libraries(root / host / "lib64", "g++")
    for name in ("include", "lib64"):
        (root / name).symlink_to(f"{host}/{name}")
    return root


def add_libraries(folder, compiler):
    folder.mkdir(parents=True)

    def compile_part(output, *options):
        subprocess.run([compiler, "-fPIC", "-o", folder / output, *options], check=True)

    compile_part("libregister.so", "-shared", PARTS / "register.cpp")
    compile_part("libempty.so", "-shared", "-x", "c++", "/dev/null")
    for name in _LIBRARIES:
        shutil.copy(folder / "libempty.so", folder / f"lib{name}.so")
    (folder / "librt2_registry.a").write_bytes(b"!<arch>\n")


def calls(root):
    """The tools' calls since this was last asked."""
    log = root / "calls.log"
    lines = log.read_text("utf-8").splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return sorted(lines)
