// Elementwise vector instructions, casts and the mask register.
#pragma once

#include "opkit/language/traits.h"
#include "opkit/machine/tensor.h"

#if OPKIT_ARCH_VECTOR_REGISTERS
#include "opkit/language/algorithms.h"
#endif

// The two ways to say which elements an instruction covers: the parameters, then the Extent that they make.
#define OPKIT_COUNT int32_t count, OPKIT_SITE
#define OPKIT_COUNT_EXTENT opkit::kernel::Extent(count, isSetMask)
#define OPKIT_REPEATS(Strides) opkit::kernel::Mask mask, int64_t repeats, const Strides &strides, OPKIT_SITE
#define OPKIT_REPEATS_EXTENT opkit::kernel::Extent(isSetMask, mask, repeats, strides)
#define OPKIT_BOTH_FORMS(define, Strides, ...)           \
    define(OPKIT_COUNT, OPKIT_COUNT_EXTENT, __VA_ARGS__) \
    define(OPKIT_REPEATS(Strides), OPKIT_REPEATS_EXTENT, __VA_ARGS__)

namespace AscendC {

inline void SetMaskCount() { opkit::kernel::set_mask_mode(MaskMode::COUNTER); }
inline void SetMaskNorm() { opkit::kernel::set_mask_mode(MaskMode::NORMAL); }

template <class T, MaskMode = MaskMode::NORMAL> void SetVectorMask(uint64_t high, uint64_t low) {
    const uint64_t words[] = {low, high};
    opkit::kernel::set_mask(words);
}

template <class T, MaskMode mode = MaskMode::NORMAL> void SetVectorMask(int32_t length) {
    if constexpr (mode == MaskMode::COUNTER)
        SetVectorMask<T>(0, length);
    else
        opkit::kernel::set_mask(length);
}

inline void ResetMask() { SetVectorMask<half>(~uint64_t{0}, ~uint64_t{0}); }

#define OPKIT_UNARY_FORM(parameters, extent, name, op, set)                                                          \
    template <class T, bool isSetMask = true>                                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, parameters) {                                    \
        OPKIT_REQUIRE(name, T, set);                                                                                 \
        opkit::kernel::elementwise({#name, site}, opkit::kernel::operations::op, dst.view, {&src.view}, {}, extent); \
    }
#define OPKIT_UNARY(...) OPKIT_BOTH_FORMS(OPKIT_UNARY_FORM, UnaryRepeatParams, __VA_ARGS__)
OPKIT_UNARY(Abs, Abs, absolute)
OPKIT_UNARY(Exp, Exp, floats)
OPKIT_UNARY(Ln, Ln, floats)
OPKIT_UNARY(Sqrt, Sqrt, floats)
OPKIT_UNARY(Rsqrt, Rsqrt, floats)
OPKIT_UNARY(Reciprocal, Reciprocal, floats)
OPKIT_UNARY(Relu, Relu, relu)
OPKIT_UNARY(Not, Not, invert)

#define OPKIT_BINARY_FORM(parameters, extent, name, op, set)                                                           \
    template <class T, bool isSetMask = true>                                                                          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, parameters) {         \
        OPKIT_REQUIRE(name, T, set);                                                                                   \
        opkit::kernel::elementwise({#name, site}, opkit::kernel::operations::op, dst.view, {&src0.view}, {&src1.view}, \
                                   extent);                                                                            \
    }
#define OPKIT_BINARY(...) OPKIT_BOTH_FORMS(OPKIT_BINARY_FORM, BinaryRepeatParams, __VA_ARGS__)
OPKIT_BINARY(Add, Add, add)
OPKIT_BINARY(Sub, Sub, add)
OPKIT_BINARY(Mul, Mul, multiply)
OPKIT_BINARY(Div, Div, divide)
OPKIT_BINARY(Max, Max, add)
OPKIT_BINARY(Min, Min, add)
OPKIT_BINARY(AddRelu, AddRelu, add_relu)
OPKIT_BINARY(SubRelu, SubRelu, add_relu)
OPKIT_BINARY(FusedMulAdd, DstMulAdd, multiply_add)
OPKIT_BINARY(MulAddRelu, DstMulAddRelu, multiply_add)
OPKIT_BINARY(FusedMulAddRelu, DstMulAddRelu, multiply_add)

#define OPKIT_BITWISE(name)                                                                                     \
    OPKIT_BINARY_FORM(OPKIT_REPEATS(BinaryRepeatParams), OPKIT_REPEATS_EXTENT, name, name, bitwise)             \
    template <class T>                                                                                          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, OPKIT_COUNT) { \
        using namespace opkit::kernel;                                                                          \
        OPKIT_REQUIRE(name, T, bitwise_count);                                                                  \
        if constexpr ((support::bitwise & types<T>) == 0) {                                                     \
            bitwise_as_16_bits({#name, site}, operations::name, dst.view, src0.view, src1.view, count);         \
        } else {                                                                                                \
            elementwise({#name, site}, operations::name, dst.view, {&src0.view}, {&src1.view}, Extent(count));  \
        }                                                                                                       \
    }
OPKIT_BITWISE(And)
OPKIT_BITWISE(Or)

#define OPKIT_SCALAR_FORM(parameters, extent, name, op, set)                                                \
    template <class T, bool isSetMask = true>                                                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const opkit::kernel::Scalar<T>& scalar, \
              parameters) {                                                                                 \
        OPKIT_REQUIRE(name, T, set);                                                                        \
        opkit::kernel::elementwise({#name, site}, opkit::kernel::operations::op, dst.view, {&src.view},     \
                                   {nullptr, &scalar}, extent);                                             \
    }
#define OPKIT_SCALAR(...) OPKIT_BOTH_FORMS(OPKIT_SCALAR_FORM, UnaryRepeatParams, __VA_ARGS__)
OPKIT_SCALAR(Adds, Add, add_scalar)
OPKIT_SCALAR(Muls, Mul, multiply_scalar)
OPKIT_SCALAR(Maxs, Max, add)
OPKIT_SCALAR(Mins, Min, add)
OPKIT_SCALAR(LeakyRelu, LeakyRelu, floats)
OPKIT_SCALAR(ShiftLeft, ShiftLeft, shift)
OPKIT_SCALAR(ShiftRight, ShiftRight, shift)

template <class T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const opkit::kernel::Scalar<T>& scalar,
                opkit::kernel::Mask mask, int64_t repeats, const UnaryRepeatParams& strides, bool round, OPKIT_SITE) {
    namespace operations = opkit::kernel::operations;
    OPKIT_REQUIRE(ShiftRight, T, shift);
    opkit::kernel::elementwise({"ShiftRight", site},
                               round && std::is_signed_v<T> ? operations::ShiftRightRounded : operations::ShiftRight,
                               dst.view, {&src.view}, {nullptr, &scalar}, OPKIT_REPEATS_EXTENT);
}

// Instructions whose destination type T may differ from the source type U, in the pairs that `allowed` admits.
#define OPKIT_MIXED_FORM(parameters, extent, name, op, Second, second, allowed)                                  \
    template <class T, class U, bool isSetMask = true>                                                           \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const Second& src1, parameters) {           \
        using namespace opkit::kernel::support;                                                                  \
        constexpr opkit::kernel::Types to = opkit::kernel::types<T>, from = opkit::kernel::types<U>;             \
        static_assert(allowed,                                                                                   \
                      "opkit: " #name " does not take these dtypes on architecture " OPKIT_TEXT(__NPU_ARCH__));  \
        opkit::kernel::elementwise({#name, site}, opkit::kernel::operations::op, dst.view, {&src0.view}, second, \
                                   extent);                                                                      \
    }
#define OPKIT_MIXED(name, op, allowed) \
    OPKIT_BOTH_FORMS(OPKIT_MIXED_FORM, BinaryRepeatParams, name, op, LocalTensor<U>, {&src1.view}, allowed)
#define OPKIT_ACCUMULATES (to == from && (to & multiply_add)) || (to == f32 && from == f16)
#define OPKIT_NARROWS (to == i8 && (from & (f16 | i16))) || (to == f16 && from == f32)
OPKIT_MIXED(MulAddDst, MulAddDst, OPKIT_ACCUMULATES)
OPKIT_MIXED(AddReluCast, AddRelu, OPKIT_NARROWS)
OPKIT_MIXED(SubReluCast, SubRelu, OPKIT_NARROWS)
OPKIT_MIXED(MulCast, Mul, (to & int8s) && from == f16)
OPKIT_BOTH_FORMS(OPKIT_MIXED_FORM, UnaryRepeatParams, Axpy, MulAddDst, opkit::kernel::Scalar<U>,
                 (opkit::kernel::Source{nullptr, &src1}), OPKIT_ACCUMULATES)

#if OPKIT_ARCH_VECTOR_REGISTERS
#define OPKIT_SCALAR_FIRST_FORM(parameters, extent, name, op, set)                                             \
    template <class T, bool isSetMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const opkit::kernel::Scalar<T>& scalar, const LocalTensor<T>& src,    \
              parameters) {                                                                                    \
        OPKIT_REQUIRE(name, T, set);                                                                           \
        opkit::kernel::elementwise({#name, site}, opkit::kernel::operations::op, dst.view, {nullptr, &scalar}, \
                                   {&src.view}, extent);                                                       \
    }
#define OPKIT_SCALAR_FIRST(...) OPKIT_BOTH_FORMS(OPKIT_SCALAR_FIRST_FORM, UnaryRepeatParams, __VA_ARGS__)
OPKIT_UNARY(Neg, Neg, absolute)
OPKIT_BINARY(AbsSub, AbsSub, floats)
OPKIT_BINARY(ExpSub, ExpSub, floats)
OPKIT_BINARY(Prelu, LeakyRelu, floats)
OPKIT_BINARY(ShiftLeft, ShiftLeft, shift)
OPKIT_BINARY(ShiftRight, ShiftRight, shift)
OPKIT_SCALAR(Subs, Sub, add_scalar)
OPKIT_SCALAR(Divs, Div, divide)
OPKIT_SCALAR(Ands, And, bitwise)
OPKIT_SCALAR(Ors, Or, bitwise)
OPKIT_SCALAR_FIRST(Adds, Add, add_scalar)
OPKIT_SCALAR_FIRST(Subs, Sub, add_scalar)
OPKIT_SCALAR_FIRST(Muls, Mul, multiply_scalar)
OPKIT_SCALAR_FIRST(Divs, Div, divide)
OPKIT_SCALAR_FIRST(Maxs, Max, add)
OPKIT_SCALAR_FIRST(Mins, Min, add)

#define OPKIT_CONFIGURED(name)                                            \
    opkit::kernel::Operation operation = opkit::kernel::operations::name; \
    operation.flushes = !opkit::kernel::keeps_subnormals(config.algo)
#define OPKIT_CONFIGURED_UNARY(name)                                                                                   \
    template <class T, const name##Config& config>                                                                     \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKIT_COUNT) {                                     \
        OPKIT_REQUIRE(name, T, floats);                                                                                \
        OPKIT_CONFIGURED(name);                                                                                        \
        opkit::kernel::elementwise({#name, site}, operation, dst.view, {&src.view}, {}, opkit::kernel::Extent(count)); \
    }
OPKIT_CONFIGURED_UNARY(Exp)
OPKIT_CONFIGURED_UNARY(Ln)
OPKIT_CONFIGURED_UNARY(Sqrt)
OPKIT_CONFIGURED_UNARY(Rsqrt)
OPKIT_CONFIGURED_UNARY(Reciprocal)

template <class T, const DivConfig& config>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, OPKIT_COUNT) {
    OPKIT_REQUIRE(Div, T, divide);
    OPKIT_CONFIGURED(Div);
    opkit::kernel::elementwise({"Div", site}, operation, dst.view, {&src0.view}, {&src1.view},
                               opkit::kernel::Extent(count));
}

template <class T, RoundMode mode> void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKIT_COUNT) {
    OPKIT_REQUIRE(Truncate, T, classify);
    opkit::kernel::cast({"Truncate", site}, dst.view, src.view, mode, opkit::kernel::support::cast_modes<float, float>,
                        opkit::kernel::Extent(count));
}
#endif

// Instructions that have no source tensor take their two strides as numbers.
#define OPKIT_FILL_FORMS(define)            \
    define(OPKIT_COUNT, OPKIT_COUNT_EXTENT) \
    define(OPKIT_FILL_REPEATS, opkit::kernel::Extent(isSetMask, mask, repeats, opkit::kernel::Stride{block, repeat}))
#define OPKIT_FILL_REPEATS opkit::kernel::Mask mask, int64_t repeats, uint16_t block, uint8_t repeat, OPKIT_SITE

#define OPKIT_DUPLICATE(parameters, extent)                                                                            \
    template <class T, bool isSetMask = true>                                                                          \
    void Duplicate(const LocalTensor<T>& dst, const opkit::kernel::Scalar<T>& scalar, parameters) {                    \
        OPKIT_REQUIRE(Duplicate, T, move);                                                                             \
        opkit::kernel::elementwise({"Duplicate", site}, opkit::kernel::operations::Copy, dst.view, {nullptr, &scalar}, \
                                   {}, extent);                                                                        \
    }
OPKIT_FILL_FORMS(OPKIT_DUPLICATE)

#if OPKIT_ARCH_VECTOR_REGISTERS
template <class T>
void Duplicate(const LocalTensor<Complex<T>>& dst, const opkit::kernel::Scalar<Complex<T>>& scalar, OPKIT_COUNT) {
    using Bits = std::conditional_t<sizeof(T) == 2, uint32_t, uint64_t>;
    Duplicate(dst.template ReinterpretCast<Bits>(), __builtin_bit_cast(Bits, scalar), count, site);
}

// Of the first element of `src`.
template <class T> void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKIT_COUNT) {
    opkit::kernel::repeat_first({"Duplicate", site}, dst.view, src.view, count);
}
#endif

// An internal function of CANN's headers, which some operators call with a raw pointer.
template <class T> void DuplicateImpl(T* dst, const T& scalar, OPKIT_COUNT) {
    Duplicate(opkit::kernel::local_at(dst), scalar, count, site);
}

#define OPKIT_CREATE_INDEX(parameters, extent)                                              \
    template <class T, bool isSetMask = true>                                               \
    void CreateVecIndex(const LocalTensor<T>& dst, const T& first, parameters) {            \
        OPKIT_REQUIRE(CreateVecIndex, T, sequence);                                         \
        const T step = 1;                                                                   \
        opkit::kernel::sequence({"CreateVecIndex", site}, dst.view, &first, &step, extent); \
    }
OPKIT_FILL_FORMS(OPKIT_CREATE_INDEX)

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKIT_REPEATS(CopyRepeatParams)) {
    OPKIT_REQUIRE(Copy, T, move);
    opkit::kernel::copy_repeats({"Copy", site}, dst.view, src.view,
                                {isSetMask,
                                 mask,
                                 repeats,
                                 {strides.dstStride, strides.dstRepeatSize},
                                 {strides.srcStride, strides.srcRepeatSize}});
}
#if OPKIT_ARCH_VECTOR_REGISTERS
OPKIT_UNARY_FORM(OPKIT_COUNT, OPKIT_COUNT_EXTENT, Copy, Copy, logical)
#endif

#define OPKIT_CAST_MODES opkit::kernel::support::cast_modes<U, T>
#define OPKIT_CAST_MESSAGE "Cast does not convert between these dtypes"
#define OPKIT_CAST(parameters, extent, name)                                                                        \
    template <class T, class U, bool isSetMask = true, OPKIT_IF(OPKIT_CAST_MODES || !OPKIT_ARCH_COMPILES_ANY_CAST)> \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, parameters) {                   \
        static_assert(OPKIT_CAST_MODES != 0,                                                                        \
                      "opkit: " OPKIT_CAST_MESSAGE " on architecture " OPKIT_TEXT(__NPU_ARCH__));                   \
        opkit::kernel::cast({#name, site}, dst.view, src.view, mode, OPKIT_CAST_MODES, extent);                     \
    }                                                                                                               \
    template <class T, class U, bool = true, OPKIT_IF(!OPKIT_CAST_MODES && OPKIT_ARCH_COMPILES_ANY_CAST)>           \
    OPKIT_LACKING(OPKIT_CAST_MESSAGE)                                                                               \
    void name(const LocalTensor<T>&, const LocalTensor<U>&, RoundMode, parameters);
// On regbase units, tiling keys that are never chosen hold casts that the unit lacks.
#define OPKIT_ANY_CAST(parameters, extent, name)                                                  \
    template <class T, class U, bool isSetMask = true>                                            \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, parameters) { \
        opkit::kernel::cast({#name, site}, dst.view, src.view, mode, OPKIT_CAST_MODES, extent);   \
    }
#if OPKIT_ARCH_REGBASE
OPKIT_BOTH_FORMS(OPKIT_ANY_CAST, UnaryRepeatParams, Cast)
#else
OPKIT_BOTH_FORMS(OPKIT_CAST, UnaryRepeatParams, Cast)
#endif

inline void SetDeqScale(half scale) { opkit::kernel::set_dequantize_scale(scale); }

struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * 8; }
    static constexpr int32_t GetC0Size() { return 32; }
    static constexpr int32_t GetC0Count(int32_t element_bytes) { return 32 / element_bytes; }
    static constexpr int32_t GetDefaultBlockNum() { return 8; }
    static int64_t GetRsvdCnt() { return opkit::kernel::last_gathered(); }
    static void ResetMask() { AscendC::ResetMask(); }
    static void SetOverflow(uint64_t keeps_infinity) { opkit::kernel::set_saturation(keeps_infinity != 1); }
    template <class T = void> static void SetMaskCount() { AscendC::SetMaskCount(); }
    template <class T = void> static void SetMaskNorm() { AscendC::SetMaskNorm(); }

    template <class T, bool isSetMask = true, class... Words> static void SetMask(Words... words) {
        if constexpr (isSetMask) SetVectorMask<T>(words...);
    }
};

}  // namespace AscendC

inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }
