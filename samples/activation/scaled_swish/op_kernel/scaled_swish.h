#ifndef SCALED_SWISH_KERNEL_H
#define SCALED_SWISH_KERNEL_H

#include "scaled_swish_tile.h"
#include "scaled_swish_tiling_data.h"

namespace NsScaledSwish {
template <typename T>
class ScaledSwishKernel {
    using Wide = float; // narrower dtypes are computed in float and rounded once

public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const ScaledSwishTilingData* tiling, TPipe* pipe)
    {
        const uint64_t start = GetBlockIdx() * tiling->coreLength;
        const uint64_t left = tiling->length - start;
        length_ = left < tiling->coreLength ? left : tiling->coreLength;
        tileLength_ = tiling->tileLength;
        alphaAttr_ = static_cast<Wide>(tiling->attrs.alpha);

        xGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + start, length_);
        yGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + start, length_);
        pipe->InitBuffer(xQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(yQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(workBuffer_, WORK_TILES * tileLength_ * sizeof(Wide));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t offset = 0; offset < length_; offset += tileLength_) {
            const uint32_t count = length_ - offset < tileLength_ ? length_ - offset : tileLength_;
            CopyIn(offset, count);
            Compute(count);
            CopyOut(offset, count);
        }
    }

private:
    __aicore__ inline void CopyIn(uint64_t offset, uint32_t count)
    {
        LocalTensor<T> xLocal = xQueue_.template AllocTensor<T>();
        LoadTile(xLocal, xGm_[offset], count);
        xQueue_.EnQue(xLocal);
    }

    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<T> xLocal = xQueue_.template DeQue<T>();
        LocalTensor<T> yLocal = yQueue_.template AllocTensor<T>();
        LocalTensor<Wide> xWide = WideView(xLocal, WorkTile(0));
        LocalTensor<Wide> yWide = WideView(yLocal, WorkTile(1));
        LocalTensor<Wide> t0 = WorkTile(2);
        LocalTensor<Wide> t1 = WorkTile(3);
        Widen(xWide, xLocal, count);

        // y = x * sigmoid(alpha * x)
        Muls(t0, xWide, alphaAttr_, count);
        Muls(t0, t0, -1.0f, count);
        Exp(t0, t0, count);
        Adds(t0, t0, 1.0f, count);
        Duplicate(t1, 1.0f, count);
        Div(t0, t1, t0, count);
        Mul(yWide, xWide, t0, count);

        Narrow(yLocal, yWide, count);
        yQueue_.EnQue(yLocal);
        xQueue_.FreeTensor(xLocal);
    }

    __aicore__ inline void CopyOut(uint64_t offset, uint32_t count)
    {
        LocalTensor<T> yLocal = yQueue_.template DeQue<T>();
        StoreTile(yGm_[offset], yLocal, count);
        yQueue_.FreeTensor(yLocal);
    }

    __aicore__ inline LocalTensor<Wide> WorkTile(uint32_t index)
    {
        return workBuffer_.template Get<Wide>()[index * tileLength_];
    }

    GlobalTensor<T> xGm_;
    GlobalTensor<T> yGm_;
    TQue<TPosition::VECIN, 1> xQueue_;
    TQue<TPosition::VECOUT, 1> yQueue_;
    TBuf<TPosition::VECCALC> workBuffer_;
    uint64_t length_ = 0;
    uint32_t tileLength_ = 0;
    Wide alphaAttr_ = 0;
};
} // namespace NsScaledSwish

#endif // SCALED_SWISH_KERNEL_H
