#include <algorithm>
#include <cstdio>

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

#include "../op_kernel/take_rows_tiling_data.h"

namespace optiling {
namespace {
using namespace NsTakeRows;

struct TakeRowsCompileInfo {};

ge::graphStatus Refuse(const char* reason)
{
    std::fprintf(stderr, "TakeRows: %s\n", reason);
    return ge::GRAPH_FAILED;
}

uint64_t DivideUp(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

// Threads reach global memory through a cache, which is what the kernel leaves of the Unified Buffer.
constexpr uint64_t CACHE_BYTES = 128 * 1024;

ge::graphStatus TileTakeRows(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<TakeRowsTilingData>();
    size_t* workspaceSizes = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaceSizes == nullptr || context->GetPlatformInfo() == nullptr) {
        return Refuse("the tiling context is incomplete");
    }
    *tiling = {};
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t coreCount = std::max<uint64_t>(platform.GetCoreNumAiv(), 1);
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    const gert::Shape& table = context->GetInputShape(0)->GetStorageShape();
    if (table.IsScalar()) {
        return Refuse("x needs at least one axis");
    }
    tiling->rows = table.GetDim(0);
    tiling->rowLength = 1;
    for (size_t axis = 1; axis < table.GetDimNum(); ++axis) {
        tiling->rowLength *= table.GetDim(axis);
    }
    tiling->length = context->GetOutputShape(0)->GetStorageShape().GetShapeSize();
    if (tiling->length != context->GetInputShape(1)->GetStorageShape().GetShapeSize() * tiling->rowLength) {
        return Refuse("y must have one row of x for each of indices");
    }

    context->SetLocalMemorySize(ubBytes - CACHE_BYTES);
    context->SetBlockDim(std::max<uint64_t>(std::min(DivideUp(tiling->length, THREADS), coreCount), 1));
    context->SetTilingKey(0);
    workspaceSizes[0] = 0;
    return ge::GRAPH_SUCCESS;
}

// Graph mode wants a parse step even when there is nothing to parse.
ge::graphStatus ParseTakeRows(gert::TilingParseContext*)
{
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_OPTILING(TakeRows).Tiling(TileTakeRows).TilingParse<TakeRowsCompileInfo>(ParseTakeRows);
} // namespace optiling
