// The elementwise functions of the library.
#include "opkit/library/operands.h"
#include "opkit/vector/convert.h"
#include "opkit/vector/formulas.h"

namespace opkit::kernel {
namespace {

float sigmoid(float x) { return 1 / (1 + expf(-x)); }

// Several times faster than tanhf, and as exact.
float hyperbolic_tangent(float x) {
    if (fabsf(x) < 0x1p-12f) return x;
    return 1 - 2 / (exp(2.0 * x) + 1);
}

float gelu(float x) { return x * sigmoid(1.5957691216f * (x + 0.044715f * x * x * x)); }

float faster_gelu_v2(float x) {
    const float clipped = smaller(fabsf(0.7071f * x), 1.769f) - 1.769f;
    return x * (copysignf(1, x) * (-0.1444f * clipped * clipped + 0.5f) + 0.5f);
}

double digamma(double x) {
    if (x == 0) return copysign(INFINITY, -x);
    if (x < 0) return x == floor(x) ? NAN : digamma(1 - x) - M_PI / tan(M_PI * (x - floor(x)));
    double shift = 0;
    for (; x < 10; x += 1) shift -= 1 / x;
    const double r = 1 / (x * x);
    return shift + log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240)));
}

uint64_t integer_power(uint64_t base, int64_t exponent) {
    if (exponent < 0) return base == 1 ? 1 : base == UINT64_MAX ? (exponent % 2 ? base : 1) : 0;
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base *= base) {
        if (exponent % 2) result *= base;
    }
    return result;
}

}  // namespace

inline namespace math_family {

namespace functions {
const Operation Sin{OPKIT_FLOATS(sinf(x))};
const Operation Cos{OPKIT_FLOATS(cosf(x))};
const Operation Tan{OPKIT_FLOATS(tanf(x))};
const Operation Asin{OPKIT_FLOATS(asinf(x))};
const Operation Acos{OPKIT_FLOATS(acosf(x))};
const Operation Atan{OPKIT_FLOATS(atanf(x))};
const Operation Sinh{OPKIT_FLOATS(sinhf(x))};
const Operation Cosh{OPKIT_FLOATS(coshf(x))};
const Operation Tanh{OPKIT_FLOATS(hyperbolic_tangent(x))};
const Operation Asinh{OPKIT_FLOATS(asinhf(x))};
const Operation Acosh{OPKIT_FLOATS(acoshf(x))};
const Operation Atanh{OPKIT_FLOATS(atanhf(x))};
const Operation Erf{OPKIT_FLOATS(erff(x))};
const Operation Erfc{OPKIT_FLOATS(erfcf(x))};
const Operation Lgamma{OPKIT_FLOATS(lgammaf(x))};
const Operation Digamma{OPKIT_FLOATS(digamma(x))};
const Operation Log2{OPKIT_FLOATS(log2f(x))};
const Operation Log10{OPKIT_FLOATS(log10f(x))};
const Operation Floor{OPKIT_FLOATS(floorf(x))};
const Operation Ceil{OPKIT_FLOATS(ceilf(x))};
const Operation Trunc{OPKIT_FLOATS(truncf(x))};
const Operation Frac{OPKIT_FLOATS(x - truncf(x))};
const Operation Fmod{OPKIT_FLOATS(fmodf(x, y))};
const Operation Hypot{OPKIT_FLOATS(hypotf(x, y))};
const Operation Sigmoid{OPKIT_FLOATS(sigmoid(x))};
const Operation Swish{OPKIT_FLOATS(x * sigmoid(y * x))};
const Operation Silu{OPKIT_FLOATS(x * sigmoid(x))};
const Operation Gelu{OPKIT_FLOATS(gelu(x))};
const Operation FasterGelu{OPKIT_FLOATS(x * sigmoid(1.702f * x))};
const Operation FasterGeluV2{OPKIT_FLOATS(faster_gelu_v2(x))};
const Operation GeGlu{OPKIT_FLOATS(x * gelu(y))};
const Operation ReGlu{OPKIT_FLOATS(x * larger(y, 0))};
const Operation IsNan{OPKIT_FLOATS(x != x)};
const Operation IsInf{OPKIT_FLOATS(fabsf(x) == INFINITY)};
const Operation IsFinite{OPKIT_FLOATS(fabsf(x) < INFINITY)};
const Operation SwiGlu{OPKIT_FLOATS(x * y * sigmoid(parameter * y))};
const Operation Sign{OPKIT_FLOATS((x > 0) - (x < 0)), OPKIT_INTEGERS(less(type, 0, x) - less(type, x, 0))};
const Operation Power{OPKIT_FLOATS(powf(x, y)), OPKIT_INTEGERS(integer_power(x, y))};
const Operation LogicalAnd{OPKIT_NUMBERS(x != 0 && y != 0)};
const Operation LogicalOr{OPKIT_NUMBERS(x != 0 || y != 0)};
const Operation LogicalXor{OPKIT_NUMBERS((x != 0) != (y != 0))};
const Operation LogicalNot{OPKIT_NUMBERS(x == 0)};
}  // namespace functions

static bool is_among(const Operation& function, std::initializer_list<const Operation*> some) {
    for (const Operation* each : some) {
        if (each == &function) return true;
    }
    return false;
}

static InPlace in_place_rule(const Operation& function) {
    using namespace functions;
    if (is_among(function, {&Gelu, &FasterGelu, &FasterGeluV2, &Trunc, &Rint})) return InPlace::Allowed;
    const bool is_harmless = is_among(function, {&Floor, &Ceil, &Tanh, &Sigmoid, &Ln, &Log2, &Log10, &Erf});
    return is_harmless || architecture().vector_registers ? InPlace::Harmless : InPlace::Forbidden;
}

// The device's polynomials hold no further, while the C library's functions do.
static void check_domain(const Call& call, const Operation& function, const Local& src, int64_t count) {
    using namespace functions;
    if (src.type != Type::Float32 || architecture().vector_registers ||
        !is_among(function, {&Sin, &Cos, &Tan, &Asinh, &Acosh}))
        return;
    const auto* const values = reinterpret_cast<const float*>(src.data);
    for (int64_t i = 0; i < count; ++i) {
        if (fabsf(values[i]) > 65504 && fabsf(values[i]) < INFINITY)
            return require(false, call, "src holds %g, and the result is valid only from -65504 to 65504", values[i]);
    }
}

void library(const LibraryCall& call, const Operation& function, scratch::Formula need, const Local& dst, Source a,
             Source b, int64_t count) {
    if (is_on_cube()) return;
    if (count == 0) return;
    const Local& typed = a.tensor ? *a.tensor : *b.tensor;
    const uint32_t size = typed.bits / 8;
    const uint64_t bytes = static_cast<uint32_t>(count) * uint64_t{size};
    const Span result{"dst", &dst, bytes / size * dst.bits / 8}, first{"src", a.tensor, bytes},
        second{"src1", b.tensor, bytes};
    keep_apart(call, result, first, in_place_rule(function));
    keep_apart(call, result, second, in_place_rule(function));

    const auto need_with = [&](bool reuses_source) {
        const scratch::Query query{architecture(), static_cast<uint32_t>(count), size, reuses_source && size == 4};
        return need ? need(query) : scratch::power(query, !a.tensor || !b.tensor, !is_float(typed.type));
    };
    scratch::Size own = need_with(call.reuses_source);
    // CANN's figures are for whole repeats. Its code also takes the smaller tensors of a smaller count.
    if (bytes < repeat_bytes) own.most = own.least = own.least * round_up(bytes, block_bytes) / repeat_bytes;
    use_scratch(call, own, {result, first, second});
    elementwise(call, function, dst, a, b, Extent(count));
    if (!first.meets(result)) check_domain(call, function, typed, count);
    if (call.reuses_source && need_with(true).most < need_with(false).most) spoil_source(call, first, result);
}

}  // namespace math_family
}  // namespace opkit::kernel
