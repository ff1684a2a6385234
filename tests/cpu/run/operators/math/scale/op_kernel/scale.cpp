#include "kernel_operator.h"
#include "scale_tiling_key.h"

using namespace AscendC;

template <int FACTOR, typename T>
__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ScaleTilingData);
    GET_TILING_DATA(data, tiling);
    constexpr int64_t TILE = 1024;
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, TILE * sizeof(T));
    LocalTensor<T> tile = buffer.Get<T>();
    GlobalTensor<T> in, out;
    in.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    out.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
    for (int64_t done = 0; done < data.length; done += TILE) {
        const uint32_t count = data.length - done < TILE ? data.length - done : TILE;
        const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        DataCopyPad(tile, in[done], bytes, DataCopyPadExtParams<T>{});
        PipeBarrier<PIPE_ALL>();
        if constexpr (FACTOR == 2) {
            Add(tile, tile, tile, count);
        } else {
            Muls(tile, tile, static_cast<T>(FACTOR), count);
        }
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(out[done], tile, bytes);
        PipeBarrier<PIPE_ALL>();
    }
}
