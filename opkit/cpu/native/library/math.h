// The elementwise functions of the Ascend C library, computed with the C library's precision.
#pragma once

#include "opkit/library/engine.h"
#include "opkit/vector/arithmetic.h"

// A library function takes a scratch tensor or not, and a count or the size of its source.
#define OPKIT_SCRATCH_AND_SITE const LocalTensor<uint8_t>&scratch, OPKIT_SITE
#define OPKIT_COUNT_AND_SITE uint32_t count, OPKIT_SITE
#define OPKIT_SCRATCH_AND_COUNT const LocalTensor<uint8_t>&scratch, OPKIT_COUNT_AND_SITE
#define OPKIT_LIBRARY_FORMS(define, ...)                                      \
    define(OPKIT_SCRATCH_AND_COUNT, &scratch.view, count, __VA_ARGS__)        \
    define(OPKIT_SCRATCH_AND_SITE, &scratch.view, src.GetSize(), __VA_ARGS__) \
    define(OPKIT_COUNT_AND_SITE, nullptr, count, __VA_ARGS__)                 \
    define(OPKIT_SITE, nullptr, src.GetSize(), __VA_ARGS__)

namespace opkit::kernel {

template <class T> Source source(const AscendC::LocalTensor<T>& tensor) { return {&tensor.view, nullptr}; }
template <class T> Source source(const T& scalar) { return {nullptr, &scalar}; }

// A tensor of T as it is, or any scalar as a T.
template <class T> const AscendC::LocalTensor<T>& operand(const AscendC::LocalTensor<T>& tensor) { return tensor; }
template <class T, class Number> T operand(const Number& scalar) { return static_cast<T>(scalar); }

}  // namespace opkit::kernel

namespace AscendC {

// Template options choose among the device's approximations and its uses of scratch memory. None applies here.
enum class SinAlgo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
enum class CosAlgo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
enum class TanhAlgo { INTRINSIC, SUBSECTION_COMPENSATION };
enum class PowerAlgo { INTRINSIC, DOUBLE_FLOAT_TECH };
struct SinConfig {
    SinAlgo algo;
};
struct CosConfig {
    CosAlgo algo;
};
struct ErfConfig {
    ErfAlgo algo;
};
struct TanhConfig {
    TanhAlgo algo;
};
struct PowerConfig {
    PowerAlgo algo;
};

#define OPKIT_FUNCTION_FORM(parameters, scratch, count, name, op, set, Option)                                  \
    template <class T, bool = false, Option...>                                                                 \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, parameters) {                               \
        OPKIT_REQUIRE(name, T, set);                                                                            \
        opkit::kernel::library({#name, site}, opkit::kernel::functions::op, dst.view, {&src.view}, {}, scratch, \
                               count);                                                                          \
    }
#define OPKIT_FUNCTION_AS(...) OPKIT_LIBRARY_FORMS(OPKIT_FUNCTION_FORM, __VA_ARGS__, const auto&)
#define OPKIT_FUNCTION(name) OPKIT_FUNCTION_AS(name, name, floats)
#define OPKIT_ACTIVATION(name) OPKIT_LIBRARY_FORMS(OPKIT_FUNCTION_FORM, name, name, floats, bool)
OPKIT_FUNCTION(Sin)
OPKIT_FUNCTION(Cos)
OPKIT_FUNCTION(Tan)
OPKIT_FUNCTION(Asin)
OPKIT_FUNCTION(Acos)
OPKIT_FUNCTION(Atan)
OPKIT_FUNCTION(Sinh)
OPKIT_FUNCTION(Cosh)
OPKIT_FUNCTION(Tanh)
OPKIT_FUNCTION(Asinh)
OPKIT_FUNCTION(Acosh)
OPKIT_FUNCTION(Atanh)
OPKIT_FUNCTION(Erf)
OPKIT_FUNCTION(Erfc)
OPKIT_FUNCTION(Lgamma)
OPKIT_FUNCTION(Digamma)
OPKIT_FUNCTION(Log2)
OPKIT_FUNCTION(Log10)
OPKIT_FUNCTION(Floor)
OPKIT_FUNCTION(Ceil)
OPKIT_FUNCTION(Trunc)
OPKIT_FUNCTION(Frac)
OPKIT_FUNCTION(Sigmoid)
OPKIT_FUNCTION_AS(Log, Ln, floats)
OPKIT_FUNCTION_AS(Round, Rint, floats)
OPKIT_FUNCTION_AS(Sign, Sign, sign)
OPKIT_ACTIVATION(Silu)
OPKIT_ACTIVATION(Gelu)
OPKIT_ACTIVATION(FasterGelu)
OPKIT_ACTIVATION(FasterGeluV2)

// One operand is always named `src`: it gives the count where the caller gives none.
#define OPKIT_FUNCTION2_FORM(parameters, scratch, count, name, op, set, First, first, Second, second)   \
    template <class T, bool = false, const auto&...>                                                    \
    void name(const LocalTensor<T>& dst, const First& first, const Second& second, parameters) {        \
        using namespace opkit::kernel;                                                                  \
        OPKIT_REQUIRE(name, T, set);                                                                    \
        library({#name, site}, functions::op, dst.view, source(first), source(second), scratch, count); \
    }
#define OPKIT_FUNCTION2(...) \
    OPKIT_LIBRARY_FORMS(OPKIT_FUNCTION2_FORM, __VA_ARGS__, LocalTensor<T>, src, LocalTensor<T>, other)
OPKIT_FUNCTION2(Power, Power, power)
OPKIT_FUNCTION2(Fmod, Fmod, floats)
OPKIT_FUNCTION2(Xor, Xor, exclusive_or)
OPKIT_FUNCTION2(GeGLU, GeGlu, floats)
OPKIT_FUNCTION2(ReGlu, ReGlu, floats | opkit::kernel::support::bf16)
OPKIT_LIBRARY_FORMS(OPKIT_FUNCTION2_FORM, Power, Power, power, LocalTensor<T>, src, T, exponent)
OPKIT_LIBRARY_FORMS(OPKIT_FUNCTION2_FORM, Power, Power, power, T, base, LocalTensor<T>, src)

#define OPKIT_CLAMP(name, op)                                                                                       \
    template <class T, bool = false>                                                                                \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T limit, OPKIT_COUNT_AND_SITE) {          \
        using namespace opkit::kernel;                                                                              \
        OPKIT_REQUIRE(name, T, floats);                                                                             \
        elementwise(LibraryCall(#name, site), operations::op, dst.view, source(src), source(limit), Extent(count)); \
    }                                                                                                               \
    template <class T, bool = false>                                                                                \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&, const T limit,     \
              OPKIT_COUNT_AND_SITE) {                                                                               \
        name(dst, src, limit, count, site);                                                                         \
    }
OPKIT_CLAMP(ClampMax, Min)
OPKIT_CLAMP(ClampMin, Max)

template <class T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, const T beta, OPKIT_SITE) {
    using namespace opkit::kernel;
    OPKIT_REQUIRE(Swish, T, floats);
    elementwise(LibraryCall("Swish", site), functions::Swish, dst.view, source(src), source(beta), Extent(count));
}

#define OPKIT_SWIGLU(parameters, scratch, count, name)                                                      \
    template <class T, bool = false>                                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gate, float beta, \
              parameters) {                                                                                 \
        using namespace opkit::kernel;                                                                      \
        OPKIT_REQUIRE(name, T, floats);                                                                     \
        Operation function = functions::SwiGlu;                                                             \
        function.parameter = beta;                                                                          \
        library({#name, site}, function, dst.view, source(src), source(gate), scratch, count);              \
    }
OPKIT_LIBRARY_FORMS(OPKIT_SWIGLU, SwiGLU)

template <class T, uint8_t taylorTerms, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&, OPKIT_COUNT_AND_SITE) {
    Exp(dst, src, count, site);
}

// With two template arguments, 0 and 1 terms reach the instruction of the same name, whose option is a bool.
template <class T, uint8_t taylorTerms, bool = false, std::enable_if_t<(taylorTerms > 1), int> = 0>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKIT_COUNT_AND_SITE) {
    Exp(dst, src, count, site);
}

template <class T, class U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U scalar, const LocalTensor<uint8_t>&,
          OPKIT_COUNT_AND_SITE) {
    Axpy(dst, src, scalar, count, site);
}

#define OPKIT_ARANGE(name)                                                                                            \
    template <class T> void name(const LocalTensor<T>& dst, const T first, const T step, int32_t count, OPKIT_SITE) { \
        OPKIT_REQUIRE(name, T, sequence);                                                                             \
        opkit::kernel::sequence(opkit::kernel::LibraryCall(#name, site), dst.view, &first, &step,                     \
                                opkit::kernel::Extent(count));                                                        \
    }
OPKIT_ARANGE(Arange)
OPKIT_ARANGE(ArithProgression)

#if OPKIT_ARCH_VECTOR_REGISTERS
OPKIT_FUNCTION(Rint)
OPKIT_FUNCTION2(Hypot, Hypot, classify)

#define OPKIT_NEWER_UNARY(name, op, set)                                                     \
    template <const auto&..., class T, class U>                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, OPKIT_COUNT_AND_SITE) {  \
        using namespace opkit::kernel;                                                       \
        OPKIT_REQUIRE(name, U, set);                                                         \
        elementwise({#name, site}, functions::op, dst.view, source(src), {}, Extent(count)); \
    }
#define OPKIT_NEWER_BINARY(name, op, set)                                                               \
    template <const auto&..., class T, class U>                                                         \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,        \
              OPKIT_COUNT_AND_SITE) {                                                                   \
        using namespace opkit::kernel;                                                                  \
        OPKIT_REQUIRE(name, U, set);                                                                    \
        elementwise({#name, site}, functions::op, dst.view, source(src0), source(src1), Extent(count)); \
    }
OPKIT_NEWER_UNARY(IsNan, IsNan, classify)
OPKIT_NEWER_UNARY(IsInf, IsInf, classify)
OPKIT_NEWER_UNARY(IsFinite, IsFinite, classify)
OPKIT_NEWER_UNARY(LogicalNot, LogicalNot, logical)
OPKIT_NEWER_UNARY(BitwiseNot, Not, bitwise_function)
OPKIT_NEWER_BINARY(LogicalAnd, LogicalAnd, logical)
OPKIT_NEWER_BINARY(LogicalOr, LogicalOr, logical)
OPKIT_NEWER_BINARY(LogicalXor, LogicalXor, logical)
OPKIT_NEWER_BINARY(BitwiseAnd, And, bitwise_function)
OPKIT_NEWER_BINARY(BitwiseOr, Or, bitwise_function)
OPKIT_NEWER_BINARY(BitwiseXor, Xor, bitwise_function)

// Each limit is a tensor or a scalar.
template <const auto&..., class T, class Low, class High>
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Low& low, const High& high,
           OPKIT_COUNT_AND_SITE) {
    using namespace opkit::kernel;
    OPKIT_REQUIRE(Clamp, T, clamp);
    elementwise({"Clamp", site}, operations::Max, dst.view, source(src), source(operand<T>(low)), Extent(count));
    elementwise({"Clamp", site}, operations::Min, dst.view, source(dst), source(operand<T>(high)), Extent(count));
}

template <class T, class First, class Second, class Truth>
void Where(const LocalTensor<T>& dst, const First& src0, const Second& src1, const LocalTensor<Truth>& condition,
           OPKIT_COUNT_AND_SITE) {
    using namespace opkit::kernel;
    OPKIT_REQUIRE(Where, T, logical);
    select_by_bytes({"Where", site}, dst.view, source(operand<T>(src1)), source(operand<T>(src0)), condition.view,
                    {1, count, count}, count);
}
#endif

}  // namespace AscendC
