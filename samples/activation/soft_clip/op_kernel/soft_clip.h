#ifndef SOFT_CLIP_KERNEL_H
#define SOFT_CLIP_KERNEL_H

#include "soft_clip_tile.h"
#include "soft_clip_tiling_data.h"

namespace NsSoftClip {
template <typename T>
class SoftClipKernel {
    using Wide = float; // narrower dtypes are computed in float and rounded once

public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const SoftClipTilingData* tiling, TPipe* pipe)
    {
        const uint64_t start = GetBlockIdx() * tiling->coreLength;
        const uint64_t left = tiling->length - start;
        length_ = left < tiling->coreLength ? left : tiling->coreLength;
        tileLength_ = tiling->tileLength;
        limitAttr_ = static_cast<Wide>(tiling->attrs.limit);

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

        // y = limit * tanh(x / limit)
        Duplicate(t0, limitAttr_, count);
        Div(t0, xWide, t0, count);
        Muls(t0, t0, 2.0f, count);
        Exp(t0, t0, count);
        Adds(t0, t0, 1.0f, count);
        Duplicate(t1, -2.0f, count);
        Div(t0, t1, t0, count);
        Adds(t0, t0, 1.0f, count);
        Muls(yWide, t0, limitAttr_, count);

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
    Wide limitAttr_ = 0;
};
} // namespace NsSoftClip

#endif // SOFT_CLIP_KERNEL_H
