// The logging and checking macros of AI CPU kernels. Errors explain a call that the kernel refuses.
#pragma once

#include "opkit/aicpu/kernel.h"

namespace opkit::aicpu {
void log_error(const char* file, int line, const char* format, ...);
}

#define KERNEL_LOG_ERROR(...) ::opkit::aicpu::log_error(__FILE__, __LINE__, __VA_ARGS__)
#define KERNEL_LOG_WARN(...) ((void)0)
#define KERNEL_LOG_INFO(...) ((void)0)
#define KERNEL_LOG_DEBUG(...) ((void)0)
#define KERNEL_LOG_EVENT(...) ((void)0)
#define CUST_KERNEL_LOG_ERROR(context, ...) KERNEL_LOG_ERROR(__VA_ARGS__)
#define CUST_KERNEL_LOG_WARNING(...) ((void)0)
#define CUST_KERNEL_LOG_INFO(...) ((void)0)
#define CUST_KERNEL_LOG_DEBUG(...) ((void)0)

// Kernels write these with and without a semicolon.
#define KERNEL_CHECK_FALSE_EXEC(condition, ...) \
    if (!(condition)) {                         \
        __VA_ARGS__;                            \
    }
#define KERNEL_CHECK_FALSE(condition, status, ...) \
    KERNEL_CHECK_FALSE_EXEC(condition, KERNEL_LOG_ERROR(__VA_ARGS__); return status)
#define KERNEL_CHECK_FALSE_VOID(condition, ...) KERNEL_CHECK_FALSE(condition, , __VA_ARGS__)
#define KERNEL_CHECK_NULLPTR(pointer, status, ...) KERNEL_CHECK_FALSE((pointer) != nullptr, status, __VA_ARGS__)
#define KERNEL_CHECK_NULLPTR_VOID(pointer, ...) KERNEL_CHECK_NULLPTR(pointer, , __VA_ARGS__)
#define KERNEL_CHECK_ERROR(call)                \
    if (const uint32_t opkit_status = (call)) { \
        return opkit_status;                    \
    }
#define KERNEL_HANDLE_ERROR(call, ...)          \
    if (const uint32_t opkit_status = (call)) { \
        KERNEL_LOG_ERROR(__VA_ARGS__);          \
        return opkit_status;                    \
    }
