#ifndef ROW_RMS_NORM_KERNEL_H
#define ROW_RMS_NORM_KERNEL_H

#include "../inc/tile.h"
#include "row_rms_norm_tiling_data.h"

namespace NsRowRmsNorm {
using namespace Samples;

// Reads each row twice, once to measure and once to scale, so a row may be longer than the Unified Buffer.
template <typename T>
class RowRmsNormKernel {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, const RowRmsNormTilingData* tiling, TPipe* pipe)
    {
        const uint64_t firstRow = GetBlockIdx() * tiling->coreRows;
        tiling_ = tiling;
        rows_ = Least(tiling->rows - firstRow, tiling->coreRows);
        rowLength_ = tiling->rowLength;
        tileLength_ = tiling->tileLength;

        xGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + firstRow * rowLength_, rows_ * rowLength_);
        yGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + firstRow * rowLength_, rows_ * rowLength_);
        if (tiling->hasGamma) {
            gammaGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(gamma), rowLength_);
        }
        pipe->InitBuffer(xQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(gammaQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(yQueue_, BUFFER_NUM, tileLength_ * sizeof(T));
        pipe->InitBuffer(valueBuffer_, tileLength_ * sizeof(float));
        pipe->InitBuffer(gammaBuffer_, tileLength_ * sizeof(float));
        pipe->InitBuffer(scratchBuffer_, SCRATCH_LENGTH * sizeof(float));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t row = 0; row < rows_; ++row) {
            const float factor = 1.0f / RootMeanSquare(row * rowLength_);
            for (uint64_t column = 0; column < rowLength_; column += tileLength_) {
                Scale(row * rowLength_, column, Least(rowLength_ - column, tileLength_), factor);
            }
        }
    }

private:
    using InQueue = TQue<TPosition::VECIN, 1>;

    __aicore__ inline float RootMeanSquare(uint64_t start)
    {
        LocalTensor<float> scratch = scratchBuffer_.template Get<float>();
        float total = 0.0f;
        for (uint64_t column = 0; column < rowLength_; column += tileLength_) {
            const uint32_t count = Least(rowLength_ - column, tileLength_);
            LocalTensor<T> tile = CopyIn(xQueue_, xGm_[start + column], count);
            LocalTensor<float> squares = WideView(tile, valueBuffer_.template Get<float>());
            Widen(squares, tile, count);
            Mul(squares, squares, squares, count);
            PipeBarrier<PIPE_V>();
            ReduceSum(scratch, squares, scratch, count);
            total += FirstOf(scratch);
            xQueue_.FreeTensor(tile);
        }
        Duplicate(scratch, total * tiling_->meanFactor + tiling_->attrs.epsilon, 1);
        PipeBarrier<PIPE_V>();
        Sqrt(scratch, scratch, 1);
        return FirstOf(scratch);
    }

    __aicore__ inline void Scale(uint64_t start, uint64_t column, uint32_t count, float factor)
    {
        LocalTensor<T> xLocal = CopyIn(xQueue_, xGm_[start + column], count);
        LocalTensor<T> yLocal = yQueue_.template AllocTensor<T>();
        LocalTensor<float> xWide = WideView(xLocal, valueBuffer_.template Get<float>());
        LocalTensor<float> yWide = WideView(yLocal, valueBuffer_.template Get<float>());
        Widen(xWide, xLocal, count);
        Muls(yWide, xWide, factor, count);
        PipeBarrier<PIPE_V>();
        xQueue_.FreeTensor(xLocal);
        if (tiling_->hasGamma) {
            LocalTensor<T> gammaLocal = CopyIn(gammaQueue_, gammaGm_[column], count);
            LocalTensor<float> gammaWide = WideView(gammaLocal, gammaBuffer_.template Get<float>());
            Widen(gammaWide, gammaLocal, count);
            Mul(yWide, yWide, gammaWide, count);
            PipeBarrier<PIPE_V>();
            gammaQueue_.FreeTensor(gammaLocal);
        }
        Narrow(yLocal, yWide, count);
        yQueue_.EnQue(yLocal);

        yLocal = yQueue_.template DeQue<T>();
        StoreTile(yGm_[start + column], yLocal, count);
        yQueue_.FreeTensor(yLocal);
    }

    __aicore__ inline LocalTensor<T> CopyIn(InQueue& queue, const GlobalTensor<T>& source, uint32_t count)
    {
        LocalTensor<T> tile = queue.template AllocTensor<T>();
        LoadTile(tile, source, count);
        queue.EnQue(tile);
        return queue.template DeQue<T>();
    }

    // The scalar unit must not read before the vector unit has written.
    __aicore__ inline float FirstOf(const LocalTensor<float>& tensor)
    {
        Synchronise<HardEvent::V_S>();
        return tensor.GetValue(0);
    }

    const RowRmsNormTilingData* tiling_ = nullptr;
    GlobalTensor<T> xGm_;
    GlobalTensor<T> gammaGm_;
    GlobalTensor<T> yGm_;
    InQueue xQueue_;
    InQueue gammaQueue_;
    TQue<TPosition::VECOUT, 1> yQueue_;
    TBuf<TPosition::VECCALC> valueBuffer_;
    TBuf<TPosition::VECCALC> gammaBuffer_;
    TBuf<TPosition::VECCALC> scratchBuffer_;
    uint64_t rows_ = 0;
    uint64_t rowLength_ = 0;
    uint32_t tileLength_ = 0;
};
} // namespace NsRowRmsNorm

#endif // ROW_RMS_NORM_KERNEL_H
