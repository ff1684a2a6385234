#include "{{ op.name }}.h"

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
