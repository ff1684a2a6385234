{% set x, indices, other = op.tensors[:3] %}
#ifndef {{ op.name|upper }}_KERNEL_H
#define {{ op.name|upper }}_KERNEL_H

#include "kernel_operator.h"

#include "../{{ op.name }}_tiling_data.h"

namespace Ns{{ op.type }} {
using namespace AscendC;

// Neighbouring threads take neighbouring elements, so that their accesses to global memory are merged.
template <typename T, typename Index>
__simt_vf__ __aicore__ LAUNCH_BOUND(THREADS) inline void MoveRows(
    __gm__ T* table, __gm__ Index* indexes, __gm__ T* {{ "added" if plan.scatters else "gathered" }}, int64_t rows, uint64_t rowLength, uint64_t length,
    uint64_t first, uint64_t step)
{
    for (uint64_t at = first + Simt::GetThreadIdx(); at < length; at += step) {
        const int64_t index = indexes[at / rowLength];
        const int64_t row = index < 0 ? index + rows : index;
        if (row >= 0 && row < rows) {
{% if plan.scatters %}
            Simt::AtomicAdd(table + row * rowLength + at % rowLength, added[at]);
{% else %}
            gathered[at] = table[row * rowLength + at % rowLength];
        } else {
            gathered[at] = 0;
{% endif %}
        }
    }
}

template <typename {{ op.type_parameters|join(", typename ") }}>
class {{ op.type }}Kernel {
public:
{{ op.call("    __aicore__ inline void Init", op.addresses + ["const " ~ op.type ~ "TilingData* tiling", "TPipe*"]) }}
    {
{% for tensor in op.tensors[:3] %}
        {{ tensor.id }}Gm_ = reinterpret_cast<__gm__ {{ tensor.type }}*>({{ tensor.id }});
{% endfor %}
        tiling_ = tiling;
    }

    __aicore__ inline void Process()
    {
        const uint64_t first = GetBlockIdx() * THREADS;
        const uint64_t step = GetBlockNum() * THREADS;
        Simt::VF_CALL<MoveRows<{{ x.type }}, {{ indices.type }}>>(
            Simt::Dim3(THREADS), {{ x.id }}Gm_, {{ indices.id }}Gm_, {{ other.id }}Gm_, tiling_->rows, tiling_->rowLength,
            tiling_->length, first, step);
    }

private:
    const {{ op.type }}TilingData* tiling_ = nullptr;
{% for tensor in op.tensors[:3] %}
    __gm__ {{ tensor.type }}* {{ tensor.id }}Gm_ = nullptr;
{% endfor %}
};
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_KERNEL_H
