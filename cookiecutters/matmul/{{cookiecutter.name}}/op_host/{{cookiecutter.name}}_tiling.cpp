{% extends "tiling.cpp" %}
{% block includes %}
#include <limits>
{% endblock %}
{% block library %}
#include "tiling/tiling_api.h"
{% endblock %}
{% block helpers %}
matmul_tiling::DataType CubeType(ge::DataType dtype)
{
    switch (dtype) {
        case ge::DT_FLOAT16:
            return matmul_tiling::DataType::DT_FLOAT16;
        case ge::DT_BF16:
            return matmul_tiling::DataType::DT_BF16;
        case ge::DT_INT8:
            return matmul_tiling::DataType::DT_INT8;
        case ge::DT_INT32:
            return matmul_tiling::DataType::DT_INT32;
        default:
            return matmul_tiling::DataType::DT_FLOAT;
    }
}

// Halves the longer side of the blocks until each core has one. The sides stay whole fractals of any dtype.
void ChooseBlocks({{ op.type }}TilingData& tiling, uint64_t cores)
{
    constexpr uint32_t SHORTEST = 32;
    tiling.blockM = MAX_BLOCK_M;
    tiling.blockN = MAX_BLOCK_N;
    while (DivideUp(tiling.m, tiling.blockM) * DivideUp(tiling.n, tiling.blockN) < cores) {
        uint32_t& longer = tiling.blockN > tiling.blockM ? tiling.blockN : tiling.blockM;
        if (longer == SHORTEST) {
            return;
        }
        longer /= 2;
    }
}

{% if plan.extras %}
// From one row of an input to the next: 0 where a single row serves all.
bool FindPitch(const gert::TilingContext& context, size_t index, uint32_t& pitch)
{
    const gert::Shape& output = context.GetOutputShape(0)->GetStorageShape();
    const gert::Shape& shape = context.GetInputShape(index)->GetStorageShape();
    const int64_t columns = output.GetDim(output.GetDimNum() - 1);
    pitch = shape == output ? columns : 0;
    return shape == output || (shape.GetDimNum() == 1 && shape.GetDim(0) == columns);
}

{% endif %}
{% endblock %}
{% block split %}
    const bool transposeA = *context->GetAttrs()->GetBool(0);
    const bool transposeB = *context->GetAttrs()->GetBool(1);
    const gert::Shape& a = context->GetInputShape(0)->GetStorageShape();
    const gert::Shape& b = context->GetInputShape(1)->GetStorageShape();
    if (a.GetDimNum() < 2 || b.GetDimNum() != 2 || (transposeA && a.GetDimNum() != 2)) {
        return Refuse("a and b must be matrices; a may have more axes unless it is transposed");
    }
    const int64_t k = a.GetDim(transposeA ? 0 : a.GetDimNum() - 1);
    if (k == 0 || k != b.GetDim(transposeB ? 1 : 0)) {
        return Refuse("the axes that a and b are summed over must be equal, and not empty");
    }
    const int64_t m = a.GetShapeSize() / k;
    const int64_t n = b.GetShapeSize() / k;
    if (std::max({m, n, k}) > std::numeric_limits<int32_t>::max() / 4) {
        return Refuse("the bytes of a row or a column must count in 31 bits");
    }
    if (context->GetOutputShape(0)->GetStorageShape().GetShapeSize() != m * n) {
        return Refuse("{{ op.outputs[0].name }} must have the rows of a and the columns of b");
    }
    const gert::StorageShape* bias = context->GetOptionalInputShape({{ op.inputs[-1].index }});
    if (bias != nullptr && bias->GetStorageShape().GetShapeSize() != n) {
        return Refuse("bias must have one value for each column");
    }
    tiling->m = m;
    tiling->n = n;
    tiling->k = k;
    tiling->hasBias = bias != nullptr;
{% for tensor in plan.extras %}
    if (!FindPitch(*context, {{ tensor.index }}, tiling->{{ tensor.id }}Pitch)) {
        return Refuse("{{ tensor.name }} must have the shape of {{ op.outputs[0].name }}, or of one of its rows");
    }
{% endfor %}

    const uint64_t workers = {{ "coreCount" if plan.epilogue else "std::max<uint64_t>(platform.GetCoreNumAic(), 1)" }};
    ChooseBlocks(*tiling, workers);
    const uint64_t blocks = DivideUp(m, tiling->blockM) * DivideUp(n, tiling->blockN);
    tiling->cores = std::max<uint64_t>(std::min(blocks, workers), 1);

    using matmul_tiling::CubeFormat;
    using matmul_tiling::TPosition;
    const ge::DataType factor = context->GetInputDesc(0)->GetDataType();
    const matmul_tiling::DataType sum = CubeType(factor == ge::DT_INT8 ? ge::DT_INT32 : ge::DT_FLOAT);
    matmul_tiling::MatmulApiTiling cube(platform);
    cube.SetAType(TPosition::GM, CubeFormat::ND, CubeType(factor), transposeA);
    cube.SetBType(TPosition::GM, CubeFormat::ND, CubeType(factor), transposeB);
    cube.SetCType(TPosition::GM, CubeFormat::ND, {{ "sum" if plan.epilogue else "CubeType(context->GetOutputDesc(0)->GetDataType())" }});
    cube.SetBiasType(TPosition::GM, CubeFormat::ND, sum);
    cube.SetBias(tiling->hasBias);
    // An empty result has no blocks, but the kernel still wants a valid tiling.
    const int32_t rows = std::max<int64_t>(m, 1);
    const int32_t columns = std::max<int64_t>(n, 1);
    cube.SetOrgShape(rows, columns, k);
    cube.SetShape(std::min<int32_t>(rows, tiling->blockM), std::min<int32_t>(columns, tiling->blockN), k);
    cube.SetBufferSpace(-1, -1, -1);
    if (cube.GetTiling(tiling->cube) == -1) {
        return Refuse("Matmul has no tiling for this shape");
    }
{% if plan.epilogue %}

    const uint64_t rowBytes = tiling->blockN * sizeof(float) * (WORK_TILES + BUFFER_NUM * QUEUES);
    tiling->tileRows = std::min<uint64_t>((ubBytes - RESERVED_BYTES) / rowBytes, tiling->blockM);
    if (tiling->tileRows == 0) {
        return Refuse("one row of the epilogue does not fit the Unified Buffer");
    }
    // A launch counts cube cores, each with its two vector cores.
    context->SetBlockDim(DivideUp(tiling->cores, 2));
{% else %}
    context->SetBlockDim(tiling->cores);
{% endif %}
{% endblock %}
{% block key %}(transposeA ? 1 : 0) + (transposeB ? 2 : 0){% endblock %}
{% block workspace %}platform.GetLibApiWorkSpaceSize(){{ " + tiling->cores * tiling->blockM * tiling->blockN * sizeof(float)" if plan.epilogue }}{% endblock %}
