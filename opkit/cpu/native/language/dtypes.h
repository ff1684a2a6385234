// Element types as values, so that one compiled loop serves every instantiation of an API.
#pragma once

#include "opkit/generated/dtypes.h"
#include "opkit/language/numbers.h"

namespace opkit::kernel {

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

// A set of types, one bit each.
using Types = uint64_t;
template <class... T> inline constexpr Types types = (0 | ... | (Types{1} << static_cast<int>(type_of<T>)));

}  // namespace opkit::kernel
