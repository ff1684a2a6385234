"""Stand-ins for what a direct launch or an aclnn call needs of CANN: bisheng, and a strict runtime."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.trees import REPOSITORY, write_tree

PARTS = Path(__file__).parent / "parts"
BISHENG = "compiler/ccec_compiler/bin/bisheng"


def make_npu_toolkit(root):
    write_tree(
        root,
        {
            "compiler/version.info": "Version=9.0.0\n",
            "include/acl/acl.h": (PARTS / "acl.h").read_bytes(),
            BISHENG: f"#!{sys.executable} -S\n" + (PARTS / "bisheng.py").read_text("utf-8"),
        },
    )
    (root / BISHENG).chmod(0o755)
    compile_library(root, root / "lib64/libascendcl.so", PARTS / "acl_runtime.cpp")
    compile_library(
        root, root / "lib64/libnnopbase.so", PARTS / "acl_runtime.cpp", "-DNNOPBASE", "-lascendcl"
    )
    compile_library(root, root / "lib64/libmmpa.so", "-xc++", os.devnull)
    return root


def compile_library(root, path, *arguments):
    path.parent.mkdir(parents=True, exist_ok=True)
    options = [
        "-shared",
        "-fPIC",
        "-std=c++17",
        f"-I{root}/include",
        f"-L{root}/lib64",
        f"-Wl,-soname,{path.name}",
    ]
    subprocess.run(["g++", *options, *arguments, "-o", path], check=True)


def copy_toolkit(root, destination):
    return Path(shutil.copytree(root, destination, ignore=shutil.ignore_patterns("calls.log")))


def compiles(root):
    """The arguments of bisheng's runs since this was last asked."""
    log = root / "calls.log"
    lines = log.read_text("utf-8").splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return list(map(json.loads, lines))


def install_vendor(root, folder, ops_info, source, header=""):
    """A vendor with these operators for ascend910b, whose aclnn library is built from `source`."""
    files = {
        "op_impl/ai_core/tbe/config/ascend910b/aic-ascend910b-ops-info.json": json.dumps(ops_info),
        "op_api/include/aclnn_ops.h": header,
        "op_api/api.cpp": f'#include "acl/acl.h"\n{source}',
    }
    write_tree(folder, files)
    library = folder / "op_api/lib/libcust_opapi.so"
    compile_library(root, library, folder / "op_api/api.cpp", "-lnnopbase", "-lascendcl")
    return folder


def run_python(script, *arguments, status=0, **environment):
    """In a process of its own: a runtime stays loaded, and the strict one ends the process."""
    variables = {name: str(value) for name, value in {"PYTHONPATH": REPOSITORY, **environment}.items()}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stdout + done.stderr
    return done
