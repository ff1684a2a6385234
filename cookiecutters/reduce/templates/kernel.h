{% set x, y = op.tensors %}
#ifndef {{ op.name|upper }}_KERNEL_H
#define {{ op.name|upper }}_KERNEL_H

#include "{{ "../" if registers }}{{ op.name }}_tile.h"
#include "{{ "../" if registers }}{{ op.name }}_tiling_data.h"

namespace Ns{{ op.type }} {
{% if registers %}
{% include "registers.h" %}

{% endif %}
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
{% if registers %}
        // The last load of a row takes a whole register, whatever its mask.
{% endif %}
        pipe->InitBuffer({{ x.id }}Queue_, BUFFER_NUM, tiling->tileLength * sizeof({{ x.type }}){{ " + VECTOR_REG_WIDTH" if registers }});
        pipe->InitBuffer({{ y.id }}Queue_, BUFFER_NUM, BATCH_ROWS * sizeof({{ y.type }}));
        pipe->InitBuffer(resultBuffer_, BATCH_ROWS * sizeof(float));
{% if not registers %}
        pipe->InitBuffer(wideBuffer_, tiling->tileLength * sizeof(float));
        pipe->InitBuffer(accumulatorBuffer_, tiling->tileLength * sizeof(float));
        pipe->InitBuffer(scratchBuffer_, SCRATCH_LENGTH * sizeof(float));
{% endif %}
    }

    __aicore__ inline void Process()
    {
        for (uint64_t first = 0; first < rows_; first += BATCH_ROWS) {
            const uint32_t count = Least(rows_ - first, BATCH_ROWS);
            LocalTensor<{{ y.type }}> tile = {{ y.id }}Queue_.template AllocTensor<{{ y.type }}>();
            LocalTensor<float> results = WideView(tile, resultBuffer_.template Get<float>());
{% if registers %}
            Duplicate(results, NEUTRAL, count);
            ReduceRows(results, first, count);
{% else %}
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
{% endif %}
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
{% if registers %}
    static constexpr float NEUTRAL = {{ plan.neutral }};
    static constexpr uint32_t LANES = VECTOR_REG_WIDTH / sizeof(float);

    // Short rows share a tile, and a long one takes several.
    __aicore__ inline void ReduceRows(const LocalTensor<float>& results, uint64_t first, uint32_t count)
    {
        const uint32_t rowsPerTile = tiling_->tileLength / tiling_->rowStride;
        for (uint32_t done = 0; done < count; done += rowsPerTile) {
            const uint32_t rows = Least(count - done, rowsPerTile);
            for (uint64_t offset = 0; offset < rowLength_; offset += tiling_->tileLength) {
                const uint32_t length = Least(rowLength_ - offset, tiling_->tileLength);
                LocalTensor<{{ x.type }}> tile = CopyIn((first + done) * rowLength_ + offset, rows, length);
                FoldInto((__ubuf__ float*)results.GetPhyAddr() + done, (__ubuf__ {{ x.type }}*)tile.GetPhyAddr(), rows, length);
                {{ x.id }}Queue_.FreeTensor(tile);
            }
        }
    }

    __aicore__ inline void FoldInto(__ubuf__ float* results, __ubuf__ {{ x.type }}* values, uint16_t rows, uint32_t length)
    {
        const uint32_t stride = tiling_->rowStride;
        const uint16_t steps = (length + LANES - 1) / LANES;
        __VEC_SCOPE__
        {
            Reg::RegTensor<float> folded, next;
            Reg::MaskReg all = Reg::CreateMask<float, Reg::MaskPattern::ALL>();
            Reg::MaskReg one = Reg::CreateMask<float, Reg::MaskPattern::VL1>();
            for (uint16_t row = 0; row < rows; ++row) {
                uint32_t remaining = length;
                Reg::Duplicate(folded, NEUTRAL);
                for (uint16_t step = 0; step < steps; ++step) {
                    Reg::MaskReg mask = Reg::UpdateMask<float>(remaining);
                    LoadWide(next, values + row * stride + step * LANES, mask);
                    Reg::{{ plan.fold }}<float, Reg::MaskMergeMode::MERGING>(folded, folded, next, mask);
                }
                Reg::Reduce<Reg::ReduceType::{{ plan.call|upper }}>(folded, folded, all);
                Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(next, results + row);
                Reg::{{ plan.fold }}(folded, folded, next, one);
                Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(results + row, folded, one);
            }
        }
    }

{% else %}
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

{% endif %}
    __aicore__ inline LocalTensor<{{ x.type }}> CopyIn(uint64_t offset, uint32_t rows, uint32_t length)
    {
        LocalTensor<{{ x.type }}> tile = {{ x.id }}Queue_.template AllocTensor<{{ x.type }}>();
        for (uint32_t row = 0; row < rows; ++row) {
            LoadTile(tile[row * tiling_->rowStride], {{ x.id }}Gm_[offset + row * rowLength_], length);
        }
        {{ x.id }}Queue_.EnQue(tile);
        return {{ x.id }}Queue_.template DeQue<{{ x.type }}>();
    }

{% if not registers %}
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

{% endif %}
    __aicore__ inline uint64_t Least(uint64_t a, uint64_t b) { return a < b ? a : b; }

    const {{ op.type }}TilingData* tiling_ = nullptr;
    GlobalTensor<{{ x.type }}> {{ x.id }}Gm_;
    GlobalTensor<{{ y.type }}> {{ y.id }}Gm_;
    TQue<TPosition::VECIN, 1> {{ x.id }}Queue_;
    TQue<TPosition::VECOUT, 1> {{ y.id }}Queue_;
    TBuf<TPosition::VECCALC> resultBuffer_;
{% if not registers %}
    TBuf<TPosition::VECCALC> wideBuffer_;
    TBuf<TPosition::VECCALC> accumulatorBuffer_;
    TBuf<TPosition::VECCALC> scratchBuffer_;
{% endif %}
    uint64_t rows_ = 0;
    uint64_t rowLength_ = 0;
};
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_KERNEL_H
