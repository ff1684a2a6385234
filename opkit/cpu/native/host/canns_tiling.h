// The way from opkit's matmul_tiling to CANN's own, where a checkout of asc-devkit supplies that.
#pragma once

#include "opkit/host/matmul_tiling.h"

namespace opkit::host {

// Null unless devkit/matmul_bridge.cpp is linked. It gives 0, or -1 for a refusal.
extern int64_t (*canns_matmul_tiling)(const matmul_tiling::MatmulApiTilingBase& request,
                                      AscendC::tiling::TCubeTiling& result);

}  // namespace opkit::host
