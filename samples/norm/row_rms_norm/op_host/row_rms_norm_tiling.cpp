#include <algorithm>
#include <cstdio>

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

#include "../op_kernel/row_rms_norm_tiling_data.h"

namespace optiling {
namespace {
using namespace NsRowRmsNorm;

struct RowRmsNormCompileInfo {};

ge::graphStatus Refuse(const char* reason)
{
    std::fprintf(stderr, "RowRmsNorm: %s\n", reason);
    return ge::GRAPH_FAILED;
}

uint64_t DivideUp(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

// What 255 repeats of a vector instruction cover in float.
constexpr uint64_t MAX_TILE_LENGTH = 255 * 64;

ge::graphStatus TileRowRmsNorm(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<RowRmsNormTilingData>();
    size_t* workspaceSizes = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaceSizes == nullptr || context->GetPlatformInfo() == nullptr) {
        return Refuse("the tiling context is incomplete");
    }
    *tiling = {};
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t coreCount = std::max<uint64_t>(platform.GetCoreNumAiv(), 1);
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    if (attrs == nullptr || attrs->GetAttrNum() < 1) {
        return Refuse("an attribute is missing");
    }
    tiling->attrs.epsilon = *attrs->GetFloat(0);

    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.IsScalar()) {
        return Refuse("x needs at least one axis");
    }
    tiling->rowLength = shape.GetDim(shape.GetDimNum() - 1);
    tiling->rows = tiling->rowLength == 0 ? 0 : shape.GetShapeSize() / tiling->rowLength;
    tiling->meanFactor = 1.0f / std::max<uint64_t>(tiling->rowLength, 1);

    const gert::StorageShape* gamma = context->GetOptionalInputShape(1);
    tiling->hasGamma = gamma != nullptr;
    if (gamma != nullptr && static_cast<uint64_t>(gamma->GetStorageShape().GetShapeSize()) != tiling->rowLength) {
        return Refuse("gamma must be as long as the last axis of x");
    }

    // Each element of a tile is in three queues and two tiles of floats.
    const uint64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t bytesPerElement = 3 * BUFFER_NUM * elementBytes + 2 * sizeof(float);
    const uint64_t fitting = (ubBytes - SCRATCH_LENGTH * sizeof(float)) / bytesPerElement;
    tiling->tileLength = std::min(fitting, MAX_TILE_LENGTH) / 64 * 64;

    tiling->coreRows = std::max<uint64_t>(DivideUp(tiling->rows, coreCount), 1);
    context->SetBlockDim(std::max<uint64_t>(DivideUp(tiling->rows, tiling->coreRows), 1));
    context->SetTilingKey(0);
    workspaceSizes[0] = 0;
    return ge::GRAPH_SUCCESS;
}

// Graph mode wants a parse step even when there is nothing to parse.
ge::graphStatus ParseRowRmsNorm(gert::TilingParseContext*)
{
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_OPTILING(RowRmsNorm).Tiling(TileRowRmsNorm).TilingParse<RowRmsNormCompileInfo>(ParseRowRmsNorm);
} // namespace optiling
