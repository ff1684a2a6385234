// Which dtypes each API takes on this architecture. opkit/model/instructions.py has the table.
#pragma once

#include "opkit/generated/this_architecture.h"
#include "opkit/language/dtypes.h"
#include "opkit/language/parameters.h"

#define OPKIT_TEXT_OF(x) #x
#define OPKIT_TEXT(x) OPKIT_TEXT_OF(x)
#define OPKIT_REQUIRE(api, T, set)                                              \
    static_assert(((opkit::kernel::support::set)&opkit::kernel::types<T>) != 0, \
                  "opkit: " #api " does not take this dtype on architecture " OPKIT_TEXT(__NPU_ARCH__))

// For the few APIs that CANN compiles with any dtype, so that kernels keep such calls in branches that never run:
// an overload under this mark fails only where the call can run.
#define OPKIT_LACKING(message) [[gnu::error("opkit: " message " on architecture " OPKIT_TEXT(__NPU_ARCH__))]]
#define OPKIT_IF(...) std::enable_if_t<(__VA_ARGS__), int> = 0

namespace opkit::kernel::support {

template <class T> constexpr bool has(Types set) { return (set & types<T>) != 0; }

constexpr Types f16 = types<half>, f32 = types<float>, bf16 = types<bfloat16_t>, floats = f16 | f32;
constexpr Types i8 = types<int8_t>, i16 = types<int16_t>, int8s = types<int8_t, uint8_t>;

#define OPKIT_SET(name, bits) constexpr Types name = bits;
OPKIT_SUPPORTED_DTYPES(OPKIT_SET)
#undef OPKIT_SET

#define OPKIT_MODES(sources, results, modes) | (has<From>(sources) && has<To>(results) ? modes : 0)
template <class From, class To> inline constexpr RoundModes cast_modes = 0 OPKIT_CAST_RULES(OPKIT_MODES);
#undef OPKIT_MODES

}  // namespace opkit::kernel::support
