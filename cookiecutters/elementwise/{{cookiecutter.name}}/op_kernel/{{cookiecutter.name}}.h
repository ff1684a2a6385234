#ifndef {{ op.name|upper }}_KERNEL_H
#define {{ op.name|upper }}_KERNEL_H

#include "{{ op.name }}_tile.h"
#include "{{ op.name }}_tiling_data.h"

namespace Ns{{ op.type }} {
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

    __aicore__ inline LocalTensor<Wide> WorkTile(uint32_t index)
    {
        return workBuffer_.template Get<Wide>()[index * tileLength_];
    }

{% for tensor in op.tensors %}
    GlobalTensor<{{ tensor.type }}> {{ tensor.id }}Gm_;
{% endfor %}
{% for tensor in op.tensors %}
    TQue<TPosition::{{ "VECIN" if tensor.is_input else "VECOUT" }}, 1> {{ tensor.id }}Queue_;
{% endfor %}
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
    uint64_t length_ = 0;
    uint32_t tileLength_ = 0;
{% for attr in plan.attributes %}
    Wide {{ attr.id }}Attr_ = 0;
{% endfor %}
};
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_KERNEL_H
