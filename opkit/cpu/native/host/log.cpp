// Logging.
#include "opkit/host/log.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "opkit/host/acl.h"
#include "opkit/host/environment.h"

extern "C" int32_t CheckLogLevel(int32_t, int32_t level) {
    static const char* const wanted = getenv("ASCEND_GLOBAL_LOG_LEVEL");
    return level >= DLOG_ERROR || (wanted != nullptr && level >= atoi(wanted));
}

namespace opkit::host {

static void log_list(int level, const char* file, int line, const char* format, va_list arguments) {
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    if (level >= DLOG_ERROR) {
        record_error({file, line}, message);
    } else {
        printf("%s:%d: %s\n", file, line, message);
    }
}

void log_message(int level, const char* file, int line, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_list(level, file, line, format, arguments);
    va_end(arguments);
}

void log_error(const char* file, int line, const char* pattern, const LogText& first, const LogText& second,
               const LogText& third, const LogText& fourth) {
    std::string message;
    for (const LogText* piece : {&first, &second, &third, &fourth}) {
        if (const char* slot = strstr(pattern, "{}")) {
            message.append(pattern, slot).append(piece->text);
            pattern = slot + 2;
        }
    }
    log_message(DLOG_ERROR, file, line, "%s%s", message.c_str(), pattern);
}

}  // namespace opkit::host

namespace Ops::Base {

std::string GetOpInfo(const gert::ExtendedKernelContext* context) {
    return context == nullptr ? "nil" : context->GetNodeName();
}

std::string ToString(ge::DataType dtype) { return ge::TypeUtils::DataTypeToSerialString(dtype); }
std::string ToString(ge::Format format) { return ge::GetFormatName(format); }

std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t index = 0; index < shape.GetDimNum(); ++index) {
        text += (index == 0 ? "" : ", ") + opkit::host::LogText(shape[index]).text;
    }
    return "[" + text + "]";
}

std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    std::string text;
    for (const gert::Shape* shape : shapes) {
        text += (text.empty() ? "" : ", ") + ToString(*shape);
    }
    return "[" + text + "]";
}

}  // namespace Ops::Base

extern "C" {

void aclAppLog(aclLogLevel level, const char* function, const char* file, unsigned line, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    // Callers disagree about the order of these two.
    opkit::host::log_list(level, strchr(function, '/') != nullptr ? function : file, line, format, arguments);
    va_end(arguments);
}

}  // extern "C"

extern "C" int32_t AlogCheckDebugLevel(uint32_t module, int32_t level) { return CheckLogLevel(module, level); }

extern "C" int32_t AlogRecord(uint32_t module, uint32_t, int32_t level, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (CheckLogLevel(module, level)) opkit::host::log_list(level, "", 0, format, arguments);
    va_end(arguments);
    return 0;
}

extern "C" void DlogRecord(int32_t module, int32_t level, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (CheckLogLevel(module, level)) opkit::host::log_list(level, "", 0, format, arguments);
    va_end(arguments);
}
