// Instructions from registers to registers.
#pragma once

#include "opkit/reg/masks.h"

#define OPKIT_MODE MaskMergeMode mode = MaskMergeMode::ZEROING
#define OPKIT_MERGES (mode == MaskMergeMode::MERGING)
#define OPKIT_REQUIRE_MODE(name, can_merge) \
    static_assert(can_merge || !OPKIT_MERGES, "opkit: Reg::" #name " has no mode MERGING")

namespace opkit::kernel {

// `mode` is a MaskMergeMode, or points to a struct with an algorithm.
template <auto mode> constexpr bool flushes_subnormals() {
    if constexpr (std::is_pointer_v<decltype(mode)>) {
        using Algorithm = decltype(mode->algo);
        if constexpr (std::is_same_v<Algorithm, AscendC::SqrtAlgo>) {
            if (mode->precisionMode || mode->algo == Algorithm::FAST_INVERSE) return false;
        }
        return !keeps_subnormals(mode->algo);
    } else {
        static_assert(mode != AscendC::Reg::MaskMergeMode::MERGING, "opkit: this Reg function has no mode MERGING");
        return true;
    }
}

// The small floats take the first byte of whatever they are given.
template <class T, class Given> T as_element(const Given& value) {
    if constexpr (sizeof(T) == 1 && !std::is_integral_v<T>)
        return reinterpret_cast<const T&>(value);
    else
        return static_cast<T>(value);
}

}  // namespace opkit::kernel

namespace AscendC::Reg {

#define OPKIT_REG_UNARY(name, set)                                                                        \
    template <class T = DefaultType, OPKIT_MODE, class U> void name(U& dst, U& src, MaskReg& mask) {      \
        OPKIT_REG_REQUIRE(name, T, U, set);                                                               \
        OPKIT_REQUIRE_MODE(name, false);                                                                  \
        opkit::kernel::compute({opkit::kernel::operations::name}, OPKIT_REGISTER(dst), &src, &src, mask); \
    }
OPKIT_REG_UNARY(Abs, negate)
OPKIT_REG_UNARY(Neg, negate)
OPKIT_REG_UNARY(Relu, relu)
OPKIT_REG_UNARY(Not, invert)

template <class T = DefaultType, class From = DefaultType, OPKIT_MODE, class U, class V, OPKIT_IF(V::is_complex)>
void Abs(U& dst, V& src, MaskReg& mask) {
    opkit::kernel::magnitudes(OPKIT_REGISTER(dst), OPKIT_REGISTER(src), mask);
}

#define OPKIT_REG_FUNCTION(name, op)                                                                               \
    template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U>                                  \
    void name(U& dst, U& src, MaskReg& mask) {                                                                     \
        OPKIT_REG_REQUIRE(name, T, U, floats);                                                                     \
        constexpr bool flushes = opkit::kernel::flushes_subnormals<mode>();                                        \
        opkit::kernel::compute({opkit::kernel::op, false, false, flushes}, OPKIT_REGISTER(dst), &src, &src, mask); \
    }
OPKIT_REG_FUNCTION(Exp, operations::Exp)
OPKIT_REG_FUNCTION(Sqrt, operations::Sqrt)
OPKIT_REG_FUNCTION(Ln, operations::Ln)
OPKIT_REG_FUNCTION(Log, operations::Ln)
OPKIT_REG_FUNCTION(Log2, fused::Log2)
OPKIT_REG_FUNCTION(Log10, fused::Log10)

template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U>
void Div(U& dst, U& src0, U& src1, MaskReg& mask) {
    OPKIT_REG_REQUIRE(Div, T, U, divide);
    constexpr bool flushes = opkit::kernel::flushes_subnormals<mode>();
    opkit::kernel::compute({opkit::kernel::operations::Div, false, false, flushes}, OPKIT_REGISTER(dst), &src0, &src1,
                           mask);
}

#define OPKIT_REG_BINARY(name, op, set, can_merge)                                                             \
    template <class T = DefaultType, OPKIT_MODE, class U> void name(U& dst, U& src0, U& src1, MaskReg& mask) { \
        OPKIT_REG_REQUIRE(name, T, U, set);                                                                    \
        OPKIT_REQUIRE_MODE(name, can_merge);                                                                   \
        opkit::kernel::compute({opkit::kernel::op, OPKIT_MERGES}, OPKIT_REGISTER(dst), &src0, &src1, mask);    \
    }
OPKIT_REG_BINARY(Add, operations::Add, numbers, true)
OPKIT_REG_BINARY(Sub, operations::Sub, numbers, false)
OPKIT_REG_BINARY(Mul, operations::Mul, multiply, false)
OPKIT_REG_BINARY(Max, operations::Max, reals, true)
OPKIT_REG_BINARY(Min, operations::Min, reals, true)
OPKIT_REG_BINARY(And, operations::And, bitwise, false)
OPKIT_REG_BINARY(Or, operations::Or, bitwise, false)
OPKIT_REG_BINARY(Xor, operations::Xor, bitwise, false)
OPKIT_REG_BINARY(Prelu, operations::LeakyRelu, floats, false)
OPKIT_TWO_NAMES(OPKIT_REG_BINARY, AbsSub, FusedAbsSub, operations::AbsSub, distance, false)
OPKIT_TWO_NAMES(OPKIT_REG_BINARY, MulAddDst, Mula, fused::MulAddDst, multiply_add, false)
OPKIT_TWO_NAMES(OPKIT_REG_BINARY, MulDstAdd, FusedMulDstAdd, fused::MulDstAdd, all_floats, false)

#define OPKIT_REG_SCALAR(name, op, set)                                                                    \
    template <class T = DefaultType, class Scalar, OPKIT_MODE, class U>                                    \
    void name(U& dst, U& src, Scalar scalar, MaskReg& mask) {                                              \
        OPKIT_REG_REQUIRE(name, T, U, set);                                                                \
        OPKIT_REQUIRE_MODE(name, false);                                                                   \
        const auto value = static_cast<OPKIT_ELEMENT(U)>(scalar);                                          \
        opkit::kernel::compute({opkit::kernel::op, false, true}, OPKIT_REGISTER(dst), &src, &value, mask); \
    }
OPKIT_REG_SCALAR(Adds, operations::Add, numbers)
OPKIT_REG_SCALAR(Muls, operations::Mul, divide)
OPKIT_REG_SCALAR(Maxs, operations::Max, reals)
OPKIT_REG_SCALAR(Mins, operations::Min, reals)
OPKIT_REG_SCALAR(LeakyRelu, operations::LeakyRelu, floats)
OPKIT_REG_SCALAR(Axpy, fused::MulAddDst, axpy)

#define OPKIT_REG_SHIFT(name)                                                                                   \
    template <class T = DefaultType, class Count = DefaultType, OPKIT_MODE, class U, class V>                   \
    void name(U& dst, U& src, V& counts, MaskReg& mask) {                                                       \
        OPKIT_REG_REQUIRE(name, T, U, integers);                                                                \
        static_assert(U::size == V::size, "opkit: Reg::" #name " takes counts as wide as its elements");        \
        opkit::kernel::shift(opkit::kernel::operations::name, OPKIT_REGISTER(dst), &src, &counts, 0, mask);     \
    }                                                                                                           \
    template <class T = DefaultType, class Count, OPKIT_MODE, class U>                                          \
    void name##s(U& dst, U& src, Count count, MaskReg& mask) {                                                  \
        OPKIT_REG_REQUIRE(name##s, T, U, integers);                                                             \
        opkit::kernel::shift(opkit::kernel::operations::name, OPKIT_REGISTER(dst), &src, nullptr, count, mask); \
    }
OPKIT_REG_SHIFT(ShiftLeft)
OPKIT_REG_SHIFT(ShiftRight)

#define OPKIT_REG_CARRY_OUT(name, subtracts)                                                                       \
    template <class T = DefaultType, class U> void name(MaskReg& carry, U& dst, U& src0, U& src1, MaskReg& mask) { \
        OPKIT_REG_REQUIRE(name, T, U, int32s);                                                                     \
        opkit::kernel::add_with_carry(carry, &dst, &src0, &src1, subtracts, nullptr, mask);                        \
    }
#define OPKIT_REG_CARRY_IN(name, subtracts)                                                   \
    template <class T = DefaultType, class U>                                                 \
    void name(MaskReg& carry, U& dst, U& src0, U& src1, MaskReg& carry_in, MaskReg& mask) {   \
        OPKIT_REG_REQUIRE(name, T, U, int32s);                                                \
        opkit::kernel::add_with_carry(carry, &dst, &src0, &src1, subtracts, &carry_in, mask); \
    }
OPKIT_TWO_NAMES(OPKIT_REG_CARRY_OUT, Add, AddCarryOut, false)
OPKIT_TWO_NAMES(OPKIT_REG_CARRY_OUT, Sub, SubCarryOut, true)
OPKIT_TWO_NAMES(OPKIT_REG_CARRY_IN, AddC, AddCarryOuts, false)
OPKIT_TWO_NAMES(OPKIT_REG_CARRY_IN, SubC, SubCarryOuts, true)

template <class T = DefaultType, class U> void Mull(U& low, U& high, U& src0, U& src1, MaskReg& mask) {
    OPKIT_REG_REQUIRE(Mull, T, U, int32s);
    opkit::kernel::multiply_wide(OPKIT_REGISTER(low), &high, &src0, &src1, mask);
}

// Casts

template <class T = DefaultType, class From = DefaultType, const CastTrait& trait = castTrait, class U, class V>
void Cast(U& dst, V& src, MaskReg& mask) {
    OPKIT_REG_STATED(Cast, T, U);
    OPKIT_REG_STATED(Cast, From, V);
    static_assert(opkit::kernel::support::register_cast<OPKIT_ELEMENT(V), OPKIT_ELEMENT(U)>,
                  "opkit: Reg::Cast does not convert between these dtypes");
    static_assert(U::size == V::size || U::REG_NUM != V::REG_NUM || trait.layoutMode != RegLayout::UNKNOWN,
                  "opkit: Reg::Cast needs a RegLayout between dtypes of different widths");
    // GCC may not emit a static member of a template that is named only as a template argument.
    constexpr CastTrait copy = trait;
    opkit::kernel::cast_lanes(OPKIT_REGISTER(dst), OPKIT_REGISTER(src), copy, mask);
}

template <class T = DefaultType, RoundMode rounding = RoundMode::CAST_NONE, OPKIT_MODE, class U>
void Truncate(U& dst, U& src, MaskReg& mask) {
    OPKIT_REG_REQUIRE(Truncate, T, U, all_floats);
    opkit::kernel::cast_lanes(OPKIT_REGISTER(dst), OPKIT_REGISTER(src), {{}, {}, mode, rounding}, mask);
}

#define OPKIT_REG_EXP_SUB(name, ...)                                                                           \
    template <class T = DefaultType, class From = DefaultType, RegLayout layout = RegLayout::ZERO, OPKIT_MODE, \
              class U, class V>                                                                                \
    void name(U& dst, V& src0, V& src1, MaskReg& mask) {                                                       \
        OPKIT_REG_REQUIRE(name, From, V, floats);                                                              \
        opkit::kernel::exp_of_difference(OPKIT_REGISTER(dst), OPKIT_REGISTER(src0), &src1, layout, mask);      \
    }
OPKIT_TWO_NAMES(OPKIT_REG_EXP_SUB, ExpSub, FusedExpSub)

#define OPKIT_REG_MULS_CAST(name, ...)                                                                           \
    template <class T = DefaultType, class From = DefaultType, class Scalar, RegLayout layout = RegLayout::ZERO, \
              class U, class V>                                                                                  \
    void name(U& dst, V& src, Scalar scalar, MaskReg& mask) {                                                    \
        static_assert(U::size == 2 && V::size == 4, "opkit: Reg::" #name " converts float to half");             \
        opkit::kernel::scale_and_cast(OPKIT_REGISTER(dst), OPKIT_REGISTER(src), scalar, layout, mask);           \
    }
OPKIT_TWO_NAMES(OPKIT_REG_MULS_CAST, MulsCast, FusedMulsCast)

// Comparisons

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U>
void Compare(MaskReg& dst, U& src0, U& src1, MaskReg& mask) {
    OPKIT_REG_REQUIRE(Compare, T, U, reals);
    opkit::kernel::compare_lanes(dst, OPKIT_REGISTER(src0), &src1, false, mode, mask);
}

#define OPKIT_REG_COMPARES(name, ...)                                                     \
    template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U, class Scalar>   \
    void name(MaskReg& dst, U& src, Scalar scalar, MaskReg& mask) {                       \
        OPKIT_REG_REQUIRE(name, T, U, reals);                                             \
        const auto value = static_cast<OPKIT_ELEMENT(U)>(scalar);                         \
        opkit::kernel::compare_lanes(dst, OPKIT_REGISTER(src), &value, true, mode, mask); \
    }
OPKIT_TWO_NAMES(OPKIT_REG_COMPARES, Compares, CompareScalar)

// Reductions

#define OPKIT_ANY_KIND(Kind) Kind kind = Kind::SUM,
#define OPKIT_REG_REDUCE(name, head, which, group, Source)                                         \
    template <head class T = DefaultType, Source OPKIT_MODE, class U, class V>                     \
    void name(U& dst, const V& src, MaskReg mask) {                                                \
        OPKIT_REG_REQUIRE(name, DefaultType, V, reduce);                                           \
        opkit::kernel::reduce_lanes(which, OPKIT_REGISTER(dst), OPKIT_REGISTER(src), group, mask); \
    }
#define OPKIT_SOURCE_TYPE class From = DefaultType,
OPKIT_REG_REDUCE(Reduce, OPKIT_ANY_KIND(ReduceType), kind, 0, OPKIT_SOURCE_TYPE)
OPKIT_REG_REDUCE(ReduceSum, , ReduceType::SUM, 0, OPKIT_SOURCE_TYPE)
OPKIT_REG_REDUCE(ReduceMax, , ReduceType::MAX, 0, )
OPKIT_REG_REDUCE(ReduceMin, , ReduceType::MIN, 0, )
OPKIT_REG_REDUCE(ReduceDataBlock, OPKIT_ANY_KIND(ReduceType), kind, 32 / V::size, OPKIT_SOURCE_TYPE)
OPKIT_REG_REDUCE(ReduceSumWithDataBlock, , ReduceType::SUM, 32 / V::size, )
OPKIT_REG_REDUCE(ReduceMaxWithDataBlock, , ReduceType::MAX, 32 / V::size, )
OPKIT_REG_REDUCE(ReduceMinWithDataBlock, , ReduceType::MIN, 32 / V::size, )
OPKIT_REG_REDUCE(PairReduceElem, OPKIT_ANY_KIND(PairReduce), ReduceType::SUM, 2, )
OPKIT_REG_REDUCE(PairReduceSum, , ReduceType::SUM, 2, )

template <ReduceType kind, class T, MaskMergeMode mode, class U>
void ReduceDataBlock(U& dst, const U& src, MaskReg mask) {
    ReduceDataBlock<kind, T, T, mode>(dst, src, mask);
}

template <class T = DefaultType, class Count = DefaultType, HistogramsBinType bin, HistogramsType kind, class U,
          class V>
void Histograms(V& counts, U& values, MaskReg& mask) {
    static_assert(U::size == 1 && V::size == 2, "opkit: Reg::Histograms counts uint8_t in uint16_t");
    opkit::kernel::count_values(&counts, &values, 128 * static_cast<int>(bin), kind == HistogramsType::ACCUMULATE,
                                mask);
}

// Filling and moving

template <class T = DefaultType, class Scalar, class U> void Duplicate(U& dst, Scalar scalar) {
    OPKIT_REG_STATED(Duplicate, T, U);
    const auto value = opkit::kernel::as_element<OPKIT_ELEMENT(U)>(scalar);
    opkit::kernel::fill_lanes(OPKIT_REGISTER(dst), &value, nullptr, false);
}

template <class T = DefaultType, OPKIT_MODE, class Scalar, class U, OPKIT_IF(!std::is_same_v<Scalar, U>)>
void Duplicate(U& dst, Scalar scalar, MaskReg& mask) {
    OPKIT_REG_STATED(Duplicate, T, U);
    const auto value = opkit::kernel::as_element<OPKIT_ELEMENT(U)>(scalar);
    opkit::kernel::fill_lanes(OPKIT_REGISTER(dst), &value, &mask, OPKIT_MERGES);
}

template <class T = DefaultType, HighLowPart end = HighLowPart::LOWEST, OPKIT_MODE, class U>
void Duplicate(U& dst, U& src, MaskReg& mask) {
    opkit::kernel::fill_with_end(OPKIT_REGISTER(dst), &src, end == HighLowPart::HIGHEST, mask, OPKIT_MERGES);
}

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class Scalar, class U>
void Arange(U& dst, Scalar first) {
    OPKIT_REG_REQUIRE(Arange, T, U, negate);
    const auto value = static_cast<OPKIT_ELEMENT(U)>(first);
    opkit::kernel::count_from(OPKIT_REGISTER(dst), &value, order == IndexOrder::DECREASE_ORDER);
}

template <class T = DefaultType, class U> void Select(U& dst, U& src0, U& src1, MaskReg& mask) {
    OPKIT_REG_STATED(Select, T, U);
    opkit::kernel::select_lanes(OPKIT_REGISTER(dst), &src0, &src1, mask);
}

#define OPKIT_REG_MOVE(name, ...)                                                          \
    template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, class U> \
    void name(U& dst, U& src, MaskReg mask) {                                              \
        OPKIT_REG_REQUIRE(name, T, U, move);                                               \
        static_assert(OPKIT_MERGES, "opkit: Reg::" #name " has no mode ZEROING");          \
        opkit::kernel::select_lanes(OPKIT_REGISTER(dst), &src, &dst, mask);                \
    }                                                                                      \
    template <class T = DefaultType, class U> void name(U& dst, U& src) {                  \
        OPKIT_REG_REQUIRE(name, T, U, move);                                               \
        dst = src;                                                                         \
    }
OPKIT_TWO_NAMES(OPKIT_REG_MOVE, Move, Copy)

#define OPKIT_REG_INTERLEAVE(name, undoes)                                                    \
    template <class T = DefaultType, class U> void name(U& dst0, U& dst1, U& src0, U& src1) { \
        opkit::kernel::interleave_lanes(OPKIT_REGISTER(dst0), &dst1, &src0, &src1, undoes);   \
    }
OPKIT_REG_INTERLEAVE(Interleave, false)
OPKIT_REG_INTERLEAVE(DeInterleave, true)

#define OPKIT_REG_RESIZE(name, function, Wide, Narrow)                                                               \
    template <class T = DefaultType, class From = DefaultType, HighLowPart part = HighLowPart::LOWEST, class U,      \
              class V>                                                                                               \
    void name(U& dst, V& src) {                                                                                      \
        OPKIT_REG_REQUIRE(name, T, U, integers);                                                                     \
        static_assert(Wide::size == 2 * Narrow::size, "opkit: Reg::" #name " changes the width by a factor of two"); \
        opkit::kernel::function(OPKIT_REGISTER(dst), OPKIT_REGISTER(src), part == HighLowPart::HIGHEST);             \
    }
OPKIT_REG_RESIZE(Pack, pack_lanes, V, U)
OPKIT_REG_RESIZE(UnPack, unpack_lanes, U, V)

template <class T = DefaultType, class Index = DefaultType, class U, class V> void Gather(U& dst, U& src, V& indexes) {
    static_assert(U::size == V::size && U::size < 8, "opkit: Reg::Gather takes indexes as wide as its elements");
    opkit::kernel::permute_lanes(OPKIT_REGISTER(dst), &src, OPKIT_REGISTER(indexes));
}

#define OPKIT_REG_SQUEEZE(name, ...)                                                                          \
    template <class T = DefaultType, GatherMaskMode counting = GatherMaskMode::NO_STORE_REG, class U>         \
    void name(U& dst, U& src, MaskReg& mask) {                                                                \
        OPKIT_REG_REQUIRE(name, T, U, squeeze);                                                               \
        opkit::kernel::squeeze_lanes(OPKIT_REGISTER(dst), &src, mask, counting == GatherMaskMode::STORE_REG); \
    }
OPKIT_TWO_NAMES(OPKIT_REG_SQUEEZE, Squeeze, GatherMask)

#define OPKIT_REG_UNSQUEEZE(name, ...)                                           \
    template <class T = DefaultType, class U> void name(U& dst, MaskReg& mask) { \
        OPKIT_REG_REQUIRE(name, T, U, narrow_integers);                          \
        opkit::kernel::count_earlier_lanes(OPKIT_REGISTER(dst), mask);           \
    }
OPKIT_TWO_NAMES(OPKIT_REG_UNSQUEEZE, Unsqueeze, PrefixSum)

}  // namespace AscendC::Reg
