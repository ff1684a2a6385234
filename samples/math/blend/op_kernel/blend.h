#ifndef BLEND_KERNEL_H
#define BLEND_KERNEL_H

#include "blend_tile.h"
#include "blend_tiling_data.h"

namespace NsBlend {
template <typename T>
class BlendKernel {
    using Wide = float; // narrower dtypes are computed in float and rounded once

public:
    __aicore__ inline void Init(GM_ADDR a, GM_ADDR b, GM_ADDR weight, GM_ADDR y, const BlendTilingData* tiling,
                                TPipe* pipe)
    {
        const uint64_t start = GetBlockIdx() * tiling->coreLength;
        const uint64_t left = tiling->length - start;
        length_ = left < tiling->coreLength ? left : tiling->coreLength;
        tileLength_ = tiling->tileLength;

        aGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(a) + start, length_);
        bGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(b) + start, length_);
        weightGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(weight) + start, length_);
        yGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + start, length_);
        pipe->InitBuffer(aQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(bQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(weightQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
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
        LocalTensor<T> aLocal = aQueue_.template AllocTensor<T>();
        LoadTile(aLocal, aGm_[offset], count);
        aQueue_.EnQue(aLocal);
        LocalTensor<T> bLocal = bQueue_.template AllocTensor<T>();
        LoadTile(bLocal, bGm_[offset], count);
        bQueue_.EnQue(bLocal);
        LocalTensor<T> weightLocal = weightQueue_.template AllocTensor<T>();
        LoadTile(weightLocal, weightGm_[offset], count);
        weightQueue_.EnQue(weightLocal);
    }

    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<T> aLocal = aQueue_.template DeQue<T>();
        LocalTensor<T> bLocal = bQueue_.template DeQue<T>();
        LocalTensor<T> weightLocal = weightQueue_.template DeQue<T>();
        LocalTensor<T> yLocal = yQueue_.template AllocTensor<T>();
        LocalTensor<Wide> aWide = WideView(aLocal, WorkTile(0));
        LocalTensor<Wide> bWide = WideView(bLocal, WorkTile(1));
        LocalTensor<Wide> weightWide = WideView(weightLocal, WorkTile(2));
        LocalTensor<Wide> yWide = WideView(yLocal, WorkTile(3));
        LocalTensor<Wide> t0 = WorkTile(4);
        Widen(aWide, aLocal, count);
        Widen(bWide, bLocal, count);
        Widen(weightWide, weightLocal, count);

        // y = a + weight * (b - a)
        Sub(t0, bWide, aWide, count);
        Mul(t0, weightWide, t0, count);
        Add(yWide, aWide, t0, count);

        Narrow(yLocal, yWide, count);
        yQueue_.EnQue(yLocal);
        aQueue_.FreeTensor(aLocal);
        bQueue_.FreeTensor(bLocal);
        weightQueue_.FreeTensor(weightLocal);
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

    GlobalTensor<T> aGm_;
    GlobalTensor<T> bGm_;
    GlobalTensor<T> weightGm_;
    GlobalTensor<T> yGm_;
    TQue<TPosition::VECIN, 1> aQueue_;
    TQue<TPosition::VECIN, 1> bQueue_;
    TQue<TPosition::VECIN, 1> weightQueue_;
    TQue<TPosition::VECOUT, 1> yQueue_;
    TBuf<TPosition::VECCALC> workBuffer_;
    uint64_t length_ = 0;
    uint32_t tileLength_ = 0;
};
} // namespace NsBlend

#endif // BLEND_KERNEL_H
