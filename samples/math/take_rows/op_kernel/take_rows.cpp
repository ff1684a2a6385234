#include "arch35/take_rows.h"

// Built once for each combination of dtypes, which arrive as the DTYPE_* macros.
extern "C" __global__ __aicore__ void take_rows(GM_ADDR x, GM_ADDR indices, GM_ADDR y, GM_ADDR workspace,
                                                GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(TakeRowsTilingData);
    GET_TILING_DATA(tilingData, tiling);
    AscendC::TPipe pipe;
    NsTakeRows::TakeRowsKernel<DTYPE_X, DTYPE_INDICES> op;
    op.Init(x, indices, y, &tilingData, &pipe);
    op.Process();
}
