// Mask registers.
#include "opkit/reg/lanes.h"

namespace opkit::kernel {
inline namespace reg_family {

Predicate leading_lanes(uint32_t& count, uint32_t step) {
    const uint32_t lanes = least(count, register_bytes / step);
    keep_scalar(&count, sizeof count);
    count -= lanes;
    expect_loads_of(lanes * step);
    Predicate mask{};
    for (uint32_t word = 0, bits = lanes * step; bits > 64 * word; ++word)
        mask.words[word] = first_bits(step) & (UINT64_MAX >> (64 - least(bits - 64 * word, 64u)));
    return mask;
}

Predicate lane_pattern(AscendC::Reg::MaskPattern pattern, uint32_t step) {
    using AscendC::Reg::MaskPattern;
    const uint32_t lanes = register_bytes / step;
    if (pattern == MaskPattern::M3 || pattern == MaskPattern::M4) {
        Predicate mask{};
        for (uint32_t lane = 0; lane < lanes; lane += pattern == MaskPattern::M3 ? 3 : 4)
            set_bit(mask, lane * step, true);
        return mask;
    }
    uint32_t counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, 0, 0, lanes / 2, lanes / 4, 0, 0};
    return leading_lanes(counts[static_cast<int>(pattern)], step);
}

Predicate spread_bits(const void* bits, uint32_t step) {
    Predicate mask{};
    for (uint32_t bit = 0; bit < register_bytes; ++bit)
        set_bit(mask, bit, static_cast<const uint8_t*>(bits)[bit / step / 8] >> bit / step % 8 & 1);
    return mask;
}

Predicate vector_mask(uint32_t step) {
    uint32_t count = core->mask.low;
    const Predicate bits = core->mask.bitwise ? Predicate{{core->mask.low, core->mask.high}} : leading_lanes(count, 1);
    return spread_bits(&bits, step);
}

void combine_masks(Logic logic, Predicate& dst, const Predicate& a, const Predicate& b, const Predicate& mask) {
    for (int word = 0; word < 4; ++word) {
        const uint64_t x = a.words[word], y = b.words[word], on = mask.words[word];
        const uint64_t results[] = {x & on, ~x & on, x & y & on, (x | y) & on, (x ^ y) & on, (x & on) | (y & ~on)};
        dst.words[word] = results[static_cast<int>(logic)];
    }
}

void pack_mask(Predicate& dst, Predicate src, bool is_high) {
    dst = {};
    for (uint32_t bit = 0; bit < 128; ++bit) set_bit(dst, is_high ? bit + 128 : bit, bit_of(src, 2 * bit));
}

void unpack_mask(Predicate& dst, Predicate src, bool is_high) {
    dst = {};
    for (uint32_t bit = 0; bit < 128; ++bit) set_bit(dst, 2 * bit, bit_of(src, is_high ? bit + 128 : bit));
}

void interleave_masks(Predicate& first, Predicate& second, Predicate a, Predicate b, uint32_t step, bool undoes) {
    Predicate results[2] = {};
    for (uint32_t apart = 0; apart < 2 * register_bytes; ++apart) {
        const uint32_t bit = apart % register_bytes;
        const uint32_t mixed = (bit / step * 2 + apart / register_bytes) * step + bit % step;
        const uint32_t from = undoes ? mixed : apart, to = undoes ? apart : mixed;
        set_bit(results[to / register_bytes], to % register_bytes,
                bit_of(from < register_bytes ? a : b, from % register_bytes));
    }
    first = results[0];
    second = results[1];
}

}  // namespace reg_family
}  // namespace opkit::kernel
