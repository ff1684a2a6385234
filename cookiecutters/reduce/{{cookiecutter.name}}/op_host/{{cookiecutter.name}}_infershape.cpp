{% extends "infershape.cpp" %}
{% block helpers %}
constexpr int64_t UNKNOWN_RANK = -2;

{% endblock %}
{% block shapes %}
    const gert::Shape* input = context->GetInputShape(0);
    gert::Shape* output = context->GetOutputShape(0);
    if (input == nullptr || output == nullptr || input->IsScalar()) {
        return ge::GRAPH_FAILED;
    }
    *output = *input;
    if (input->GetDim(0) != UNKNOWN_RANK) {
        output->SetDimNum(input->GetDimNum() - 1);
{% if op.attributes %}
        if (*context->GetAttrs()->GetBool(0)) { // {{ op.attributes[0].name }}
            output->AppendDim(1);
        }
{% endif %}
    }
{% endblock %}
