#include <algorithm>
#include <cstdio>
{% block includes %}{% endblock %}

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
{% block library %}{% endblock %}

#include "../op_kernel/{{ op.name }}_tiling_data.h"

namespace optiling {
namespace {
using namespace Ns{{ op.type }};

struct {{ op.type }}CompileInfo {};

ge::graphStatus Refuse(const char* reason)
{
    std::fprintf(stderr, "{{ op.type }}: %s\n", reason);
    return ge::GRAPH_FAILED;
}

uint64_t DivideUp(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

{% block helpers %}{% endblock %}
ge::graphStatus Tile{{ op.type }}(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<{{ op.type }}TilingData>();
    size_t* workspaceSizes = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaceSizes == nullptr || context->GetPlatformInfo() == nullptr) {
        return Refuse("the tiling context is incomplete");
    }
    *tiling = {};
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t coreCount = std::max<uint64_t>(platform.GetCoreNumAiv(), 1);
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

{% if plan.attributes %}
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    if (attrs == nullptr || attrs->GetAttrNum() < {{ op.attributes|length }}) {
        return Refuse("an attribute is missing");
    }
{% for attr in plan.attributes %}
{% if attr.is_scalar %}
    tiling->attrs.{{ attr.id }} = *attrs->{{ attr.getter }};
{% else %}
    if (!Store(attrs->{{ attr.getter }}, tiling->attrs.{{ attr.id }})) {
        return Refuse("{{ attr.name }} is longer than the tiling data can hold");
    }
{% endif %}
{% endfor %}

{% endif %}
{% block split %}{% endblock %}
    context->SetTilingKey({% block key %}0{% endblock %});
    workspaceSizes[0] = {% block workspace %}0{% endblock %};
    return ge::GRAPH_SUCCESS;
}

// Graph mode wants a parse step even when there is nothing to parse.
ge::graphStatus Parse{{ op.type }}(gert::TilingParseContext*)
{
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_OPTILING({{ op.type }}).Tiling(Tile{{ op.type }}).TilingParse<{{ op.type }}CompileInfo>(Parse{{ op.type }});
} // namespace optiling
