// The elementwise functions of the Ascend C library, computed with the C library's precision.
#pragma once

#include "opkit/glue/library_options.h"
#include "opkit/library/engine.h"
#include "opkit/vector/arithmetic.h"

// A library function takes a scratch tensor or not, and a count or the size of its source.
#define OPKIT_SCRATCH_AND_SITE const LocalTensor<uint8_t>&space, OPKIT_SITE
#define OPKIT_COUNT_AND_SITE uint32_t count, OPKIT_SITE
#define OPKIT_SCRATCH_AND_COUNT const LocalTensor<uint8_t>&space, OPKIT_COUNT_AND_SITE
#define OPKIT_LIBRARY_FORMS(define, ...)                                    \
    define(OPKIT_SCRATCH_AND_COUNT, &space.view, count, __VA_ARGS__)        \
    define(OPKIT_SCRATCH_AND_SITE, &space.view, src.GetSize(), __VA_ARGS__) \
    define(OPKIT_COUNT_AND_SITE, nullptr, count, __VA_ARGS__)               \
    define(OPKIT_SITE, nullptr, src.GetSize(), __VA_ARGS__)

// Others have their scratch tensor among their parameters, or not.
#define OPKIT_NO_SCRATCH
#define OPKIT_SCRATCH_PARAMETER const LocalTensor<uint8_t>&space,
#define OPKIT_SCRATCH_FORMS(define, ...)           \
    define(OPKIT_NO_SCRATCH, nullptr, __VA_ARGS__) \
    define(OPKIT_SCRATCH_PARAMETER, &space.view, __VA_ARGS__)

namespace opkit::kernel {

template <class T> Source source(const AscendC::LocalTensor<T>& tensor) { return {&tensor.view, nullptr}; }
template <class T> Source source(const T& scalar) { return {nullptr, &scalar}; }

// A tensor of T as it is, or any scalar as a T.
template <class T> const AscendC::LocalTensor<T>& operand(const AscendC::LocalTensor<T>& tensor) { return tensor; }
template <class T, class Number> T operand(const Number& scalar) { return static_cast<T>(scalar); }

}  // namespace opkit::kernel

namespace AscendC {

#define OPKIT_FUNCTION_FORM(parameters, space, count, name, op, set, Option)                                          \
    template <class T, bool option = false, Option...>                                                                \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, parameters) {                                     \
        using namespace opkit::kernel;                                                                                \
        OPKIT_REQUIRE(name, T, set);                                                                                  \
        library({#name, site, space, option}, functions::op, opkit::scratch::name, dst.view, {&src.view}, {}, count); \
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
#define OPKIT_FUNCTION2_FORM(parameters, space, count, name, op, set, First, first, Second, second)                 \
    template <class T, bool = false, const auto&...>                                                                \
    void name(const LocalTensor<T>& dst, const First& first, const Second& second, parameters) {                    \
        using namespace opkit::kernel;                                                                              \
        OPKIT_REQUIRE(name, T, set);                                                                                \
        library({#name, site, space}, functions::op, opkit::scratch::name, dst.view, source(first), source(second), \
                count);                                                                                             \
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

#define OPKIT_CLAMP(space_parameter, space, name, op)                                                              \
    template <class T, bool = false>                                                                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, space_parameter const T limit,                 \
              OPKIT_COUNT_AND_SITE) {                                                                              \
        using namespace opkit::kernel;                                                                             \
        OPKIT_REQUIRE(name, T, floats);                                                                            \
        library({#name, site, space}, operations::op, opkit::scratch::Clamp, dst.view, source(src), source(limit), \
                count);                                                                                            \
    }
OPKIT_SCRATCH_FORMS(OPKIT_CLAMP, ClampMax, Min)
OPKIT_SCRATCH_FORMS(OPKIT_CLAMP, ClampMin, Max)

template <class T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, const T beta, OPKIT_SITE) {
    using namespace opkit::kernel;
    OPKIT_REQUIRE(Swish, T, floats);
    library({"Swish", site}, functions::Swish, opkit::scratch::Swish, dst.view, source(src), source(beta), count);
}

#define OPKIT_SWIGLU(parameters, space, count, name)                                                               \
    template <class T, bool = false>                                                                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gate, float beta,        \
              parameters) {                                                                                        \
        using namespace opkit::kernel;                                                                             \
        OPKIT_REQUIRE(name, T, floats);                                                                            \
        Operation function = functions::SwiGlu;                                                                    \
        function.parameter = beta;                                                                                 \
        library({#name, site, space}, function, opkit::scratch::name, dst.view, source(src), source(gate), count); \
    }
OPKIT_LIBRARY_FORMS(OPKIT_SWIGLU, SwiGLU)

template <class T, uint8_t taylorTerms, bool reuses = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKIT_SCRATCH_AND_COUNT) {
    using namespace opkit::kernel;
    OPKIT_REQUIRE(Exp, T, floats);
    const auto need = taylorTerms > 0 ? opkit::scratch::Exp : opkit::scratch::nothing;
    library({"Exp", site, &space.view, reuses}, operations::Exp, need, dst.view, source(src), {}, count);
}

// With two template arguments, 0 and 1 terms reach the instruction of the same name, whose option is a bool.
template <class T, uint8_t taylorTerms, bool reuses = false, std::enable_if_t<(taylorTerms > 1), int> = 0>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKIT_COUNT_AND_SITE) {
    using namespace opkit::kernel;
    OPKIT_REQUIRE(Exp, T, floats);
    library({"Exp", site, nullptr, reuses}, operations::Exp, opkit::scratch::Exp, dst.view, source(src), {}, count);
}

template <class T, class U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U scalar, OPKIT_SCRATCH_AND_COUNT) {
    using namespace opkit::kernel;
    OPKIT_REQUIRE(Axpy, T, floats);
    const auto need = sizeof(T) == sizeof(U) ? opkit::scratch::Axpy : opkit::scratch::nothing;
    library({"Axpy", site, &space.view}, operations::MulAddDst, need, dst.view, source(src), source(scalar), count);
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

#define OPKIT_SIN_COS(space_parameter, space, name)                                                  \
    template <const auto&..., class T>                                                               \
    void name(const LocalTensor<T>& sines, const LocalTensor<T>& cosines, const LocalTensor<T>& src, \
              space_parameter OPKIT_COUNT_AND_SITE) {                                                \
        Sin(sines, src, count, site);                                                                \
        Cos(cosines, src, count, site);                                                              \
    }
OPKIT_SCRATCH_FORMS(OPKIT_SIN_COS, SinCos)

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
