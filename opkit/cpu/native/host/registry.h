// IMPL_OP and its relatives, which tie inference and tiling functions to an op type.
#pragma once

#include "opkit/host/context.h"

namespace opkit::host {

template <typename Context>
struct Callback {
    UINT32 (*function)(Context*) = nullptr;
    const char* file = "";
    int line = 0;
};

struct Implementation {
    Callback<gert::InferShapeContext> inferShape;
    Callback<gert::InferDataTypeContext> inferDataType;
    Callback<gert::TilingContext> tiling;
    Callback<gert::TilingParseContext> tilingParse;
    void* (*newCompileInfo)() = nullptr;
    std::vector<int32_t> hostInputs;
};

Implementation& ImplementationOf(const std::string& opType);

}  // namespace opkit::host

// The place of a registration, which a failure of the function then names.
#define OPKIT_CALLER const char* file = __builtin_FILE(), int line = __builtin_LINE()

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

    explicit OpImplRegisterV2(const char* opType);
    OpImplRegisterV2& InferShape(InferShapeKernelFunc function, OPKIT_CALLER);
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function, OPKIT_CALLER);
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput(OPKIT_CALLER);
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t maxDataSize = 2048, OPKIT_CALLER);
    template <typename T>
    OpImplRegisterV2& TilingParse(TilingParseFunc function, OPKIT_CALLER) {
        target_->tilingParse = {function, file, line};
        target_->newCompileInfo = []() -> void* { return new T(); };
        return *this;
    }
    template <typename T>
    OpImplRegisterV2& TilingParse(KernelFunc function, OPKIT_CALLER) {
        return TilingParse<T>(reinterpret_cast<TilingParseFunc>(function), file, line);
    }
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
    template <typename... Default>
    OpImplRegisterV2& PrivateAttr(const char*, const Default&...) { return *this; }

private:
    opkit::host::Implementation* target_;
};

using OpImplKernelRegistry = OpImplRegisterV2;

}  // namespace gert

#define OPKIT_JOIN_(left, right) left##right
#define OPKIT_JOIN(left, right) OPKIT_JOIN_(left, right)
#define OPKIT_IMPL_OP(name) \
    [[maybe_unused]] static gert::OpImplRegisterV2 OPKIT_JOIN(opkitImpl, __COUNTER__) = gert::OpImplRegisterV2(name)
#define IMPL_OP(type) OPKIT_IMPL_OP(#type)
#define IMPL_OP_INFERSHAPE(type) OPKIT_IMPL_OP(#type)
#define IMPL_OP_OPTILING(type) OPKIT_IMPL_OP(#type)
