#include "register/op_def_registry.h"

namespace ops {
class {{ op.type }} : public OpDef {
public:
    explicit {{ op.type }}(const char* name) : OpDef(name)
    {
{% for tensor in op.tensors %}
        this->{{ "Input" if tensor.is_input else "Output" }}("{{ tensor.name }}").DataType({ge::{{ plan.types|join(", ge::") }}});
{% endfor %}
{% for attr in op.attributes %}
        this->Attr("{{ attr.name }}").{{ attr.declaration }};
{% endfor %}

        // Operators that name the same library are linked into it together.
        this->AICPU()
            .OpKernelLib("CUSTAICPUKernel")
            .KernelSo("libcust_aicpu_kernels.so")
            .UserDefined(true)
            .ExtendCfgInfo("opInfo.workspaceSize", "100");
    }
};

OP_ADD({{ op.type }});
} // namespace ops
