#include "scaled_swish.h"

// Built once for each combination of dtypes, which arrive as the DTYPE_* macros.
extern "C" __global__ __aicore__ void scaled_swish(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ScaledSwishTilingData);
    GET_TILING_DATA(tilingData, tiling);
    AscendC::TPipe pipe;
    NsScaledSwish::ScaledSwishKernel<DTYPE_X> op;
    op.Init(x, y, &tilingData, &pipe);
    op.Process();
}
