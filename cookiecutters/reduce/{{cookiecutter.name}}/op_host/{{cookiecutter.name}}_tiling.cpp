{% extends "tiling.cpp" %}
{% block helpers %}
// What 255 repeats of a vector instruction cover in float.
constexpr uint64_t MAX_TILE_LENGTH = 255 * 64;
// A row starts on a multiple of this many elements, which is a 32-byte boundary for every dtype.
constexpr uint64_t ROW_ALIGNMENT = 16;

// Ascend 310P stores a result's tail through the scalar cache, where two cores must not share a 64-byte line.
uint64_t RowGranule(const platform_ascendc::PlatformAscendC& platform)
{
    return platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P ? 32 : 1;
}

{% endblock %}
{% block split %}
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.IsScalar()) {
        return Refuse("{{ op.inputs[0].name }} needs at least one axis");
    }
    tiling->rowLength = shape.GetDim(shape.GetDimNum() - 1);
    tiling->rows = context->GetOutputShape(0)->GetStorageShape().GetShapeSize();
    if (tiling->rows * tiling->rowLength != static_cast<uint64_t>(shape.GetShapeSize())) {
        return Refuse("{{ op.outputs[0].name }} must have one element for each row of {{ op.inputs[0].name }}");
    }
{% if plan.reduction != "sum" %}
    if (tiling->rowLength == 0) {
        return Refuse("an empty row has no {{ plan.reduction }}");
    }
{% endif %}
{% if plan.reduction == "mean" %}
    tiling->meanFactor = 1.0f / tiling->rowLength;
{% endif %}

    // Each element of a tile is in the input queue, the wide tile and the accumulator.
    const uint64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t fixedBytes = ((BUFFER_NUM + 1) * BATCH_ROWS + SCRATCH_LENGTH) * sizeof(float);
    const uint64_t fitting = (ubBytes - fixedBytes) / (BUFFER_NUM * elementBytes + 2 * sizeof(float));
    tiling->tileLength = std::min(fitting, MAX_TILE_LENGTH) / 64 * 64;
    const uint64_t aligned = std::max<uint64_t>(DivideUp(tiling->rowLength, ROW_ALIGNMENT), 1) * ROW_ALIGNMENT;
    tiling->rowStride = std::min<uint64_t>(aligned, tiling->tileLength);

    const uint64_t granule = RowGranule(platform);
    tiling->coreRows = std::max<uint64_t>(DivideUp(tiling->rows, coreCount * granule), 1) * granule;
    context->SetBlockDim(std::max<uint64_t>(DivideUp(tiling->rows, tiling->coreRows), 1));
{% endblock %}
