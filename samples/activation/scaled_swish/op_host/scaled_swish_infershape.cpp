#include "register/op_impl_registry.h"

namespace ops {
namespace {
ge::graphStatus InferScaledSwishShape(gert::InferShapeContext* context)
{
    const gert::Shape* shape = context->GetInputShape(0);
    if (shape == nullptr) {
        return ge::GRAPH_FAILED;
    }
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
        *context->GetOutputShape(i) = *shape;
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferScaledSwishDataType(gert::InferDataTypeContext* context)
{
    context->SetOutputDataType(0, context->GetInputDataType(0));
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_INFERSHAPE(ScaledSwish).InferShape(InferScaledSwishShape).InferDataType(InferScaledSwishDataType);
} // namespace ops
