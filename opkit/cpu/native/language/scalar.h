// Scalar arithmetic, conversions and bit counts.
#pragma once

#include "opkit/language/traits.h"
#include "opkit/vector/engine.h"

// The device compiler declares these globally. The empty packs let a kernel's own function of the same name win.
namespace opkit::builtins {

template <class A, class B, class... None>
constexpr auto min(A a, B b, None...) -> std::conditional_t<std::is_same_v<A, B>, A, decltype(a + b)> {
    return b < a ? static_cast<decltype(a + b)>(b) : static_cast<decltype(a + b)>(a);
}

template <class A, class B, class... None>
constexpr auto max(A a, B b, None...) -> std::conditional_t<std::is_same_v<A, B>, A, decltype(a + b)> {
    return a < b ? static_cast<decltype(a + b)>(b) : static_cast<decltype(a + b)>(a);
}

template <class T, class... None> constexpr T abs(T value, None...) { return value < 0 ? T(-value) : value; }

template <class T, class... None> T sqrt(T value, None...) {
    return static_cast<T>(kernel::square_root(static_cast<double>(value)));
}

constexpr uint64_t sbitset0(uint64_t value, int64_t bit) { return value & ~(uint64_t{1} << bit); }
constexpr uint64_t sbitset1(uint64_t value, int64_t bit) { return value | uint64_t{1} << bit; }
constexpr int64_t bcnt1(uint64_t value) { return __builtin_popcountll(value); }
constexpr int64_t sff1(uint64_t value) { return __builtin_ffsll(value) - 1; }
constexpr int64_t clz(uint64_t value) { return value ? __builtin_clzll(value) : 64; }

}  // namespace opkit::builtins

using namespace opkit::builtins;

namespace AscendC {

namespace Std {
using opkit::builtins::abs, opkit::builtins::max, opkit::builtins::min, opkit::builtins::sqrt;
}

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

#if OPKIT_ARCH_REGBASE
template <class T> float ToFloat(const T& value) { return value; }
#else
inline float ToFloat(const bfloat16_t& value) { return value; }
#endif
inline bfloat16_t ToBfloat16(const float& value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }

template <class From, class To, RoundMode mode> To ScalarCast(From value) {
    static_assert(std::is_same_v<From, float> && SupportType<To, half, int32_t>(),
                  "opkit: ScalarCast converts float to half or int32_t");
    To result;
    opkit::kernel::cast_scalar(opkit::kernel::type_of<To>, &result, value, mode);
    return result;
}
template <class From, class To, RoundMode mode> To Cast(From value) { return ScalarCast<From, To, mode>(value); }

template <int bit> int64_t GetBitCount(uint64_t value) { return bcnt1(bit ? value : ~value); }
template <int bit> int64_t ScalarGetCountOfValue(uint64_t value) { return GetBitCount<bit>(value); }

template <int bit> int64_t GetSFFValue(uint64_t value) { return sff1(bit ? value : ~value); }
template <int bit> int64_t ScalarGetSFFValue(uint64_t value) { return GetSFFValue<bit>(value); }

inline int64_t CountLeadingZero(uint64_t value) { return clz(value); }
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <class T> auto GetScalarBitcodeValue(T value) {
    using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
    Bits bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <class From, class To> To GetScalarBitcodeValue(From value) {
    const uint64_t bits = GetScalarBitcodeValue(value);
    To result;
    __builtin_memcpy(&result, &bits, sizeof(To));
    return result;
}

}  // namespace AscendC
