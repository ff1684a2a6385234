// Lets a kernel pass an API as a function pointer, as in `Elementwise<half, Exp>`.
#pragma once

#include "opkit/library/math.h"

// The APIs have an extra parameter for the site, so they never match such a pointer. This overload does, and it
// matches no call: only a function type deduces `Second` as a reference. Findings name the call before it.
#define OPKIT_ADDRESSABLE(name)                                                    \
    template <class T, bool option = true, class Second, class... Rest,            \
              std::enable_if_t<std::is_reference_v<Second>, int> = 0>              \
    void name(const LocalTensor<T>& dst, Second second, Rest... rest) {            \
        if constexpr (option)                                                      \
            name(dst, second, rest..., opkit::kernel::progress().site);            \
        else                                                                       \
            name<T, option>(dst, second, rest..., opkit::kernel::progress().site); \
    }
#define OPKIT_ADDRESSABLE_8(a, b, c, d, e, f, g, h) \
    OPKIT_ADDRESSABLE(a)                            \
    OPKIT_ADDRESSABLE(b)                            \
    OPKIT_ADDRESSABLE(c)                            \
    OPKIT_ADDRESSABLE(d)                            \
    OPKIT_ADDRESSABLE(e)                            \
    OPKIT_ADDRESSABLE(f)                            \
    OPKIT_ADDRESSABLE(g)                            \
    OPKIT_ADDRESSABLE(h)

namespace AscendC {

OPKIT_ADDRESSABLE_8(Abs, Exp, Ln, Sqrt, Rsqrt, Reciprocal, Relu, Not)
OPKIT_ADDRESSABLE_8(Add, Sub, Mul, Div, Max, Min, And, Or)
OPKIT_ADDRESSABLE_8(Adds, Muls, Maxs, Mins, LeakyRelu, ShiftLeft, ShiftRight, Axpy)
OPKIT_ADDRESSABLE_8(Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh)
OPKIT_ADDRESSABLE_8(Tanh, Asinh, Acosh, Atanh, Erf, Erfc, Lgamma, Digamma)
OPKIT_ADDRESSABLE_8(Log, Log2, Log10, Floor, Ceil, Round, Trunc, Frac)
OPKIT_ADDRESSABLE_8(Sign, Sigmoid, Silu, Gelu, Power, Fmod, Xor, MulAddDst)

}  // namespace AscendC
