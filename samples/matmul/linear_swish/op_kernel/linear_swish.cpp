#include "linear_swish.h"

namespace NsLinearSwish {
template <bool TRANSPOSE_A, bool TRANSPOSE_B>
__aicore__ inline void Run(GM_ADDR a, GM_ADDR b, GM_ADDR residual, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                           const LinearSwishTilingData* tiling)
{
    TPipe pipe;
    LinearSwishKernel<DTYPE_A, TRANSPOSE_A, TRANSPOSE_B> op;
    // A cube core serves its vector cores from here on, and then returns.
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), op.cube, &tiling->cube);
    op.Init(a, b, residual, bias, y, GetUserWorkspace(workspace), tiling, &pipe);
    op.Process();
}
} // namespace NsLinearSwish

// Built once for each combination of dtypes, which arrive as the DTYPE_* macros.
extern "C" __global__ __aicore__ void linear_swish(GM_ADDR a, GM_ADDR b, GM_ADDR residual, GM_ADDR bias, GM_ADDR y,
                                                   GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    REGISTER_TILING_DEFAULT(LinearSwishTilingData);
    GET_TILING_DATA(tilingData, tiling);
    if (TILING_KEY_IS(0)) {
        NsLinearSwish::Run<false, false>(a, b, residual, bias, y, workspace, &tilingData);
    } else if (TILING_KEY_IS(1)) {
        NsLinearSwish::Run<true, false>(a, b, residual, bias, y, workspace, &tilingData);
    } else if (TILING_KEY_IS(2)) {
        NsLinearSwish::Run<false, true>(a, b, residual, bias, y, workspace, &tilingData);
    } else if (TILING_KEY_IS(3)) {
        NsLinearSwish::Run<true, true>(a, b, residual, bias, y, workspace, &tilingData);
    }
}
