{% extends "infershape.cpp" %}
{% block shapes %}
    const gert::Shape* shape = context->GetInputShape(0);
    if (shape == nullptr) {
        return ge::GRAPH_FAILED;
    }
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
        *context->GetOutputShape(i) = *shape;
    }
{% endblock %}
