// opbase's integer helpers. A divisor of zero gives a fixed result and never traps.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace Ops::Base {

template <typename T> std::enable_if_t<std::is_integral_v<T>, T> FloorDiv(T value, T divisor) {
    return divisor == 0 ? value : value / divisor;
}

template <typename T> std::enable_if_t<std::is_arithmetic_v<T>, T> CeilDiv(T value, T divisor) {
    const bool rounds_up = divisor != 0 && value % divisor != 0 && (value > 0) == (divisor > 0);
    return FloorDiv(value, divisor) + (rounds_up ? 1 : 0);
}

template <typename T> std::enable_if_t<std::is_integral_v<T>, T> FloorAlign(T value, T unit) {
    return FloorDiv(value, unit) * unit;
}

template <typename T> std::enable_if_t<std::is_integral_v<T>, T> CeilAlign(T value, T unit) {
    T aligned;
    return __builtin_mul_overflow(CeilDiv(value, unit), unit, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

template <typename T> std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T left, T right) {
    return left == right || std::fabs(left - right) <= std::numeric_limits<T>::epsilon();
}

struct SplitResult {
    int32_t splitCount = 0;
    int64_t splitFactor = 0;
    int64_t splitTailFactor = 0;
};

uint64_t LastPow2(uint64_t value);
bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result);
bool SplitIntoEqualByFactor(int64_t length, int32_t factor, SplitResult& result);

}  // namespace Ops::Base
