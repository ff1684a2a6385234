#include <algorithm>
#include <cstdio>

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

#include "../op_kernel/blend_tiling_data.h"

namespace optiling {
namespace {
using namespace NsBlend;

struct BlendCompileInfo {};

ge::graphStatus Refuse(const char* reason)
{
    std::fprintf(stderr, "Blend: %s\n", reason);
    return ge::GRAPH_FAILED;
}

uint64_t DivideUp(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

// Shares and tiles are multiples of this, so that every dtype keeps to whole blocks, repeats and cache lines.
constexpr uint64_t GRANULE = 256;
// What 255 repeats of a vector instruction cover in float.
constexpr uint64_t MAX_TILE_LENGTH = 255 * 64;

ge::graphStatus TileBlend(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<BlendTilingData>();
    size_t* workspaceSizes = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaceSizes == nullptr || context->GetPlatformInfo() == nullptr) {
        return Refuse("the tiling context is incomplete");
    }
    *tiling = {};
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t coreCount = std::max<uint64_t>(platform.GetCoreNumAiv(), 1);
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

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

    const uint64_t bytesPerElement = BUFFER_NUM * queuedBytes + WORK_TILES * sizeof(float);
    const uint64_t fitting = std::min(ubBytes / bytesPerElement, MAX_TILE_LENGTH);
    if (fitting < GRANULE) {
        return Refuse("the Unified Buffer is too small for one tile");
    }
    tiling->length = shape.GetShapeSize();
    tiling->coreLength = std::max<uint64_t>(DivideUp(tiling->length, coreCount * GRANULE), 1) * GRANULE;
    tiling->tileLength = std::min(fitting / GRANULE * GRANULE, tiling->coreLength);

    context->SetBlockDim(std::max<uint64_t>(DivideUp(tiling->length, tiling->coreLength), 1));
    context->SetTilingKey(0);
    workspaceSizes[0] = 0;
    return ge::GRAPH_SUCCESS;
}

// Graph mode wants a parse step even when there is nothing to parse.
ge::graphStatus ParseBlend(gert::TilingParseContext*)
{
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_OPTILING(Blend).Tiling(TileBlend).TilingParse<BlendCompileInfo>(ParseBlend);
} // namespace optiling
