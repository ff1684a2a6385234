// The OpDef builder. opkit reads a signature from the source text, so all that a definition does
// here is to register the inference and tiling functions that it names.
#pragma once

#include "opkit/host/registry.h"

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&, ge::AscendString&);
struct OpCheckFuncHelper {
    OpCheckFuncHelper(const char*, const char*, OP_CHECK_FUNC) {}
};
}  // namespace optiling

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType : uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    ScalarVar() = default;
    template <typename Number> ScalarVar(ScalarType, Number) {}
};

#define OPKIT_IGNORED(Name, ...) \
    Self& Name(__VA_ARGS__) { return *this; }

class OpParamDef {
    using Self = OpParamDef;

public:
    OPKIT_IGNORED(ParamType, Option)
    OPKIT_IGNORED(DataType, const std::vector<ge::DataType>&)
    OPKIT_IGNORED(DataTypeList, const std::vector<ge::DataType>&)
    OPKIT_IGNORED(DataTypeForBinQuery, const std::vector<ge::DataType>&)
    OPKIT_IGNORED(Format, const std::vector<ge::Format>&)
    OPKIT_IGNORED(FormatList, const std::vector<ge::Format>&)
    OPKIT_IGNORED(FormatForBinQuery, const std::vector<ge::Format>&)
    OPKIT_IGNORED(UnknownShapeFormat, const std::vector<ge::Format>&)
    OPKIT_IGNORED(ValueDepend, Option, DependScope = DependScope::ALL)
    OPKIT_IGNORED(IgnoreContiguous, void)
    OPKIT_IGNORED(AutoContiguous, void)
    OPKIT_IGNORED(Scalar, void)
    OPKIT_IGNORED(ScalarList, void)
    OPKIT_IGNORED(To, ge::DataType)
    OPKIT_IGNORED(To, const char*)
    OPKIT_IGNORED(Version, uint32_t)
    OPKIT_IGNORED(InitValue, uint64_t)
    OPKIT_IGNORED(InitValue, const ScalarVar&)
    OPKIT_IGNORED(InitValue, const std::vector<ScalarVar>&)
    OPKIT_IGNORED(OutputShapeDependOnCompute, void)
    OPKIT_IGNORED(Follow, const char*, FollowType = FollowType::ALL)
    OPKIT_IGNORED(Comment, const char*)
};

class OpAttrDef {
    using Self = OpAttrDef;

public:
    OPKIT_IGNORED(AttrType, Option)
    OPKIT_IGNORED(Bool, bool = false)
    OPKIT_IGNORED(Float, float = 0)
    OPKIT_IGNORED(Int, int64_t = 0)
    OPKIT_IGNORED(String, const char* = "")
    OPKIT_IGNORED(ListBool, const std::vector<bool>& = {})
    OPKIT_IGNORED(ListFloat, const std::vector<float>& = {})
    OPKIT_IGNORED(ListInt, const std::vector<int64_t>& = {})
    OPKIT_IGNORED(ListListInt, const std::vector<std::vector<int64_t>>& = {})
    OPKIT_IGNORED(Version, uint32_t)
    OPKIT_IGNORED(Comment, const char*)
};

class OpAICoreConfig {
    using Self = OpAICoreConfig;

public:
    OpAICoreConfig(const char* = "") {}
    OpParamDef& Input(const char*) { return port_; }
    OpParamDef& Output(const char*) { return port_; }
    OPKIT_IGNORED(DynamicCompileStaticFlag, bool)
    OPKIT_IGNORED(DynamicFormatFlag, bool)
    OPKIT_IGNORED(DynamicRankSupportFlag, bool)
    OPKIT_IGNORED(DynamicShapeSupportFlag, bool)
    OPKIT_IGNORED(NeedCheckSupportFlag, bool)
    OPKIT_IGNORED(PrecisionReduceFlag, bool)
    OPKIT_IGNORED(ExtendCfgInfo, const char*, const char*)

private:
    OpParamDef port_;
};

class OpAICoreDef {
    using Self = OpAICoreDef;

public:
    explicit OpAICoreDef(const char* op_type) : functions_(op_type) {}
    Self& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function, OPKIT_CALLER) {
        functions_.Tiling(function, 0, file, line);
        // OP_ADD supplies an empty one.
        functions_.opkit_implies_parse();
        return *this;
    }
    optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
    optiling::OP_CHECK_FUNC GetOpSelectFormat() const { return nullptr; }
    OPKIT_IGNORED(AddConfig, const char*)
    OPKIT_IGNORED(AddConfig, const char*, OpAICoreConfig&)
    OPKIT_IGNORED(SetCheckSupport, optiling::OP_CHECK_FUNC)
    OPKIT_IGNORED(SetOpSelectFormat, optiling::OP_CHECK_FUNC)
    OPKIT_IGNORED(SetOpSupportInfo, optiling::OP_CHECK_FUNC)
    OPKIT_IGNORED(SetOpSpecInfo, optiling::OP_CHECK_FUNC)
    OPKIT_IGNORED(SetParamGeneralize, optiling::PARAM_GENERALIZE_FUNC)
    OPKIT_IGNORED(LaunchWithZeroEleOutputTensors, bool)

private:
    gert::OpImplRegisterV2 functions_;
};

class OpAICPUDef {
    using Self = OpAICPUDef;

public:
    OPKIT_IGNORED(Engine, const char*)
    OPKIT_IGNORED(ComputeCost, const char*)
    OPKIT_IGNORED(OpKernelLib, const char*)
    OPKIT_IGNORED(KernelSo, const char*)
    OPKIT_IGNORED(FunctionName, const char*)
    OPKIT_IGNORED(FlagPartial, bool)
    OPKIT_IGNORED(FlagAsync, bool)
    OPKIT_IGNORED(UserDefined, bool)
    OPKIT_IGNORED(ExtendCfgInfo, const char*, const char*)
};

class OpDef {
    using Self = OpDef;

public:
    explicit OpDef(const char* op_type) : functions_(op_type), core_(op_type) {}
    OpParamDef& Input(const char*) { return port_; }
    OpParamDef& Output(const char*) { return port_; }
    OpAttrDef& Attr(const char*) { return attr_; }
    OpAICoreDef& AICore() { return core_; }
    OpAICPUDef& AICPU() { return cpu_; }
    OpAICPUDef& HostCPU() { return cpu_; }
    Self& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function, OPKIT_CALLER) {
        functions_.InferShape(function, file, line);
        return *this;
    }
    Self& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function, OPKIT_CALLER) {
        functions_.InferDataType(function, file, line);
        return *this;
    }
    OPKIT_IGNORED(SetInferShapeRange, gert::OpImplRegisterV2::InferShapeRangeKernelFunc)
    OPKIT_IGNORED(Comment, CommentSection, const char*)
    OPKIT_IGNORED(FormatMatchMode, FormatCheckOption)
    OPKIT_IGNORED(EnableFallBack, void)

private:
    gert::OpImplRegisterV2 functions_;
    OpAICoreDef core_;
    OpAICPUDef cpu_;
    OpParamDef port_;
    OpAttrDef attr_;
};

#undef OPKIT_IGNORED

}  // namespace ops

#define OP_ADD(type, ...) [[maybe_unused]] static const type opkit_definition_of_##type(#type)
#define REGISTER_OP_AICORE_CONFIG(type, unit, function) \
    [[maybe_unused]] static ops::OpAICoreConfig (*const OPKIT_JOIN(opkit_config, __COUNTER__))() = (function)
