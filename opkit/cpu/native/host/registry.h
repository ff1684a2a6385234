// IMPL_OP and its relatives, which tie inference and tiling functions to an op type.
#pragma once

#include "opkit/host/context.h"

namespace opkit::host {

template <typename Context> struct Callback {
    UINT32 (*function)(Context*) = nullptr;
    const char* file = "";
    int line = 0;
};

struct Implementation {
    Callback<gert::InferShapeContext> infer_shape;
    Callback<gert::InferDataTypeContext> infer_data_type;
    Callback<gert::TilingContext> tiling;
    Callback<gert::TilingParseContext> tiling_parse;
    void* (*new_compile_info)() = nullptr;
    bool is_parse_implied = false;
    std::vector<int32_t> host_inputs;
};

Implementation& implementation_of(const std::string& op_type);

}  // namespace opkit::host

namespace gert {

enum TilingPlacement { TILING_ON_HOST = 0, TILING_ON_AICPU = 1 };

class OpImplRegisterV2 {
public:
    using InferShapeKernelFunc = UINT32 (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = UINT32 (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = UINT32 (*)(InferDataTypeContext*);
    using TilingKernelFunc = UINT32 (*)(TilingContext*);
    using TilingParseFunc = UINT32 (*)(TilingParseContext*);
    using KernelFunc = UINT32 (*)(KernelContext*);
    using Indexes = std::initializer_list<int32_t>;

    explicit OpImplRegisterV2(const char* op_type);
    OpImplRegisterV2& InferShape(InferShapeKernelFunc function, OPKIT_CALLER);
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function, OPKIT_CALLER);
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput(OPKIT_CALLER);
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t max_data_size = 2048, OPKIT_CALLER);
    template <typename T> OpImplRegisterV2& TilingParse(TilingParseFunc function, OPKIT_CALLER) {
        target_->tiling_parse = {function, file, line};
        target_->new_compile_info = []() -> void* { return new T(); };
        return *this;
    }
    template <typename T> OpImplRegisterV2& TilingParse(KernelFunc function, OPKIT_CALLER) {
        return TilingParse<T>(reinterpret_cast<TilingParseFunc>(function), file, line);
    }
    void opkit_implies_parse() { target_->is_parse_implied = true; }
    OpImplRegisterV2& InputsDataDependency(Indexes inputs);
    OpImplRegisterV2& HostInputs(Indexes inputs) { return InputsDataDependency(inputs); }
    OpImplRegisterV2& TilingInputsDataDependency(Indexes inputs, std::initializer_list<TilingPlacement> = {}) {
        return InputsDataDependency(inputs);
    }

    // These serve graph compilation, or repeat what the definition says.
    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc) { return *this; }
    OpImplRegisterV2& GenSimplifiedKey(UINT32 (*)(TilingContext*, char*)) { return *this; }
    OpImplRegisterV2& OutputShapeDependOnCompute(Indexes) { return *this; }
    OpImplRegisterV2& NullableOutputs(Indexes) { return *this; }
    template <typename... Default> OpImplRegisterV2& PrivateAttr(const char*, const Default&...) { return *this; }

private:
    opkit::host::Implementation* target_;
};

using OpImplKernelRegistry = OpImplRegisterV2;

}  // namespace gert

#define OPKIT_JOIN_(left, right) left##right
#define OPKIT_JOIN(left, right) OPKIT_JOIN_(left, right)
#define OPKIT_IMPL_OP(name) \
    [[maybe_unused]] static gert::OpImplRegisterV2 OPKIT_JOIN(opkit_impl_, __COUNTER__) = gert::OpImplRegisterV2(name)
#define IMPL_OP(type) OPKIT_IMPL_OP(#type)
#define IMPL_OP_INFERSHAPE(type) OPKIT_IMPL_OP(#type)
#define IMPL_OP_OPTILING(type) OPKIT_IMPL_OP(#type)
