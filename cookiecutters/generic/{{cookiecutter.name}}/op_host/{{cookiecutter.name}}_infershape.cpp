{% extends "infershape.cpp" %}
{% block helpers %}
{% if op.outputs %}
bool Assign(gert::Shape* output, const gert::Shape* input)
{
    if (output == nullptr || input == nullptr) {
        return false;
    }
    *output = *input;
    return true;
}

{% endif %}
{% endblock %}
{% block shapes %}
{% if plan.has_shapeless_output %}
    const gert::Shape oneElement{1};
{% endif %}
{% for tensor, source in plan.shape_sources %}
{% set like = source.name if source else "a single number" %}
{% set shape = plan.input_shape(source, "i" if tensor.kind == "dynamic" else "0") if source else "&oneElement" %}
    // {{ tensor.name }} is shaped like {{ like }}.
{% if op.has_fixed_outputs %}
    if (!Assign(context->GetOutputShape({{ tensor.index }}), {{ shape }})) {
        return ge::GRAPH_FAILED;
    }
{% else %}
    const gert::AnchorInstanceInfo* {{ tensor.id }}Slots = context->GetIrOutputInstanceInfo({{ tensor.index }});
    for (size_t i = 0; {{ tensor.id }}Slots != nullptr && i < {{ tensor.id }}Slots->GetInstanceNum(); ++i) {
        gert::Shape* output = context->GetOutputShape({{ tensor.id }}Slots->GetInstanceStart() + i);
{% if source and source.kind == "optional" %}
        Assign(output, {{ shape }});
{% else %}
        if (!Assign(output, {{ shape }})) {
            return ge::GRAPH_FAILED;
        }
{% endif %}
    }
{% endif %}
{% else %}
    (void)context; // there are no outputs
{% endfor %}
{% endblock %}
