// What the vendor's compiler adds to C++: qualifiers, architecture macros and dtype numbers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opkit/generated/this_architecture.h"

#define __global__
#define __aicore__
#define __host__
#define __host_aicore__
#define __vector__
#define __gm__
#define __ubuf__
// GCC would ignore this attribute, and leave a scalar.
#ifndef __clang__
#define ext_vector_type(count) aligned(opkit_ext_vector_type_needs_clang)
#endif
#define __local_mem__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __kfc_workspace__
#define __simd_vf__
#define __simd_callee__
#define __simt_vf__
#define __simt_callee__
#define __launch_bounds__(...)
#define __schedmode__(...)
#define __forceinline__ inline
#define __BLOCK_LOCAL__ thread_local
#define __bf16 bfloat16_t
#define GM_ADDR uint8_t*

#ifndef likely
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#endif

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX,
};
#define KERNEL_TASK_TYPE(key, type)
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define ENABLE_DETERMINISTIC()

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_AICORE constexpr(OPKIT_ARCH_IS_AICORE != 0)
