#include "../inc/elementwise.h"

namespace Samples {
// a + weight * (b - a)
struct BlendFormula {
    static constexpr uint32_t INPUTS = 3;

    __aicore__ static inline void Compute(const Tiles<INPUTS>& tiles, float, uint32_t count)
    {
        Sub(tiles.spare[0], tiles.in[1], tiles.in[0], count);
        PipeBarrier<PIPE_V>();
        Mul(tiles.spare[0], tiles.spare[0], tiles.in[2], count);
        PipeBarrier<PIPE_V>();
        Add(tiles.out, tiles.in[0], tiles.spare[0], count);
        PipeBarrier<PIPE_V>();
    }
};
} // namespace Samples

extern "C" __global__ __aicore__ void blend(GM_ADDR a, GM_ADDR b, GM_ADDR weight, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ElementwiseTilingData);
    GET_TILING_DATA(tilingData, tiling);
    GM_ADDR inputs[] = {a, b, weight};
    AscendC::TPipe pipe;
    Samples::ElementwiseKernel<DTYPE_A, Samples::BlendFormula> op;
    op.Init(inputs, y, &tilingData, &pipe);
    op.Process();
}
