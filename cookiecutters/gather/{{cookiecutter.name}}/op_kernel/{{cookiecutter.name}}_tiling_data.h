{% extends "tiling_data.h" %}
{% block constants %}
constexpr uint32_t THREADS = 1024; // on each core
{% endblock %}
{% block fields %}
    int64_t rows;
    uint64_t rowLength;
    uint64_t length; // elements that are {{ "added" if plan.scatters else "gathered" }}
{% endblock %}
