// Log and check macros. Errors go into the failure that the caller sees; the other levels are
// printed when ASCEND_GLOBAL_LOG_LEVEL asks for them.
#pragma once

#include <unistd.h>

#include "opkit/host/context.h"

#ifndef DLOG_DEBUG
#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_NULL 4
#define DEBUG_LOG_MASK 0x00010000U
#define RUN_LOG_MASK 0x01000000U
#endif
#ifndef OP_SUBMOD_NAME
#define OP_SUBMOD_NAME "OPS_BASE"
#endif
#define unlikely(condition) __builtin_expect((condition), 0)
#define likely(condition) __builtin_expect((condition), 1)

constexpr int32_t OP_MODULE_ID = 63;
// The ids of CANN's modules that operators log under.
enum { GE = 45, ASCENDCL = 48, TBE = 57, OP = OP_MODULE_ID, ASCENDCKERNEL = 69 };
enum { DLOG_TYPE_DEBUG, DLOG_TYPE_RUN };

extern "C" int32_t CheckLogLevel(int32_t module, int32_t level);
extern "C" int32_t AlogCheckDebugLevel(uint32_t module, int32_t level);
extern "C" int32_t AlogRecord(uint32_t module, uint32_t type, int32_t level, const char* format, ...);
extern "C" void DlogRecord(int32_t module, int32_t level, const char* format, ...);
#define dlog_debug(module, ...) OPKIT_LOG(DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) OPKIT_LOG(DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) OPKIT_LOG(DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) OPKIT_LOG(DLOG_ERROR, __VA_ARGS__)

namespace opkit::host {

void log_message(int level, const char* file, int line, const char* format, ...);

struct LogText {
    LogText(const char* value) : text(value == nullptr ? "" : value) {}
    LogText(const std::string& value) : text(value) {}
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    LogText(Number value) : text(std::to_string(value)) {}
#ifdef OPKIT_SYMBOLIC_SIZES
    template <typename T> LogText(const Size<T>& size) : text(sized::to_string(size)) {}
#endif
    std::string text;
};
// Puts each text in place of the next {} of the pattern.
void log_error(const char* file, int line, const char* pattern, const LogText& first, const LogText& second = "",
               const LogText& third = "", const LogText& fourth = "");

}  // namespace opkit::host

namespace Ops::Base {

inline uint64_t GetTid() { return getpid(); }
inline const char* GetSafeStr(const char* text) { return text; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }
inline const char* GetOpInfo(const char* name) { return name == nullptr ? "nil" : name; }
inline const std::string& GetOpInfo(const std::string& name) { return name; }
std::string GetOpInfo(const gert::ExtendedKernelContext* context);
std::string ToString(ge::DataType dtype);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);

}  // namespace Ops::Base

// As in CANN, the arguments of a level that is off are not evaluated, and the format may be left out.
#define OPKIT_LOG(level, ...)                                                      \
    do {                                                                           \
        if (CheckLogLevel(OP_MODULE_ID, level) == 1) {                             \
            ::opkit::host::log_message(level, __FILE__, __LINE__, "" __VA_ARGS__); \
        }                                                                          \
    } while (0)

#define OP_LOGD(op, ...) OPKIT_LOG(DLOG_DEBUG, __VA_ARGS__)
#define OP_LOGI(op, ...) OPKIT_LOG(DLOG_INFO, __VA_ARGS__)
#define OP_LOGW(op, ...) OPKIT_LOG(DLOG_WARN, __VA_ARGS__)
#define OP_LOGE(op, ...) OPKIT_LOG(DLOG_ERROR, __VA_ARGS__)
#define D_OP_LOGD(op, ...) OPKIT_LOG(DLOG_DEBUG, __VA_ARGS__)
#define D_OP_LOGI(op, ...) OPKIT_LOG(DLOG_INFO, __VA_ARGS__)
#define D_OP_LOGW(op, ...) OPKIT_LOG(DLOG_WARN, __VA_ARGS__)
#define D_OP_LOGE(op, ...) OPKIT_LOG(DLOG_ERROR, __VA_ARGS__)
#define OpLogSub(module, level, op, ...) OPKIT_LOG(level, __VA_ARGS__)
#define OpLogErrSub(module, level, op, ...) OPKIT_LOG(level, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(op, ...) OPKIT_LOG(DLOG_ERROR, __VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT(op, ...) OPKIT_LOG(DLOG_ERROR, __VA_ARGS__)
// These repeat a logged error for CANN's error manager.
#define REPORT_INNER_ERR_MSG(...) static_cast<void>(0)
#define REPORT_PREDEFINED_ERR_MSG(...) static_cast<void>(0)

#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)       \
    do {                                                   \
        if ((pointer) == nullptr) {                        \
            OPKIT_LOG(DLOG_ERROR, "%s is null", #pointer); \
            return ge::GRAPH_FAILED;                       \
        }                                                  \
    } while (0)

#define OPKIT_INVALID(pattern, ...) ::opkit::host::log_error(__FILE__, __LINE__, pattern, __VA_ARGS__)
#define OPKIT_EXPECTED(what, ...) OPKIT_INVALID("{} has the " what " {}; expected {}", __VA_ARGS__)
#define OPKIT_BECAUSE(what, ...) OPKIT_INVALID("wrong " what " of {}: {}. {}", __VA_ARGS__)

#define OP_LOGE_WITH_INVALID_INPUT(op, name) OPKIT_INVALID("{} is required", name)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(op, ...) OPKIT_INVALID("{} is invalid. {}", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(op, ...) OPKIT_INVALID("in {}, {} is {}; expected {}", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(op, ...) OPKIT_INVALID("in {}, {} is {}. {}", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON
#define OP_LOGE_WITH_INVALID_ATTR(op, ...) OPKIT_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(op, ...) OPKIT_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(op, ...) OPKIT_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(op, ...) OPKIT_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(op, ...) OPKIT_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(op, ...) OPKIT_EXPECTED("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(op, ...) OPKIT_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(op, ...) OPKIT_EXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(op, ...) OPKIT_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(op, ...) OPKIT_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(op, ...) OPKIT_EXPECTED("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(op, ...) OPKIT_EXPECTED("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(op, ...) OPKIT_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(op, ...) OPKIT_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(op, ...) OPKIT_EXPECTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(op, ...) OPKIT_BECAUSE("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(op, ...) OPKIT_BECAUSE("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(op, ...) OPKIT_BECAUSE("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(op, ...) OPKIT_BECAUSE("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(op, ...) OPKIT_BECAUSE("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(op, ...) OPKIT_BECAUSE("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(op, ...) OPKIT_BECAUSE("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(op, ...) OPKIT_BECAUSE("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(op, ...) OPKIT_BECAUSE("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(op, ...) OPKIT_BECAUSE("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(op, ...) OPKIT_BECAUSE("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(op, ...) OPKIT_BECAUSE("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(op, ...) OPKIT_BECAUSE("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(op, ...) OPKIT_BECAUSE("length", __VA_ARGS__)
