#include "{{ op.name }}.h"

namespace Ns{{ op.type }} {
template <bool TRANSPOSE_A, bool TRANSPOSE_B>
{{ op.call("__aicore__ inline void Run", op.addresses + ["GM_ADDR workspace", "const " ~ op.type ~ "TilingData* tiling"]) }}
{
    TPipe pipe;
    {{ op.type }}Kernel<{{ op.type_parameters.values()|join(", ") }}, TRANSPOSE_A, TRANSPOSE_B> op;
{% if plan.epilogue %}
    // A cube core serves its vector cores from here on, and then returns.
{% endif %}
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), op.cube, &tiling->cube);
{{ op.call("    op.Init", op.tensors|map(attribute="id")|list + (["GetUserWorkspace(workspace)", "tiling", "&pipe"] if plan.epilogue else ["tiling"])) }};
    op.Process();
}
} // namespace Ns{{ op.type }}

// Built once for each combination of dtypes, which arrive as the DTYPE_* macros.
{{ op.call('extern "C" __global__ __aicore__ void ' ~ op.name, op.addresses + ["GM_ADDR workspace", "GM_ADDR tiling"]) }}
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{{ "MIX_AIC_1_2" if plan.epilogue else "AIC_ONLY" }});
    REGISTER_TILING_DEFAULT({{ op.type }}TilingData);
    GET_TILING_DATA(tilingData, tiling);
{% for flags in ["false, false", "true, false", "false, true", "true, true"] %}
    {{ "} else " if not loop.first }}if (TILING_KEY_IS({{ loop.index0 }})) {
{{ op.call("        Ns" ~ op.type ~ "::Run<" ~ flags ~ ">", op.tensors|map(attribute="id")|list + ["workspace", "&tilingData"]) }};
{% endfor %}
    }
}
