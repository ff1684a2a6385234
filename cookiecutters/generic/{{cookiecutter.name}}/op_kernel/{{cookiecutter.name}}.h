#ifndef {{ op.name|upper }}_KERNEL_H
#define {{ op.name|upper }}_KERNEL_H

#include "{{ op.name }}_tile.h"
#include "{{ op.name }}_tiling_data.h"
{% if op.has_lists %}
#include "kernel_operator_list_tensor_intf.h"
{% endif %}

namespace Ns{{ op.type }} {
{% if op.type_parameters %}
template <typename {{ op.type_parameters|join(", typename ") }}>
{% endif %}
class {{ op.type }}Kernel {
public:
{{ op.call("    __aicore__ inline void Init", op.addresses + ["const " ~ op.type ~ "TilingData* tiling", "TPipe* pipe"]) }}
    {
        tiling_ = tiling;
{% for tensor in op.tensors %}
{% set bind = tensor.id ~ "Gm_.SetGlobalBuffer(reinterpret_cast<__gm__ " ~ tensor.type ~ "*>(" ~ tensor.id ~ "), tiling->" ~ tensor.id ~ "Length);" %}
{% if tensor.kind == "dynamic" %}
        {{ tensor.id }}List_.Init({{ tensor.id }});
{% elif tensor.kind == "optional" %}
        if (tiling->{{ tensor.id }}Length > 0) {
            {{ bind }}
        }
{% else %}
        {{ bind }}
{% endif %}
{% endfor %}
        pipe->InitBuffer(outQueue_, BUFFER_NUM, tiling->tileBytes);
    }

    __aicore__ inline void Process()
    {
        // TODO: compute the outputs here. LoadTile and StoreTile move tiles{{ ", and tiling_->attrs has the attributes" if op.attributes }}.
{% for tensor in op.outputs %}
{% if tensor.kind == "dynamic" %}
        for (uint32_t i = 0; i < tiling_->{{ tensor.id }}Count; ++i) {
            FillWithZeros({{ tensor.id }}List_.template GetDataPtr<{{ tensor.type }}>(i), tiling_->{{ tensor.id }}Lengths[i]);
        }
{% elif tensor.kind == "optional" %}
        if (tiling_->{{ tensor.id }}Length > 0) {
            FillWithZeros({{ tensor.id }}Gm_.GetPhyAddr(0), tiling_->{{ tensor.id }}Length);
        }
{% else %}
        FillWithZeros({{ tensor.id }}Gm_.GetPhyAddr(0), tiling_->{{ tensor.id }}Length);
{% endif %}
{% endfor %}
    }

private:
{% if op.outputs %}
    // Zero is all-zero bytes, whatever the dtype. The cores take tiles in turn.
    template <typename Element>
    __aicore__ inline void FillWithZeros(__gm__ Element* tensor, uint64_t length)
    {
        const uint64_t size = length * sizeof(Element);
        const uint32_t tileBytes = tiling_->tileBytes;
        GlobalTensor<uint8_t> bytes;
        bytes.SetGlobalBuffer(reinterpret_cast<__gm__ uint8_t*>(tensor), size);
        for (uint64_t offset = GetBlockIdx() * tileBytes; offset < size; offset += GetBlockNum() * tileBytes) {
            const uint32_t count = size - offset < tileBytes ? size - offset : tileBytes;
            LocalTensor<half> zeros = outQueue_.template AllocTensor<half>();
            Duplicate(zeros, static_cast<half>(0.0f), (count + 1) / 2);
            outQueue_.EnQue(zeros);

            LocalTensor<uint8_t> tile = outQueue_.template DeQue<uint8_t>();
            StoreTile(bytes[offset], tile, count);
            outQueue_.FreeTensor(tile);
        }
    }

{% endif %}
    const {{ op.type }}TilingData* tiling_ = nullptr;
{% for tensor in op.tensors %}
{% set remark = " // as bytes: " ~ tensor.dtypes|unique|join(", ") if tensor.as_bytes %}
{% if tensor.kind == "dynamic" %}
    ListTensorDesc {{ tensor.id }}List_;{{ remark or " // of " ~ tensor.type }}
{% else %}
    GlobalTensor<{{ tensor.type }}> {{ tensor.id }}Gm_;{{ remark }}
{% endif %}
{% endfor %}
    TQue<TPosition::VECOUT, 1> outQueue_;
};
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_KERNEL_H
