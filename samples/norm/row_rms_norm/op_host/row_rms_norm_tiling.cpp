#include "op_host/sample_tiling.h"

#include "../op_kernel/row_rms_norm_tiling_data.h"

namespace optiling {
using namespace Samples;

namespace {
using namespace NsRowRmsNorm;

ge::graphStatus SplitRows(gert::TilingContext* context, const Chip& chip, RowRmsNormTilingData* tiling)
{
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    if (attrs == nullptr || attrs->GetAttrNum() < 1) {
        return Refuse(context, "an attribute is missing");
    }
    tiling->attrs.epsilon = *attrs->GetFloat(0);

    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.IsScalar()) {
        return Refuse(context, "x needs at least one axis");
    }
    tiling->rowLength = shape.GetDim(shape.GetDimNum() - 1);
    tiling->rows = tiling->rowLength == 0 ? 0 : shape.GetShapeSize() / tiling->rowLength;
    tiling->meanFactor = 1.0f / std::max<uint64_t>(tiling->rowLength, 1);

    const gert::StorageShape* gamma = context->GetOptionalInputShape(1);
    tiling->hasGamma = gamma != nullptr;
    if (gamma != nullptr && static_cast<uint64_t>(gamma->GetStorageShape().GetShapeSize()) != tiling->rowLength) {
        return Refuse(context, "gamma must be as long as the last axis of x");
    }

    // Each element of a tile is in three queues and two tiles of floats.
    const uint64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t bytesPerElement = 3 * BUFFER_NUM * elementBytes + 2 * sizeof(float);
    const uint64_t fitting = (chip.ubBytes - SCRATCH_LENGTH * sizeof(float)) / bytesPerElement;
    tiling->tileLength = std::min(fitting, MAX_TILE_LENGTH) / 64 * 64;

    tiling->coreRows = std::max<uint64_t>(DivideUp(tiling->rows, chip.coreCount), 1);
    context->SetBlockDim(std::max<uint64_t>(DivideUp(tiling->rows, tiling->coreRows), 1));
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_OPTILING(RowRmsNorm)
    .Tiling(Tile<RowRmsNormTilingData, SplitRows>)
    .TilingParse<NoCompileInfo>(ParseNothing);
} // namespace optiling
