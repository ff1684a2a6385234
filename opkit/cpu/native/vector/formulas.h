// Turns a formula in x and y into the loop of an Operation. It may also use out[i], `type` and `parameter`.
#pragma once

#include <math.h>

#include "opkit/vector/engine.h"

#define OPKIT_LOOP(V, Value, formula)                                               \
    [](const Operands<V>& operands) {                                               \
        [[maybe_unused]] const auto [out, a, b, count, type, parameter] = operands; \
        for (uint32_t i = 0; i < count; ++i) {                                      \
            [[maybe_unused]] const Value x = a[i], y = b[i];                        \
            out[i] = (formula);                                                     \
        }                                                                           \
    }
#define OPKIT_FLOATS(formula) OPKIT_LOOP(float, float, formula)
// Unsigned, so that overflow wraps.
#define OPKIT_INTEGERS(formula) OPKIT_LOOP(int64_t, uint64_t, formula)
#define OPKIT_NUMBERS(formula) OPKIT_FLOATS(formula), OPKIT_INTEGERS(formula)

namespace opkit::kernel {

// Max, Min and Relu pass a NaN on, and take -0 to be less than 0.
inline float larger(float a, float b) { return a > b || a != a || (a == b && signbit(b)) ? a : b; }
inline float smaller(float a, float b) { return a < b || a != a || (a == b && signbit(a)) ? a : b; }

// Only uint64_t needs an unsigned comparison: the other types were widened.
inline bool less(Type type, uint64_t x, uint64_t y) { return type == Type::Uint64 ? x < y : int64_t(x) < int64_t(y); }

}  // namespace opkit::kernel
