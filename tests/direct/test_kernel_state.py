"""The state of a core under a direct launch: modes, padding, the workspace and its own variables."""

import numpy as np
import pytest

from opkit import jit

SOURCE = """\
#include "kernel_operator.h"
using namespace AscendC;
__BLOCK_LOCAL__ __inline__ int32_t visits = 0;

__global__ __vector__ void compute(GM_ADDR memory)
{
    GlobalTensor<half> values;
    values.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(memory) + 16 * GetBlockIdx());
    LocalTensor<half> tile(TPosition::VECCALC, 0, 128);
    DataCopy(tile, values, 16);
    PipeBarrier<PIPE_ALL>();
    STEP;
    PipeBarrier<PIPE_ALL>();
    DataCopy(values, tile, 16);
}

extern "C" void start(aclrtStream stream, void* memory)
{
    compute<<<2, nullptr, stream>>>(static_cast<uint8_t*>(memory));
}
"""
ROWS_OF_FOUR = "values, DataCopyExtParams{3, 8, 0, 0, 0}, DataCopyPadExtParams<half>{true, 0, 4, -5}"


@pytest.mark.parametrize(
    ("unit", "step", "last"),
    [
        ("ascend910b", "Add(tile, tile, tile, 16)", np.inf),
        ("ascend910b", "AscendCUtils::SetOverflow(0); Add(tile, tile, tile, 16)", 65504),
        ("ascend950", f"DataCopyPad<half, PaddingMode::Compact>(tile, {ROWS_OF_FOUR})", -5),
        ("ascend910b", "SetSysWorkspace(memory); tile(15) = (GetUserWorkspace(memory) - memory) >> 20", 16),
        ("ascend910b", "tile(15) = ++visits", 1),
        ("ascend910b", "SoftMaxTiling tiling{}; tiling.srcK = 9; tile(15) = tiling.srcK", 9),
        # In pairs, each 1 is lost to rounding. The exact sum is 2050.
        (
            "ascend910b",
            "Duplicate(tile, half(1), 16); tile(0) = 2048; tile(2) = 0;"
            "WholeReduceSum(tile[15], tile, 4, 1, 1, 1, 8)",
            2048,
        ),
    ],
)
def test_the_last_value_of_each_block(unit, step, last):
    values = np.full(32, 40000, np.float16)
    kernel = jit(SOURCE.replace("STEP", step), compute_unit=unit, device="cpu")
    kernel(values)
    assert (values[15], values[31], list(kernel.findings)) == (last, last, [])
