{% extends "infershape.cpp" %}
{% block helpers %}
constexpr int64_t UNKNOWN_RANK = -2;

bool HasUnknownRank(const gert::Shape& shape)
{
    return shape.GetDimNum() == 1 && shape.GetDim(0) == UNKNOWN_RANK;
}

{% endblock %}
{% block shapes %}
    const gert::Shape* a = context->GetInputShape(0);
    const gert::Shape* b = context->GetInputShape(1);
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    gert::Shape* output = context->GetOutputShape(0);
    if (a == nullptr || b == nullptr || attrs == nullptr || output == nullptr) {
        return ge::GRAPH_FAILED;
    }
    if (HasUnknownRank(*a) || HasUnknownRank(*b)) {
        *output = gert::Shape({UNKNOWN_RANK});
        return ge::GRAPH_SUCCESS;
    }
    const bool transposeA = *attrs->GetBool(0);
    const bool transposeB = *attrs->GetBool(1);
    if (a->GetDimNum() < 2 || b->GetDimNum() != 2 || (transposeA && a->GetDimNum() != 2)) {
        return ge::GRAPH_FAILED;
    }
    *output = *a;
    if (transposeA) {
        output->SetDim(0, a->GetDim(1));
    }
    output->SetDim(a->GetDimNum() - 1, b->GetDim(transposeB ? 0 : 1));
{% endblock %}
