// The most used helpers of CANN's kernel_util.h.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>

#include "opkit/aicpu/log.h"
#include "opkit/aicpu/status.h"

// CANN's header brings Eigen with it, and kernels rely on that.
#if __has_include(<unsupported/Eigen/CXX11/Tensor>)
#include <unsupported/Eigen/CXX11/Tensor>
#endif

namespace aicpu {

constexpr uint32_t kResvCpuNum = 2;
constexpr uint32_t kFirstInputIndex = 0, kSecondInputIndex = 1, kThirdInputIndex = 2, kFourthInputIndex = 3,
                   kFifthInputIndex = 4, kSixthInputIndex = 5;
constexpr uint32_t kFirstOutputIndex = 0, kSecondOutputIndex = 1, kThirdOutputIndex = 2;
constexpr int32_t kDynamicInput = -1, kDynamicOutput = -2;

template <typename From, typename To> To* PtrToPtr(From* pointer) { return reinterpret_cast<To*>(pointer); }

inline bool IsScalar(const std::vector<int64_t>& shape) { return shape.empty(); }
inline bool IsVector(const std::vector<int64_t>& shape) { return shape.size() == 1; }
inline bool IsMatrix(const std::vector<int64_t>& shape) { return shape.size() == 2; }
inline bool IsVectorOrHigher(const std::vector<int64_t>& shape) { return !shape.empty(); }
inline bool IsEmptyTensor(Tensor* tensor) { return tensor->NumElements() == 0; }

inline std::string DTypeStr(DataType dtype) {
#define OPKIT_NAME(name, bytes) dtype == name ? #name:
    return OPKIT_AICPU_DTYPES(OPKIT_NAME) "DT_UNDEFINED";
#undef OPKIT_NAME
}

inline bool BiggerMemCpy(void* destination, size_t capacity, const void* source, size_t bytes) {
    return bytes <= capacity && std::copy_n(static_cast<const char*>(source), bytes, static_cast<char*>(destination));
}

inline bool BiggerMemSet(void* destination, size_t capacity, int byte, size_t bytes) {
    return bytes <= capacity && std::fill_n(static_cast<char*>(destination), bytes, byte);
}

inline uint32_t NormalCheck(CpuKernelContext& context, uint32_t inputs, uint32_t outputs,
                            const std::vector<std::string>& attributes = {}) {
    const bool enough = (inputs == uint32_t(kDynamicInput) || context.GetInputsSize() >= inputs) &&
                        (outputs == uint32_t(kDynamicOutput) || context.GetOutputsSize() == outputs);
    KERNEL_CHECK_FALSE(enough, KERNEL_STATUS_PARAM_INVALID, "the kernel needs %u inputs and %u outputs", inputs,
                       outputs)
    for (const std::string& name : attributes) {
        KERNEL_CHECK_NULLPTR(context.GetAttr(name), KERNEL_STATUS_PARAM_INVALID, "there is no attribute %s",
                             name.c_str())
    }
    return KERNEL_STATUS_OK;
}

}  // namespace aicpu
