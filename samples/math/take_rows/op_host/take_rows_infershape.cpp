#include "register/op_impl_registry.h"

namespace ops {
namespace {
constexpr int64_t UNKNOWN_RANK = -2;

ge::graphStatus InferTakeRowsShape(gert::InferShapeContext* context)
{
    const gert::Shape* table = context->GetInputShape(0);
    const gert::Shape* indexes = context->GetInputShape(1);
    gert::Shape* output = context->GetOutputShape(0);
    if (table == nullptr || indexes == nullptr || output == nullptr || table->IsScalar()) {
        return ge::GRAPH_FAILED;
    }
    if (table->GetDim(0) == UNKNOWN_RANK || (!indexes->IsScalar() && indexes->GetDim(0) == UNKNOWN_RANK)) {
        *output = gert::Shape({UNKNOWN_RANK});
        return ge::GRAPH_SUCCESS;
    }
    *output = *indexes;
    for (size_t axis = 1; axis < table->GetDimNum(); ++axis) {
        output->AppendDim(table->GetDim(axis));
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferTakeRowsDataType(gert::InferDataTypeContext* context)
{
    context->SetOutputDataType(0, context->GetInputDataType(0));
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_INFERSHAPE(TakeRows).InferShape(InferTakeRowsShape).InferDataType(InferTakeRowsDataType);
} // namespace ops
