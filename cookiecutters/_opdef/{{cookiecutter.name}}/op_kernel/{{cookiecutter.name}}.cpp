{% set in_registers = plan.get("uses_registers") %}
{% if in_registers and plan.uses_tiles %}
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
#include "arch35/{{ op.name }}.h"
#else
#include "{{ op.name }}.h"
#endif
{% else %}
#include "{{ "arch35/" if in_registers }}{{ op.name }}.h"
{% endif %}

// Built once for each combination of dtypes, which arrive as the DTYPE_* macros.
{{ op.call('extern "C" __global__ __aicore__ void ' ~ op.name, op.addresses + ["GM_ADDR workspace", "GM_ADDR tiling"]) }}
{
    REGISTER_TILING_DEFAULT({{ op.type }}TilingData);
    GET_TILING_DATA(tilingData, tiling);
    AscendC::TPipe pipe;
    Ns{{ op.type }}::{{ op.type }}Kernel{{ "<" ~ op.type_parameters.values()|join(", ") ~ ">" if op.type_parameters }} op;
{{ op.call("    op.Init", op.tensors|map(attribute="id")|list + ["&tilingData", "&pipe"]) }};
    op.Process();
}
