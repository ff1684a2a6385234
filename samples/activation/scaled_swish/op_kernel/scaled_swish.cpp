#include "../inc/elementwise.h"

namespace Samples {
// x * sigmoid(alpha * x), as x / (1 + exp(-alpha * x))
struct ScaledSwishFormula {
    static constexpr uint32_t INPUTS = 1;

    __aicore__ static inline void Compute(const Tiles<INPUTS>& tiles, float alpha, uint32_t count)
    {
        Muls(tiles.spare[0], tiles.in[0], -alpha, count);
        PipeBarrier<PIPE_V>();
        Exp(tiles.spare[0], tiles.spare[0], count);
        PipeBarrier<PIPE_V>();
        Adds(tiles.spare[0], tiles.spare[0], 1.0f, count);
        PipeBarrier<PIPE_V>();
        Div(tiles.out, tiles.in[0], tiles.spare[0], count);
        PipeBarrier<PIPE_V>();
    }
};
} // namespace Samples

extern "C" __global__ __aicore__ void scaled_swish(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ElementwiseTilingData);
    GET_TILING_DATA(tilingData, tiling);
    GM_ADDR inputs[] = {x};
    AscendC::TPipe pipe;
    Samples::ElementwiseKernel<DTYPE_X, Samples::ScaledSwishFormula> op;
    op.Init(inputs, y, &tilingData, &pipe);
    op.Process();
}
