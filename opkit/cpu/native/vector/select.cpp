// Comparisons and selections.
#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

// In the order of CMPMODE, a bit for each outcome that satisfies it: unordered, a <= b alone, a >= b alone, both.
constexpr uint8_t satisfied_by[] = {0b0010, 0b0100, 0b1000, 0b1010, 0b1100, 0b0111};

template <class V> uint32_t holds(CMPMODE mode, V a, V b) {
    return satisfied_by[static_cast<int>(mode)] >> ((a <= b) + 2 * (a >= b)) & 1;
}

template <class V>
void compare_as(const Walk& walk, uint8_t* bits, const Local& a, Source b, CMPMODE mode, const Extent& extent) {
    Reader<V> first(walk, "src0", {&a}, a.type, extent.src0, nullptr);
    Reader<V> second(walk, "src1", b, a.type, extent.src1, nullptr);
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        const V* const x = first.read(repeat, lanes);
        const V* const y = second.read(repeat, lanes);
        uint64_t results[max_lanes / 64] = {};
        lanes.for_each(
            [&](uint32_t lane) { results[lane / 64] |= uint64_t{holds(mode, x[lane], y[lane])} << lane % 64; });
        std::memcpy(bits + repeat * walk.width / 8, results, (lanes.end + 7) / 8);
    }
}

// Select passes its scalar, or the address of its bits, through the first bytes of the last 8 KiB.
void use_reserved_area(const Call& call, uint32_t element_bytes) {
    if (!architecture().select_uses_scratch) return;
    const uint32_t offset = architecture().ub_scratch_offset, bytes = 32 * element_bytes;
    const Local area{Type::Uint8, Space::UB, 8, bytes, core->ub() + offset};
    spoil(call, "its reserved area", area, bytes);
    if (core->pool && core->pool->in(Space::UB).next > offset) {
        report(
            Severity::Note, "select-reserved-ub", call.site,
            "Select overwrites the Unified Buffer at offset %u, and buffers reach offset %u; leave the last 8 KiB free",
            offset, core->pool->in(Space::UB).next);
    }
}

}  // namespace

inline namespace select_family {

void compare(const VectorCall& call, const Local* dst, const Local& a, Source b, CMPMODE mode, Extent extent) {
    if (is_on_cube()) return;
    const uint32_t width = repeat_bytes * 8 / a.bits;
    const bool whole_repeats = dst && architecture().compares_whole_repeats;
    const Mask mask = core->mask;
    const bool counter_mode = core->counter_mode;
    if (whole_repeats && extent.counted && extent.mask.low % width != 0) {
        report(Severity::Warning, "compare-length", call.site,
               "%s of %" PRIu64 " elements does not cover a multiple of 256 bytes: the last %" PRIu64 " are skipped",
               call.api, extent.mask.low, extent.mask.low % width);
        extent.mask.low -= extent.mask.low % width;
    } else if (whole_repeats && !extent.counted && !counter_mode) {
        extent.mask = width;
        extent.sets_mask = true;
    }
    const Walk walk(call, extent, a.bits);
    if (whole_repeats && (extent.counted || !counter_mode)) {
        core->mask = mask;
        core->counter_mode = counter_mode;
    }
    if (walk.repeats == 0) return;
    if (a.type == Type::Int32 && mode != CMPMODE::EQ && !architecture().orders_integers) {
        return report(Severity::Error, "compare-mode", call.site, "%s on int32_t has only the mode EQ", call.api);
    }
    if (dst)
        walk.touch_packed("dst", *dst, 1, Access::Write);
    else if (walk.repeats > 1)
        stop("mask-range", call.site, "%s into the register covers one repeat", call.api);
    const bool fits_float = a.bits <= 16 || a.type == Type::Float32;
    (fits_float ? compare_as<float> : compare_as<long double>)(walk, dst ? dst->data : core->compare_register, a, b,
                                                               mode, extent);
}

void select(const VectorCall& call, const Local& dst, const Local* bits, Source a, Source b, SELMODE mode,
            const Extent& extent) {
    if (is_on_cube()) return;
    Walk walk(call, extent, dst.bits);
    walk.chooses = true;
    if (walk.repeats == 0) return;
    if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) == (a.tensor && b.tensor)) {
        return report(Severity::Error, "select-mode", call.site,
                      "Select: src1 is a %s, which does not go with this SELMODE", b.tensor ? "tensor" : "scalar");
    }
    const bool same_bits = mode == SELMODE::VSEL_CMPMASK_SPR;
    if (!b.tensor && !b.scalar)
        b.scalar = core->compare_register;
    else if (bits && !same_bits)
        use_reserved_area(call, b.tensor ? 4 : dst.bits / 8);

    Local addressed{Type::Uint8, Space::UB, 8};
    if (!bits && !same_bits) {
        uint32_t address;
        std::memcpy(&address, core->compare_register, sizeof address);
        addressed.data = core->ub() + static_cast<uint32_t>(address - reinterpret_cast<uintptr_t>(core->ub()));
        bits = &addressed;
    }
    if (bits && same_bits) {
        const uint32_t bytes = (walk.lanes(0).end + 7) / 8;
        touch(call, "selMask", *bits, bytes, Access::Read);
        std::memcpy(core->compare_register, bits->data, bytes);
    } else if (bits) {
        walk.touch_packed("selMask", *bits, 1, Access::Read);
    }

    const Type type = raw(dst).type;
    const Stream to = walk.stream("dst", raw(dst), extent.dst, Access::Write);
    Reader<int64_t> first(walk, "src0", a, type, extent.src0, &to), second(walk, "src1", b, type, extent.src1, &to);
    int64_t out[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        const uint8_t* const choice = same_bits ? core->compare_register : bits->data + repeat * walk.width / 8;
        const int64_t* const sources[] = {second.read(repeat, lanes), first.read(repeat, lanes)};
        for (uint32_t lane = 0; lane < lanes.end; ++lane) out[lane] = sources[choice[lane / 8] >> lane % 8 & 1][lane];
        to.write(repeat, lanes, out);
    }
}

void move_compare_register(const VectorCall& call, const Local& tensor, bool into_register) {
    if (is_on_cube()) return;
    constexpr uint32_t bytes = 16;
    touch(call, "the tensor", tensor, bytes, into_register ? Access::Read : Access::Write, bytes);
    if (into_register)
        std::memcpy(core->compare_register, tensor.data, bytes);
    else
        std::memcpy(tensor.data, core->compare_register, bytes);
}

}  // namespace select_family
}  // namespace opkit::kernel
