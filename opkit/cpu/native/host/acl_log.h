// The application log of the ACL runtime, which some projects build their log macros on.
#pragma once

enum aclLogLevel { ACL_DEBUG, ACL_INFO, ACL_WARNING, ACL_ERROR };

extern "C" void aclAppLog(aclLogLevel level, const char* function, const char* file, unsigned line, const char* format,
                          ...);
