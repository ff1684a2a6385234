// What each elementwise operation computes. 16-bit floats are computed as float, and every integer as int64_t.
#include <math.h>

#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

// Max, Min and Relu pass a NaN on.
float larger(float a, float b) { return a > b || a != a ? a : b; }
float smaller(float a, float b) { return a < b || a != a ? a : b; }
float sigmoid(float x) { return 1 / (1 + expf(-x)); }

// Several times faster than tanhf, and as exact.
float hyperbolic_tangent(float x)
{
    if (fabsf(x) < 0x1p-12f) return x;
    return 1 - 2 / (exp(2.0 * x) + 1);
}

float gelu(float x) { return x * sigmoid(1.5957691216f * (x + 0.044715f * x * x * x)); }

float faster_gelu_v2(float x)
{
    const float clipped = smaller(fabsf(0.7071f * x), 1.769f) - 1.769f;
    return x * (copysignf(1, x) * (-0.1444f * clipped * clipped + 0.5f) + 0.5f);
}

double digamma(double x)
{
    if (x == 0) return copysign(INFINITY, -x);
    if (x < 0) return x == floor(x) ? NAN : digamma(1 - x) - M_PI / tan(M_PI * (x - floor(x)));
    double shift = 0;
    for (; x < 10; x += 1) shift -= 1 / x;
    const double r = 1 / (x * x);
    return shift + log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240)));
}

uint64_t integer_power(uint64_t base, int64_t exponent)
{
    if (exponent < 0) return base == 1 ? 1 : base == UINT64_MAX ? (exponent % 2 ? base : 1) : 0;
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base *= base) {
        if (exponent % 2) result *= base;
    }
    return result;
}

}  // namespace

#define OPKIT_CASE(name, formula)                            \
    case Op::name:                                           \
        for (uint32_t i = 0; i < count; ++i) {               \
            [[maybe_unused]] const Value x = a[i], y = b[i]; \
            out[i] = (formula);                              \
        }                                                    \
        return;

void compute(Op op, float* out, const float* a, const float* b, uint32_t count)
{
    using Value = float;
    switch (op) {
        OPKIT_CASE(Add, x + y)
        OPKIT_CASE(Sub, x - y)
        OPKIT_CASE(Mul, x * y)
        OPKIT_CASE(Div, x / y)
        OPKIT_CASE(Max, larger(x, y))
        OPKIT_CASE(Min, smaller(x, y))
        OPKIT_CASE(Abs, fabsf(x))
        OPKIT_CASE(Neg, -x)
        OPKIT_CASE(Relu, larger(x, 0))
        OPKIT_CASE(LeakyRelu, x >= 0 ? x : x * y)
        OPKIT_CASE(AddRelu, larger(x + y, 0))
        OPKIT_CASE(SubRelu, larger(x - y, 0))
        OPKIT_CASE(MulAddDst, x * y + out[i])
        OPKIT_CASE(DstMulAdd, x * out[i] + y)
        OPKIT_CASE(DstMulAddRelu, larger(x * out[i] + y, 0))
        OPKIT_CASE(AbsSub, fabsf(x - y))
        OPKIT_CASE(ExpSub, expf(x - y))
        OPKIT_CASE(Exp, expf(x))
        OPKIT_CASE(Ln, logf(x))
        OPKIT_CASE(Sqrt, sqrtf(x))
        OPKIT_CASE(Rsqrt, 1 / sqrtf(x))
        OPKIT_CASE(Reciprocal, 1 / x)
        OPKIT_CASE(Sin, sinf(x))
        OPKIT_CASE(Cos, cosf(x))
        OPKIT_CASE(Tan, tanf(x))
        OPKIT_CASE(Asin, asinf(x))
        OPKIT_CASE(Acos, acosf(x))
        OPKIT_CASE(Atan, atanf(x))
        OPKIT_CASE(Sinh, sinhf(x))
        OPKIT_CASE(Cosh, coshf(x))
        OPKIT_CASE(Tanh, hyperbolic_tangent(x))
        OPKIT_CASE(Asinh, asinhf(x))
        OPKIT_CASE(Acosh, acoshf(x))
        OPKIT_CASE(Atanh, atanhf(x))
        OPKIT_CASE(Erf, erff(x))
        OPKIT_CASE(Erfc, erfcf(x))
        OPKIT_CASE(Lgamma, lgammaf(x))
        OPKIT_CASE(Digamma, digamma(x))
        OPKIT_CASE(Log2, log2f(x))
        OPKIT_CASE(Log10, log10f(x))
        OPKIT_CASE(Floor, floorf(x))
        OPKIT_CASE(Ceil, ceilf(x))
        OPKIT_CASE(Rint, rintf(x))
        OPKIT_CASE(Trunc, truncf(x))
        OPKIT_CASE(Frac, x - truncf(x))
        OPKIT_CASE(Sign, (x > 0) - (x < 0))
        OPKIT_CASE(Power, powf(x, y))
        OPKIT_CASE(Fmod, fmodf(x, y))
        OPKIT_CASE(Hypot, hypotf(x, y))
        OPKIT_CASE(Sigmoid, sigmoid(x))
        OPKIT_CASE(Swish, x * sigmoid(y * x))
        OPKIT_CASE(Silu, x * sigmoid(x))
        OPKIT_CASE(Gelu, gelu(x))
        OPKIT_CASE(FasterGelu, x * sigmoid(1.702f * x))
        OPKIT_CASE(FasterGeluV2, faster_gelu_v2(x))
        OPKIT_CASE(GeGlu, x * gelu(y))
        OPKIT_CASE(ReGlu, x * larger(y, 0))
        OPKIT_CASE(IsNan, x != x)
        OPKIT_CASE(IsInf, fabsf(x) == INFINITY)
        OPKIT_CASE(IsFinite, fabsf(x) < INFINITY)
        OPKIT_CASE(LogicalAnd, x != 0 && y != 0)
        OPKIT_CASE(LogicalOr, x != 0 || y != 0)
        OPKIT_CASE(LogicalXor, (x != 0) != (y != 0))
        OPKIT_CASE(LogicalNot, x == 0)
        default: __builtin_trap();
    }
}

void compute(Op op, Type type, int64_t* out, const int64_t* a, const int64_t* b, uint32_t count)
{
    // Unsigned, so that overflow wraps. Only uint64_t needs unsigned comparisons: the other types were widened.
    using Value = uint64_t;
    const bool is_unsigned = type == Type::U64;
    const auto less = [is_unsigned](Value x, Value y) { return is_unsigned ? x < y : int64_t(x) < int64_t(y); };
    const auto relu = [less](Value x) { return less(x, 0) ? 0 : x; };
    const auto shift_right = [less](Value x, Value y) {
        const Value sign = less(x, 0) ? UINT64_MAX : 0;
        return y < 64 ? ((x ^ sign) >> y) ^ sign : sign;
    };
    const auto divide = [is_unsigned](Value x, Value y) -> Value {
        if (y == 0) return UINT64_MAX;
        return is_unsigned ? x / y : y == UINT64_MAX ? -x : int64_t(x) / int64_t(y);
    };
    switch (op) {
        OPKIT_CASE(Copy, x)
        OPKIT_CASE(Add, x + y)
        OPKIT_CASE(Sub, x - y)
        OPKIT_CASE(Mul, x * y)
        OPKIT_CASE(Div, divide(x, y))
        OPKIT_CASE(Max, less(x, y) ? y : x)
        OPKIT_CASE(Min, less(x, y) ? x : y)
        OPKIT_CASE(And, x & y)
        OPKIT_CASE(Or, x | y)
        OPKIT_CASE(Xor, x ^ y)
        OPKIT_CASE(Not, ~x)
        OPKIT_CASE(ShiftLeft, y < 64 ? x << y : 0)
        OPKIT_CASE(ShiftRight, shift_right(x, y))
        OPKIT_CASE(ShiftRightRounded, shift_right(x, y) + (y > 0 ? shift_right(x, y - 1) & 1 : 0))
        OPKIT_CASE(Abs, less(x, 0) ? -x : x)
        OPKIT_CASE(Neg, -x)
        OPKIT_CASE(Relu, relu(x))
        OPKIT_CASE(AddRelu, relu(x + y))
        OPKIT_CASE(SubRelu, relu(x - y))
        OPKIT_CASE(MulAddDst, x * y + out[i])
        OPKIT_CASE(DstMulAdd, x * out[i] + y)
        OPKIT_CASE(DstMulAddRelu, relu(x * out[i] + y))
        OPKIT_CASE(Sign, less(0, x) - less(x, 0))
        OPKIT_CASE(Power, integer_power(x, y))
        OPKIT_CASE(LogicalAnd, x != 0 && y != 0)
        OPKIT_CASE(LogicalOr, x != 0 || y != 0)
        OPKIT_CASE(LogicalXor, (x != 0) != (y != 0))
        OPKIT_CASE(LogicalNot, x == 0)
        default: __builtin_trap();
    }
}

double square_root(double value) { return __builtin_sqrt(value); }

}  // namespace opkit::kernel
