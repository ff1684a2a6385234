{% extends "tiling.cpp" %}
{% block includes %}
{% if "string" in plan.attribute_types %}
#include <cstring>
{% endif %}
{% endblock %}
{% block helpers %}
constexpr uint64_t MAX_TILE_BYTES = 32 * 1024;

{% if "string" in plan.attribute_types %}
bool Store(const char* text, Text& stored)
{
    if (text == nullptr || std::strlen(text) >= sizeof(stored.chars)) {
        return false;
    }
    std::copy_n(text, std::strlen(text) + 1, stored.chars);
    return true;
}

{% endif %}
{% if plan.has_list_attributes %}
template <typename T>
bool Store(const gert::ContinuousVector* list, List<T>& stored)
{
    if (list == nullptr || list->GetSize() > MAX_ITEMS) {
        return false;
    }
    stored.size = list->GetSize();
    std::copy_n(static_cast<const T*>(list->GetData()), stored.size, stored.items);
    return true;
}

{% endif %}
{% if "list_list_int" in plan.attribute_types %}
bool Store(const gert::ContinuousVectorVector* table, Table& stored)
{
    if (table == nullptr || table->GetSize() > MAX_TABLE_ROWS) {
        return false;
    }
    stored.size = table->GetSize();
    for (size_t row = 0; row < stored.size; ++row) {
        if (!Store(table->Get(row), stored.rows[row])) {
            return false;
        }
    }
    return true;
}

{% endif %}
// An optional tensor that the caller left out has no shape, and counts as empty.
uint64_t Length(const gert::StorageShape* shape)
{
    return shape == nullptr ? 0 : shape->GetStorageShape().GetShapeSize();
}

{% if op.tensors|selectattr("as_bytes")|list %}
uint64_t Bytes(const gert::StorageShape* shape, const gert::CompileTimeTensorDesc* desc)
{
    if (desc == nullptr) {
        return 0;
    }
    // For a dtype narrower than a byte, the size is its bits plus an offset.
    const int size = ge::GetSizeByDataType(desc->GetDataType());
    const int bits = size > ge::kDataTypeSizeBitOffset ? size - ge::kDataTypeSizeBitOffset : size * 8;
    return DivideUp(Length(shape) * bits, 8);
}

{% endif %}
{% if op.has_lists or not op.has_fixed_outputs %}
size_t Count(const gert::AnchorInstanceInfo* slots)
{
    return slots == nullptr ? 0 : slots->GetInstanceNum();
}

{% endif %}
{% endblock %}
{% block split %}
{% for tensor in op.tensors %}
{% set slots = "context->GetIr" ~ ("Input" if tensor.is_input else "Output") ~ "InstanceInfo(" ~ tensor.index ~ ")" %}
{% if tensor.kind == "dynamic" %}
    tiling->{{ tensor.id }}Count = Count({{ slots }});
    if (tiling->{{ tensor.id }}Count > MAX_TENSORS) {
        return Refuse("{{ tensor.name }} has more tensors than the tiling data can hold");
    }
    for (size_t i = 0; i < tiling->{{ tensor.id }}Count; ++i) {
{% if not tensor.is_input %}
        const size_t slot = {{ slots }}->GetInstanceStart() + i;
{% endif %}
        tiling->{{ tensor.id }}Lengths[i] = {{ plan.length(tensor, "i" if tensor.is_input else "slot") }};
    }
{% elif tensor.is_input or op.has_fixed_outputs %}
    tiling->{{ tensor.id }}Length = {{ plan.length(tensor, tensor.index) }};
{% else %}
    if (Count({{ slots }}) > 0) {
        const size_t slot = {{ slots }}->GetInstanceStart();
        tiling->{{ tensor.id }}Length = {{ plan.length(tensor, "slot") }};
    }
{% endif %}
{% endfor %}
    tiling->tileBytes = std::min(ubBytes / 2 / 512 * 512, MAX_TILE_BYTES);

    // Cores take tiles in turn, so a core beyond the longest tensor's tiles would stand idle.
    uint64_t longest = 1;
{% for tensor in op.outputs or op.inputs %}
{% if tensor.kind == "dynamic" %}
    longest = std::max(longest, *std::max_element(tiling->{{ tensor.id }}Lengths, tiling->{{ tensor.id }}Lengths + MAX_TENSORS));
{% else %}
    longest = std::max(longest, tiling->{{ tensor.id }}Length);
{% endif %}
{% endfor %}
    context->SetBlockDim(std::min(coreCount, DivideUp(longest * {{ plan.widest }}, tiling->tileBytes)));
{% endblock %}
