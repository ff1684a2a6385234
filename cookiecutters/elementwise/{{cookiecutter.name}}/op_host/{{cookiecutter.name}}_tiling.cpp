{% extends "tiling.cpp" %}
{% block helpers %}
// Shares and tiles are multiples of this, so that every dtype keeps to whole blocks, repeats and cache lines.
constexpr uint64_t GRANULE = 256;
// What 255 repeats of a vector instruction cover in float.
constexpr uint64_t MAX_TILE_LENGTH = 255 * 64;
{% if plan.reserved %}
// {{ plan.reserved[1] }}
constexpr uint64_t RESERVED_UB_BYTES = {{ plan.reserved[0] }};
{% endif %}

{% endblock %}
{% block split %}
    // The kernel does not broadcast: it walks all tensors in step.
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    uint64_t queuedBytes = 0;
    for (size_t i = 0; i < context->GetComputeNodeInputNum(); ++i) {
        if (context->GetInputShape(i)->GetStorageShape() != shape) {
            return Refuse("all inputs must have the same shape");
        }
        queuedBytes += ge::GetSizeByDataType(context->GetInputDesc(i)->GetDataType());
    }
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
        if (context->GetOutputShape(i)->GetStorageShape().GetShapeSize() != shape.GetShapeSize()) {
            return Refuse("an output must have as many elements as the inputs");
        }
        queuedBytes += ge::GetSizeByDataType(context->GetOutputDesc(i)->GetDataType());
    }

    const uint64_t bytesPerElement = BUFFER_NUM * queuedBytes + {{ plan.work_bytes }};
    const uint64_t fitting = std::min({{ "(ubBytes - RESERVED_UB_BYTES)" if plan.reserved else "ubBytes" }} / bytesPerElement, MAX_TILE_LENGTH);
    if (fitting < GRANULE) {
        return Refuse("the Unified Buffer is too small for one tile");
    }
    tiling->length = shape.GetShapeSize();
    tiling->coreLength = std::max<uint64_t>(DivideUp(tiling->length, coreCount * GRANULE), 1) * GRANULE;
    tiling->tileLength = std::min(fitting / GRANULE * GRANULE, tiling->coreLength);

    context->SetBlockDim(std::max<uint64_t>(DivideUp(tiling->length, tiling->coreLength), 1));
{% endblock %}
