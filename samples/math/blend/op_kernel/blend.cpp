#include "blend.h"

// Built once for each combination of dtypes, which arrive as the DTYPE_* macros.
extern "C" __global__ __aicore__ void blend(GM_ADDR a, GM_ADDR b, GM_ADDR weight, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(BlendTilingData);
    GET_TILING_DATA(tilingData, tiling);
    AscendC::TPipe pipe;
    NsBlend::BlendKernel<DTYPE_A> op;
    op.Init(a, b, weight, y, &tilingData, &pipe);
    op.Process();
}
