// opbase's helpers for splits and for tiling in steps.
#include "opkit/host/math_util.h"
#include "opkit/host/tiling_base.h"
#include "opkit/host/tiling_util.h"

namespace Ops::Base {

uint64_t LastPow2(uint64_t value) { return value == 0 ? 1 : uint64_t{1} << (63 - __builtin_clzll(value)); }

static SplitResult split_by(int64_t length, int64_t factor) {
    return {static_cast<int32_t>(CeilDiv(length, factor)), factor, (length - 1) % factor + 1};
}

bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result) {
    if (length <= 0 || parts <= 0) {
        return false;
    }
    result = split_by(length, CeilDiv<int64_t>(length, parts));
    return true;
}

bool SplitIntoEqualByFactor(int64_t length, int32_t factor, SplitResult& result) {
    if (length <= 0 || factor <= 0) {
        return false;
    }
    result = length <= factor ? SplitResult{1, 0, length} : split_by(length, factor);
    return true;
}

ge::graphStatus TilingBaseClass::DoTiling() {
    using Self = TilingBaseClass;
    for (auto step : {&Self::GetShapeAttrsInfo, &Self::GetPlatformInfo}) {
        if (const ge::graphStatus status = (this->*step)()) {
            return status;
        }
    }
    if (!IsCapable()) {
        return ge::GRAPH_PARAM_INVALID;
    }
    for (auto step : {&Self::DoOpTiling, &Self::DoLibApiTiling, &Self::GetWorkspaceSize, &Self::PostTiling}) {
        if (const ge::graphStatus status = (this->*step)()) {
            return status;
        }
    }
    context_->SetTilingKey(GetTilingKey());
    DumpTilingInfo();
    return ge::GRAPH_SUCCESS;
}

}  // namespace Ops::Base
