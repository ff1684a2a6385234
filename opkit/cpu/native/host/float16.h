// opbase's 16-bit floats, with which tiling code converts attribute values.
#pragma once

#include <cstdint>

namespace Ops::Base {

struct fp16_t {
    fp16_t() = default;
    fp16_t(const uint16_t& bits) : val(bits) {}
    template <typename Number> fp16_t(Number value) : val(encode(static_cast<float>(value))) {}
    float toFloat() const;
    operator float() const { return toFloat(); }
    uint16_t val = 0;

private:
    static uint16_t encode(float value);
};

struct bfloat16 {
    bfloat16() = default;
    bfloat16(float number);
    struct from_bits_t {};
    static constexpr from_bits_t from_bits() { return {}; }
    constexpr bfloat16(uint16_t bits, from_bits_t) : value(bits) {}
    operator float() const;
    uint16_t value = 0;
};

}  // namespace Ops::Base
