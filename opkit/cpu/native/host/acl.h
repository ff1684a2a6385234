// What tiling code takes from the ACL runtime: the version, and the log that some projects build their macros on.
#pragma once

#include <cstdint>

using aclError = int;
constexpr aclError ACL_SUCCESS = 0;

// 9.0.0 is the last release without the tensor API, which the CPU runtime lacks.
inline aclError aclsysGetVersionNum(char*, int32_t* version) { return *version = 90000000, ACL_SUCCESS; }

enum aclLogLevel { ACL_DEBUG, ACL_INFO, ACL_WARNING, ACL_ERROR };

extern "C" void aclAppLog(aclLogLevel level, const char* function, const char* file, unsigned line, const char* format,
                          ...);
