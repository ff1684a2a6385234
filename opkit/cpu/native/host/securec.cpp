// The bounds-checked C functions.
#include "opkit/host/securec.h"

#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

extern "C" {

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

int vsnprintf_s(char* destination, size_t capacity, size_t count, const char* format, va_list arguments) {
    const size_t room = count < capacity ? count + 1 : capacity;
    const int length = vsnprintf(destination, room, format, arguments);
    return static_cast<size_t>(length) < room ? length : -1;
}

int snprintf_s(char* destination, size_t capacity, size_t count, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf_s(destination, capacity, count, format, arguments);
    va_end(arguments);
    return length;
}

}  // extern "C"
