"""Operators that build with the toolkit's double and with a real toolkit, and ways to look at a package."""

import json
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from opkit.actions.runner import Builder
from opkit.cann.toolchain import CannToolchain
from opkit.cann.toolkit import find_toolkit
from opkit.model.names import pascal_case
from opkit.packaging.format.files import list_files
from opkit.packaging.format.unpack import unpack
from opkit.packaging.toolchain import BuildOptions
from opkit.read.includes.project import BuildPurpose
from tests.plan import planning
from tests.trees import definition, operator_files

TBE = "op_impl/ai_core/tbe"
HOST = platform.machine()
TILING = f"{TBE}/op_tiling/lib/linux/{HOST}/libcust_opmaster_rt2.0.so"
PROTO = f"op_proto/lib/linux/{HOST}/libcust_opsproto_rt2.0.so"
API = "op_api/lib/libcust_opapi.so"
_REGISTRATIONS = """
import ctypes, os, sys
library = ctypes.CDLL(sys.argv[1], os.RTLD_NOW)
library.TbeLoadSoAndSaveToRegistry.restype = ctypes.c_char_p
print(library.TbeLoadSoAndSaveToRegistry().decode(), end="")
"""


def tiling(name, field="length", before=""):
    op_type = pascal_case(name)
    return f"""#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"
{before}
namespace optiling {{
BEGIN_TILING_DATA_DEF({op_type}Data)
TILING_DATA_FIELD_DEF(float, {field});
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS({op_type}, {op_type}Data)
ge::graphStatus Tile{op_type}(gert::TilingContext*) {{ return ge::GRAPH_SUCCESS; }}
IMPL_OP_OPTILING({op_type}).Tiling(Tile{op_type});
}}
"""


def kernel(name, before=""):
    return f"""#include "kernel_operator.h"
{before}
extern "C" __global__ __aicore__ void {name}(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{{
    GET_TILING_DATA(data, tiling);
}}
"""


def operator(folder, before="", **settings):
    """`before` goes into the kernel."""
    name = folder.rsplit("/", 1)[-1]
    return {
        **operator_files(folder, **settings),
        f"{folder}/op_host/{name}_tiling.cpp": tiling(name),
        f"{folder}/op_kernel/{name}.cpp": kernel(name, before),
    }


def two_operators():
    """`scale` and `shift` share nothing."""
    return {
        **operator("math/scale", '#include "factor.h"'),
        "math/scale/op_kernel/factor.h": "// factor 1\n",
        **operator("nn/shift"),
    }


def flat_project(*names):
    """All host files in one folder, as msopgen has them."""
    files = {}
    for name in names:
        files[f"op_host/{name}_def.cpp"] = definition(pascal_case(name))
        files[f"op_host/{name}_tiling.cpp"] = tiling(name)
        files[f"op_kernel/{name}.cpp"] = kernel(name)
    return files


def plan_of(root, **selection):
    return planning.plan(root, purpose=BuildPurpose(), **selection)


def built_tree(plan):
    toolchain = CannToolchain(plan, BuildOptions())
    with Builder() as builder:
        files = toolchain.assemble(builder.run(toolchain.targets())).files
        return {name: item if isinstance(item, bytes) else item.read_bytes() for name, item in files.items()}


def run_with_toolkit(script, *arguments, **variables):
    environment = {**find_toolkit().tools.process_environment(), **variables}
    return subprocess.check_output([sys.executable, "-c", script, *arguments], env=environment, text=True)


def registrations(library):
    """What loading a library tells the double, in order."""
    with tempfile.NamedTemporaryFile(suffix=".so") as file:
        file.write(library)
        file.flush()
        return run_with_toolkit(_REGISTRATIONS, file.name).splitlines()


def folder_tree(folder):
    return {name: path.read_bytes() for name, path in list_files(folder).items()}


def package_tree(path):
    with tempfile.TemporaryDirectory() as scratch:
        (vendor,) = unpack(Path(path), Path(scratch))
        return folder_tree(vendor)


def binaries(tree, name, unit="ascend910b"):
    """What the double's compiler was given for each kernel of an operator."""
    folder = f"{TBE}/kernel/{unit}/{name}/"
    return [
        json.loads(tree[file]) for file in sorted(tree) if file.startswith(folder) and file.endswith(".o")
    ]
