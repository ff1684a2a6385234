#include "register/op_impl_registry.h"

namespace ops {
namespace {
ge::graphStatus Infer{{ op.type }}Shape(gert::InferShapeContext* context)
{
    const gert::Shape* shape = context->GetInputShape(0);
    if (shape == nullptr) {
        return ge::GRAPH_FAILED;
    }
{% for tensor in op.outputs %}
    *context->GetOutputShape({{ tensor.index }}) = *shape;
{% endfor %}
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus Infer{{ op.type }}DataType(gert::InferDataTypeContext* context)
{
{% for tensor in op.outputs %}
    context->SetOutputDataType({{ tensor.index }}, context->GetInputDataType(0));
{% endfor %}
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_INFERSHAPE({{ op.type }}).InferShape(Infer{{ op.type }}Shape).InferDataType(Infer{{ op.type }}DataType);
} // namespace ops
