// What opkit/cpu/inference/retyping.py writes where the language or the standard library would trip over a Size.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <vector>

#include "opkit/host/math_util.h"
#include "opkit/inference/size.h"

namespace opkit::sized {

template <typename T, typename = void> constexpr bool is_integer = false;
template <typename T>
constexpr bool is_integer<T, std::void_t<sizes::PlainOf<T>>> = !std::is_enum_v<T> && !std::is_same_v<T, bool>;

// A type with a Size in place of each integer.
template <typename T, typename = void> struct Retyped { using Type = T; };
template <typename T> using Of = typename Retyped<T>::Type;
template <typename T>
struct Retyped<T, std::enable_if_t<std::is_integral_v<T> && is_integer<T> && !std::is_const_v<T>>> {
    using Type = Size<T>;
};
template <typename T> struct Retyped<const T> { using Type = const Of<T>; };
template <typename T> struct Retyped<T*> { using Type = Of<T>*; };
template <typename T> struct Retyped<T&> { using Type = Of<T>&; };
template <typename T, size_t count> struct Retyped<std::array<T, count>> { using Type = std::array<Of<T>, count>; };
template <typename... T> struct Retyped<std::tuple<T...>> { using Type = std::tuple<Of<T>...>; };
template <typename A, typename B> struct Retyped<std::pair<A, B>> { using Type = std::pair<Of<A>, Of<B>>; };
template <typename A, typename B> struct Retyped<std::map<A, B>> { using Type = std::map<Of<A>, Of<B>>; };
#define OPKIT_RETYPED(name) \
    template <typename T> struct Retyped<std::name<T>> { using Type = std::name<Of<T>>; };
OPKIT_RETYPED(vector)
OPKIT_RETYPED(set)
OPKIT_RETYPED(initializer_list)
OPKIT_RETYPED(multiplies)
OPKIT_RETYPED(plus)
#undef OPKIT_RETYPED

// Any integer as a Size, so that a template deduces one type for all its arguments.
template <typename T> constexpr T lift_other(T&& value) { return std::forward<T>(value); }
template <typename T> constexpr decltype(auto) lift(T&& value) {
    using Bare = std::decay_t<T>;
    if constexpr (is_integer<Bare> && !sizes::is_size<Bare>) {
        return Size<sizes::PlainOf<Bare>>(value);
    } else {
        return lift_other(std::forward<T>(value));
    }
}

// One side of `?:`. It converts only to the type that C++ would give the whole expression.
template <typename T> struct Branch : Size<T> {
    explicit constexpr Branch(const Size<T>& size) : Size<T>(size) {}
    template <typename Other, typename = std::enable_if_t<std::is_same_v<decltype(T() + Other()), T>>>
    constexpr Branch(const Branch<Other>& other) : Size<T>(other) {}
    using Size<T>::operator=;
};
template <typename T> constexpr decltype(auto) branch(T&& value) {
    using Bare = std::decay_t<T>;
    if constexpr (is_integer<Bare>) {
        using Promoted = decltype(+sizes::PlainOf<Bare>());
        return Branch<Promoted>(Size<Promoted>(value));
    } else {
        return lift_other(std::forward<T>(value));
    }
}

// An argument of printf and its kind. A symbol shows as -1, which is CANN's unknown size.
template <typename T> constexpr decltype(auto) shown(T&& value) {
    using Bare = std::decay_t<T>;
    if constexpr (is_integer<Bare> && std::is_class_v<Bare>) {
        using Plain = sizes::PlainOf<Bare>;
        return value.is_symbol() ? Plain(-1) : Plain(value.term().number);
    } else {
        return lift_other(std::forward<T>(value));
    }
}

// The first parameter is the type that a call may name, as in std::max<int64_t>.
template <Step step, typename Named, typename Left, typename Right> auto extreme(const Left& left, const Right& right) {
    using Both = std::conditional_t<std::is_void_v<Named>, std::decay_t<decltype(lift(left))>,
                                    std::conditional_t<std::is_integral_v<Named>, Size<Named>, Named>>;
    const Both a = left, b = right;
    if constexpr (is_integer<Both>) {
        if (a.is_symbol() || b.is_symbol()) return sizes::apply(step, a, b);
    }
    return step == Step::smaller ? std::min(a, b) : std::max(a, b);
}
#define OPKIT_EXTREME(name, step)                                                                                     \
    template <typename Named = void, typename Left, typename Right> auto name(const Left& left, const Right& right) { \
        return extreme<step, Named>(left, right);                                                                     \
    }                                                                                                                 \
    template <typename T> T name(std::initializer_list<T> items) {                                                    \
        return std::accumulate(items.begin(), items.end(), *items.begin(), extreme<step, void, T, T>);                \
    }
OPKIT_EXTREME(min, Step::smaller)
OPKIT_EXTREME(max, Step::larger)
#undef OPKIT_EXTREME

template <typename T> auto abs(const T& value) {
    if constexpr (is_integer<T>) {
        return value < 0 ? -value : +value;
    } else {
        return std::abs(value);
    }
}

template <typename Iterator, typename T, typename... Combine>
auto accumulate(Iterator first, Iterator last, T start, Combine... combine) {
    return std::accumulate(first, last, lift(T(start)), combine...);
}

// A trait sees the integer for which a Size stands.
template <typename T, typename = void> struct Unwrapped { using Type = T; };
template <typename T> struct Unwrapped<T, std::enable_if_t<is_integer<T>>> { using Type = sizes::PlainOf<T>; };
template <typename T> using numeric_limits = std::numeric_limits<typename Unwrapped<T>::Type>;
#define OPKIT_TRAIT(name)                                                      \
    template <typename T> using name = std::name<typename Unwrapped<T>::Type>; \
    template <typename T> constexpr bool name##_v = name<T>::value;
OPKIT_TRAIT(is_integral)
OPKIT_TRAIT(is_arithmetic)
OPKIT_TRAIT(is_signed)
OPKIT_TRAIT(is_unsigned)
#undef OPKIT_TRAIT

// opbase's helpers of the same names, in a form that needs no guard on divisibility.
template <typename Named, typename Left, typename Right>
using Operand = std::conditional_t<std::is_void_v<Named>,
                                   Size<decltype(+sizes::PlainOf<Left>() + +sizes::PlainOf<Right>())>, Size<Named>>;
#define OPKIT_HELPER(name, of_positive)                                                                 \
    template <typename Named = void, typename Left, typename Right> auto name(Left left, Right right) { \
        using Both = Operand<Named, Left, Right>;                                                       \
        const Both a = left, b = right;                                                                 \
        if ((a.is_symbol() || b.is_symbol()) && a >= 0 && b > 0) return Both(of_positive);              \
        return Both(Ops::Base::name<sizes::PlainOf<Both>>(a, b));                                       \
    }
OPKIT_HELPER(FloorDiv, a / b)
OPKIT_HELPER(FloorAlign, a / b * b)
OPKIT_HELPER(CeilDiv, (a + b - 1) / b)
OPKIT_HELPER(CeilAlign, (a + b - 1) / b * b)
#undef OPKIT_HELPER

}  // namespace opkit::sized
