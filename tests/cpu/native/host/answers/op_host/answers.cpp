// Tiling that puts one group of questions to the host runtime, and logs each wrong answer as an error.
#include "answers_tiling.h"
#include "infershape_reduce_util.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/template_argument.h"
#include "tiling/tiling_api.h"
#include "tiling_base_class.h"
#include "tiling_base_util.h"
#include "util/bfloat16.h"
#include "util/const_util.h"
#include "util/fp16.h"
#include "util/math_util.h"
#include "util/platform_util.h"

using namespace Ops::Base;
using gert::TilingContext;
using Dims = gert::Shape;

static bool failed = false;
#define EXPECT(...)                             \
    if (!(__VA_ARGS__)) {                       \
        failed = true;                          \
        OP_LOGE("Answers", "%s", #__VA_ARGS__); \
    }

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint64_t, number);
END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
END_TILING_DATA_DEF

static bool a_copy_sets_the_fields_of_its_original() {
    Outer original, other;
    other.inner = original.inner;
    other.inner.set_number(7);
    uint64_t saved[2] = {};
    original.SaveToBuffer(&saved[0], 8);
    other.SaveToBuffer(&saved[1], 8);
    return saved[0] == 7 && saved[1] == 0 && original.inner.get_number() == 0;
}

static void arithmetic(TilingContext*) {
    EXPECT(a_copy_sets_the_fields_of_its_original());
    EXPECT(FloorDiv(7, 2) == 3 && FloorDiv(7, 0) == 7 && FloorAlign(7, 4) == 4);
    EXPECT(CeilDiv(7, 2) == 4 && CeilDiv(8, 2) == 4 && CeilDiv(7, 0) == 7);
    EXPECT(CeilDiv(-7, 2) == -3 && CeilDiv(7, -2) == -3 && CeilDiv(-7, -2) == 4);
    EXPECT(CeilAlign(7, 4) == 8 && CeilAlign(INT_MAX, 4) == INT_MAX);
    EXPECT(IsFloatEqual(1.0f, 1.0f + 1e-7f) && !IsFloatEqual(1.0f, 1.001f) && IsFloatEqual(INFINITY, INFINITY));
    EXPECT(LastPow2(0) == 1 && LastPow2(8) == 8 && LastPow2(1000) == 512);
    SplitResult split;
    const auto is = [&](int count, int factor, int tail) {
        return split.splitCount == count && split.splitFactor == factor && split.splitTailFactor == tail;
    };
    EXPECT(SplitIntoEqualByParts(10, 4, split) && is(4, 3, 1));
    EXPECT(SplitIntoEqualByFactor(12, 4, split) && is(3, 4, 4));
    EXPECT(SplitIntoEqualByFactor(3, 4, split) && is(1, 0, 3));
    EXPECT(!SplitIntoEqualByParts(0, 4, split) && !SplitIntoEqualByParts(4, 0, split));
    EXPECT(!SplitIntoEqualByFactor(0, 4, split) && !SplitIntoEqualByFactor(4, 0, split));
    EXPECT(fp16_t(1.5f).val == 0x3E00 && fp16_t(1.5f).toFloat() == 1.5f);
    EXPECT(bfloat16(1.5f).value == 0x3FC0 && float(bfloat16(1.5f)) == 1.5f);
}

static void shapes(TilingContext*) {
    const Dims column = {2, 1, 3}, row = {4, 1}, other = {5};
    Dims result;
    EXPECT(BroadcastShape(&column, &row, &result) && result == Dims{2, 4, 3});
    EXPECT(BroadcastShape({&row, &column, &row}, &result) && result == Dims{2, 4, 3});
    EXPECT(!BroadcastShape(&column, &other, &result) && !BroadcastShape({&row, nullptr}, &result));
    EXPECT(CheckAxisBounds(3, -3) && CheckAxisBounds(3, 2) && CheckAxisBounds(0, 0));
    EXPECT(!CheckAxisBounds(3, 3) && !CheckAxisBounds(3, -4));
    SetUnknownShape(2, result);
    EXPECT(result == Dims{-1, -1} && IsUnknownShape(result) && !IsUnknownShape(row) && !IsUnknownRank(result));
    SetUnknownRank(result);
    EXPECT(result == Dims{-2} && IsUnknownRank(result));
    EXPECT(EnsureNotScalar(Dims()) == Dims{1} && EnsureNotScalar(row) == row);
    EXPECT(ToString(column) == "[2, 1, 3]" && ToString({&row, &other}) == "[[4, 1], [5]]");
    EXPECT(Dims().GetShapeSize() == 1 && Dims{INT64_MAX, 2}.GetShapeSize() == Dims::kInvalidDimValue);
    result.SetDim(0, 9);
    EXPECT(result.GetDim(0) == 9 && result.GetDim(25) == Dims::kInvalidDimValue);
    const gert::StorageShape stored({2}, {3});
    EXPECT(stored == stored && stored != gert::StorageShape({2}, {2}) && stored != gert::StorageShape({3}, {3}));

    ge::Shape graph({2, 3});
    EXPECT(graph.GetShapeSize() == 6 && graph.GetDim(1) == 3 && graph.GetDim(2) == 0 &&
           ge::Shape().GetShapeSize() == 0);
    EXPECT(graph.SetDim(2, 1) == ge::GRAPH_FAILED && graph.SetDim(0, -1) == ge::GRAPH_SUCCESS);
    EXPECT(graph.GetShapeSize() == -1);
}

static void types(TilingContext*) {
    using ge::TypeUtils;
    EXPECT(ge::GetSizeByDataType(ge::DT_BF16) == 2 && ge::GetSizeByDataType(ge::DT_INT4) == 1004);
    EXPECT(ge::GetSizeByDataType(ge::DT_UNDEFINED) == -1 && ge::GetSizeInBytes(3, ge::DT_UNDEFINED) == -1);
    EXPECT(ge::GetSizeInBytes(3, ge::DT_INT4) == 2 && ge::GetSizeInBytes(3, ge::DT_FLOAT) == 12);
    EXPECT(ge::GetSizeInBytes(-3, ge::DT_FLOAT) == -1);
    uint32_t length = 0;
    EXPECT(TypeUtils::GetDataTypeLength(ge::DT_INT64, length) && length == 8);
    EXPECT(!TypeUtils::GetDataTypeLength(ge::DT_UNDEFINED, length) && length == 8);
    EXPECT(ToString(ge::DT_BF16) == "DT_BFLOAT16" && ToString(ge::DT_INT8) == "DT_INT8");
    EXPECT(TypeUtils::SerialStringToDataType("DT_INT8") == ge::DT_INT8);
    EXPECT(ToString(ge::FORMAT_FRACTAL_NZ) == "FRACTAL_NZ" && TypeUtils::SerialStringToFormat("ND") == ge::FORMAT_ND);
    EXPECT(ge::GetPrimaryFormat(0x30102) == 2 && ge::GetSubFormat(0x30102) == 0x301);
}

static void checked_c(TilingContext*) {
    char text[6];
    const auto is = [&](const char* expected) { return std::string(text) == expected; };
    EXPECT(memset_s(text, 6, 0, 6) == EOK && is(""));
    EXPECT(memset_s(text, 6, 0, 7) != EOK && memset_s(nullptr, 6, 0, 1) != EOK);
    EXPECT(memcpy_s(text, 6, "abc", 4) == EOK && is("abc"));
    EXPECT(memcpy_s(text, 3, "abc", 4) != EOK && memcpy_s(text, 6, nullptr, 1) != EOK && memcpy_s(nullptr, 6, "", 1));
    EXPECT(strncpy_s(text, 6, "wxyz", 2) == EOK && strcat_s(text, 6, "123") == EOK && is("wx123"));
    EXPECT(strcat_s(text, 6, "4") != EOK && strcpy_s(text, 6, "abcdef") != EOK);
    EXPECT(sprintf_s(text, 6, "%d", 12345) == 5 && is("12345") && sprintf_s(text, 6, "%d", 123456) == -1);
    EXPECT(snprintf_s(text, 6, 3, "%d", 123) == 3 && snprintf_s(text, 6, 3, "%d", 1234) == -1 && is("123"));
    EXPECT(!CheckLogLevel(0, DLOG_DEBUG) && CheckLogLevel(0, DLOG_ERROR));
    EXPECT(GetOpInfo(static_cast<TilingContext*>(nullptr)) == "nil");
}

static void contexts(TilingContext* context) {
    // Under a generated API, the absent input keeps its slot.
    EXPECT(context->GetComputeNodeInputNum() == 3 && context->GetComputeNodeInfo()->GetIrInputsNum() == 3);
    EXPECT(context->GetInputShape(2) == nullptr && context->GetOptionalInputDesc(2) == nullptr);
    EXPECT(context->GetDynamicInputShape(3, 0) == nullptr && context->GetOutputShape(1) == nullptr);
    EXPECT(context->GetRequiredInputDesc(1)->GetDataType() == ge::DT_INT32 &&
           context->GetInputTensor(1)->GetSize() == 8);
    EXPECT(context->GetAttrs()->GetAttrNum() == 2 && context->GetAttrs()->GetInt(2) == nullptr);
    EXPECT(context->GetWorkspaceSizes(17) == nullptr && GetOpInfo(context) == "Answers");
    int first = 0;
    Dims axes;
    EXPECT(GetConstInt(context, 1, first) && first == -1 && !GetConstInt(context, 2, first));
    EXPECT(GetConstIntToShape(context, 1, axes) && axes == Dims{-1, 0});

    gert::TilingData& data = *context->GetRawTilingData();
    data << int16_t{1} << int16_t{2};
    EXPECT(data.GetDataSize() == 4 && *static_cast<int32_t*>(data.GetData()) == 0x20001);
    const std::vector<char> rest(data.GetCapacity());
    EXPECT(data.Append(rest.data(), rest.size() - 3) == ge::GRAPH_FAILED);
    EXPECT(data.Append(rest.data(), rest.size() - 4) == ge::GRAPH_SUCCESS);
    data.SetDataSize(data.GetCapacity() + 1);
    EXPECT(data.Append('x') == ge::GRAPH_FAILED);
    EXPECT(context->GetTilingData<std::array<char, 1 << 20>>() == nullptr);
}

ASCENDC_TPL_ARGS_DECL(Answers, ASCENDC_TPL_BOOL_DECL(tail, 0, 1),
                      ASCENDC_TPL_UINT_DECL(mode, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 2, 1, 3, 10, 11, 20),
                      ASCENDC_TPL_UINT_DECL(rows, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 8, 4));

static void keys(TilingContext*) {
    EXPECT(GET_TPL_TILING_KEY(0, 1, 8) == 0 && GET_TPL_TILING_KEY(1, 3, 8) == 1 + (2 << 1));
    EXPECT(GET_TPL_TILING_KEY(0, 11, 4) == (4 << 1) + (1 << 5) && GET_TPL_TILING_KEY(0, 20, 8) == 5 << 1);
}

struct Steps : TilingBaseClass {
    using TilingBaseClass::TilingBaseClass;
    std::string done;
    char failing = ' ';
    ge::graphStatus step(char name) { return done += name, name == failing ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS; }
    ge::graphStatus GetShapeAttrsInfo() override { return step('s'); }
    ge::graphStatus GetPlatformInfo() override { return step('p'); }
    bool IsCapable() override { return step('c') == ge::GRAPH_SUCCESS; }
    ge::graphStatus DoOpTiling() override { return step('o'); }
    ge::graphStatus DoLibApiTiling() override { return step('l'); }
    ge::graphStatus GetWorkspaceSize() override { return step('w'); }
    ge::graphStatus PostTiling() override { return step('t'); }
    uint64_t GetTilingKey() const override { return 7; }
};

static void steps(TilingContext* context) {
    const auto run = [&](char failing) {
        Steps tiling(context);
        tiling.failing = failing;
        return std::pair{tiling.DoTiling(), std::string(tiling.done)};
    };
    EXPECT(run('c').first == ge::GRAPH_PARAM_INVALID && run('c').second == "spc");
    EXPECT(run('l').first == ge::GRAPH_FAILED && run('l').second == "spcol" && run('s').second == "s");
    EXPECT(run(' ').second == "spcolwt" && context->GetTilingKey() == 7);
    context->SetTilingKey(0);
}

// The figures are those of CANN's Ascend910B1.ini.
static void platform(TilingContext* context) {
    using namespace platform_ascendc;
    PlatformAscendC chip(context->GetPlatformInfo());
    const auto size = [&](CoreMemType memory) {
        uint64_t bytes = 1;
        chip.GetCoreMemSize(memory, bytes);
        return bytes;
    };
    EXPECT(size(CoreMemType::UB) == 196608 - 256 && size(CoreMemType::L1) == 524288 - 256);
    EXPECT(size(CoreMemType::L0_A) == 65536 && size(CoreMemType::L0_C) == 131072 && size(CoreMemType::L2) == 201326592);
    EXPECT(size(CoreMemType::FB) == 2048 && size(CoreMemType::BT) == 1024 && size(CoreMemType::RESERVED) == 0);
    chip.ReserveLocalMemory(ReservedSize::RESERVED_SIZE_16K);
    EXPECT(size(CoreMemType::UB) == GetUbSize(context) - 16384 && size(CoreMemType::L1) == 524288 - 256);
    EXPECT(chip.GetCoreNumAic() == 24 && chip.GetCoreNumAiv() == 48 && chip.GetCoreNumVector() == 0);
    EXPECT(chip.GetSocVersion() == SocVersion::ASCEND910B && chip.GetCurNpuArch() == NpuArch::DAV_2201);
    EXPECT(chip.CalcTschBlockDim(5, 24, 48) == 3 && chip.CalcTschBlockDim(6, 24, 48) == 3);
    EXPECT(chip.CalcTschBlockDim(5, 0, 48) == 5 && chip.CalcTschBlockDim(5, 2, 1) == 5);
    EXPECT(!IsRegbaseSocVersion(context) && context->GetPlatformInfo()->GetCoreNumByType("VectorCore") == 48);
    std::string value;
    std::map<std::string, std::string> section;
    EXPECT(context->GetPlatformInfo()->GetPlatformRes("version", "SoC_version", value) && value == "Ascend910B1");
    EXPECT(!context->GetPlatformInfo()->GetPlatformRes("version", "Soc_version", value));
    EXPECT(context->GetPlatformInfo()->GetPlatformRes("AICoreintrinsicDtypeMap", "Intrinsic_fix_pipe_l0c2out", value));
    EXPECT(!context->GetPlatformInfo()->GetPlatformRes("AICoreintrinsicDtypeMap", "Intrinsic_fix_pipe_l0c2ub", value));
    EXPECT(context->GetPlatformInfo()->GetPlatformRes("AICoreSpec", section) && section["ub_size"] == "196608");
}

static void scratch(TilingContext* context) {
    using namespace AscendC;
    const Platform chip(context->GetPlatformInfo());
    const ge::Shape tile({4, 128}), scalar({1});
    uint32_t most = 0, least = 0;
    GetTanhMaxMinTmpSize(tile, 2, false, most, least);
    EXPECT(most == 4 * 1024 && least == 4 * 256);
    GetErfTmpBufferFactorSize(4, most, least);
    EXPECT(most == 3 && least == 0);
    GetPowerMaxMinTmpSize(tile, tile, false, 4, false, most, least);
    EXPECT(most == 4 * 2048 + 256 && least == 4 * 256 + 256);
    GetPowerMaxMinTmpSize(tile, scalar, false, 4, false, most, least);
    EXPECT(most == 5 * 2048 + 256);
    GetPowerMaxMinTmpSize(scalar, tile, true, 4, false, most, least);
    EXPECT(most == 7 * 2048 && least == 7 * 256);
    EXPECT(GetConcatTmpSize(chip, 64, 4) == 0 && GetSortTmpSize(chip, 64, 4) == 512);
    optiling::SoftMaxTiling softmax;
    SoftMaxTilingFunc(tile, 2, 0, softmax);
    EXPECT(softmax.get_srcM() == 4 && softmax.get_srcK() == 128 && softmax.get_outMaxSize() == 64);
}

static void wrong(TilingContext*) { EXPECT(CeilDiv(7, 2) == 3); }

static ge::graphStatus tile(TilingContext* context) {
#define GROUP(name) \
    { #name, name }
    const std::map<std::string, void (*)(TilingContext*)> groups = {
        GROUP(arithmetic), GROUP(shapes), GROUP(types),    GROUP(checked_c), GROUP(contexts),
        GROUP(keys),       GROUP(steps),  GROUP(platform), GROUP(scratch),   GROUP(wrong)};
    groups.at(context->GetAttrs()->GetStr(1))(context);
    optiling::AnswersTilingData data(context->GetRawTilingData()->GetData());
    data.set_count(context->GetOutputShape(0)->GetStorageShape().GetShapeSize());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());
    context->SetBlockDim(1);
    return failed ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

namespace ops {
class Answers : public OpDef {
public:
    explicit Answers(const char* name) : OpDef(name) {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        this->Input("axes").ParamType(REQUIRED).DataType({ge::DT_INT32}).ValueDepend(OPTIONAL);
        this->Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        this->Attr("keep_dims").AttrType(OPTIONAL).Bool(false);
        this->Attr("group").AttrType(OPTIONAL).String("types");
        this->SetInferShape(InferShape4Reduce);
        this->AICore().SetTiling(tile).AddConfig("ascend910b");
    }
};
OP_ADD(Answers);
}  // namespace ops
