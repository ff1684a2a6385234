// The mathematics of SIMT threads. The empty packs let the C library's or a kernel's own function of a name win.
#pragma once

#include "opkit/language/scalar.h"
#include "opkit/simt/threads.h"

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_bit_cast(float, 0x7FFFFFFFu)
#define ASCRT_MAX_NORMAL_F __FLT_MAX__
#define ASCRT_MIN_DENORM_F __FLT_DENORM_MIN__
#define ASCRT_NEG_ZERO_F (-0.0f)
#define ASCRT_ZERO_F 0.0f
#define ASCRT_ONE_F 1.0f
#define ASCRT_PI_F 3.141592654f

// A formula in x as a C function of float, and as AscendC::Simt's function of any float.
#define OPKIT_THREAD_MATH(c_name, name, parameters, formula)                              \
    namespace opkit::builtins {                                                           \
    template <class... None> float c_name(parameters(float), None...) { return formula; } \
    }                                                                                     \
    namespace AscendC::Simt {                                                             \
    template <class T> T name(parameters(T)) { return formula; }                          \
    }
#define OPKIT_X(T) T x
#define OPKIT_XY(T) T x, T y
#define OPKIT_XYZ(T) T x, T y, T z
#define OPKIT_OF_C(c_name, name) OPKIT_THREAD_MATH(c_name, name, OPKIT_X, __builtin_##c_name(x))
#define OPKIT_OF_C_2(c_name, name) OPKIT_THREAD_MATH(c_name, name, OPKIT_XY, __builtin_##c_name(x, y))

// clang-format off
OPKIT_OF_C(floorf, Floor) OPKIT_OF_C(ceilf, Ceil) OPKIT_OF_C(roundf, Round) OPKIT_OF_C(truncf, Trunc)
OPKIT_OF_C(rintf, Rint) OPKIT_OF_C(nearbyintf, NearbyInt) OPKIT_OF_C(sqrtf, Sqrt) OPKIT_OF_C(cbrtf, Cbrt)
OPKIT_OF_C(expf, Exp) OPKIT_OF_C(exp2f, Exp2) OPKIT_OF_C(expm1f, Expm1) OPKIT_OF_C(logf, Log) OPKIT_OF_C(log2f, Log2)
OPKIT_OF_C(log10f, Log10) OPKIT_OF_C(log1pf, Log1p) OPKIT_OF_C(logbf, Logb) OPKIT_OF_C(sinf, Sin) OPKIT_OF_C(cosf, Cos)
OPKIT_OF_C(tanf, Tan) OPKIT_OF_C(asinf, Asin) OPKIT_OF_C(acosf, Acos) OPKIT_OF_C(atanf, Atan) OPKIT_OF_C(sinhf, Sinh)
OPKIT_OF_C(coshf, Cosh) OPKIT_OF_C(tanhf, Tanh) OPKIT_OF_C(asinhf, Asinh) OPKIT_OF_C(acoshf, Acosh)
OPKIT_OF_C(atanhf, Atanh) OPKIT_OF_C(erff, Erf) OPKIT_OF_C(erfcf, Erfc) OPKIT_OF_C(tgammaf, Tgamma)
OPKIT_OF_C(lgammaf, Lgamma) OPKIT_OF_C_2(powf, Pow) OPKIT_OF_C_2(fmodf, Mod) OPKIT_OF_C_2(remainderf, Remainder)
OPKIT_OF_C_2(copysignf, CopySign) OPKIT_OF_C_2(fdimf, Fdim) OPKIT_OF_C_2(atan2f, Atan2) OPKIT_OF_C_2(hypotf, Hypot)
OPKIT_OF_C_2(nextafterf, NextAfter)
    // clang-format on
    OPKIT_THREAD_MATH(fabsf, Abs, OPKIT_X, x <= 0 ? 0 - x : x)
        OPKIT_THREAD_MATH(fmaxf, Max, OPKIT_XY, x < y || x != x ? y : x)
            OPKIT_THREAD_MATH(fminf, Min, OPKIT_XY, y < x || x != x ? y : x)
                OPKIT_THREAD_MATH(fmaf, Fma, OPKIT_XYZ, __builtin_fmaf(x, y, z))
                    OPKIT_THREAD_MATH(rsqrtf, Rsqrt, OPKIT_X, 1 / __builtin_sqrt(x))
                        OPKIT_THREAD_MATH(rcbrtf, Rcbrt, OPKIT_X, 1 / __builtin_cbrt(x))
                            OPKIT_THREAD_MATH(exp10f, Exp10, OPKIT_X, __builtin_pow(10, x))
                                OPKIT_THREAD_MATH(erfinvf, Erfinv, OPKIT_X, opkit::kernel::inverse_erf(x))
                                    OPKIT_THREAD_MATH(normcdff, Normcdf, OPKIT_X,
                                                      __builtin_erfc(x * -0.7071067811865476) / 2)

                                        namespace opkit::kernel {
    template <class To, class From> To convert(From value, AscendC::RoundMode mode, bool saturates) {
        To result;
        cast_elements(type_of<To>, &result, type_of<From>, &value, 1, mode, saturates || std::is_integral_v<To>);
        return result;
    }

    template <class T> T high_product(T a, T b) {
        using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
        return Wide{a} * b >> 8 * sizeof(T);
    }

    template <class T, int count> struct ShortVector;
    template <class T> struct alignas(2 * sizeof(T)) ShortVector<T, 2> { T x, y; };
    template <class T> struct ShortVector<T, 3> { T x, y, z; };
    template <class T> struct alignas(4 * sizeof(T)) ShortVector<T, 4> { T x, y, z, w; };

#define OPKIT_PAIR_OPERATOR(op)                                                                  \
    template <class T> ShortVector<T, 2> operator op(ShortVector<T, 2> a, ShortVector<T, 2> b) { \
        return {T(a.x op b.x), T(a.y op b.y)};                                                   \
    }
    OPKIT_PAIR_OPERATOR(+)
    OPKIT_PAIR_OPERATOR(-)
    OPKIT_PAIR_OPERATOR(*)
    OPKIT_PAIR_OPERATOR(/)

}  // namespace opkit::kernel

namespace opkit::builtins {

#define OPKIT_SHORT_VECTORS(name, T)                                   \
    using name##2 = kernel::ShortVector<T, 2>;                         \
    using name##3 = kernel::ShortVector<T, 3>;                         \
    using name##4 = kernel::ShortVector<T, 4>;                         \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }         \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format off
OPKIT_SHORT_VECTORS(float, float) OPKIT_SHORT_VECTORS(half, half) OPKIT_SHORT_VECTORS(char, int8_t)
OPKIT_SHORT_VECTORS(uchar, uint8_t) OPKIT_SHORT_VECTORS(short, int16_t) OPKIT_SHORT_VECTORS(ushort, uint16_t)
OPKIT_SHORT_VECTORS(int, int32_t) OPKIT_SHORT_VECTORS(uint, uint32_t) OPKIT_SHORT_VECTORS(long, int64_t)
OPKIT_SHORT_VECTORS(ulong, uint64_t) OPKIT_SHORT_VECTORS(longlong, int64_t) OPKIT_SHORT_VECTORS(ulonglong, uint64_t)
    // clang-format on
    using bfloat16x2_t = kernel::ShortVector<bfloat16_t, 2>;

#define OPKIT_PROPERTY(name, test) \
    template <class T, class... None> bool name(T x, None...) { return __builtin_##test(static_cast<float>(x)); }
OPKIT_PROPERTY(isnan, isnan)
OPKIT_PROPERTY(isinf, isinf)
OPKIT_PROPERTY(isfinite, isfinite)
OPKIT_PROPERTY(signbit, signbit)
OPKIT_PROPERTY(__hisnan, isnan)
OPKIT_PROPERTY(__hisinf, isinf)

template <class... None> long lrintf(float x, None...) {
    return kernel::convert<int64_t>(x, AscendC::RoundMode::CAST_RINT, true);
}
template <class... None> long lroundf(float x, None...) {
    return kernel::convert<int64_t>(x, AscendC::RoundMode::CAST_ROUND, true);
}
template <class... None> float ldexpf(float x, int exponent, None...) { return __builtin_ldexpf(x, exponent); }
template <class... None> float frexpf(float x, int* exponent, None...) { return __builtin_frexpf(x, exponent); }
template <class... None> void sincosf(float x, float* sine, float* cosine, None...) {
    *sine = __builtin_sinf(x), *cosine = __builtin_cosf(x);
}

#define OPKIT_OF_HALF(name, c_name) \
    template <class Format> numbers::Float16<Format> name(numbers::Float16<Format> x) { return c_name(x); }
// clang-format off
OPKIT_OF_HALF(hexp, expf) OPKIT_OF_HALF(hexp2, exp2f) OPKIT_OF_HALF(hlog, logf) OPKIT_OF_HALF(hlog2, log2f)
OPKIT_OF_HALF(hlog10, log10f) OPKIT_OF_HALF(hsqrt, sqrtf) OPKIT_OF_HALF(hrsqrt, rsqrtf) OPKIT_OF_HALF(hsin, sinf)
OPKIT_OF_HALF(hcos, cosf) OPKIT_OF_HALF(htanh, tanhf) OPKIT_OF_HALF(hrint, rintf) OPKIT_OF_HALF(hfloor, floorf)
OPKIT_OF_HALF(hceil, ceilf) OPKIT_OF_HALF(htrunc, truncf) OPKIT_OF_HALF(__habs, fabsf)
    // clang-format on
    template <class T>
    T __hfma(T x, T y, T z) {
    return fmaf(x, y, z);
}
template <class T> T __hmax(T x, T y) { return fmaxf(x, y); }
template <class T> T __hmin(T x, T y) { return fminf(x, y); }

inline uint32_t __umulhi(uint32_t a, uint32_t b) { return kernel::high_product(a, b); }
inline int64_t __mul_i32toi64(int32_t a, int32_t b) { return int64_t{a} * b; }
inline int32_t __mulhi(int32_t a, int32_t b) { return kernel::high_product(a, b); }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return kernel::high_product(a, b); }
inline int64_t __mul64hi(int64_t a, int64_t b) { return kernel::high_product(a, b); }
template <class T> int32_t __popc(T x) { return bcnt1(std::make_unsigned_t<T>(x)); }
template <class T> int32_t __clz(T x) { return clz(std::make_unsigned_t<T>(x)) - (64 - 8 * sizeof(T)); }
template <class T> int32_t __ffs(T x) { return __builtin_ffsll(x); }

inline float __floorf(float x) { return __builtin_floorf(x); }
inline float __ceilf(float x) { return __builtin_ceilf(x); }
inline float __half2float(half x) { return x; }
inline float __bfloat162float(bfloat16_t x) { return x; }
inline half __float2half(float x) { return x; }
inline bfloat16_t __float2bfloat16(float x) { return x; }

#define OPKIT_ROUNDED(name, From, To, mode)                             \
    template <class... None> To name(From x, None...) {                 \
        return kernel::convert<To>(x, AscendC::RoundMode::mode, false); \
    }                                                                   \
    template <class... None> To name##_sat(From x, None...) {           \
        return kernel::convert<To>(x, AscendC::RoundMode::mode, true);  \
    }
#define OPKIT_CONVERSIONS(name, From, To)          \
    OPKIT_ROUNDED(name##_rn, From, To, CAST_RINT)  \
    OPKIT_ROUNDED(name##_rz, From, To, CAST_TRUNC) \
    OPKIT_ROUNDED(name##_rd, From, To, CAST_FLOOR) \
    OPKIT_ROUNDED(name##_ru, From, To, CAST_CEIL)  \
    OPKIT_ROUNDED(name##_rna, From, To, CAST_ROUND)
OPKIT_CONVERSIONS(__float2half, float, half)
OPKIT_CONVERSIONS(__float2bfloat16, float, bfloat16_t)
OPKIT_CONVERSIONS(__float2int, float, int32_t)
OPKIT_CONVERSIONS(__float2uint, float, uint32_t)
OPKIT_CONVERSIONS(__float2ll, float, int64_t)
OPKIT_CONVERSIONS(__float2ull, float, uint64_t)
OPKIT_CONVERSIONS(__int2float, int32_t, float)
OPKIT_CONVERSIONS(__uint2float, uint32_t, float)
OPKIT_CONVERSIONS(__ll2float, int64_t, float)
OPKIT_CONVERSIONS(__half2int, half, int32_t)
OPKIT_CONVERSIONS(__bfloat162int, bfloat16_t, int32_t)

#define OPKIT_SAME_BITS(there, back, Float, Integer)                         \
    inline Integer there(Float x) { return __builtin_bit_cast(Integer, x); } \
    inline Float back(Integer x) { return __builtin_bit_cast(Float, x); }
OPKIT_SAME_BITS(__float_as_uint, __uint_as_float, float, uint32_t)
OPKIT_SAME_BITS(__float_as_int, __int_as_float, float, int32_t)
OPKIT_SAME_BITS(__half_as_ushort, __ushort_as_half, half, uint16_t)
OPKIT_SAME_BITS(__bfloat16_as_ushort, __ushort_as_bfloat16, bfloat16_t, uint16_t)

}  // namespace opkit::builtins

namespace AscendC {

// With these, UintDiv divides by a multiplication.
template <class T> void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
    static_assert(SupportType<T, uint32_t, uint64_t>(), "opkit: GetUintDivMagicAndShift takes uint32_t or uint64_t");
    using Wide = unsigned __int128;
    shift = divisor == 0 ? 0 : 64 - clz(divisor - 1);
    // The device does not trap, and kernels prepare divisors of zero that they never use.
    magic = divisor == 0 ? 0 : (((Wide{1} << shift) - divisor) << 8 * sizeof(T)) / divisor + 1;
}

namespace Simt {

enum class SatMode { NO_SAT, SAT };

template <class T> T UintDiv(T dividend, T magic, T shift) {
    return T(opkit::kernel::high_product(dividend, magic) + dividend) >> shift;
}
template <class T> T MulHi(T a, T b) { return opkit::kernel::high_product(a, b); }
template <class T> int32_t Popc(T x) { return __popc(x); }
template <class T> int32_t Clz(T x) { return __clz(x); }
template <class T> int32_t Ffs(T x) { return __ffs(x); }
template <class T> bool IsNan(T x) { return __builtin_isnan(static_cast<float>(x)); }
template <class T> bool IsInf(T x) { return __builtin_isinf(static_cast<float>(x)); }
template <class T> bool IsFinite(T x) { return __builtin_isfinite(static_cast<float>(x)); }
template <class T> void Sincos(T x, T& sine, T& cosine) { sine = Sin(x), cosine = Cos(x); }

template <class To, class From, RoundMode mode, SatMode saturation = SatMode::NO_SAT> To Cast(From value) {
    return opkit::kernel::convert<To>(value, mode, saturation == SatMode::SAT);
}

}  // namespace Simt
}  // namespace AscendC
