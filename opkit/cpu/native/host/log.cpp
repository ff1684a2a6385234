// Logging, and the bounds-checked C functions.
#include "opkit/host/log.h"

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "opkit/host/acl_log.h"
#include "opkit/host/securec.h"
#include "opkit/worker/worker.h"

extern "C" int32_t CheckLogLevel(int32_t, int32_t level) {
    static const char* const wanted = getenv("ASCEND_GLOBAL_LOG_LEVEL");
    return level >= DLOG_ERROR || (wanted != nullptr && level >= atoi(wanted));
}

namespace opkit::host {

static void log_list(int level, const char* file, int line, const char* format, va_list arguments) {
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    if (level >= DLOG_ERROR) {
        worker::Record("log").add_text("file", file).add_int("line", line).add_text("message", message);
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
        text += (index == 0 ? "" : ", ") + std::to_string(shape[index]);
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

errno_t memset_s(void* destination, size_t capacity, int byte, size_t count) {
    if (destination == nullptr || count > capacity) {
        return ERANGE;
    }
    memset(destination, byte, count);
    return EOK;
}

errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t count) {
    if (destination == nullptr || source == nullptr || count > capacity) {
        return ERANGE;
    }
    memmove(destination, source, count);
    return EOK;
}

errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count) {
    return memmove_s(destination, capacity, source, count);
}

errno_t strncpy_s(char* destination, size_t capacity, const char* source, size_t count) {
    const std::string text(source, strnlen(source, count));
    return memcpy_s(destination, capacity, text.c_str(), text.size() + 1);
}

errno_t strcpy_s(char* destination, size_t capacity, const char* source) {
    return strncpy_s(destination, capacity, source, SIZE_MAX);
}

errno_t strcat_s(char* destination, size_t capacity, const char* source) {
    const size_t used = strnlen(destination, capacity);
    return strcpy_s(destination + used, capacity - used, source);
}

int sprintf_s(char* destination, size_t capacity, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(destination, capacity, format, arguments);
    va_end(arguments);
    return static_cast<size_t>(length) < capacity ? length : -1;
}

int snprintf_s(char* destination, size_t capacity, size_t count, const char* format, ...) {
    const size_t room = count < capacity ? count + 1 : capacity;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(destination, room, format, arguments);
    va_end(arguments);
    return static_cast<size_t>(length) < room ? length : -1;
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
