// Element types as values, so that one compiled loop serves every instantiation of an API.
#pragma once

#include "opkit/generated/dtypes.h"
#include "opkit/language/numbers.h"
#include "opkit/language/small_floats.h"

namespace opkit::kernel {

using numbers::small_floats::fp8_e4m3fn_t, numbers::small_floats::fp8_e5m2_t, numbers::small_floats::fp8_e8m0_t,
    numbers::small_floats::hifloat8_t, numbers::small_floats::fp4x2_e2m1_t, numbers::small_floats::fp4x2_e1m2_t;

// With the numbers of ge::DataType.
#define OPKIT_ENUMERATOR(name, number, bits, T) name = number,
enum class Type : uint8_t { Other = OPKIT_UNDEFINED_DTYPE, OPKIT_ELEMENT_TYPES(OPKIT_ENUMERATOR) };
#undef OPKIT_ENUMERATOR

template <class T> inline constexpr Type type_of = Type::Other;
template <class T> inline constexpr uint16_t bits_of = sizeof(T) * 8;

#define OPKIT_FACTS(name, number, bits, T)                     \
    template <> inline constexpr Type type_of<T> = Type::name; \
    template <> inline constexpr uint16_t bits_of<T> = bits;
OPKIT_ELEMENT_TYPES(OPKIT_FACTS)
#undef OPKIT_FACTS
template <> inline constexpr Type type_of<numbers::small_floats::int4x2_t> = Type::Int4;

// A set of types, one bit each.
using Types = uint64_t;
template <class... T> inline constexpr Types types = (0 | ... | (Types{1} << static_cast<int>(type_of<T>)));

}  // namespace opkit::kernel
