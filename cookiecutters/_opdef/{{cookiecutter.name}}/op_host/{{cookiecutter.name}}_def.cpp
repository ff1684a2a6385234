#include "register/op_def_registry.h"

namespace ops {
class {{ op.type }} : public OpDef {
public:
    explicit {{ op.type }}(const char* name) : OpDef(name)
    {
{% for tensor in op.tensors %}
{{ tensor.declaration("this->") }}
{% endfor %}
{% for attr in op.attributes %}
        this->Attr("{{ attr.name }}").{{ attr.declaration }};
{% endfor %}

{% if op.is_named_apart %}
        // CANN would look for the kernel under the op type in snake case.
        OpAICoreConfig config;
        config{{ op.default_flags|join("\n            ") }}
            .ExtendCfgInfo("opFile.value", "{{ op.name }}")
            .ExtendCfgInfo("opInterface.value", "{{ op.name }}");
{% endif %}
{% for unit in op.units %}
        this->AICore().AddConfig("{{ unit }}"{{ ", config" if op.is_named_apart }});
{% endfor %}
    }
};

OP_ADD({{ op.type }});
} // namespace ops
