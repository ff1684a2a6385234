{% extends "tiling_data.h" %}
{% block constants %}
constexpr uint32_t BUFFER_NUM = 2;       // two, so that copies overlap the computation
constexpr uint32_t BATCH_ROWS = 1024;    // results that are stored together
constexpr uint32_t SCRATCH_LENGTH = 640; // floats that Reduce{{ plan.call }} needs for the longest tile
{% endblock %}
{% block fields %}
    uint64_t rows;
    uint64_t rowLength;
    uint64_t coreRows;   // rows for each core; the last core takes what is left
    uint32_t tileLength; // elements in the Unified Buffer at a time
    uint32_t rowStride;  // elements from one row to the next in a tile
{% if plan.reduction == "mean" %}
    float meanFactor;
{% endif %}
{% endblock %}
