// Moves exactly `count` elements between global memory and the Unified Buffer{{ ", and converts them" if plan.converts }}.
#ifndef {{ op.name|upper }}_TILE_H
#define {{ op.name|upper }}_TILE_H

#include "kernel_operator.h"

namespace Ns{{ op.type }} {
using namespace AscendC;

{% include "copies.h" %}
{% if plan.converts %}

{% include "conversions.h" %}
{% endif %}
} // namespace Ns{{ op.type }}

#endif // {{ op.name|upper }}_TILE_H
