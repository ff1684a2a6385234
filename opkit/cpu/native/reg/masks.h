// Making masks, and computing with them.
#pragma once

#include "opkit/reg/registers.h"

// Two registers halve only those elements that they can hold.
#define OPKIT_MASK_STEP (sizeof(T) == 8 || RegTensor<T>::is_complex ? sizeof(T) / trait.REG_NUM : sizeof(T))

namespace AscendC::Reg {

template <class T, const RegTrait& trait = RegTraitNumOne> MaskReg UpdateMask(uint32_t& count) {
    return {opkit::kernel::leading_lanes(count, OPKIT_MASK_STEP)};
}

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
MaskReg CreateMask() {
    return {opkit::kernel::lane_pattern(pattern, OPKIT_MASK_STEP)};
}

template <class T> MaskReg MoveMask() { return {opkit::kernel::vector_mask(sizeof(T))}; }

template <class T = DefaultType, int16_t offset, class U> void MaskGenWithRegTensor(MaskReg& dst, U& src) {
    static_assert((U::size == 2 || U::size == 4) && offset >= 0 && offset < 8 * U::size,
                  "opkit: Reg::MaskGenWithRegTensor takes 16 offsets with 16-bit elements, and 32 with 32-bit ones");
    dst = {opkit::kernel::spread_bits(src.reg[0].bytes + offset * sizeof dst / U::size, U::size)};
}

// Each has a second, older name.
#define OPKIT_TWO_NAMES(define, name, older, ...) \
    define(name, __VA_ARGS__)                     \
    define(older, __VA_ARGS__)

#define OPKIT_MASK_UNARY(name, logic)                                                   \
    inline void name(MaskReg& dst, MaskReg& src, MaskReg& mask) {                       \
        opkit::kernel::combine_masks(opkit::kernel::Logic::logic, dst, src, src, mask); \
    }
OPKIT_TWO_NAMES(OPKIT_MASK_UNARY, Not, MaskNot, Not)
OPKIT_TWO_NAMES(OPKIT_MASK_UNARY, Move, MaskMov, Move)
inline void Move(MaskReg& dst, MaskReg& src) { dst = src; }
inline void MaskMov(MaskReg& dst, MaskReg& src) { dst = src; }

#define OPKIT_MASK_BINARY(name, logic)                                                    \
    inline void name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) {         \
        opkit::kernel::combine_masks(opkit::kernel::Logic::logic, dst, src0, src1, mask); \
    }
OPKIT_TWO_NAMES(OPKIT_MASK_BINARY, And, MaskAnd, And)
OPKIT_TWO_NAMES(OPKIT_MASK_BINARY, Or, MaskOr, Or)
OPKIT_TWO_NAMES(OPKIT_MASK_BINARY, Xor, MaskXor, Xor)
OPKIT_TWO_NAMES(OPKIT_MASK_BINARY, Select, MaskSel, Select)

#define OPKIT_MASK_HALF(name, function)                                                       \
    template <HighLowPart part = HighLowPart::LOWEST> void name(MaskReg& dst, MaskReg& src) { \
        opkit::kernel::function(dst, src, part == HighLowPart::HIGHEST);                      \
    }
OPKIT_TWO_NAMES(OPKIT_MASK_HALF, Pack, MaskPack, pack_mask)
OPKIT_TWO_NAMES(OPKIT_MASK_HALF, UnPack, MaskUnPack, unpack_mask)

#define OPKIT_MASK_INTERLEAVE(name, undoes)                                                    \
    template <class T> void name(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1) { \
        opkit::kernel::interleave_masks(dst0, dst1, src0, src1, sizeof(T), undoes);            \
    }
OPKIT_TWO_NAMES(OPKIT_MASK_INTERLEAVE, Interleave, MaskInterleave, false)
OPKIT_TWO_NAMES(OPKIT_MASK_INTERLEAVE, DeInterleave, MaskDeInterleave, true)

}  // namespace AscendC::Reg

// The compiler's own spellings of LocalMemBar and UpdateMask.
inline constexpr struct StoresThenLoads {
} VST_VLD;
inline void mem_bar(StoresThenLoads) { opkit::kernel::order_stores_before_loads(); }
inline constexpr struct PostUpdate {
} POST_UPDATE;
inline AscendC::Reg::MaskReg plt_b8(uint32_t& count, PostUpdate) { return AscendC::Reg::UpdateMask<uint8_t>(count); }
inline AscendC::Reg::MaskReg plt_b16(uint32_t& count, PostUpdate) { return AscendC::Reg::UpdateMask<uint16_t>(count); }
inline AscendC::Reg::MaskReg plt_b32(uint32_t& count, PostUpdate) { return AscendC::Reg::UpdateMask<uint32_t>(count); }
