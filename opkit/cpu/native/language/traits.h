// Type traits: AscendC's own and the part of the standard library that it mirrors in AscendC::Std.
#pragma once

#include <type_traits>
#include <utility>

#include "opkit/language/dtypes.h"
#include "opkit/language/support.h"

#if OPKIT_ARCH_VECTOR_REGISTERS
#include <tuple>
#endif

namespace AscendC {

template <class T, class U> struct IsSameType : std::is_same<T, U> {};
template <bool condition, class T, class U> struct Conditional : std::conditional<condition, T, U> {};
using TrueType = std::true_type;
using FalseType = std::false_type;
template <class T> using PrimT = T;
template <class... T> struct Tuple {};

template <class T, class... Supported> constexpr bool SupportType() { return (std::is_same_v<T, Supported> || ...); }

template <class T, int... sizes> constexpr bool SupportBytes() { return ((sizeof(T) == sizes) || ...); }

template <class T> struct SizeOfBits { static constexpr uint32_t value = opkit::kernel::bits_of<T>; };

namespace Std {

using std::add_const, std::add_const_t, std::add_pointer, std::add_pointer_t, std::bool_constant, std::conditional,
    std::conditional_t, std::decay, std::decay_t, std::declval, std::enable_if, std::enable_if_t, std::false_type,
    std::forward, std::index_sequence, std::integer_sequence, std::integral_constant, std::is_array, std::is_array_v,
    std::is_base_of, std::is_base_of_v, std::is_class, std::is_class_v, std::is_const, std::is_const_v,
    std::is_convertible, std::is_convertible_v, std::is_integral, std::is_integral_v, std::is_pointer,
    std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_same, std::is_same_v, std::is_signed,
    std::is_signed_v, std::is_unsigned, std::is_unsigned_v, std::is_void, std::is_void_v, std::make_index_sequence,
    std::move, std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t, std::remove_pointer,
    std::remove_pointer_t, std::remove_reference, std::remove_reference_t, std::remove_volatile, std::remove_volatile_t,
    std::true_type;

#if OPKIT_ARCH_VECTOR_REGISTERS
using std::forward_as_tuple, std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size,
    std::tuple_size_v;
#endif

template <class T, class U> using IsSame = bool_constant<is_same_v<T, U>>;
template <class T> using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <class T, class... U> inline constexpr bool is_one_of_v = (is_same_v<T, U> || ...);
template <class T, class... U> struct is_one_of : bool_constant<is_one_of_v<T, U...>> {};
template <class T>
inline constexpr bool is_floating_point_v = is_one_of_v<remove_cv_t<T>, half, bfloat16_t, float, double>;
template <class T> struct is_floating_point : bool_constant<is_floating_point_v<T>> {};
template <class...> inline constexpr bool always_false_v = false;
template <size_t value> using Int = integral_constant<size_t, value>;

}  // namespace Std

#if OPKIT_ARCH_VECTOR_REGISTERS
template <class... T> using Shape = Std::tuple<T...>;
template <class... T> using Stride = Std::tuple<T...>;
template <class... T> using Coord = Std::tuple<T...>;
template <class... T> constexpr Coord<T...> MakeCoord(const T&... places) { return {places...}; }
template <class... T> constexpr Shape<T...> MakeShape(const T&... sizes) { return {sizes...}; }
template <class... T> constexpr Stride<T...> MakeStride(const T&... steps) { return {steps...}; }
#endif
}  // namespace AscendC

namespace opkit::kernel {

template <class T> struct Identity { using type = T; };

// A scalar operand has the tensor's type exactly, except on the units that convert it.
#if OPKIT_ARCH_VECTOR_REGISTERS
template <class T> using Scalar = typename Identity<T>::type;
#else
template <class T> using Scalar = T;
#endif

}  // namespace opkit::kernel

// Kernels for the other units declare these names themselves.
#if OPKIT_ARCH_COMPLEX_TYPES
using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;
#endif
#if OPKIT_ARCH_REGBASE
using namespace opkit::numbers::small_floats;
namespace AscendC {
using namespace opkit::numbers::small_floats;
}
#endif
