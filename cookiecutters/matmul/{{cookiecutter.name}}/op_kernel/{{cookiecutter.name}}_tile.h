{% if plan.epilogue %}
// Converts tiles to the type that the epilogue computes in, and back.
#ifndef {{ op.name|upper }}_TILE_H
#define {{ op.name|upper }}_TILE_H

#include "kernel_operator.h"

namespace Ns{{ op.type }} {
using namespace AscendC;

{% include "conversions.h" %}
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_TILE_H
{% endif %}
