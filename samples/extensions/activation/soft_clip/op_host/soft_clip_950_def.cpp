// A module extension: it declares SoftClip for ascend950, with bfloat16, and leaves the operator's folder alone.
#include "register/op_config_registry.h"
#include "register/op_def_registry.h"

namespace ops {
static OpAICoreConfig SoftClipOn950()
{
    OpAICoreConfig config("ascend950");
    config.Input("x")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_BF16})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND})
        .UnknownShapeFormat({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
    config.Output("y")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_BF16})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND})
        .UnknownShapeFormat({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
    return config;
}

REGISTER_OP_AICORE_CONFIG(SoftClip, ascend950, SoftClipOn950);
} // namespace ops
