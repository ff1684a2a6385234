{% extends "infershape.cpp" %}
{% block helpers %}
{% if not plan.scatters %}
constexpr int64_t UNKNOWN_RANK = -2;

{% endif %}
{% endblock %}
{% block shapes %}
    const gert::Shape* table = context->GetInputShape(0);
    const gert::Shape* indexes = context->GetInputShape(1);
    gert::Shape* output = context->GetOutputShape(0);
    if (table == nullptr || indexes == nullptr || output == nullptr || table->IsScalar()) {
        return ge::GRAPH_FAILED;
    }
{% if plan.scatters %}
    *output = *table;
{% else %}
    if (table->GetDim(0) == UNKNOWN_RANK || (!indexes->IsScalar() && indexes->GetDim(0) == UNKNOWN_RANK)) {
        *output = gert::Shape({UNKNOWN_RANK});
        return ge::GRAPH_SUCCESS;
    }
    *output = *indexes;
    for (size_t axis = 1; axis < table->GetDimNum(); ++axis) {
        output->AppendDim(table->GetDim(axis));
    }
{% endif %}
{% endblock %}
