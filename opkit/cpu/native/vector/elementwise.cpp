// Elementwise instructions, comparisons and selections.
#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

// The same bits as an unsigned integer, for operations that must not look at the value.
Type raw_type(uint32_t bits)
{
    return bits <= 8 ? Type::U8 : bits == 16 ? Type::U16 : bits == 32 ? Type::U32 : Type::U64;
}

Local raw(Local tensor)
{
    tensor.type = raw_type(tensor.bits);
    return tensor;
}

// A source operand as one value per lane. A scalar is spread once; an absent operand reads as zeros.
template <class V>
class Reader {
    Stream stream_{};
    V values_[max_lanes];

public:
    Reader(const Walk& walk, const char* operand, Source source, Type type, Stride stride, const Stream* dst)
    {
        if (source.tensor) {
            stream_ = walk.stream(operand, *source.tensor, stride, Access::Read);
            stream_.type = type;
            if (dst) walk.check_overlap(*dst, stream_);
            return;
        }
        V value = 0;
        if (source.scalar) load(type, source.scalar, &value, 1);
        for (uint32_t lane = 0; lane < walk.width; ++lane) values_[lane] = value;
    }

    const V* read(uint64_t repeat, const Lanes& lanes)
    {
        if (stream_.data) stream_.read(repeat, lanes, values_);
        return values_;
    }
};

template <class V>
void apply(Op op, Type type, V* out, const V* a, const V* b, uint32_t count)
{
    if constexpr (std::is_integral_v<V>) compute(op, type, out, a, b, count);
    else compute(op, out, a, b, count);
}

template <class V>
void run(const Walk& walk, Op op, Type type, const Local& dst, Source a, Source b, const Extent& extent)
{
    const Stream to = walk.stream("dst", dst, extent.dst, Access::Write);
    Reader<V> first(walk, b.tensor ? "src0" : "src", a, type, extent.src0, &to);
    Reader<V> second(walk, "src1", b, type, extent.src1, &to);
    const bool accumulates = op == Op::MulAddDst || op == Op::DstMulAdd || op == Op::DstMulAddRelu;
    const bool to_integer = is_float(type) && !is_float(dst.type);
    V out[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        if (accumulates) to.read(repeat, lanes, out);
        apply(op, type, out, first.read(repeat, lanes), second.read(repeat, lanes), lanes.end);
        if (to_integer) apply(Op::Rint, type, out, out, out, lanes.end);
        to.write(repeat, lanes, out);
    }
}

template <class V>
void combine_as(Op op, Type type, uint8_t* to, const uint8_t* from, uint64_t bytes)
{
    const uint32_t size = bytes_of(type);
    V old_values[max_lanes], new_values[max_lanes];
    for (uint64_t done = 0; done + size <= bytes; done += max_lanes * size) {
        const uint32_t count = least<uint64_t>(max_lanes, (bytes - done) / size);
        load(type, to + done, old_values, count);
        load(type, from + done, new_values, count);
        apply(op, type, old_values, old_values, new_values, count);
        store(type, old_values, to + done, count);
    }
}

// In the order of CMPMODE, a bit for each outcome that satisfies it: unordered, a <= b alone, a >= b alone, both.
constexpr uint8_t satisfied_by[] = {0b0010, 0b0100, 0b1000, 0b1010, 0b1100, 0b0111};

template <class V>
uint32_t holds(CMPMODE mode, V a, V b)
{
    return satisfied_by[static_cast<int>(mode)] >> ((a <= b) + 2 * (a >= b)) & 1;
}

template <class V>
void compare_as(const Walk& walk, uint8_t* bits, const Local& a, Source b, CMPMODE mode, const Extent& extent)
{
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
void use_reserved_area(const Call& call, uint32_t element_bytes)
{
    if (!is_arch(2201) && !is_arch(2002)) return;
    const uint32_t offset = (is_arch(2201) ? 184 : 248) * 1024;
    if (offset >= request->unit.ub_bytes) return;
    poison(core->ub + offset, 32 * element_bytes);
    if (core->pool && core->pool->next > offset) {
        report(
            Severity::Note, "select-reserved-ub", call.site,
            "Select overwrites the Unified Buffer at offset %u, and buffers reach offset %u; leave the last 8 KiB free",
            offset, core->pool->next);
    }
}

uint64_t bit_bytes(const Walk& walk)
{
    return ((walk.repeats - 1) * walk.width + walk.lanes(walk.repeats - 1).end + 7) / 8;
}

}  // namespace

void elementwise(const Call& call, Op op, const Local& dst, Source a, Source b, const Extent& extent)
{
    if (is_arch(1001) && (op == Op::Max || op == Op::Min) && b.scalar) fail_unavailable(call);
    const Local& typed = a.tensor ? *a.tensor : b.tensor ? *b.tensor : dst;
    const Walk walk(call, extent, greatest(dst.bits, typed.bits));
    if (walk.repeats == 0) return;
    if (op == Op::Copy || op == Op::Not) run<int64_t>(walk, op, raw_type(dst.bits), raw(dst), a, b, extent);
    else if (is_float(typed.type) || (typed.type == Type::I16 && dst.type == Type::I8))
        run<float>(walk, op, typed.type, dst, a, b, extent);
    else run<int64_t>(walk, op, typed.type, dst, a, b, extent);
}

void copy_repeats(const Call& call, Local dst, Local src, Extent extent)
{
    if (!core->counter_mode) return elementwise(call, Op::Copy, dst, {&src}, {}, extent);
    // Unlike the other instructions, Copy counts the elements of each repeat, and keeps its repeats.
    const int64_t dst_step = extent.dst.repeat * block_bytes, src_step = extent.src0.repeat * block_bytes;
    extent.dst.repeat = 8 * greatest<int64_t>(extent.dst.block, 1);
    extent.src0.repeat = 8 * extent.src0.block;
    for (uint32_t left = checked_repeats(call, extent.repeats); left > 0; --left) {
        elementwise(call, Op::Copy, dst, {&src}, {}, extent);
        dst.data += dst_step;
        src.data += src_step;
    }
}

void bitwise_as_16_bits(const Call& call, Op op, Local dst, Local a, Local b, int64_t count)
{
    report(Severity::Warning, "bitwise-width", call.site,
           "%s counts 16-bit elements, although this dtype has %u bits; reinterpret the tensors as int16_t", call.api,
           dst.bits);
    dst.type = a.type = b.type = Type::U16;
    dst.bits = a.bits = b.bits = 16;
    elementwise(call, op, dst, {&a}, {&b}, Extent(count));
}

void library(const Call& call, Op op, const Local& dst, Source a, Source b, const Local* scratch, int64_t count)
{
    if (count == 0) return;
    if (scratch) check_local(call, "sharedTmpBuffer", *scratch, least(scratch->bytes, block_bytes), Access::Write);
    const bool needs_scratch = op != Op::Ln && op != Op::Log10 && op != Op::Silu && !is_register_based();
    if (needs_scratch && !scratch && core->pool && core->pool->next >= request->unit.ub_bytes) {
        report(Severity::Error, "no-scratch-space", call.site,
               "%s takes its scratch space from the unallocated part of the Unified Buffer, and none is left",
               call.api);
    }
    elementwise(call, op, dst, a, b, Extent(count));
}

void sequence(const Call& call, const Local& dst, const void* first, const void* step, const Extent& extent)
{
    const Walk walk(call, extent, dst.bits);
    const Stream to = walk.stream("dst", dst, extent.dst, Access::Write);
    long double start, difference, values[max_lanes];
    load(dst.type, first, &start, 1);
    load(dst.type, step, &difference, 1);
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        for (uint32_t lane = 0; lane < lanes.end; ++lane)
            values[lane] = start + difference * (repeat * walk.width + lane);
        to.write(repeat, lanes, values);
    }
}

void combine(Op op, Type type, uint8_t* to, const uint8_t* from, uint64_t bytes)
{
    (is_float(type) ? combine_as<float> : combine_as<int64_t>)(op, type, to, from, bytes);
}

void compare(const Call& call, const Local* dst, const Local& a, Source b, CMPMODE mode, Extent extent)
{
    const uint32_t width = repeat_bytes * 8 / a.bits;
    const bool whole_repeats = dst && !is_register_based() && !is_arch(3002);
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
    if (a.type == Type::I32 && mode != CMPMODE::EQ && is_arch(2201)) {
        return report(Severity::Error, "compare-mode", call.site, "%s on int32_t has only the mode EQ", call.api);
    }
    if (dst) check_local(call, "dst", *dst, bit_bytes(walk), Access::Write);
    else if (walk.repeats > 1) stop("mask-range", call.site, "%s into the register covers one repeat", call.api);
    const bool fits_float = a.bits <= 16 || a.type == Type::F32;
    (fits_float ? compare_as<float> : compare_as<long double>)(walk, dst ? dst->data : core->compare_register, a, b,
                                                               mode, extent);
}

void select(const Call& call, const Local& dst, const Local* bits, const Local& a, Source b, SELMODE mode,
            const Extent& extent)
{
    const Walk walk(call, extent, dst.bits);
    if (walk.repeats == 0) return;
    if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) == (b.tensor != nullptr)) {
        return report(Severity::Error, "select-mode", call.site,
                      "Select: src1 is a %s, which does not go with this SELMODE", b.tensor ? "tensor" : "scalar");
    }
    const bool same_bits = mode == SELMODE::VSEL_CMPMASK_SPR;
    if (!b.tensor && !b.scalar) b.scalar = core->compare_register;
    else if (bits && !same_bits) use_reserved_area(call, b.tensor ? 4 : dst.bits / 8);

    Local addressed{Type::U8, 8};
    if (!bits && !same_bits) {
        uint32_t address;
        std::memcpy(&address, core->compare_register, sizeof address);
        addressed.data = core->ub + static_cast<uint32_t>(address - reinterpret_cast<uintptr_t>(core->ub));
        bits = &addressed;
    }
    if (bits)
        check_local(call, "selMask", *bits, same_bits ? (walk.lanes(0).end + 7) / 8 : bit_bytes(walk), Access::Read);
    if (bits && same_bits) std::memcpy(core->compare_register, bits->data, (walk.lanes(0).end + 7) / 8);

    const Type type = raw_type(dst.bits);
    const Stream to = walk.stream("dst", raw(dst), extent.dst, Access::Write);
    Reader<int64_t> first(walk, "src0", {&a}, type, extent.src0, &to), second(walk, "src1", b, type, extent.src1, &to);
    int64_t out[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        const uint8_t* const choice = same_bits ? core->compare_register : bits->data + repeat * walk.width / 8;
        const int64_t* const sources[] = {second.read(repeat, lanes), first.read(repeat, lanes)};
        for (uint32_t lane = 0; lane < lanes.end; ++lane) out[lane] = sources[choice[lane / 8] >> lane % 8 & 1][lane];
        to.write(repeat, lanes, out);
    }
}

void move_compare_register(const Call& call, const Local& tensor, bool into_register)
{
    constexpr uint32_t bytes = 16;
    check_local(call, "the tensor", tensor, bytes, into_register ? Access::Read : Access::Write, bytes);
    if (into_register) std::memcpy(core->compare_register, tensor.data, bytes);
    else std::memcpy(tensor.data, core->compare_register, bytes);
}

}  // namespace opkit::kernel
