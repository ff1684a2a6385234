#include <algorithm>
#include <cstdio>

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

#include "../op_kernel/row_mean_tiling_data.h"

namespace optiling {
namespace {
using namespace NsRowMean;

struct RowMeanCompileInfo {};

ge::graphStatus Refuse(const char* reason)
{
    std::fprintf(stderr, "RowMean: %s\n", reason);
    return ge::GRAPH_FAILED;
}

uint64_t DivideUp(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

// What 255 repeats of a vector instruction cover in float.
constexpr uint64_t MAX_TILE_LENGTH = 255 * 64;
// A row starts on a multiple of this many elements, which is a 32-byte boundary for every dtype.
constexpr uint64_t ROW_ALIGNMENT = 16;

// Ascend 310P stores a result's tail through the scalar cache, where two cores must not share a 64-byte line.
uint64_t RowGranule(const platform_ascendc::PlatformAscendC& platform)
{
    return platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P ? 32 : 1;
}

ge::graphStatus TileRowMean(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<RowMeanTilingData>();
    size_t* workspaceSizes = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaceSizes == nullptr || context->GetPlatformInfo() == nullptr) {
        return Refuse("the tiling context is incomplete");
    }
    *tiling = {};
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t coreCount = std::max<uint64_t>(platform.GetCoreNumAiv(), 1);
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.IsScalar()) {
        return Refuse("x needs at least one axis");
    }
    tiling->rowLength = shape.GetDim(shape.GetDimNum() - 1);
    tiling->rows = context->GetOutputShape(0)->GetStorageShape().GetShapeSize();
    if (tiling->rows * tiling->rowLength != static_cast<uint64_t>(shape.GetShapeSize())) {
        return Refuse("y must have one element for each row of x");
    }
    if (tiling->rowLength == 0) {
        return Refuse("an empty row has no mean");
    }
    tiling->meanFactor = 1.0f / tiling->rowLength;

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
    context->SetTilingKey(0);
    workspaceSizes[0] = 0;
    return ge::GRAPH_SUCCESS;
}

// Graph mode wants a parse step even when there is nothing to parse.
ge::graphStatus ParseRowMean(gert::TilingParseContext*)
{
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_OPTILING(RowMean).Tiling(TileRowMean).TilingParse<RowMeanCompileInfo>(ParseRowMean);
} // namespace optiling
