#ifndef {{ op.name|upper }}_PROTO_H
#define {{ op.name|upper }}_PROTO_H

#include "graph/operator_reg.h"

namespace ge {
REG_OP({{ op.type }})
{% for tensor in op.tensors %}
    .{{ "INPUT" if tensor.is_input else "OUTPUT" }}({{ tensor.name }}, TensorType({{ "{" }}{{ plan.types|join(", ") }}}))
{% endfor %}
{% for attribute in plan.prototype_attributes %}
    .{{ attribute }}
{% endfor %}
    .OP_END_FACTORY_REG({{ op.type }})
} // namespace ge

#endif
