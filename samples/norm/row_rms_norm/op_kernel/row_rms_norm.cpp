#include "row_rms_norm.h"

// Built once for each combination of dtypes, which arrive as the DTYPE_* macros.
extern "C" __global__ __aicore__ void row_rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR workspace,
                                                   GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(RowRmsNormTilingData);
    GET_TILING_DATA(tilingData, tiling);
    AscendC::TPipe pipe;
    NsRowRmsNorm::RowRmsNormKernel<DTYPE_X> op;
    op.Init(x, gamma, y, &tilingData, &pipe);
    op.Process();
}
