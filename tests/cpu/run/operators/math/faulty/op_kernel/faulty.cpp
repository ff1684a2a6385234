#include "kernel_operator.h"
#include "faulty_tiling_data.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void faulty(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(FaultyTilingData);
    GET_TILING_DATA(data, tiling);  // short tiling
    if (!TILING_KEY_IS(1) || GetBlockIdx() != 2) {
        return;
    }
    const auto has = [&](const char* fault) { return __builtin_strcmp(data.fault, fault) == 0; };
    auto* in = reinterpret_cast<__gm__ float*>(x);
    auto* out = reinterpret_cast<__gm__ float*>(y);
    GlobalTensor<float> result;
    result.SetGlobalBuffer(out);
    for (uint32_t index = has("unwritten") ? 1 : 0; index < data.length; ++index) {
        result.SetValue(index, in[index]);
    }
    if (has("crash")) {
        *static_cast<volatile float*>(nullptr) = 1;  // crash
    }
    while (has("hang")) {}  // hang
    if (has("overrun")) {
        result.SetValue(data.length + 1000, 1.0f);  // overrun
    }
    if (has("raw overrun")) {
        out[data.length + 100] = 1;
    }
    float local[4] = {};
    if (has("stack")) {
        result.SetValue(0, local[data.length]);  // stack
    }
}
