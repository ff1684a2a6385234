#include "../op_kernel/scale_tiling_key.h"
#include "infershape_elewise_util.h"
#include "register/op_impl_registry.h"

namespace optiling {
static ge::graphStatus Tile(gert::TilingContext* context)
{
    context->GetTilingData<ScaleTilingData>()->length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const uint64_t factor = *context->GetAttrs()->GetInt(0);
    ASCENDC_TPL_SEL_PARAM(context, factor, static_cast<uint64_t>(context->GetInputDesc(0)->GetDataType()));
    return context->SetBlockDim(1);
}

IMPL_OP(Scale).Tiling(Tile).InferShape(Ops::Base::InferShape4Elewise);
}  // namespace optiling
