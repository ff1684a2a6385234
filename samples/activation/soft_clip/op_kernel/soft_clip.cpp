#include "../inc/elementwise.h"

namespace Samples {
// limit * tanh(x / limit), as limit - 2 * limit / (exp(2 * x / limit) + 1)
struct SoftClipFormula {
    static constexpr uint32_t INPUTS = 1;

    __aicore__ static inline void Compute(const Tiles<INPUTS>& tiles, float limit, uint32_t count)
    {
        Muls(tiles.spare[0], tiles.in[0], 2.0f / limit, count);
        PipeBarrier<PIPE_V>();
        Exp(tiles.spare[0], tiles.spare[0], count);
        PipeBarrier<PIPE_V>();
        Adds(tiles.spare[0], tiles.spare[0], 1.0f, count);
        PipeBarrier<PIPE_V>();
        Duplicate(tiles.spare[1], -2.0f * limit, count);
        PipeBarrier<PIPE_V>();
        Div(tiles.spare[1], tiles.spare[1], tiles.spare[0], count);
        PipeBarrier<PIPE_V>();
        Adds(tiles.out, tiles.spare[1], limit, count);
        PipeBarrier<PIPE_V>();
    }
};
} // namespace Samples

extern "C" __global__ __aicore__ void soft_clip(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ElementwiseTilingData);
    GET_TILING_DATA(tilingData, tiling);
    GM_ADDR inputs[] = {x};
    AscendC::TPipe pipe;
    Samples::ElementwiseKernel<DTYPE_X, Samples::SoftClipFormula> op;
    op.Init(inputs, y, &tilingData, &pipe);
    op.Process();
}
