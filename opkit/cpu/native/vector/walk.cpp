#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

constexpr int64_t max_repeats = 255, max_block_stride = UINT16_MAX;

void select_leading(Lanes& lanes, uint32_t count) {
    lanes.run_count = count > 0;
    lanes.runs[0] = {0, static_cast<uint16_t>(count)};
    lanes.end = count;
}

void select_bits(Lanes& lanes, const Mask& mask, uint32_t width) {
    for (uint32_t lane = 0; lane < least(width, 128u); ++lane) {
        if (((lane < 64 ? mask.low : mask.high) >> lane % 64 & 1) == 0) continue;
        if (lanes.run_count == 0 || lanes.end != lane) lanes.runs[lanes.run_count++].begin = lane;
        lanes.runs[lanes.run_count - 1].end = lanes.end = lane + 1;
    }
}

// The bytes of one repeat. A lane of less than a byte counts as the byte that holds it.
void fill_pattern(Pattern& pattern, const Stream& stream, const Lanes& lanes) {
    for (uint32_t run = 0; run < lanes.run_count; ++run) {
        const uint32_t end = (lanes.runs[run].end * stream.bits + 7) / 8;
        for (uint32_t byte = lanes.runs[run].begin * stream.bits / 8; byte < end;) {
            const uint32_t bytes =
                stream.block_step == block_bytes ? end - byte : least(block_bytes - byte % block_bytes, end - byte);
            pattern.add(byte / block_bytes * stream.block_step + byte % block_bytes, bytes);
            byte += bytes;
        }
    }
}

// Calls visit(index of the block in the Unified Buffer) for each block that a repeat touches.
template <class Visit> void for_blocks(const Stream& stream, uint64_t repeat, const Lanes& lanes, Visit visit) {
    const uint32_t per_block = block_bytes * 8 / stream.bits;
    for (uint32_t run = 0; run < lanes.run_count; ++run) {
        for (uint32_t lane = lanes.runs[run].begin / per_block * per_block; lane < lanes.runs[run].end;
             lane += per_block) {
            visit((stream.at(repeat, lane) - core->ub()) / block_bytes);
        }
    }
}

}  // namespace

Extent::Extent(int64_t count, bool set_mask) : Extent(set_mask, count, 1, Stride{1, 8}) { counted = true; }

Extent::Extent(bool set_mask, Mask lanes, int64_t times, Stride dst_stride, Stride src0_stride, Stride src1_stride)
    : counted(false),
      sets_mask(set_mask),
      mask(lanes),
      repeats(times),
      dst(dst_stride),
      src0(src0_stride),
      src1(src1_stride) {}

Extent::Extent(bool set_mask, Mask lanes, int64_t times, const AscendC::UnaryRepeatParams& strides)
    : Extent(set_mask, lanes, times, {strides.dstBlkStride, strides.dstRepStride},
             {strides.srcBlkStride, strides.srcRepStride}) {
    // Where the tensor is the second operand, after a scalar.
    src1 = src0;
}

Extent::Extent(bool set_mask, Mask lanes, int64_t times, const AscendC::BinaryRepeatParams& strides)
    : Extent(set_mask, lanes, times, {strides.dstBlkStride, strides.dstRepStride},
             {strides.src0BlkStride, strides.src0RepStride}, {strides.src1BlkStride, strides.src1RepStride}) {}

void set_mask(Mask mask) { core->mask = mask; }
void set_saturation(bool saturates) { core->saturates = saturates; }
void set_mask_mode(AscendC::MaskMode mode) { core->counter_mode = mode == AscendC::MaskMode::COUNTER; }

uint32_t checked_repeats(const Call& call, int64_t repeats) {
    if (repeats >= 0 && repeats <= max_repeats) return repeats;
    report(Severity::Error, "repeat-count", call.site,
           "%s: %" PRId64 " repeats do not fit the 8-bit count, which makes %u of them", call.api, repeats,
           static_cast<uint8_t>(repeats));
    return static_cast<uint8_t>(repeats);
}

Walk::Walk(const Call& call, const Extent& extent, uint32_t bits, bool any_repeats)
    : width(repeat_bytes * 8 / greatest(bits, 8u)), call_(call), counted_(extent.counted) {
    const bool own_count = extent.counted && (extent.sets_mask || architecture().vector_registers);
    if (extent.sets_mask && !own_count) core->mask = extent.mask;
    const Mask mask = own_count ? extent.mask : core->mask;

    if (own_count || core->counter_mode) {
        const auto count = static_cast<uint32_t>(mask.low);
        repeats = (uint64_t{count} + width - 1) / width;
        select_leading(whole_, width);
        select_leading(last_, count == 0 ? 0 : (count - 1) % width + 1);
    } else {
        repeats = any_repeats ? greatest<int64_t>(extent.repeats, 0) : checked_repeats(call, extent.repeats);
        if (mask.bitwise) {
            select_bits(whole_, mask, width);
        } else {
            if (extent.sets_mask && mask.low > width) {
                report(Severity::Warning, "mask-range", call.site,
                       "%s: the mask is %" PRId64 ", but a repeat has %u elements", call.api,
                       static_cast<int64_t>(mask.low), width);
            }
            select_leading(whole_, least<uint64_t>(mask.low, width));
        }
        last_ = whole_;
        if (whole_.end == 0) repeats = 0;
    }
    if (own_count) {
        core->counter_mode = false;
        core->mask = UINT32_MAX;
    }
}

Stream Walk::stream(const char* operand, const Local& tensor, Stride stride, Access access) const {
    Stream result{tensor.data, tensor.type, tensor.bits, stride.block * block_bytes, stride.repeat * block_bytes, 0};
    if (counted_) result.repeat_step = width * tensor.bits / 8;
    if (repeats == 0) return result;
    if (stride.block < 0 || stride.repeat < 0 || stride.block > max_block_stride) {
        stop("stride-range", call_.site, "%s: %s has a stride that is negative or too large", call_.api, operand);
    }
    if (access != Access::Read && stride.block == 0) {
        if (greatest(whole_.end, last_.end) * tensor.bits > block_bytes * 8) {
            report(Severity::Error, "stride-range", call_.site, "%s: the block stride of %s is 0", call_.api, operand);
        }
        result.block_step = block_bytes;
    }
    result.span = touch_lanes(operand, tensor, result, access);
    return result;
}

void Walk::touch_packed(const char* operand, const Local& tensor, uint32_t bits, Access access) const {
    touch_lanes(operand, tensor, {tensor.data, tensor.type, bits, block_bytes, width * bits / 8, 0}, access);
}

uint64_t Walk::touch_lanes(const char* operand, const Local& tensor, const Stream& layout, Access access) const {
    Pattern whole, last;
    fill_pattern(whole, layout, whole_);
    fill_pattern(last, layout, last_);
    const Footprint footprint(repeats, layout.repeat_step, whole, last);
    const bool is_passed_over = chooses && access == Access::Read && layout.bits > 1;
    touch(call_, operand, tensor, footprint, access, block_bytes, is_passed_over ? 0 : layout.bits);
    return footprint.end();
}

Local raw(Local tensor) {
    const uint32_t bits = tensor.bits;
    tensor.type = bits <= 8 ? Type::Uint8 : bits == 16 ? Type::Uint16 : bits == 32 ? Type::Uint32 : Type::Uint64;
    return tensor;
}

// A repeat reads all its lanes before it writes, so harm comes from reading what an earlier repeat wrote.
void Walk::check_overlap(const Stream& dst, const Stream& src) const {
    if (!overlaps(dst.data, dst.span, src.data, src.span)) return;
    if (dst.data == src.data && dst.bits == src.bits && dst.block_step == src.block_step &&
        (dst.repeat_step == src.repeat_step || repeats == 1)) {
        return;
    }
    // A mask may leave out the first lanes, so an operand may start before the Unified Buffer.
    const uint64_t first = greatest<int64_t>(least(dst.data, src.data) - core->ub(), 0) / block_bytes;
    const uint64_t end = (greatest(dst.data + dst.span, src.data + src.span) - core->ub()) / block_bytes + 1;
    std::vector<bool> written(end - first);
    bool dependent = false;
    for (uint64_t repeat = 0; repeat < repeats && !dependent; ++repeat) {
        for_blocks(src, repeat, lanes(repeat), [&](uint64_t block) { dependent |= written[block - first]; });
        for_blocks(dst, repeat, lanes(repeat), [&](uint64_t block) { written[block - first] = true; });
    }
    if (dependent) {
        report(Severity::Error, "operand-overlap", call_.site,
               "%s: dst overlaps a source, and a later repeat reads what an earlier one has overwritten", call_.api);
    } else if (counted_ && dst.bits == src.bits) {
        report(Severity::Warning, "operand-overlap", call_.site, "%s: dst and a source overlap without coinciding",
               call_.api);
    }
}

const uint8_t* Stream::packed(uint64_t repeat, uint32_t lanes, uint8_t* spare) const {
    const uint8_t* const first = at(repeat, 0);
    if (block_step == block_bytes) return first;
    const uint32_t bytes = (lanes * bits + 7) / 8;
    for (uint32_t byte = 0; byte < bytes; byte += block_bytes) {
        std::memcpy(spare + byte, first + byte / block_bytes * block_step, least(block_bytes, bytes - byte));
    }
    return spare;
}

void Stream::unpack(uint64_t repeat, const Lanes& lanes, const uint8_t* packed) const {
    uint8_t* const first = at(repeat, 0);
    for (uint32_t run = 0; run < lanes.run_count; ++run) {
        const uint32_t end = (lanes.runs[run].end * bits + 7) / 8;
        for (uint32_t byte = lanes.runs[run].begin * bits / 8; byte < end;) {
            const uint32_t bytes = least(block_bytes - byte % block_bytes, end - byte);
            std::memcpy(first + byte / block_bytes * block_step + byte % block_bytes, packed + byte, bytes);
            byte += bytes;
        }
    }
}

}  // namespace opkit::kernel
