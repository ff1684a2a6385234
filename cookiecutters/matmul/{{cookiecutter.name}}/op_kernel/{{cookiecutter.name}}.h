{% set a, b = op.inputs[:2] %}
{% set bias, y, epilogue = op.inputs[-1], op.outputs[0], plan.epilogue %}
#ifndef {{ op.name|upper }}_KERNEL_H
#define {{ op.name|upper }}_KERNEL_H

{% if not epilogue %}
#define ASCENDC_CUBE_ONLY // Matmul runs on the cube core itself, with no vector core as its client
{% endif %}
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

{% if epilogue %}
#include "{{ op.name }}_tile.h"
{% endif %}
#include "{{ op.name }}_tiling_data.h"

namespace Ns{{ op.type }} {
using namespace AscendC;

// Without intrinsicsCheck, a row of a matrix could have at most 65535 elements.
constexpr MatmulConfig CONFIG = GetNormalConfig(true);

// What the cube adds products in. The bias has this type too.
template <typename Factor>
struct SumOf {
    using Type = float;
};
template <>
struct SumOf<int8_t> {
    using Type = int32_t;
};

template <typename {{ op.type_parameters|join(", typename ") }}, bool TRANSPOSE_A, bool TRANSPOSE_B>
class {{ op.type }}Kernel {
    using Sum = typename SumOf<{{ a.type }}>::Type;
    template <typename Element, bool TRANSPOSED = false>
    using Matrix = matmul::MatmulType<TPosition::GM, CubeFormat::ND, Element, TRANSPOSED>;
{% if epilogue %}
    using Wide = float; // the epilogue is computed in float and rounded once
{% endif %}

public:
    matmul::Matmul<Matrix<{{ a.type }}, TRANSPOSE_A>, Matrix<{{ a.type }}, TRANSPOSE_B>, Matrix<{{ "Sum" if epilogue else y.type }}>, Matrix<Sum>, CONFIG> cube;

{{ op.call("    __aicore__ inline void Init", op.addresses + (["GM_ADDR workspace"] if epilogue else []) + ["const " ~ op.type ~ "TilingData* tiling"] + (["TPipe* pipe"] if epilogue else [])) }}
    {
        tiling_ = tiling;
{% for tensor in op.tensors %}
        {{ tensor.id }}Gm_.SetGlobalBuffer(reinterpret_cast<__gm__ {{ "Sum" if tensor == bias else tensor.type }}*>({{ tensor.id }}));
{% endfor %}
{% if epilogue %}
        const uint64_t blockLength = tiling->blockM * tiling->blockN;
        productGm_.SetGlobalBuffer(reinterpret_cast<__gm__ Sum*>(workspace) + GetBlockIdx() * blockLength);
{% for attr in plan.attributes %}
        {{ attr.id }}Attr_ = static_cast<Wide>(tiling->attrs.{{ attr.id }});
{% endfor %}

        tileLength_ = tiling->tileRows * tiling->blockN;
        pipe->InitBuffer(productQueue_, BUFFER_NUM, tileLength_ * sizeof(Sum));
{% for tensor in plan.extras + [y] %}
        pipe->InitBuffer({{ tensor.id }}Queue_, BUFFER_NUM, tileLength_ * sizeof({{ tensor.type }}));
{% endfor %}
        pipe->InitBuffer(workBuffer_, WORK_TILES * tileLength_ * sizeof(Wide));
{% if epilogue.uses_mask %}
        pipe->InitBuffer(maskBuffer_, (tileLength_ + 255) / 256 * 32);
{% endif %}
{% if epilogue.uses_library %}
        pipe->InitBuffer(libraryBuffer_, LIBRARY_BYTES);
{% endif %}
{% endif %}
    }

    __aicore__ inline void Process()
    {
        const uint64_t across = (tiling_->n + tiling_->blockN - 1) / tiling_->blockN;
        const uint64_t blocks = (tiling_->m + tiling_->blockM - 1) / tiling_->blockM * across;
{% if epilogue %}
        // With an odd number of workers, the last cube core has an idle vector core.
        const uint64_t first = GetBlockIdx() < tiling_->cores ? GetBlockIdx() : blocks;
{% endif %}
        for (uint64_t index = {{ "first" if epilogue else "GetBlockIdx()" }}; index < blocks; index += tiling_->cores) {
            const uint64_t row = index / across * tiling_->blockM;
            const uint64_t column = index % across * tiling_->blockN;
            const Area block{row, column, Least(tiling_->m - row, tiling_->blockM),
                             Least(tiling_->n - column, tiling_->blockN)};
            Multiply(block);
{% if epilogue %}
            Finish(block);
{% endif %}
        }
        cube.End();
    }

private:
    // A part of the result.
    struct Area {
        uint64_t row;
        uint64_t column;
        uint32_t rows;
        uint32_t columns;
    };

    __aicore__ static inline uint32_t Least(uint64_t left, uint32_t most)
    {
        return left < most ? left : most;
    }

    __aicore__ inline void Multiply(const Area& block)
    {
        const uint64_t k = tiling_->k;
        cube.SetOrgShape(tiling_->m, tiling_->n, k, k, tiling_->{{ "blockN" if epilogue else "n" }}); // the last is the result's pitch
        cube.SetSingleShape(block.rows, block.columns, k);
        cube.SetTensorA({{ a.id }}Gm_[TRANSPOSE_A ? block.row : block.row * k], TRANSPOSE_A);
        cube.SetTensorB({{ b.id }}Gm_[TRANSPOSE_B ? block.column * k : block.column], TRANSPOSE_B);
        if (tiling_->hasBias) {
            cube.SetBias({{ bias.id }}Gm_[block.column]);
        }
        cube.IterateAll({{ "productGm_" if epilogue else y.id ~ "Gm_[block.row * tiling_->n + block.column]" }});
    }

{% if epilogue %}
    // Meanwhile the cube core works for the other vector core.
    __aicore__ inline void Finish(const Area& block)
    {
        for (uint32_t done = 0; done < block.rows; done += tiling_->tileRows) {
            const Area tile{block.row + done, block.column, Least(block.rows - done, tiling_->tileRows), block.columns};
            CopyIn(productQueue_, productGm_[done * tiling_->blockN], tile, tiling_->blockN);
{% for tensor in plan.extras %}
{% set pitch = "tiling_->" ~ tensor.id ~ "Pitch" %}
            CopyIn({{ tensor.id }}Queue_, {{ tensor.id }}Gm_[tile.row * {{ pitch }} + tile.column], tile,
                   {{ pitch }});
{% endfor %}
            Compute(tile.rows * tiling_->blockN);
            CopyOut(tile);
        }
        // The next block goes to the same workspace.
        const event_t read = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::MTE2_S));
        SetFlag<HardEvent::MTE2_S>(read);
        WaitFlag<HardEvent::MTE2_S>(read);
    }

    // In the Unified Buffer every row is blockN long. This is what a tile leaves of that, in blocks of 32 bytes.
    template <typename Element>
    __aicore__ inline uint32_t UnusedBlocks(const Area& tile)
    {
        return (tiling_->blockN - tile.columns) * sizeof(Element) / 32;
    }

    template <typename Element>
    __aicore__ inline void CopyIn(TQue<TPosition::VECIN, 1>& queue, const GlobalTensor<Element>& source,
                                  const Area& tile, uint64_t pitch)
    {
        LocalTensor<Element> local = queue.template AllocTensor<Element>();
        const uint32_t bytes = tile.columns * sizeof(Element);
        const DataCopyPadExtParams<Element> noPadding{false, 0, 0, 0};
        if (pitch == 0) {
            for (uint32_t row = 0; row < tile.rows; ++row) {
                DataCopyPad(local[row * tiling_->blockN], source, DataCopyExtParams{1, bytes, 0, 0, 0}, noPadding);
            }
        } else {
            const uint32_t gap = pitch * sizeof(Element) - bytes;
            const DataCopyExtParams rows{static_cast<uint16_t>(tile.rows), bytes, gap, UnusedBlocks<Element>(tile), 0};
            DataCopyPad(local, source, rows, noPadding);
        }
        queue.EnQue(local);
    }

    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<Sum> productLocal = productQueue_.template DeQue<Sum>();
{% for tensor in plan.extras + [y] %}
        LocalTensor<{{ tensor.type }}> {{ tensor.id }}Local = {{ tensor.id }}Queue_.template {{ "DeQue" if tensor.is_input else "AllocTensor" }}<{{ tensor.type }}>();
{% endfor %}
        LocalTensor<Wide> productWide = WideView(productLocal, WorkTile(0));
{% for tensor in plan.extras + [y] %}
        LocalTensor<Wide> {{ epilogue.wide[tensor.name] }} = WideView({{ tensor.id }}Local, WorkTile({{ loop.index }}));
{% endfor %}
{% for name in epilogue.temporaries %}
        LocalTensor<Wide> {{ name }} = WorkTile({{ epilogue.wide|length + loop.index0 }});
{% endfor %}
{% if epilogue.uses_mask %}
        LocalTensor<uint8_t> mask = maskBuffer_.template Get<uint8_t>();
        const uint32_t compareCount = (count + 63) / 64 * 64; // Compare skips a partial repeat
{% endif %}
{% if epilogue.uses_library %}
        LocalTensor<uint8_t> scratch = libraryBuffer_.template Get<uint8_t>();
{% endif %}
        if constexpr (!IsSameType<Sum, Wide>::value) {
            Cast(productWide, productLocal, RoundMode::CAST_RINT, count);
            PipeBarrier<PIPE_V>();
        }
{% for tensor in plan.extras %}
        Widen({{ epilogue.wide[tensor.name] }}, {{ tensor.id }}Local, count);
{% endfor %}

{% for statement in epilogue.statements %}
        // {{ statement }}
{% endfor %}
{% for line in epilogue.instructions %}
        {{ line }}
{% endfor %}

        Narrow({{ y.id }}Local, {{ epilogue.wide[y.name] }}, count);
        {{ y.id }}Queue_.EnQue({{ y.id }}Local);
        productQueue_.FreeTensor(productLocal);
{% for tensor in plan.extras %}
        {{ tensor.id }}Queue_.FreeTensor({{ tensor.id }}Local);
{% endfor %}
    }

    __aicore__ inline void CopyOut(const Area& tile)
    {
        LocalTensor<{{ y.type }}> local = {{ y.id }}Queue_.template DeQue<{{ y.type }}>();
        const uint32_t bytes = tile.columns * sizeof({{ y.type }});
        const uint32_t gap = tiling_->n * sizeof({{ y.type }}) - bytes;
        const DataCopyExtParams rows{static_cast<uint16_t>(tile.rows), bytes, UnusedBlocks<{{ y.type }}>(tile), gap, 0};
        DataCopyPad({{ y.id }}Gm_[tile.row * tiling_->n + tile.column], local, rows);
        {{ y.id }}Queue_.FreeTensor(local);
    }

    __aicore__ inline LocalTensor<Wide> WorkTile(uint32_t index)
    {
        return workBuffer_.template Get<Wide>()[index * tileLength_];
    }

{% endif %}
    const {{ op.type }}TilingData* tiling_ = nullptr;
{% for tensor in op.tensors %}
    GlobalTensor<{{ "Sum" if tensor == bias else tensor.type }}> {{ tensor.id }}Gm_;
{% endfor %}
{% if epilogue %}
    GlobalTensor<Sum> productGm_; // this core's block of the product
    TQue<TPosition::VECIN, 1> productQueue_;
{% for tensor in plan.extras + [y] %}
    TQue<TPosition::{{ "VECIN" if tensor.is_input else "VECOUT" }}, 1> {{ tensor.id }}Queue_;
{% endfor %}
    TBuf<TPosition::VECCALC> workBuffer_;
{% if epilogue.uses_mask %}
    TBuf<TPosition::VECCALC> maskBuffer_;
{% endif %}
{% if epilogue.uses_library %}
    TBuf<TPosition::VECCALC> libraryBuffer_;
{% endif %}
    uint32_t tileLength_ = 0;
{% for attr in plan.attributes %}
    Wide {{ attr.id }}Attr_ = 0;
{% endfor %}
{% endif %}
};
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_KERNEL_H
