// What the tiling of every sample starts with.
#ifndef SAMPLES_TILING_H
#define SAMPLES_TILING_H

#include <algorithm>
#include <cstdio>

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace Samples {
// What 255 repeats of a vector instruction cover in float.
constexpr uint64_t MAX_TILE_LENGTH = 255 * 64;

struct Chip {
    uint64_t coreCount = 1;
    uint64_t ubBytes = 0;
};

inline ge::graphStatus Refuse(const gert::TilingContext* context, const char* reason)
{
    std::fprintf(stderr, "%s: %s\n", context->GetNodeType(), reason);
    return ge::GRAPH_FAILED;
}

inline uint64_t DivideUp(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

// No sample needs a workspace or a second tiling key, so each only has to split its work.
template <typename Data, ge::graphStatus (*split)(gert::TilingContext*, const Chip&, Data*)>
ge::graphStatus Tile(gert::TilingContext* context)
{
    Data* tiling = context->GetTilingData<Data>();
    size_t* workspaceSizes = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaceSizes == nullptr || context->GetPlatformInfo() == nullptr) {
        return Refuse(context, "the tiling context is incomplete");
    }
    *tiling = {};
    workspaceSizes[0] = 0;
    context->SetTilingKey(0);

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    Chip chip;
    chip.coreCount = std::max<uint64_t>(platform.GetCoreNumAiv(), 1);
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, chip.ubBytes);
    return split(context, chip, tiling);
}

// Graph mode wants a parse step even when there is nothing to parse.
struct NoCompileInfo {};

inline ge::graphStatus ParseNothing(gert::TilingParseContext*)
{
    return ge::GRAPH_SUCCESS;
}
} // namespace Samples

#endif // SAMPLES_TILING_H
