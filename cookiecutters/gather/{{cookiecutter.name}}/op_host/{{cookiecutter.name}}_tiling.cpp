{% extends "tiling.cpp" %}
{% block helpers %}
// Threads reach global memory through a cache, which is what the kernel leaves of the Unified Buffer.
constexpr uint64_t CACHE_BYTES = 128 * 1024;

{% endblock %}
{% block split %}
{% set x, indices, other = op.tensors[:3] %}
    const gert::Shape& table = context->GetInputShape(0)->GetStorageShape();
    if (table.IsScalar()) {
        return Refuse("{{ x.name }} needs at least one axis");
    }
    tiling->rows = table.GetDim(0);
    tiling->rowLength = 1;
    for (size_t axis = 1; axis < table.GetDimNum(); ++axis) {
        tiling->rowLength *= table.GetDim(axis);
    }
    tiling->length = context->Get{{ "InputShape(2)" if plan.scatters else "OutputShape(0)" }}->GetStorageShape().GetShapeSize();
    if (tiling->length != context->GetInputShape(1)->GetStorageShape().GetShapeSize() * tiling->rowLength) {
        return Refuse("{{ other.name }} must have one row of {{ x.name }} for each of {{ indices.name }}");
    }

    context->SetLocalMemorySize(ubBytes - CACHE_BYTES);
    context->SetBlockDim(std::max<uint64_t>(std::min(DivideUp(tiling->length, THREADS), coreCount), 1));
{% endblock %}
