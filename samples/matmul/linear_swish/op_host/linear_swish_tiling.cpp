#include <algorithm>
#include <cstdio>
#include <limits>

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

#include "../op_kernel/linear_swish_tiling_data.h"

namespace optiling {
namespace {
using namespace NsLinearSwish;

struct LinearSwishCompileInfo {};

ge::graphStatus Refuse(const char* reason)
{
    std::fprintf(stderr, "LinearSwish: %s\n", reason);
    return ge::GRAPH_FAILED;
}

uint64_t DivideUp(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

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
void ChooseBlocks(LinearSwishTilingData& tiling, uint64_t cores)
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

// From one row of an input to the next: 0 where a single row serves all.
bool FindPitch(const gert::TilingContext& context, size_t index, uint32_t& pitch)
{
    const gert::Shape& output = context.GetOutputShape(0)->GetStorageShape();
    const gert::Shape& shape = context.GetInputShape(index)->GetStorageShape();
    const int64_t columns = output.GetDim(output.GetDimNum() - 1);
    pitch = shape == output ? columns : 0;
    return shape == output || (shape.GetDimNum() == 1 && shape.GetDim(0) == columns);
}

ge::graphStatus TileLinearSwish(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<LinearSwishTilingData>();
    size_t* workspaceSizes = context->GetWorkspaceSizes(1);
    if (tiling == nullptr || workspaceSizes == nullptr || context->GetPlatformInfo() == nullptr) {
        return Refuse("the tiling context is incomplete");
    }
    *tiling = {};
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t coreCount = std::max<uint64_t>(platform.GetCoreNumAiv(), 1);
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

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
        return Refuse("y must have the rows of a and the columns of b");
    }
    const gert::StorageShape* bias = context->GetOptionalInputShape(3);
    if (bias != nullptr && bias->GetStorageShape().GetShapeSize() != n) {
        return Refuse("bias must have one value for each column");
    }
    tiling->m = m;
    tiling->n = n;
    tiling->k = k;
    tiling->hasBias = bias != nullptr;
    if (!FindPitch(*context, 2, tiling->residualPitch)) {
        return Refuse("residual must have the shape of y, or of one of its rows");
    }

    const uint64_t workers = coreCount;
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
    cube.SetCType(TPosition::GM, CubeFormat::ND, sum);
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

    const uint64_t rowBytes = tiling->blockN * sizeof(float) * (WORK_TILES + BUFFER_NUM * QUEUES);
    tiling->tileRows = std::min<uint64_t>((ubBytes - RESERVED_BYTES) / rowBytes, tiling->blockM);
    if (tiling->tileRows == 0) {
        return Refuse("one row of the epilogue does not fit the Unified Buffer");
    }
    // A launch counts cube cores, each with its two vector cores.
    context->SetBlockDim(DivideUp(tiling->cores, 2));
    context->SetTilingKey((transposeA ? 1 : 0) + (transposeB ? 2 : 0));
    workspaceSizes[0] = platform.GetLibApiWorkSpaceSize() + tiling->cores * tiling->blockM * tiling->blockN * sizeof(float);
    return ge::GRAPH_SUCCESS;
}

// Graph mode wants a parse step even when there is nothing to parse.
ge::graphStatus ParseLinearSwish(gert::TilingParseContext*)
{
    return ge::GRAPH_SUCCESS;
}
} // namespace

IMPL_OP_OPTILING(LinearSwish).Tiling(TileLinearSwish).TilingParse<LinearSwishCompileInfo>(ParseLinearSwish);
} // namespace optiling
