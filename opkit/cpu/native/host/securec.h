// The bounds-checked C functions that CANN ships.
#pragma once

#include <cstdarg>
#include <cstddef>

using errno_t = int;
#define EOK 0

extern "C" {
errno_t memset_s(void* destination, size_t capacity, int byte, size_t count);
errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count);
errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t count);
errno_t strcpy_s(char* destination, size_t capacity, const char* source);
errno_t strncpy_s(char* destination, size_t capacity, const char* source, size_t count);
errno_t strcat_s(char* destination, size_t capacity, const char* source);
int sprintf_s(char* destination, size_t capacity, const char* format, ...);
int vsnprintf_s(char* destination, size_t capacity, size_t count, const char* format, va_list arguments);
int snprintf_s(char* destination, size_t capacity, size_t count, const char* format, ...);
}
