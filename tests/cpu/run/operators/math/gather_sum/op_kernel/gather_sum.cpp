#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

using namespace AscendC;

// Its body differs between tiling keys, so a library must keep a copy for each.
inline __aicore__ float Bias(GM_ADDR bias, int index)
{
#if TILING_KEY_VAR == 11
    return reinterpret_cast<__gm__ float*>(bias)[index];
#else
    return bias == nullptr ? 0 : 1000;
#endif
}

extern "C" __global__ __aicore__ void gather_sum(GM_ADDR xs, GM_ADDR bias, GM_ADDR total, GM_ADDR total_ref,
                                                 GM_ADDR echo, GM_ADDR copies, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(10) || TILING_KEY_IS(11)) {
        ListTensorDesc inputs(xs), outputs(copies);
        for (int index = 0; index < data.length; ++index) {
            float sum = reinterpret_cast<__gm__ float*>(total)[index] + Bias(bias, index);
            for (int tensor = 0; tensor < data.count; ++tensor) {
                outputs.GetDataPtr<float>(tensor)[index] = inputs.GetDataPtr<float>(tensor)[index];
                sum += data.inner.weight * inputs.GetDataPtr<float>(tensor)[index];
            }
            reinterpret_cast<__gm__ float*>(total_ref)[index] = sum;
        }
        for (int index = 0; index < 6; ++index) {
            reinterpret_cast<__gm__ int64_t*>(echo)[index] = data.echo[index];
        }
    }
}
