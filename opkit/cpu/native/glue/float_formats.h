// The bits of the 16-bit floats, for kernels and host code alike.
#pragma once

#include <cstdint>

namespace opkit::numbers {

struct half_format {
    static constexpr float decode(uint16_t bits) {
        const uint32_t sign = (bits & 0x8000u) << 16;
        const uint32_t magnitude = bits & 0x7FFFu;
        if (magnitude >= 0x7C00u) return __builtin_bit_cast(float, sign | 0x7F800000u | magnitude << 13);
        if (magnitude >= 0x0400u) return __builtin_bit_cast(float, sign | ((magnitude << 13) + 0x38000000u));
        return __builtin_bit_cast(float, sign | __builtin_bit_cast(uint32_t, magnitude * 0x1p-24f));
    }

    static constexpr uint16_t encode(float value) {
        const uint32_t bits = __builtin_bit_cast(uint32_t, value);
        const uint32_t sign = bits >> 16 & 0x8000u;
        const uint32_t magnitude = bits & 0x7FFFFFFFu;
        if (magnitude > 0x7F800000u) return sign | 0x7E00u | (magnitude >> 13 & 0x3FFu);
        if (magnitude >= 0x47800000u) return sign | 0x7C00u;
        if (magnitude >= 0x38800000u) return sign | (magnitude - 0x38000000u + 0xFFFu + (magnitude >> 13 & 1)) >> 13;
        // The last place of 0.5f is that of a subnormal half, so this sum does the rounding.
        return sign | (__builtin_bit_cast(uint32_t, __builtin_bit_cast(float, magnitude) + 0.5f) & 0x7FFu);
    }
};

struct bfloat16_format {
    static constexpr float decode(uint16_t bits) { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

    static constexpr uint16_t encode(float value) {
        const uint32_t bits = __builtin_bit_cast(uint32_t, value);
        if ((bits & 0x7FFFFFFFu) > 0x7F800000u) return bits >> 16 | 0x40u;
        return (bits + 0x7FFFu + (bits >> 16 & 1)) >> 16;
    }
};

}  // namespace opkit::numbers
