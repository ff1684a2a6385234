// What the Reg APIs call.
#pragma once

#include "opkit/reg/options.h"
#include "opkit/vector/engine.h"

namespace opkit::kernel {

constexpr uint32_t register_bytes = 256;

// One or two registers, and what their bytes stand for. Two hold the low and the high halves of their elements.
struct Register {
    void* data;
    Type type;  // of the parts, if it is complex
    uint8_t element_bytes, count;
    bool is_complex;
};

// A bit for each byte of a register. An element obeys that of its first byte.
struct Predicate {
    uint64_t words[4];
};

// The ragged end of a series of unaligned accesses.
struct Remainder {
    const uint8_t* block = nullptr;  // that loads have come to
    uint8_t* address = nullptr;      // of the bytes that stores have kept back
    uint32_t bytes = 0;
    Site site{"", 0};
    uint8_t kept[32];
};

// An instruction that reads or writes the Unified Buffer.
struct Transfer {
    const char* api;
    Site site;
    const void* address;
};

inline namespace reg_family {

// A vector function lasts for as long as it has registers, or a scope.
void begin_life(void* data, uint32_t bytes);
void end_life();
void enter_vector_function();
void leave_vector_function();
// A vector function works on copies of the scalars around it. This one is about to change, and is put back at its end.
void keep_scalar(void* address, uint32_t bytes);
void order_stores_before_loads();
// Of each register that is loaded next, only these leading bytes are taken as meant.
void expect_loads_of(uint32_t bytes);

// Masks. `step` is the number of bits for each element.
Predicate leading_lanes(uint32_t& count, uint32_t step);
Predicate lane_pattern(AscendC::Reg::MaskPattern pattern, uint32_t step);
Predicate spread_bits(const void* bits, uint32_t step);
Predicate vector_mask(uint32_t step);
enum class Logic : uint8_t { Move, Not, And, Or, Xor, Select };
void combine_masks(Logic logic, Predicate& dst, const Predicate& a, const Predicate& b, const Predicate& mask);
void pack_mask(Predicate& dst, Predicate src, bool is_high);
void unpack_mask(Predicate& dst, Predicate src, bool is_high);
void interleave_masks(Predicate& first, Predicate& second, Predicate a, Predicate b, uint32_t step, bool undoes);

// Loads and stores. `second` is null unless the mode takes two registers.
void load_register(Transfer from, Register dst, void* second, AscendC::Reg::LoadDist mode);
void store_register(Transfer to, Register src, const void* second, AscendC::Reg::StoreDist mode, const Predicate& mask);
void load_blocks(Transfer from, Register dst, uint32_t stride, const Predicate& mask);
void store_blocks(Transfer to, Register src, uint32_t stride, const Predicate& mask);
void load_mask(Transfer from, Predicate& dst, AscendC::Reg::MaskDist mode);
void store_mask(Transfer to, const Predicate& src, AscendC::Reg::MaskDist mode);
void gather_elements(Transfer from, uint32_t element_bytes, Register dst, Register indexes, const Predicate& mask);
void gather_blocks(Transfer from, Register dst, Register offsets, const Predicate& mask);
void scatter_elements(Transfer to, Register src, Register indexes, const Predicate& mask);

void begin_unaligned_loads(Remainder& rest, const void* address);
// Without a remainder, it needs no beginning.
void load_unaligned(Transfer from, Register dst, Remainder* rest, uint64_t step);
void store_unaligned(Transfer to, Register src, Remainder* rest, uint64_t bytes);
void store_mask_unaligned(Transfer to, const Predicate& src, uint32_t step, Remainder& rest);
// What the last Squeeze has kept, after what the register AR has counted.
void store_squeezed(Transfer to, Register src, Remainder& rest, bool advances);
void end_unaligned_stores(const char* api, Remainder& rest, Site site);
void abandon_remainder(const Remainder& rest);
uint32_t& appended_bytes();

// Arithmetic. `b` is a register like `a`, or with `is_scalar` one element.
struct Computation {
    const Operation& operation;
    bool merges = false, is_scalar = false;
    bool flushes = false;  // subnormal numbers count as zero
};
namespace fused {
extern const Operation MulAddDst, MulDstAdd, Log2, Log10;
}
void compute(const Computation& how, Register dst, const void* a, const void* b, const Predicate& mask);
void shift(const Operation& operation, Register dst, const void* src, const void* counts, int16_t count,
           const Predicate& mask);
void magnitudes(Register dst, Register src, const Predicate& mask);
void add_with_carry(Predicate& carry, void* dst, const void* a, const void* b, bool subtracts,
                    const Predicate* carry_in, const Predicate& mask);
void multiply_wide(Register low, void* high, const void* a, const void* b, const Predicate& mask);
void compare_lanes(Predicate& dst, Register a, const void* b, bool is_scalar, AscendC::CMPMODE mode,
                   const Predicate& mask);
// `group` is the number of elements that give one result; 0 for all.
void reduce_lanes(AscendC::ReduceType kind, Register dst, Register src, uint32_t group, const Predicate& mask);
void count_values(void* counts, const void* values, uint32_t first, bool accumulates, const Predicate& mask);

void cast_lanes(Register dst, Register src, AscendC::Reg::CastTrait trait, const Predicate& mask);
void exp_of_difference(Register dst, Register a, void* b, AscendC::Reg::RegLayout layout, const Predicate& mask);
void scale_and_cast(Register dst, Register src, float scale, AscendC::Reg::RegLayout layout, const Predicate& mask);

// Moving lanes. A null mask takes all.
void fill_lanes(Register dst, const void* element, const Predicate* mask, bool merges);
void fill_with_end(Register dst, const void* src, bool is_last, const Predicate& mask, bool merges);
void select_lanes(Register dst, const void* chosen, const void* other, const Predicate& mask);
void count_from(Register dst, const void* first, bool descends);
void interleave_lanes(Register first, void* second, const void* a, const void* b, bool undoes);
void pack_lanes(Register dst, Register src, bool is_high);
void unpack_lanes(Register dst, Register src, bool is_high);
void permute_lanes(Register dst, const void* src, Register indexes);
void squeeze_lanes(Register dst, const void* src, const Predicate& mask, bool is_counted);
void count_earlier_lanes(Register dst, const Predicate& mask);

}  // namespace reg_family
}  // namespace opkit::kernel
