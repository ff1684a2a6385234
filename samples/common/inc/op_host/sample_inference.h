#ifndef SAMPLES_INFERENCE_H
#define SAMPLES_INFERENCE_H

#include "register/op_impl_registry.h"

namespace Samples {
inline ge::graphStatus ShapeOfFirstInput(gert::InferShapeContext* context)
{
    if (context->GetInputShape(0) == nullptr || context->GetOutputShape(0) == nullptr) {
        return ge::GRAPH_FAILED;
    }
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus DtypeOfFirstInput(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
} // namespace Samples

#endif // SAMPLES_INFERENCE_H
