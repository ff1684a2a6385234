// Host code is compiled with two checks of UBSan, whose calls end here and not in its library.
#include <cstdlib>
#include <set>

#include "opkit/worker/worker.h"

namespace opkit::host {
namespace {

// As the compiler lays them out.
struct IntegerType {
    uint16_t kind, info;
    char name[1];
};
struct Operation {
    const char* file;
    uint32_t line, column;
    const IntegerType& type;
};

std::string text_of(const IntegerType& type, uintptr_t value) {
    const int spare = 64 - (1 << (type.info >> 1));
    if (spare < 0) return "...";
    return type.info & 1 ? std::to_string(static_cast<int64_t>(value << spare) >> spare) : std::to_string(value);
}

void report_overflow(const Operation& at, uintptr_t left, const char* symbol, uintptr_t right) {
    static std::set<const Operation*> reported;
    if (!reported.insert(&at).second) return;
    worker::report_finding("host-overflow", "warning", {at.file, at.line, -1},
                           text_of(at.type, left) + symbol + text_of(at.type, right) + " does not fit " + at.type.name +
                               "; compute it in a wider type");
}

}  // namespace

// Weak, because --sanitize brings the library too.
#define OPKIT_HANDLER(name, symbol)                                                                     \
    extern "C" [[gnu::weak]] void __ubsan_handle_##name##_overflow(void* at, void* left, void* right) { \
        report_overflow(*static_cast<Operation*>(at), uintptr_t(left), symbol, uintptr_t(right));       \
    }
OPKIT_HANDLER(add, " + ")
OPKIT_HANDLER(sub, " - ")
OPKIT_HANDLER(mul, " * ")

extern "C" [[gnu::weak]] void __ubsan_handle_negate_overflow(void* at, void* value) {
    report_overflow(*static_cast<Operation*>(at), 0, " - ", uintptr_t(value));
}

// An x86 host would crash here, and an Arm host go on with 0.
extern "C" [[gnu::weak]] void __ubsan_handle_divrem_overflow(void* place, void* left, void* right) {
    const Operation& at = *static_cast<Operation*>(place);
    const std::string dividend = text_of(at.type, uintptr_t(left));
    worker::report_finding("host-division", "error", {at.file, at.line, -1},
                           dividend + " is divided by " + text_of(at.type, uintptr_t(right)));
    worker::Record("done");
    _Exit(0);
}

}  // namespace opkit::host
