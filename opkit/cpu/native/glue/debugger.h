// `opkit test --gdb` stops in opkit_finding at each warning and error.
#pragma once

#include <cstdio>

extern "C" {

// The runtime has no debug information, so gdb cannot read a parameter.
inline char opkit_finding_text[1024];

[[gnu::noinline, gnu::used]] inline void opkit_finding() { asm volatile("" : : "r"(opkit_finding_text) : "memory"); }
}

namespace opkit {

inline void stop_in_debugger(const char* rule, const char* message, const char* file, int line) {
    std::snprintf(opkit_finding_text, sizeof opkit_finding_text, "%s:%d: [%s] %s", file, line, rule, message);
    opkit_finding();
}

}  // namespace opkit
