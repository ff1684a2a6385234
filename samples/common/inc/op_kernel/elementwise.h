// The kernel of every elementwise sample. An operator brings only its formula.
#ifndef SAMPLES_ELEMENTWISE_H
#define SAMPLES_ELEMENTWISE_H

#include "elementwise_tiling_data.h"
#include "tile.h"

namespace Samples {
template <uint32_t INPUTS>
struct Tiles {
    LocalTensor<float> in[INPUTS];
    LocalTensor<float> out;
    LocalTensor<float> spare[SPARE_TILES];
};

// Formula has a constant INPUTS and a static Compute(tiles, scalar, count).
template <typename T, typename Formula>
class ElementwiseKernel {
    static constexpr uint32_t INPUTS = Formula::INPUTS;

public:
    __aicore__ inline void Init(GM_ADDR* inputs, GM_ADDR output, const ElementwiseTilingData* tiling, TPipe* pipe)
    {
        const uint64_t start = GetBlockIdx() * tiling->coreLength;
        length_ = Least(tiling->length - start, tiling->coreLength);
        tileLength_ = tiling->tileLength;
        scalar_ = tiling->scalar;
        for (uint32_t i = 0; i < INPUTS; ++i) {
            inGm_[i].SetGlobalBuffer(reinterpret_cast<__gm__ T*>(inputs[i]) + start, length_);
            pipe->InitBuffer(inQueues_[i], BUFFER_NUM, tileLength_ * sizeof(T));
        }
        outGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(output) + start, length_);
        pipe->InitBuffer(outQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(workBuffer_, (INPUTS + 1 + SPARE_TILES) * tileLength_ * sizeof(float));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t offset = 0; offset < length_; offset += tileLength_) {
            ProcessTile(offset, Least(length_ - offset, tileLength_));
        }
    }

private:
    __aicore__ inline void ProcessTile(uint64_t offset, uint32_t count)
    {
        LocalTensor<float> work = workBuffer_.template Get<float>();
        LocalTensor<T> loaded[INPUTS];
        Tiles<INPUTS> tiles;
        for (uint32_t i = 0; i < INPUTS; ++i) {
            loaded[i] = inQueues_[i].template AllocTensor<T>();
            LoadTile(loaded[i], inGm_[i][offset], count);
            inQueues_[i].EnQue(loaded[i]);
            loaded[i] = inQueues_[i].template DeQue<T>();
            tiles.in[i] = WideView(loaded[i], work[i * tileLength_]);
            Widen(tiles.in[i], loaded[i], count);
        }
        LocalTensor<T> result = outQueue_.template AllocTensor<T>();
        tiles.out = WideView(result, work[INPUTS * tileLength_]);
        for (uint32_t i = 0; i < SPARE_TILES; ++i) {
            tiles.spare[i] = work[(INPUTS + 1 + i) * tileLength_];
        }

        Formula::Compute(tiles, scalar_, count);

        Narrow(result, tiles.out, count);
        outQueue_.EnQue(result);
        for (uint32_t i = 0; i < INPUTS; ++i) {
            inQueues_[i].FreeTensor(loaded[i]);
        }
        result = outQueue_.template DeQue<T>();
        StoreTile(outGm_[offset], result, count);
        outQueue_.FreeTensor(result);
    }

    GlobalTensor<T> inGm_[INPUTS];
    GlobalTensor<T> outGm_;
    TQue<TPosition::VECIN, 1> inQueues_[INPUTS];
    TQue<TPosition::VECOUT, 1> outQueue_;
    TBuf<TPosition::VECCALC> workBuffer_;
    uint64_t length_ = 0;
    uint32_t tileLength_ = 0;
    float scalar_ = 0.0f;
};
} // namespace Samples

#endif // SAMPLES_ELEMENTWISE_H
