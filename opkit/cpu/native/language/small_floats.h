// The floats of 8 and 4 bits.
#pragma once

#include <cstdint>

namespace opkit::numbers {

constexpr float infinity = __builtin_inff(), not_a_number = __builtin_nanf("");

constexpr float power_of_two(int exponent) { return __builtin_bit_cast(float, uint32_t(exponent + 127) << 23); }
constexpr int exponent_of(float value) { return int(__builtin_bit_cast(uint32_t, value) >> 23 & 0xFF) - 127; }

// A sign, an exponent and a mantissa, with subnormals. The codes after `last` are infinity, if it has that, and NaN.
template <int width, int mantissa, int bias, uint8_t last, bool has_infinity> struct PlainFormat {
    static constexpr uint8_t sign = 1 << (width - 1);

    // The distance between the numbers around a value.
    static constexpr float spacing(float value) {
        return power_of_two((exponent_of(value) < 1 - bias ? 1 - bias : exponent_of(value)) - mantissa);
    }

    static constexpr float decode(uint8_t bits) {
        const int code = bits & (sign - 1), exponent = code >> mantissa, fraction = code % (1 << mantissa);
        float size = exponent == 0 ? fraction * spacing(0)
                                   : (fraction + (1 << mantissa)) * power_of_two(exponent - bias - mantissa);
        if (code > last) size = has_infinity && code == last + 1 ? infinity : not_a_number;
        return bits & sign ? -size : size;
    }
    static constexpr float largest() { return decode(last); }

    // To the nearest, and to the even one of two.
    static constexpr uint8_t encode(float value) {
        const uint8_t negative = __builtin_bit_cast(uint32_t, value) >> 31 ? sign : 0;
        if (value != value) return sign - 1;
        const float size = value < 0 ? -value : value;
        if (size > 2 * largest()) return negative | (last + 1);
        const int steps = int(size / spacing(size) + 0x1p23f - 0x1p23f);
        const int code = ((exponent_of(spacing(size)) - exponent_of(spacing(0))) << mantissa) + steps;
        return negative | (code > last ? last + 1 : code);
    }
};
using e4m3_format = PlainFormat<8, 3, 7, 0x7E, false>;
using e5m2_format = PlainFormat<8, 2, 15, 0x7B, true>;
using e2m1_format = PlainFormat<4, 1, 1, 7, false>;
using e1m2_format = PlainFormat<4, 2, 1, 7, false>;

// The exponent of a float, and nothing else.
struct e8m0_format {
    static constexpr float decode(uint8_t bits) { return bits == 0xFF ? not_a_number : power_of_two(bits - 127); }
    static constexpr uint8_t encode(float value) { return exponent_of(value) + 127; }
};

// HiFloat8. A prefix says how many of its bits are exponent, so the precision falls as the exponent grows.
struct hif8_format {
    static constexpr float largest() { return 0x1p15f; }

    static constexpr float spacing(float value) {
        const int exponent = exponent_of(value) < -22 ? -22 : exponent_of(value);
        const int size = exponent < 0 ? -exponent : exponent;
        return power_of_two(exponent - (size < 4 ? 3 : size < 8 ? 2 : size < 16 ? 1 : 0));
    }

    static constexpr float decode(uint8_t bits) {
        const int code = bits & 0x7F;
        const int digits = code >= 0x20 ? code / 0x20 + 1 : code / 0x10, mantissa = digits > 2 ? 5 - digits : 3;
        // The exponent has a sign, and a leading one that is not stored.
        const int leading = 1 << digits >> 1, field = code >> mantissa & ((1 << digits) - 1);
        const int exponent = digits == 0 ? 0 : field >= leading ? -field : field + leading;
        float size = (code % (1 << mantissa) + (1 << mantissa)) * power_of_two(exponent - mantissa);
        if (code < 8) size = code == 0 ? 0 : power_of_two(code - 23);
        if (code == 0x6F) size = infinity;
        return bits == 0x80 ? not_a_number : bits & 0x80 ? -size : size;
    }

    // To the nearest, and away from zero between two.
    static constexpr uint8_t encode(float value) {
        if (value != value) return 0x80;
        const uint8_t negative = value < 0 ? 0x80 : 0;
        const float size = negative ? -value : value;
        if (size >= 1.25f * largest()) return negative | 0x6F;
        const float rounded = int(size / spacing(size) + 0.5) * spacing(size);
        uint8_t code = 0;
        while (decode(code) != rounded) ++code;
        return code == 0 ? 0 : negative | code;
    }
};

template <class Format> struct Float8 {
    uint8_t bits;

    Float8() = default;
    constexpr Float8(float value) : bits(Format::encode(value)) {}
    constexpr operator float() const { return Format::decode(bits); }
};

// Two elements, the first in the low half.
template <class Format> struct Pair { uint8_t bits; };

namespace small_floats {
using fp8_e4m3fn_t = Float8<e4m3_format>;
using fp8_e5m2_t = Float8<e5m2_format>;
using fp8_e8m0_t = Float8<e8m0_format>;
using hifloat8_t = Float8<hif8_format>;
using fp4x2_e2m1_t = Pair<e2m1_format>;
using fp4x2_e1m2_t = Pair<e1m2_format>;
using int4x2_t = Pair<void>;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
}  // namespace small_floats

}  // namespace opkit::numbers
