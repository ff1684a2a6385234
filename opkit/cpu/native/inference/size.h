// An integer that may stand for a size which PyTorch keeps symbolic.
//
// opkit/cpu/inference/retyping.py gives this type to what holds a size in an operator's InferShape. It computes what T
// would. Where it cannot, as when it is made a plain number, the call is refused: no answer is ever a guess.
#pragma once

#include <cstdint>
#include <limits>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>

namespace opkit {

// opkit/cpu/inference/asking.py has the same order.
enum class Step : int64_t { add, subtract, multiply, floor_divide, remainder, smaller, larger, equal, less };

// A number, or else one of the caller's symbols, which count from 1.
struct Term {
    int64_t number;
    int64_t symbol;
};

// The program that asks for shapes. It owns the symbols.
struct Asker {
    virtual Term apply(Step step, Term left, Term right) = 0;  // a comparison gives the number 0 or 1
    virtual std::string text_of(int64_t symbol) = 0;
    virtual void stop(const std::string& reason) = 0;  // does not return
};
inline thread_local Asker* asker = nullptr;

[[noreturn]] inline void refuse_size(const std::string& reason) {
    asker->stop(reason);
    __builtin_trap();
}

template <typename T> class Size {
public:
    constexpr Size() = default;
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>>>
    constexpr Size(Number number) : number_(static_cast<T>(number)) {}
    template <typename Other> constexpr Size(const Size<Other>& other) : Size(other.term(), fits_always<Other>) {}
    constexpr Size(Term term, bool is_known_to_fit) : number_(static_cast<T>(term.number)), symbol_(term.symbol) {
        if (symbol_ != 0 && !is_known_to_fit) require_fit();
    }

    constexpr Term term() const { return {static_cast<int64_t>(number_), symbol_}; }
    constexpr bool is_symbol() const { return symbol_ != 0; }
    constexpr operator T() const {
        if (!is_symbol()) return number_;
        // An earlier comparison may have settled it.
        const Term settled = asker->apply(Step::add, term(), {0, 0});
        if (settled.symbol != 0) refuse_size("a size is used as a plain number here, which would fix its value");
        return static_cast<T>(settled.number);
    }
    explicit constexpr operator bool() const { return *this != 0; }

    constexpr Size& operator=(const Size&) & = default;
    constexpr Size(const Size&) = default;
#define OPKIT_UPDATE(sign) \
    template <typename Other> constexpr Size& operator sign##=(const Other& other)& { return *this = *this sign other; }
    OPKIT_UPDATE(+)
    OPKIT_UPDATE(-)
    OPKIT_UPDATE(*)
    OPKIT_UPDATE(/)
    OPKIT_UPDATE(%)
    OPKIT_UPDATE(<<)
    OPKIT_UPDATE(>>)
    OPKIT_UPDATE(&)
    OPKIT_UPDATE(|)
    OPKIT_UPDATE(^)
#undef OPKIT_UPDATE
    constexpr Size& operator++() & { return *this += 1; }
    constexpr Size& operator--() & { return *this -= 1; }
    constexpr Size operator++(int) & { return std::exchange(*this, *this + 1); }
    constexpr Size operator--(int) & { return std::exchange(*this, *this - 1); }
    constexpr auto operator+() const { return 0 + *this; }
    constexpr auto operator-() const { return 0 - *this; }

private:
    using Limits = std::numeric_limits<T>;
    template <typename Other>
    static constexpr bool fits_always = std::is_same_v<Other, T> ||
                                        (std::is_signed_v<T> && sizeof(T) == sizeof(int64_t));

    // A symbol's value is taken to fit int64_t, as in PyTorch. A narrower type gets a guard.
    void require_fit() const {
        const auto is_less = [](Term left, Term right) { return asker->apply(Step::less, left, right).number != 0; };
        const bool is_wide = sizeof(T) == sizeof(int64_t);
        if ((!(is_wide && Limits::is_signed) && is_less(term(), {static_cast<int64_t>(Limits::min()), 0})) ||
            (!is_wide && is_less({static_cast<int64_t>(Limits::max()), 0}, term()))) {
            refuse_size("a size does not fit its type here, and would wrap around");
        }
    }

    T number_ = 0;
    int64_t symbol_ = 0;
};

namespace sizes {

template <typename T> constexpr bool is_size = false;
template <typename T> constexpr bool is_size<Size<T>> = true;

template <typename T> struct Plain { using Type = T; };
template <typename T> struct Plain<Size<T>> { using Type = T; };
template <typename T> Size<T> as_size(const Size<T>*);
template <typename T> std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, T> as_size(const T*);
template <typename T> using AsSize = decltype(as_size(static_cast<const T*>(nullptr)));
template <typename T> using PlainOf = typename Plain<AsSize<T>>::Type;

// The type in which C++ would compute with two integers, of which at least one is a Size.
template <typename Left, typename Right>
using Common = std::enable_if_t<std::is_class_v<Left> || std::is_class_v<Right>,
                                Size<decltype(+PlainOf<Left>() + +PlainOf<Right>())>>;

// A constant above INT64_MAX, such as SIZE_MAX, is no Term.
template <typename T> bool is_beyond_symbols(const Size<T>& size) {
    return std::is_unsigned_v<T> && !size.is_symbol() && size.term().number < 0;
}

template <typename T> Size<T> apply(Step step, const Size<T>& left, const Size<T>& right) {
    if (is_beyond_symbols(left) || is_beyond_symbols(right)) refuse_size("a size meets a number above INT64_MAX here");
    const bool may_leave_range = step == Step::add || step == Step::subtract || step == Step::multiply;
    // Signed overflow is undefined, so no code may count on it.
    return {asker->apply(step, left.term(), right.term()), std::is_signed_v<T> || !may_leave_range};
}

template <typename T> constexpr bool equal(const Size<T>& left, const Size<T>& right) {
    if (!left.is_symbol() && !right.is_symbol()) return T(left) == T(right);
    return asker->apply(Step::equal, left.term(), right.term()).number != 0;
}

template <typename T> constexpr bool less(const Size<T>& left, const Size<T>& right) {
    if (!left.is_symbol() && !right.is_symbol()) return T(left) < T(right);
    if (is_beyond_symbols(left) || is_beyond_symbols(right)) return left.is_symbol();
    return asker->apply(Step::less, left.term(), right.term()).number != 0;
}

// C++ rounds towards zero and PyTorch downwards, so this works on magnitudes.
template <typename T> constexpr Size<T> divide(Step step, const Size<T>& left, const Size<T>& right) {
    const Size<T> zero = 0;
    if (equal(right, zero)) refuse_size("a size is divided by zero here");
    if (!left.is_symbol() && !right.is_symbol())
        return step == Step::remainder ? T(left) % T(right) : T(left) / T(right);
    const bool is_left_negative = less(left, zero), is_right_negative = less(right, zero);
    const Size<T> magnitude = apply<T>(step, is_left_negative ? -left : left, is_right_negative ? -right : right);
    return is_left_negative != (is_right_negative && step != Step::remainder) ? -magnitude : magnitude;
}

}  // namespace sizes

#define OPKIT_OPERATOR(sign, Result)                                                     \
    template <typename Left, typename Right, typename Both = sizes::Common<Left, Right>> \
    constexpr Result operator sign(const Left& left, const Right& right)
#define OPKIT_ARITHMETIC(sign, step)                                                             \
    OPKIT_OPERATOR(sign, Both) {                                                                 \
        using T = sizes::PlainOf<Both>;                                                          \
        const Both a = left, b = right;                                                          \
        return a.is_symbol() || b.is_symbol() ? sizes::apply(step, a, b) : Both(T(a) sign T(b)); \
    }
OPKIT_ARITHMETIC(+, Step::add)
OPKIT_ARITHMETIC(-, Step::subtract)
OPKIT_ARITHMETIC(*, Step::multiply)
OPKIT_OPERATOR(/, Both) { return sizes::divide(Step::floor_divide, Both(left), Both(right)); }
OPKIT_OPERATOR(%, Both) { return sizes::divide(Step::remainder, Both(left), Both(right)); }
OPKIT_OPERATOR(==, bool) { return sizes::equal(Both(left), Both(right)); }
OPKIT_OPERATOR(!=, bool) { return !sizes::equal(Both(left), Both(right)); }
OPKIT_OPERATOR(<, bool) { return sizes::less(Both(left), Both(right)); }
OPKIT_OPERATOR(>, bool) { return sizes::less(Both(right), Both(left)); }
OPKIT_OPERATOR(<=, bool) { return !sizes::less(Both(right), Both(left)); }
OPKIT_OPERATOR(>=, bool) { return !sizes::less(Both(left), Both(right)); }
#undef OPKIT_ARITHMETIC
#undef OPKIT_OPERATOR

template <typename T, typename Count, typename = sizes::PlainOf<Count>>
constexpr auto operator<<(const Size<T>& size, const Count& count) {
    return size * (decltype(+T())(1) << static_cast<sizes::PlainOf<Count>>(count));
}

template <typename T, typename Count, typename = sizes::PlainOf<Count>>
constexpr auto operator>>(const Size<T>& size, const Count& count) {
    using Result = Size<decltype(+T())>;
    const auto bits = static_cast<sizes::PlainOf<Count>>(count);
    if (!size.is_symbol()) return Result(T(size) >> bits);
    return Result(asker->apply(Step::floor_divide, size.term(), {int64_t{1} << bits, 0}), true);
}

namespace sized {

template <typename Number> std::string to_string(const Number& number) {
    if constexpr (std::is_class_v<Number>) {
        const Term term = number.term();
        return term.symbol != 0 ? asker->text_of(term.symbol) : std::to_string(sizes::PlainOf<Number>(number));
    } else {
        return std::to_string(number);
    }
}

}  // namespace sized

template <typename T> std::ostream& operator<<(std::ostream& out, const Size<T>& size) {
    return out << sized::to_string(size);
}

namespace host {
inline bool multiply_overflows(Size<int64_t> left, Size<int64_t> right, Size<int64_t>* product) {
    int64_t plain = 0;
    const bool are_plain = !left.is_symbol() && !right.is_symbol();
    const bool overflows = are_plain && __builtin_mul_overflow(int64_t(left), int64_t(right), &plain);
    *product = are_plain ? Size<int64_t>(plain) : left * right;
    return overflows;
}
}  // namespace host

}  // namespace opkit
