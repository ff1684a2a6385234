#include "op_host/sample_tiling.h"

#include "../op_kernel/row_mean_tiling_data.h"

namespace optiling {
using namespace Samples;

namespace {
using namespace NsRowMean;

// A row starts on a multiple of this many elements, which is a 32-byte boundary for every dtype.
constexpr uint64_t ROW_ALIGNMENT = 16;

ge::graphStatus SplitRows(gert::TilingContext* context, const Chip& chip, RowMeanTilingData* tiling)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.IsScalar()) {
        return Refuse(context, "x needs at least one axis");
    }
    tiling->rowLength = shape.GetDim(shape.GetDimNum() - 1);
    tiling->rows = context->GetOutputShape(0)->GetStorageShape().GetShapeSize();
    if (tiling->rows * tiling->rowLength != static_cast<uint64_t>(shape.GetShapeSize())) {
        return Refuse(context, "y must have one element for each row of x");
    }
    if (tiling->rowLength == 0) {
        return Refuse(context, "an empty row has no mean");
    }
    tiling->meanFactor = 1.0f / tiling->rowLength;

    // Each element of a tile is in the input queue, the wide tile and the accumulator.
    const uint64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t fixedBytes = ((BUFFER_NUM + 1) * BATCH_ROWS + SCRATCH_LENGTH) * sizeof(float);
    const uint64_t fitting = (chip.ubBytes - fixedBytes) / (BUFFER_NUM * elementBytes + 2 * sizeof(float));
    tiling->tileLength = std::min(fitting, MAX_TILE_LENGTH) / 64 * 64;
    const uint64_t aligned = std::max<uint64_t>(DivideUp(tiling->rowLength, ROW_ALIGNMENT), 1) * ROW_ALIGNMENT;
    tiling->rowStride = std::min<uint64_t>(aligned, tiling->tileLength);

    // Cores store single results side by side, which needs DataCopyPad.
    tiling->coreRows = std::max<uint64_t>(DivideUp(tiling->rows, chip.coreCount), 1);
    context->SetBlockDim(std::max<uint64_t>(DivideUp(tiling->rows, tiling->coreRows), 1));
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_OPTILING(RowMean)
    .Tiling(Tile<RowMeanTilingData, SplitRows>)
    .TilingParse<NoCompileInfo>(ParseNothing);
} // namespace optiling
