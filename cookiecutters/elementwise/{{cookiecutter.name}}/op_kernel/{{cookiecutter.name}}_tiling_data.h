{% extends "tiling_data.h" %}
{% block constants %}
constexpr uint32_t BUFFER_NUM = {{ plan.buffers }}; // {{ "two, so that copies overlap the computation" if plan.buffers == 2 else "the chip has too few events for two with so many tensors" }}
constexpr uint32_t WORK_TILES = {{ plan.work_tiles }}; // tiles of scratch space in the type that the kernel computes in
{% if plan.uses_library %}
constexpr uint32_t LIBRARY_BYTES = 32 * 1024; // scratch space for the math library
{% endif %}
{% endblock %}
{% block fields %}
    uint64_t length;     // elements in each tensor
    uint64_t coreLength; // elements for each core; the last core takes what is left
    uint32_t tileLength; // elements in the Unified Buffer at a time
{% endblock %}
