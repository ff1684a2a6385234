#include "register/op_impl_registry.h"

namespace ops {
namespace {
{% block helpers %}{% endblock %}
ge::graphStatus Infer{{ op.type }}Shape(gert::InferShapeContext* context)
{
{% block shapes %}{% endblock %}
    return ge::GRAPH_SUCCESS;
}
{% if op.dtype_rules %}

ge::graphStatus Infer{{ op.type }}DataType(gert::InferDataTypeContext* context)
{
{% for tensor, rules in op.dtype_rules %}
{% for condition, dtype in rules[:-1] %}
    {{ "ge::DataType " ~ tensor.id ~ "Type = " ~ rules[-1][1] ~ ";\n    " if loop.first }}if ({{ condition }}) {
        {{ tensor.id }}Type = {{ dtype }};
    }
{% endfor %}
{% set dtype = tensor.id ~ "Type" if rules[1:] else rules[0][1] %}
{% if op.has_fixed_outputs %}
    context->SetOutputDataType({{ tensor.index }}, {{ dtype }});
{% else %}
    for (size_t i = 0; i < context->GetIrOutputInstanceInfo({{ tensor.index }})->GetInstanceNum(); ++i) {
        context->SetOutputDataType(context->GetIrOutputInstanceInfo({{ tensor.index }})->GetInstanceStart() + i,
                                   {{ dtype }});
    }
{% endif %}
{% endfor %}
    return ge::GRAPH_SUCCESS;
}
{% endif %}
} // namespace

{% if op.outputs and not op.dtype_rules %}
// The required inputs do not decide the outputs' dtypes, so the caller states them.
{% endif %}
IMPL_OP_INFERSHAPE({{ op.type }}).InferShape(Infer{{ op.type }}Shape){{ ".InferDataType(Infer" ~ op.type ~ "DataType)" if op.dtype_rules }};
} // namespace ops
