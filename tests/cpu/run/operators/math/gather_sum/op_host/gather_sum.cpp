// msopgen's layout: the definition, inference and tiling in one file.
// total += sum(weight * each of xs) + bias; copies = xs; the attributes come back in `echo`.
#include "gather_sum_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus Tile(gert::TilingContext* context)
{
    const gert::RuntimeAttrs* attrs = context->GetAttrs();
    const auto* rows = attrs->GetListListInt(4);
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    int64_t echo[] = {*attrs->GetInt(1),
                      *attrs->GetBool(2),
                      attrs->GetListInt(3)->GetData()[attrs->GetListInt(3)->GetSize() - 1],
                      static_cast<const int64_t*>(rows->Get(rows->GetSize() - 1)->GetData())[0],
                      static_cast<int64_t>(ubBytes),
                      platform.GetCoreNumAiv()};
    GatherSumTilingData tiling;
    tiling.set_count(context->GetIrInputInstanceInfo(0)->GetInstanceNum());
    tiling.inner.set_weight(*attrs->GetFloat(0));
    tiling.set_length(context->GetRequiredInputShape(2)->GetStorageShape().GetShapeSize());
    tiling.set_echo(echo);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(context->GetOptionalInputShape(1) == nullptr ? 10 : 11);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + 64;
    return context->SetBlockDim(1);
}
}  // namespace optiling

namespace ops {
static ge::graphStatus Infer(gert::InferShapeContext* context)
{
    *context->GetOutputShape(1) = {6};
    for (size_t index = 0; index < context->GetIrInputInstanceInfo(0)->GetInstanceNum(); ++index) {
        *context->GetOutputShape(2 + index) = *context->GetDynamicInputShape(0, index);
    }
    return ge::GRAPH_SUCCESS;
}

class GatherSum : public OpDef {
public:
    explicit GatherSum(const char* name) : OpDef(name)
    {
        this->Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
        this->Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT});
        this->Input("total").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        this->Output("total").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        this->Output("echo").ParamType(REQUIRED).DataType({ge::DT_INT64});
        this->Output("copies").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
        this->Attr("weight").AttrType(OPTIONAL).Float(2.0);
        this->Attr("number").AttrType(OPTIONAL).Int(-7);
        this->Attr("flag").AttrType(OPTIONAL).Bool(true);
        this->Attr("axes").AttrType(OPTIONAL).ListInt({1, 2});
        this->Attr("pads").AttrType(OPTIONAL).ListListInt({{3}, {4, 5}});
        this->SetInferShape(Infer);
        this->AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(GatherSum);
}  // namespace ops
