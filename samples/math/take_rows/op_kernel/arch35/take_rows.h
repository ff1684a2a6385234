#ifndef TAKE_ROWS_KERNEL_H
#define TAKE_ROWS_KERNEL_H

#include "kernel_operator.h"

#include "../take_rows_tiling_data.h"

namespace NsTakeRows {
using namespace AscendC;

// Neighbouring threads take neighbouring elements, so that their accesses to global memory are merged.
template <typename T, typename Index>
__simt_vf__ __aicore__ LAUNCH_BOUND(THREADS) inline void MoveRows(
    __gm__ T* table, __gm__ Index* indexes, __gm__ T* gathered, int64_t rows, uint64_t rowLength, uint64_t length,
    uint64_t first, uint64_t step)
{
    for (uint64_t at = first + Simt::GetThreadIdx(); at < length; at += step) {
        const int64_t index = indexes[at / rowLength];
        const int64_t row = index < 0 ? index + rows : index;
        if (row >= 0 && row < rows) {
            gathered[at] = table[row * rowLength + at % rowLength];
        } else {
            gathered[at] = 0;
        }
    }
}

template <typename XDtype, typename IndicesDtype>
class TakeRowsKernel {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR indices, GM_ADDR y, const TakeRowsTilingData* tiling, TPipe*)
    {
        xGm_ = reinterpret_cast<__gm__ XDtype*>(x);
        indicesGm_ = reinterpret_cast<__gm__ IndicesDtype*>(indices);
        yGm_ = reinterpret_cast<__gm__ XDtype*>(y);
        tiling_ = tiling;
    }

    __aicore__ inline void Process()
    {
        const uint64_t first = GetBlockIdx() * THREADS;
        const uint64_t step = GetBlockNum() * THREADS;
        Simt::VF_CALL<MoveRows<XDtype, IndicesDtype>>(
            Simt::Dim3(THREADS), xGm_, indicesGm_, yGm_, tiling_->rows, tiling_->rowLength,
            tiling_->length, first, step);
    }

private:
    const TakeRowsTilingData* tiling_ = nullptr;
    __gm__ XDtype* xGm_ = nullptr;
    __gm__ IndicesDtype* indicesGm_ = nullptr;
    __gm__ XDtype* yGm_ = nullptr;
};
} // namespace NsTakeRows

#endif // TAKE_ROWS_KERNEL_H
