// The number types of Ascend C that C++17 lacks. They are literal types, as kernels use them in constants.
#pragma once

#include <cstdint>
#include <type_traits>

#include "opkit/glue/float_formats.h"

namespace opkit::numbers {

template <class Format> struct Float16 {
    uint16_t bits;

    Float16() = default;
    template <class T, class = std::enable_if_t<std::is_convertible_v<T, float>>>
    constexpr Float16(T value) : bits(Format::encode(static_cast<float>(value))) {}
    constexpr operator float() const { return Format::decode(bits); }

    constexpr Float16 operator-() const { return -Format::decode(bits); }
    constexpr Float16& operator+=(float other) { return *this = Format::decode(bits) + other; }
    constexpr Float16& operator-=(float other) { return *this = Format::decode(bits) - other; }
    constexpr Float16& operator*=(float other) { return *this = Format::decode(bits) * other; }
    constexpr Float16& operator/=(float other) { return *this = Format::decode(bits) / other; }
};

// With its own kind or an integer, a 16-bit float stays one. With a wider float, the built-in operators apply.
template <class A, class B, class = void> struct Narrow {};
template <class F> struct Narrow<Float16<F>, Float16<F>> { using type = Float16<F>; };
template <class F, class B> struct Narrow<Float16<F>, B, std::enable_if_t<std::is_integral_v<B>>> {
    using type = Float16<F>;
};
template <class A, class F> struct Narrow<A, Float16<F>, std::enable_if_t<std::is_integral_v<A>>> {
    using type = Float16<F>;
};

#define OPKIT_NARROW_OPERATOR(op)                                                             \
    template <class A, class B> constexpr typename Narrow<A, B>::type operator op(A a, B b) { \
        return static_cast<float>(a) op static_cast<float>(b);                                \
    }
OPKIT_NARROW_OPERATOR(+)
OPKIT_NARROW_OPERATOR(-)
OPKIT_NARROW_OPERATOR(*)
OPKIT_NARROW_OPERATOR(/)
#undef OPKIT_NARROW_OPERATOR

// One byte as a scalar; tensors pack two elements in a byte.
struct Int4 {
    int8_t storage;

    Int4() = default;
    constexpr Int4(int value) : storage(value & 0xF) {}
    constexpr operator int() const { return (storage ^ 8) - 8; }
};

template <class T> struct Complex {
    using EleType = T;
    T real;
    T imag;

    Complex() = default;
    constexpr Complex(T real_part, T imaginary_part = T(0)) : real(real_part), imag(imaginary_part) {}
    constexpr bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }
};

}  // namespace opkit::numbers

using half = opkit::numbers::Float16<opkit::numbers::half_format>;
using bfloat16_t = opkit::numbers::Float16<opkit::numbers::bfloat16_format>;
using float16_t = half;
using float32_t = float;
using int4b_t = opkit::numbers::Int4;

namespace AscendC {
using ::int4b_t;
using opkit::numbers::Complex;
}  // namespace AscendC
