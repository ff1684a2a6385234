"""Small operator trees for tests."""

from pathlib import Path

from opkit.model.names import pascal_case

REPOSITORY = Path(__file__).resolve().parent.parent


def write_tree(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def definition(op_type, units=("ascend910b",), extra=""):
    """An operator from `x` to `y` in float16 and float32."""
    rows = ".DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND})"
    configs = "".join(f'        this->AICore().AddConfig("{unit}");\n' for unit in units)
    return f"""#include "register/op_def_registry.h"
namespace ops {{
class {op_type} : public OpDef {{
public:
    explicit {op_type}(const char* name) : OpDef(name)
    {{
        this->Input("x").ParamType(REQUIRED){rows};
        this->Output("y").ParamType(REQUIRED){rows};
        {extra}
{configs}    }}
}};
OP_ADD({op_type});
}}
"""


def operator_files(folder, units=("ascend910b",), extra="", cmake="", kernel=""):
    """The files of the operator `<category>/<name>`. Its tiling and kernel are empty."""
    name = folder.rsplit("/", 1)[-1]
    return {
        f"{folder}/CMakeLists.txt": f"add_all_modules_sources(OPTYPE {name} ACLNNTYPE aclnn {cmake})\n",
        f"{folder}/op_host/{name}_def.cpp": definition(pascal_case(name), units, extra),
        f"{folder}/op_host/{name}_tiling.cpp": f"// tiling of {name}\n",
        f"{folder}/op_host/{name}_infershape.cpp": f"// shapes of {name}\n",
        f"{folder}/op_kernel/{name}.cpp": f"{kernel}// kernel of {name}\n",
    }
