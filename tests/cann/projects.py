"""Operators that build with the toolkit's double and with a real toolkit, and ways to look at a package."""

import json
import tempfile
from pathlib import Path

from opkit.model.names import pascal_case
from opkit.packaging.format.files import list_files
from opkit.packaging.format.unpack import unpack
from tests.trees import operator_files

TBE = "op_impl/ai_core/tbe"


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
