// Element types as values, so that one compiled loop serves every instantiation of an API.
#pragma once

#include "opkit/language/numbers.h"

namespace opkit::kernel {

enum class Type : uint8_t { Other, Bool, I4, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64 };

template <class T> inline constexpr Type type_of = Type::Other;
template <> inline constexpr Type type_of<bool> = Type::Bool;
template <> inline constexpr Type type_of<int4b_t> = Type::I4;
template <> inline constexpr Type type_of<int8_t> = Type::I8;
template <> inline constexpr Type type_of<uint8_t> = Type::U8;
template <> inline constexpr Type type_of<int16_t> = Type::I16;
template <> inline constexpr Type type_of<uint16_t> = Type::U16;
template <> inline constexpr Type type_of<int32_t> = Type::I32;
template <> inline constexpr Type type_of<uint32_t> = Type::U32;
template <> inline constexpr Type type_of<int64_t> = Type::I64;
template <> inline constexpr Type type_of<uint64_t> = Type::U64;
template <> inline constexpr Type type_of<half> = Type::F16;
template <> inline constexpr Type type_of<bfloat16_t> = Type::BF16;
template <> inline constexpr Type type_of<float> = Type::F32;
template <> inline constexpr Type type_of<double> = Type::F64;

template <class T> inline constexpr uint16_t bits_of = sizeof(T) * 8;
template <> inline constexpr uint16_t bits_of<int4b_t> = 4;

// A set of types, one bit each.
using Types = uint32_t;
template <class... T> inline constexpr Types types = (0u | ... | (1u << static_cast<int>(type_of<T>)));

}  // namespace opkit::kernel
