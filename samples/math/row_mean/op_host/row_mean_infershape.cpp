#include "op_host/sample_inference.h"

namespace ops {
namespace {
constexpr int64_t UNKNOWN_RANK = -2;

ge::graphStatus InferRowMeanShape(gert::InferShapeContext* context)
{
    const gert::Shape* input = context->GetInputShape(0);
    gert::Shape* output = context->GetOutputShape(0);
    if (input == nullptr || output == nullptr || input->IsScalar()) {
        return ge::GRAPH_FAILED;
    }
    *output = *input;
    if (input->GetDim(0) != UNKNOWN_RANK) {
        output->SetDimNum(input->GetDimNum() - 1);
        if (*context->GetAttrs()->GetBool(0)) { // keep_dims
            output->AppendDim(1);
        }
    }
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_INFERSHAPE(RowMean).InferShape(InferRowMeanShape).InferDataType(Samples::DtypeOfFirstInput);
} // namespace ops
