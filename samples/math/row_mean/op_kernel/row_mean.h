#ifndef ROW_MEAN_KERNEL_H
#define ROW_MEAN_KERNEL_H

#include "../inc/tile.h"
#include "row_mean_tiling_data.h"

namespace NsRowMean {
using namespace Samples;

// The mean of each row, computed in float and rounded once.
template <typename T>
class RowMeanKernel {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const RowMeanTilingData* tiling, TPipe* pipe)
    {
        const uint64_t start = GetBlockIdx() * tiling->coreRows;
        tiling_ = tiling;
        rows_ = Least(tiling->rows - start, tiling->coreRows);
        rowLength_ = tiling->rowLength;

        xGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + start * rowLength_, rows_ * rowLength_);
        yGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + start, rows_);
        pipe->InitBuffer(xQueue_, BUFFER_NUM, tiling->tileLength * sizeof(T));
        pipe->InitBuffer(yQueue_, BUFFER_NUM, BATCH_ROWS * sizeof(T));
        pipe->InitBuffer(wideBuffer_, tiling->tileLength * sizeof(float));
        pipe->InitBuffer(accumulatorBuffer_, tiling->tileLength * sizeof(float));
        pipe->InitBuffer(resultBuffer_, BATCH_ROWS * sizeof(float));
        pipe->InitBuffer(scratchBuffer_, SCRATCH_LENGTH * sizeof(float));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t first = 0; first < rows_; first += BATCH_ROWS) {
            const uint32_t count = Least(rows_ - first, BATCH_ROWS);
            LocalTensor<T> tile = yQueue_.template AllocTensor<T>();
            LocalTensor<float> results = WideView(tile, resultBuffer_.template Get<float>());
            if (rowLength_ <= tiling_->tileLength) {
                ReduceShortRows(results, first, count);
            } else {
                ReduceLongRows(results, first, count);
            }
            Muls(results, results, tiling_->meanFactor, count);
            PipeBarrier<PIPE_V>();
            Narrow(tile, results, count);
            yQueue_.EnQue(tile);

            tile = yQueue_.template DeQue<T>();
            StoreTile(yGm_[first], tile, count);
            yQueue_.FreeTensor(tile);
        }
    }

private:
    // Several rows share a tile.
    __aicore__ inline void ReduceShortRows(const LocalTensor<float>& results, uint64_t first, uint32_t count)
    {
        const uint32_t stride = tiling_->rowStride;
        const uint32_t rowsPerTile = tiling_->tileLength / stride;
        for (uint32_t done = 0; done < count; done += rowsPerTile) {
            const uint32_t rows = Least(count - done, rowsPerTile);
            LocalTensor<T> tile = CopyIn((first + done) * rowLength_, rows, rowLength_);
            LocalTensor<float> wide = WideView(tile, wideBuffer_.template Get<float>());
            Widen(wide, tile, rows * stride);
            for (uint32_t row = 0; row < rows; ++row) {
                ReduceInto(results, done + row, wide[row * stride], rowLength_);
            }
            xQueue_.FreeTensor(tile);
        }
    }

    // A row's tiles are folded onto one another, and the fold is reduced.
    __aicore__ inline void ReduceLongRows(const LocalTensor<float>& results, uint64_t first, uint32_t count)
    {
        const uint32_t tileLength = tiling_->tileLength;
        LocalTensor<float> accumulator = accumulatorBuffer_.template Get<float>();
        for (uint32_t row = 0; row < count; ++row) {
            for (uint64_t offset = 0; offset < rowLength_; offset += tileLength) {
                const uint32_t length = Least(rowLength_ - offset, tileLength);
                LocalTensor<T> tile = CopyIn((first + row) * rowLength_ + offset, 1, length);
                LocalTensor<float> wide = WideView(tile, wideBuffer_.template Get<float>());
                Widen(wide, tile, length);
                if (offset == 0) {
                    Adds(accumulator, wide, 0.0f, length);
                } else {
                    Add(accumulator, accumulator, wide, length);
                }
                PipeBarrier<PIPE_V>();
                xQueue_.FreeTensor(tile);
            }
            ReduceInto(results, row, accumulator, tileLength);
        }
    }

    __aicore__ inline LocalTensor<T> CopyIn(uint64_t offset, uint32_t rows, uint32_t length)
    {
        LocalTensor<T> tile = xQueue_.template AllocTensor<T>();
        for (uint32_t row = 0; row < rows; ++row) {
            LoadTile(tile[row * tiling_->rowStride], xGm_[offset + row * rowLength_], length);
        }
        xQueue_.EnQue(tile);
        return xQueue_.template DeQue<T>();
    }

    // A reduction writes to an aligned address, so the scalar unit carries its result to the row's place.
    __aicore__ inline void ReduceInto(const LocalTensor<float>& results, uint32_t row,
                                      const LocalTensor<float>& values, uint32_t length)
    {
        LocalTensor<float> scratch = scratchBuffer_.template Get<float>();
        ReduceSum(scratch, values, scratch, length);
        Synchronise<HardEvent::V_S>();
        results.SetValue(row, scratch.GetValue(0));
        Synchronise<HardEvent::S_V>();
    }

    const RowMeanTilingData* tiling_ = nullptr;
    GlobalTensor<T> xGm_;
    GlobalTensor<T> yGm_;
    TQue<TPosition::VECIN, 1> xQueue_;
    TQue<TPosition::VECOUT, 1> yQueue_;
    TBuf<TPosition::VECCALC> wideBuffer_;
    TBuf<TPosition::VECCALC> accumulatorBuffer_;
    TBuf<TPosition::VECCALC> resultBuffer_;
    TBuf<TPosition::VECCALC> scratchBuffer_;
    uint64_t rows_ = 0;
    uint64_t rowLength_ = 0;
};
} // namespace NsRowMean

#endif // ROW_MEAN_KERNEL_H
