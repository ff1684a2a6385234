#include "soft_clip.h"

// Built once for each combination of dtypes, which arrive as the DTYPE_* macros.
extern "C" __global__ __aicore__ void soft_clip(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(SoftClipTilingData);
    GET_TILING_DATA(tilingData, tiling);
    AscendC::TPipe pipe;
    NsSoftClip::SoftClipKernel<DTYPE_X> op;
    op.Init(x, y, &tilingData, &pipe);
    op.Process();
}
