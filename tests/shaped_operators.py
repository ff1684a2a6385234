"""Operators that have a definition and inference, for tests of shapes and bindings."""

from opkit.model.names import pascal_case
from tests.trees import operator_files, write_tree

FLOATS = ".DataType({ge::DT_FLOAT16, ge::DT_FLOAT})"
X_TO_Y = f'Input("x"){FLOATS}; Output("y"){FLOATS};'
SAME_SHAPE = "y = x;"
_DEFINITION = """\
#include "register/op_def_registry.h"
namespace ops {{
class {op_type} : public OpDef {{
public:
    explicit {op_type}(const char* name) : OpDef(name)
    {{
        {ports}
        AICore().AddConfig("ascend910b");
    }}
}};
OP_ADD({op_type});
}}
"""
# The helpers are on line 4, and the body starts on line 9.
_INFERENCE = """\
#include "register/op_impl_registry.h"
#include "log/log.h"
#include "util/math_util.h"
namespace ops {{ {helpers}
static ge::graphStatus Infer(gert::InferShapeContext* context)
{{
    const gert::Shape& x = *context->GetInputShape(0);
    gert::Shape& y = *context->GetOutputShape(0);
    {body}
    return ge::GRAPH_SUCCESS;
}}
IMPL_OP_INFERSHAPE({op_type}).InferShape(Infer){more};
}}
"""
HELPERS_LINE, BODY_LINE = 4, 9


def shaped_operator(name, body=SAME_SHAPE, ports=X_TO_Y, helpers="", more="", header=""):
    """Without a body it has no InferShape. With a header, its API is hand-written."""
    folder, op_type = f"math/{name}", pascal_case(name)
    files = operator_files(folder)
    files[f"{folder}/op_host/{name}_def.cpp"] = _DEFINITION.format(op_type=op_type, ports=ports)
    if body:
        text = _INFERENCE.format(op_type=op_type, helpers=helpers, body=body, more=more)
        files[f"{folder}/op_host/{name}_infershape.cpp"] = text
    if header:
        files[f"{folder}/CMakeLists.txt"] = (
            f"add_all_modules_sources(OPTYPE {name} ACLNNTYPE aclnn_exclude)\n"
        )
        files[f"{folder}/op_api/aclnn_{name}.h"] = header
    return files


def write_project(root, *operators, config=""):
    files = {name: text for files in operators for name, text in files.items()}
    return write_tree(root, {"opkit.yaml": f"version: 1\n{config}", **files})
