{% extends "tiling_data.h" %}
{% block constants %}
constexpr uint32_t BUFFER_NUM = 2; // two, so that copies overlap the computation
{% if op.has_lists %}
constexpr uint32_t MAX_TENSORS = 64; // in one dynamic input or output
{% endif %}
{% if "string" in plan.attribute_types %}

struct Text {
    char chars[{{ plan.text_capacity }}]; // ends in a zero
};
{% endif %}
{% if plan.has_list_attributes %}

constexpr uint32_t MAX_ITEMS = {{ plan.list_capacity }};

template <typename T>
struct List {
    uint64_t size;
    T items[MAX_ITEMS];
};
{% endif %}
{% if "list_list_int" in plan.attribute_types %}

constexpr uint32_t MAX_TABLE_ROWS = {{ plan.table_capacity }};

struct Table {
    uint64_t size;
    List<int64_t> rows[MAX_TABLE_ROWS];
};
{% endif %}
{% endblock %}
{% block fields %}
{% for tensor in op.tensors %}
{% set unit = "bytes" if tensor.as_bytes else "elements" %}
{% if tensor.kind == "dynamic" %}
    uint64_t {{ tensor.id }}Count;
    uint64_t {{ tensor.id }}Lengths[Ns{{ op.type }}::MAX_TENSORS]; // {{ unit }}
{% else %}
    uint64_t {{ tensor.id }}Length; // {{ unit }}{{ "; 0 when absent" if tensor.kind == "optional" }}
{% endif %}
{% endfor %}
    uint32_t tileBytes;
{% endblock %}
