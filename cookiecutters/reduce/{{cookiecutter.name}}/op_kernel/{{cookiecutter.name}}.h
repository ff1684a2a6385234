{% set x, y = op.tensors %}
#ifndef {{ op.name|upper }}_KERNEL_H
#define {{ op.name|upper }}_KERNEL_H

#include "{{ op.name }}_tile.h"
#include "{{ op.name }}_tiling_data.h"

namespace Ns{{ op.type }} {
// The {{ plan.reduction }} of each row, computed in float and rounded once.
template <typename {{ op.type_parameters|join(", typename ") }}>
class {{ op.type }}Kernel {
public:
{{ op.call("    __aicore__ inline void Init", op.addresses + ["const " ~ op.type ~ "TilingData* tiling", "TPipe* pipe"]) }}
    {
        const uint64_t start = GetBlockIdx() * tiling->coreRows;
        tiling_ = tiling;
        rows_ = Least(tiling->rows - start, tiling->coreRows);
        rowLength_ = tiling->rowLength;

        {{ x.id }}Gm_.SetGlobalBuffer(reinterpret_cast<__gm__ {{ x.type }}*>({{ x.id }}) + start * rowLength_, rows_ * rowLength_);
        {{ y.id }}Gm_.SetGlobalBuffer(reinterpret_cast<__gm__ {{ y.type }}*>({{ y.id }}) + start, rows_);
        pipe->InitBuffer({{ x.id }}Queue_, BUFFER_NUM, tiling->tileLength * sizeof({{ x.type }}));
        pipe->InitBuffer({{ y.id }}Queue_, BUFFER_NUM, BATCH_ROWS * sizeof({{ y.type }}));
        pipe->InitBuffer(wideBuffer_, tiling->tileLength * sizeof(float));
        pipe->InitBuffer(accumulatorBuffer_, tiling->tileLength * sizeof(float));
        pipe->InitBuffer(resultBuffer_, BATCH_ROWS * sizeof(float));
        pipe->InitBuffer(scratchBuffer_, SCRATCH_LENGTH * sizeof(float));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t first = 0; first < rows_; first += BATCH_ROWS) {
            const uint32_t count = Least(rows_ - first, BATCH_ROWS);
            LocalTensor<{{ y.type }}> tile = {{ y.id }}Queue_.template AllocTensor<{{ y.type }}>();
            LocalTensor<float> results = WideView(tile, resultBuffer_.template Get<float>());
{% if plan.reduction == "sum" %}
            if (rowLength_ == 0) {
                Duplicate(results, 0.0f, count);
                PipeBarrier<PIPE_V>();
            } else if (rowLength_ <= tiling_->tileLength) {
{% else %}
            if (rowLength_ <= tiling_->tileLength) {
{% endif %}
                ReduceShortRows(results, first, count);
            } else {
                ReduceLongRows(results, first, count);
            }
{% if plan.reduction == "mean" %}
            Muls(results, results, tiling_->meanFactor, count);
            PipeBarrier<PIPE_V>();
{% endif %}
            Narrow(tile, results, count);
            {{ y.id }}Queue_.EnQue(tile);

            tile = {{ y.id }}Queue_.template DeQue<{{ y.type }}>();
            StoreTile({{ y.id }}Gm_[first], tile, count);
            {{ y.id }}Queue_.FreeTensor(tile);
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
            LocalTensor<{{ x.type }}> tile = CopyIn((first + done) * rowLength_, rows, rowLength_);
            LocalTensor<float> wide = WideView(tile, wideBuffer_.template Get<float>());
            Widen(wide, tile, rows * stride);
            for (uint32_t row = 0; row < rows; ++row) {
                ReduceInto(results, done + row, wide[row * stride], rowLength_);
            }
            {{ x.id }}Queue_.FreeTensor(tile);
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
                LocalTensor<{{ x.type }}> tile = CopyIn((first + row) * rowLength_ + offset, 1, length);
                LocalTensor<float> wide = WideView(tile, wideBuffer_.template Get<float>());
                Widen(wide, tile, length);
                if (offset == 0) {
                    Adds(accumulator, wide, 0.0f, length);
                } else {
                    {{ plan.fold }}(accumulator, accumulator, wide, length);
                }
                PipeBarrier<PIPE_V>();
                {{ x.id }}Queue_.FreeTensor(tile);
            }
            ReduceInto(results, row, accumulator, tileLength);
        }
    }

    __aicore__ inline LocalTensor<{{ x.type }}> CopyIn(uint64_t offset, uint32_t rows, uint32_t length)
    {
        LocalTensor<{{ x.type }}> tile = {{ x.id }}Queue_.template AllocTensor<{{ x.type }}>();
        for (uint32_t row = 0; row < rows; ++row) {
            LoadTile(tile[row * tiling_->rowStride], {{ x.id }}Gm_[offset + row * rowLength_], length);
        }
        {{ x.id }}Queue_.EnQue(tile);
        return {{ x.id }}Queue_.template DeQue<{{ x.type }}>();
    }

    // A reduction writes to an aligned address, so the scalar unit carries its result to the row's place.
    __aicore__ inline void ReduceInto(const LocalTensor<float>& results, uint32_t row,
                                      const LocalTensor<float>& values, uint32_t length)
    {
        LocalTensor<float> scratch = scratchBuffer_.template Get<float>();
        Reduce{{ plan.call }}(scratch, values, scratch, length);
        Synchronise<HardEvent::V_S>();
        results.SetValue(row, scratch.GetValue(0));
        Synchronise<HardEvent::S_V>();
    }

    template <HardEvent event>
    __aicore__ inline void Synchronise()
    {
        const TEventID id = GetTPipePtr()->FetchEventID(event);
        SetFlag<event>(id);
        WaitFlag<event>(id);
    }

    __aicore__ inline uint64_t Least(uint64_t a, uint64_t b) { return a < b ? a : b; }

    const {{ op.type }}TilingData* tiling_ = nullptr;
    GlobalTensor<{{ x.type }}> {{ x.id }}Gm_;
    GlobalTensor<{{ y.type }}> {{ y.id }}Gm_;
    TQue<TPosition::VECIN, 1> {{ x.id }}Queue_;
    TQue<TPosition::VECOUT, 1> {{ y.id }}Queue_;
    TBuf<TPosition::VECCALC> wideBuffer_;
    TBuf<TPosition::VECCALC> accumulatorBuffer_;
    TBuf<TPosition::VECCALC> resultBuffer_;
    TBuf<TPosition::VECCALC> scratchBuffer_;
    uint64_t rows_ = 0;
    uint64_t rowLength_ = 0;
};
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_KERNEL_H
