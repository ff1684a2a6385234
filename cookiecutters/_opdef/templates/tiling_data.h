// What tiling decides on the host and the kernel reads on the device.
#ifndef {{ op.name|upper }}_TILING_DATA_H
#define {{ op.name|upper }}_TILING_DATA_H

#include <cstdint>
{% block includes %}{% endblock %}

namespace Ns{{ op.type }} {
{% block constants %}{% endblock %}
{% if plan.attributes %}

struct Attributes {
{% for attr in plan.attributes %}
    {{ attr.field }};
{% endfor %}
};
{% endif %}
} // namespace Ns{{ op.type }}

struct {{ op.type }}TilingData {
{% block fields %}{% endblock %}
{% if plan.attributes %}
    Ns{{ op.type }}::Attributes attrs;
{% endif %}
};

#endif // {{ op.name|upper }}_TILING_DATA_H
