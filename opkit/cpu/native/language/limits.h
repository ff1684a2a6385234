// AscendC::NumericLimits.
#pragma once

#include <limits>

#include "opkit/vector/arithmetic.h"

namespace AscendC {

template <class T> class NumericLimits {
    static constexpr bool is_whole = std::is_integral_v<T>;
    using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
    static constexpr uint32_t sign = 1u << (sizeof(Bits) * 8 - 1);
    static constexpr uint32_t least_normal = std::is_same_v<T, half> ? 1 << 10 : sizeof(T) == 2 ? 1 << 7 : 1 << 23;
    static constexpr uint32_t infinity = sign - least_normal;

    static constexpr T of(Bits bits) { return __builtin_bit_cast(T, bits); }

public:
#define OPKIT_LIMIT(name, whole, bits) \
    static constexpr T name() {        \
        if constexpr (is_whole)        \
            return whole;              \
        else                           \
            return of(bits);           \
    }                                  \
    static void name(const LocalTensor<T>& dst, OPKIT_COUNT) { Duplicate(dst, name(), count, site); }
    OPKIT_LIMIT(Max, std::numeric_limits<T>::max(), infinity - 1)
    OPKIT_LIMIT(Lowest, std::numeric_limits<T>::min(), sign | (infinity - 1))
    OPKIT_LIMIT(Min, std::numeric_limits<T>::min(), least_normal)
    OPKIT_LIMIT(Infinity, T::only_for_floats, infinity)
    OPKIT_LIMIT(NegativeInfinity, T::only_for_floats, sign | infinity)
    OPKIT_LIMIT(QuietNaN, T::only_for_floats, infinity | least_normal / 2)
    OPKIT_LIMIT(SignalingNaN, T::only_for_floats, infinity | least_normal / 4)
    OPKIT_LIMIT(DeNormMin, T::only_for_floats, 1)
#undef OPKIT_LIMIT
};

}  // namespace AscendC
