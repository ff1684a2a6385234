#ifndef {{ op.name|upper }}_KERNEL_H
#define {{ op.name|upper }}_KERNEL_H

#include "{{ "../" if registers }}{{ op.name }}_tile.h"
#include "{{ "../" if registers }}{{ op.name }}_tiling_data.h"

namespace Ns{{ op.type }} {
{% if registers %}
{% include "registers.h" %}

{% endif %}
{% if plan.native_types %}
// The type that the kernel computes in: float, except for the integers that the vector unit has.
template <typename T>
struct Widened {
    using Type = float;
};
{% for type in plan.native_types %}
template <>
struct Widened<{{ type }}> {
    using Type = {{ type }};
};
{% endfor %}

{% endif %}
template <typename {{ op.type_parameters|join(", typename ") }}>
class {{ op.type }}Kernel {
{% if plan.native_types %}
    using Wide = typename Widened<{{ op.outputs[0].type }}>::Type;
{% else %}
    using Wide = float; // narrower dtypes are computed in float and rounded once
{% endif %}

public:
{{ op.call("    __aicore__ inline void Init", op.addresses + ["const " ~ op.type ~ "TilingData* tiling", "TPipe* pipe"]) }}
    {
        const uint64_t start = GetBlockIdx() * tiling->coreLength;
        const uint64_t left = tiling->length - start;
        length_ = left < tiling->coreLength ? left : tiling->coreLength;
        tileLength_ = tiling->tileLength;
{% for attr in plan.attributes %}
        {{ attr.id }}Attr_ = static_cast<Wide>(tiling->attrs.{{ attr.id }});
{% endfor %}

{% for tensor in op.tensors %}
        {{ tensor.id }}Gm_.SetGlobalBuffer(reinterpret_cast<__gm__ {{ tensor.type }}*>({{ tensor.id }}) + start, length_);
{% endfor %}
{% for tensor in op.tensors %}
        pipe->InitBuffer({{ tensor.id }}Queue_, BUFFER_NUM, tileLength_ * sizeof({{ tensor.type }}));
{% endfor %}
{% if not registers %}
        pipe->InitBuffer(workBuffer_, WORK_TILES * tileLength_ * sizeof(Wide));
{% if plan.has_bytes %}
        pipe->InitBuffer(stagingBuffer_, tileLength_ * sizeof(half));
{% endif %}
{% if plan.uses_mask %}
        pipe->InitBuffer(maskBuffer_, tileLength_ / 8);
{% endif %}
{% if plan.uses_library %}
        pipe->InitBuffer(libraryBuffer_, LIBRARY_BYTES);
{% endif %}
{% endif %}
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
{% for tensor in op.inputs %}
        LocalTensor<{{ tensor.type }}> {{ tensor.id }}Local = {{ tensor.id }}Queue_.template AllocTensor<{{ tensor.type }}>();
        LoadTile({{ tensor.id }}Local, {{ tensor.id }}Gm_[offset], count);
        {{ tensor.id }}Queue_.EnQue({{ tensor.id }}Local);
{% endfor %}
    }

    __aicore__ inline void Compute(uint32_t count)
    {
{% set staging = ", staging" if plan.has_bytes %}
{% for tensor in op.tensors %}
        LocalTensor<{{ tensor.type }}> {{ tensor.id }}Local = {{ tensor.id }}Queue_.template {{ "DeQue" if tensor.is_input else "AllocTensor" }}<{{ tensor.type }}>();
{% endfor %}
{% if registers %}
{% for tensor in op.tensors %}
        auto* {{ tensor.id }}At = (__ubuf__ {{ tensor.type }}*){{ tensor.id }}Local.GetPhyAddr();
{% endfor %}
{% for attr in plan.attributes %}
        const Wide {{ attr.id }}Attr = {{ attr.id }}Attr_;
{% endfor %}
{% for line in plan.register_code.scalars %}
        {{ line }}
{% endfor %}
        constexpr uint32_t lanes = VECTOR_REG_WIDTH / sizeof(Wide);
        const uint16_t steps = (count + lanes - 1) / lanes;
        __VEC_SCOPE__
        {
{% for names in plan.register_code.registers|batch(8) %}
            Reg::RegTensor<Wide> {{ names|join(", ") }};
{% endfor %}
            Reg::MaskReg mask{{ ", holds" if plan.uses_mask }};
            for (uint16_t step = 0; step < steps; ++step) {
                mask = Reg::UpdateMask<Wide>(count); // takes these lanes off `count`
{% for tensor in op.inputs %}
                LoadWide({{ tensor.id }}Wide, {{ tensor.id }}At + step * lanes, mask);
{% endfor %}
{% for statement in plan.statements %}
                // {{ statement }}
{% endfor %}
{% for line in plan.register_code.lines %}
                {{ line }}
{% endfor %}
{% for tensor in op.outputs %}
                StoreWide({{ tensor.id }}At + step * lanes, {{ tensor.id }}Wide, mask);
{% endfor %}
            }
        }
{% for tensor in op.outputs %}
        {{ tensor.id }}Queue_.EnQue({{ tensor.id }}Local);
{% endfor %}
{% else %}
{% for tensor in op.tensors %}
        LocalTensor<Wide> {{ tensor.id }}Wide = WideView({{ tensor.id }}Local, WorkTile({{ loop.index0 }}));
{% endfor %}
{% for name in plan.temporaries %}
        LocalTensor<Wide> {{ name }} = WorkTile({{ op.tensors|length + loop.index0 }});
{% endfor %}
{% if plan.has_bytes %}
        LocalTensor<half> staging = stagingBuffer_.template Get<half>();
{% endif %}
{% if plan.uses_mask %}
        LocalTensor<uint8_t> mask = maskBuffer_.template Get<uint8_t>();
        const uint32_t compareCount = (count + 63) / 64 * 64; // Compare skips a partial repeat
{% endif %}
{% if plan.uses_library %}
        LocalTensor<uint8_t> scratch = libraryBuffer_.template Get<uint8_t>();
{% endif %}
{% for tensor in op.inputs %}
        Widen({{ tensor.id }}Wide, {{ tensor.id }}Local, count{{ staging }});
{% endfor %}

{% for statement in plan.statements %}
        // {{ statement }}
{% endfor %}
{% for line in plan.instructions %}
        {{ line }}
{% endfor %}

{% for tensor in op.outputs %}
        Narrow({{ tensor.id }}Local, {{ tensor.id }}Wide, count{{ staging }});
        {{ tensor.id }}Queue_.EnQue({{ tensor.id }}Local);
{% endfor %}
{% endif %}
{% for tensor in op.inputs %}
        {{ tensor.id }}Queue_.FreeTensor({{ tensor.id }}Local);
{% endfor %}
    }

    __aicore__ inline void CopyOut(uint64_t offset, uint32_t count)
    {
{% for tensor in op.outputs %}
        LocalTensor<{{ tensor.type }}> {{ tensor.id }}Local = {{ tensor.id }}Queue_.template DeQue<{{ tensor.type }}>();
        StoreTile({{ tensor.id }}Gm_[offset], {{ tensor.id }}Local, count);
        {{ tensor.id }}Queue_.FreeTensor({{ tensor.id }}Local);
{% endfor %}
    }

{% if not registers %}
    __aicore__ inline LocalTensor<Wide> WorkTile(uint32_t index)
    {
        return workBuffer_.template Get<Wide>()[index * tileLength_];
    }

{% endif %}
{% for tensor in op.tensors %}
    GlobalTensor<{{ tensor.type }}> {{ tensor.id }}Gm_;
{% endfor %}
{% for tensor in op.tensors %}
    TQue<TPosition::{{ "VECIN" if tensor.is_input else "VECOUT" }}, 1> {{ tensor.id }}Queue_;
{% endfor %}
{% if not registers %}
    TBuf<TPosition::VECCALC> workBuffer_;
{% if plan.has_bytes %}
    TBuf<TPosition::VECCALC> stagingBuffer_;
{% endif %}
{% if plan.uses_mask %}
    TBuf<TPosition::VECCALC> maskBuffer_;
{% endif %}
{% if plan.uses_library %}
    TBuf<TPosition::VECCALC> libraryBuffer_;
{% endif %}
{% endif %}
    uint64_t length_ = 0;
    uint32_t tileLength_ = 0;
{% for attr in plan.attributes %}
    Wide {{ attr.id }}Attr_ = 0;
{% endfor %}
};
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_KERNEL_H
