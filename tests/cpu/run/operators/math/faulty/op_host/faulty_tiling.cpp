#include "../op_kernel/faulty_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"

namespace optiling {
static ge::graphStatus Tile(gert::TilingContext* context)
{
    const std::string fault = context->GetAttrs()->GetStr(0);
    OP_CHECK_IF(fault == "refuse", OP_LOGE(context, "no \"%s\" here", "形状"), return ge::GRAPH_FAILED);  // refuse
    if (fault == "host crash") {
        context->GetInputShape(7)->GetStorageShape().GetDimNum();  // host crash
    }
    if (fault == "device data") {
        context->GetInputTensor(0)->GetData<float>();  // device data
    }
    auto* tiling = context->GetTilingData<FaultyTilingData>();
    tiling->length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    strcpy_s(tiling->fault, sizeof(tiling->fault), fault.c_str());
    if (fault == "short tiling") {
        context->GetRawTilingData()->SetDataSize(sizeof(uint32_t));
    }
    context->SetBlockDim(fault == "no blocks" ? 0 : 3);
    return context->SetTilingKey(fault == "key" ? 2 : 1);
}

static ge::graphStatus Infer(gert::InferShapeContext* context)
{
    if (std::string(context->GetAttrs()->GetStr(0)) != "shape") {
        *context->GetOutputShape(0) = *context->GetInputShape(0);
    }
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Faulty).Tiling(Tile);          // key, no blocks
IMPL_OP_INFERSHAPE(Faulty).InferShape(Infer);  // shape
}  // namespace optiling
