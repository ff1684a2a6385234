{% extends "tiling_data.h" %}
{% block includes %}

#include "kernel_tiling/kernel_tiling.h"
{% endblock %}
{% block constants %}
// The largest block of the result that a core computes at once. Its sums fill L0C on ascend910b.
constexpr uint32_t MAX_BLOCK_M = 128;
constexpr uint32_t MAX_BLOCK_N = 256;
{% if plan.epilogue %}

constexpr uint32_t BUFFER_NUM = {{ plan.epilogue.buffers }};
constexpr uint32_t QUEUES = {{ plan.extras|length + 2 }};
constexpr uint32_t WORK_TILES = {{ plan.epilogue.work_tiles }};
{% if plan.epilogue.uses_library %}
constexpr uint32_t LIBRARY_BYTES = 32 * 1024;
{% endif %}
// Kept free for Matmul's messages{{ ", the mask" if plan.epilogue.uses_mask }}{{ ", the math library" if plan.epilogue.uses_library }}{{ " and Select's own area" if plan.epilogue.reserved }}.
constexpr uint32_t RESERVED_BYTES = 1024{{ " + " ~ plan.epilogue.reserved[0] if plan.epilogue.reserved }};
{% endif %}
{% endblock %}
{% block fields %}
    TCubeTiling cube; // of one block
    uint32_t m;
    uint32_t n;
    uint32_t k;
    uint32_t hasBias;
    uint32_t blockM;
    uint32_t blockN;
    uint32_t cores; // {{ "vector" if plan.epilogue else "cube" }} cores, which take the blocks in turn
{% if plan.epilogue %}
    uint32_t tileRows; // of a block, in the Unified Buffer at once
{% endif %}
{% for tensor in plan.extras %}
    uint32_t {{ tensor.id }}Pitch;
{% endfor %}
{% endblock %}
