#ifndef SAMPLES_ELEMENTWISE_TILING_H
#define SAMPLES_ELEMENTWISE_TILING_H

#include "op_host/sample_tiling.h"
#include "op_kernel/elementwise_tiling_data.h"

namespace Samples {
// Shares and tiles are multiples of this, so that every dtype keeps to whole blocks, repeats and cache lines.
constexpr uint64_t GRANULE = 256;

inline ge::graphStatus SplitElements(gert::TilingContext* context, const Chip& chip, ElementwiseTilingData* tiling)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const uint64_t inputs = context->GetComputeNodeInputNum();
    for (size_t i = 1; i < inputs; ++i) {
        if (context->GetInputShape(i)->GetStorageShape() != shape) {
            return Refuse(context, "all inputs must have the same shape");
        }
    }

    const uint64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t tensorBytes = BUFFER_NUM * elementBytes + sizeof(float);
    const uint64_t fitting = chip.ubBytes / ((inputs + 1) * tensorBytes + SPARE_TILES * sizeof(float));
    tiling->length = shape.GetShapeSize();
    tiling->coreLength = std::max<uint64_t>(DivideUp(tiling->length, chip.coreCount * GRANULE), 1) * GRANULE;
    tiling->tileLength = std::min(std::min(fitting, MAX_TILE_LENGTH) / GRANULE * GRANULE, tiling->coreLength);
    context->SetBlockDim(std::max<uint64_t>(DivideUp(tiling->length, tiling->coreLength), 1));
    return ge::GRAPH_SUCCESS;
}

// Only for an operator that has an attribute: for others, aclnn leaves even GetAttrNum() undefined.
inline ge::graphStatus SplitWithScalar(gert::TilingContext* context, const Chip& chip, ElementwiseTilingData* tiling)
{
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    if (attrs == nullptr || attrs->GetAttrNum() < 1) {
        return Refuse(context, "an attribute is missing");
    }
    tiling->scalar = *attrs->GetFloat(0);
    return SplitElements(context, chip, tiling);
}
} // namespace Samples

#endif // SAMPLES_ELEMENTWISE_TILING_H
