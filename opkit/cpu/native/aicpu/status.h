// Apart from kernel.h, since projects for CANN 8.1 bring a status.h of their own.
#pragma once

#include <cstdint>

namespace aicpu {
using KernelStatus = uint32_t;
constexpr uint32_t KERNEL_STATUS_OK = 0, KERNEL_STATUS_PARAM_INVALID = 1, KERNEL_STATUS_INNER_ERROR = 2;
}  // namespace aicpu
