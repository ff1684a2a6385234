#include "register/op_impl_registry.h"

namespace ops {
namespace {
bool Assign(gert::Shape* output, const gert::Shape* input)
{
    if (output == nullptr || input == nullptr) {
        return false;
    }
    *output = *input;
    return true;
}

ge::graphStatus InferRowRmsNormShape(gert::InferShapeContext* context)
{
    // y is shaped like x.
    if (!Assign(context->GetOutputShape(0), context->GetInputShape(0))) {
        return ge::GRAPH_FAILED;
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferRowRmsNormDataType(gert::InferDataTypeContext* context)
{
    context->SetOutputDataType(0, context->GetInputDataType(0));
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_INFERSHAPE(RowRmsNorm).InferShape(InferRowRmsNormShape).InferDataType(InferRowRmsNormDataType);
} // namespace ops
