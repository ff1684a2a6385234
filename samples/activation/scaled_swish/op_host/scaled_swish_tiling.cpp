#include "op_host/elementwise_tiling.h"

namespace optiling {
using namespace Samples;

IMPL_OP_OPTILING(ScaledSwish)
    .Tiling(Tile<ElementwiseTilingData, SplitWithScalar>)
    .TilingParse<NoCompileInfo>(ParseNothing);
} // namespace optiling
