// Elementwise instructions.
#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

template <class V> void apply(const Operation& operation, Type type, V* out, const V* a, const V* b, uint32_t count) {
    const Operands<V> operands{out, a, b, count, type, operation.parameter};
    if constexpr (std::is_integral_v<V>) {
        operation.on_integers(operands);
    } else if (operation.flushes && architecture().vector_registers) {
        float x[max_lanes], y[max_lanes];
        flush_subnormals(type, a, x, count);
        flush_subnormals(type, b ? b : a, y, count);
        operation.on_floats({out, x, y, count, type, operation.parameter});
        flush_subnormals(type, out, out, count);
    } else {
        operation.on_floats(operands);
    }
}

template <class V>
void run(const Walk& walk, const Operation& operation, Type type, const Local& dst, Source a, Source b,
         const Extent& extent) {
    const bool accumulates = operation.kind == Operation::Kind::Accumulates;
    const Stream to = walk.stream("dst", dst, extent.dst, accumulates ? Access::Update : Access::Write);
    Reader<V> first(walk, b.tensor ? "src0" : "src", a, type, extent.src0, &to);
    Reader<V> second(walk, "src1", b, type, extent.src1, &to);
    const bool to_integer = is_float(type) && !is_float(dst.type);
    V out[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        if (accumulates) to.read(repeat, lanes, out);
        apply(operation, type, out, first.read(repeat, lanes), second.read(repeat, lanes), lanes.end);
        if (to_integer) apply(operations::Rint, type, out, out, out, lanes.end);
        to.write(repeat, lanes, out);
    }
}

void check_shift(const Call& call, const Operation& operation, const Local& src, const void* scalar) {
    if (&operation != &operations::ShiftLeft && &operation != &operations::ShiftRight &&
        &operation != &operations::ShiftRightRounded)
        return;
    int64_t bits;
    load(src.type, scalar, &bits, 1);
    require(bits >= 0 && (bits <= src.bits || architecture().vector_registers), call,
            "the shift is %" PRId64 "; it must be from 0 to %u", bits, src.bits);
}

template <class V>
void combine_as(const Operation& operation, Type type, uint8_t* to, const uint8_t* from, uint64_t bytes) {
    const uint32_t size = bytes_of(type);
    V old_values[max_lanes], new_values[max_lanes];
    for (uint64_t done = 0; done + size <= bytes; done += max_lanes * size) {
        const uint32_t count = least<uint64_t>(max_lanes, (bytes - done) / size);
        load(type, to + done, old_values, count);
        load(type, from + done, new_values, count);
        apply(operation, type, old_values, old_values, new_values, count);
        store(type, old_values, to + done, count);
    }
}

}  // namespace

void elementwise(const VectorCall& call, const Operation& operation, const Local& dst, Source a, Source b,
                 const Extent& extent) {
    if (is_on_cube()) return;
    const bool is_extreme = &operation == &operations::Max || &operation == &operations::Min;
    if (is_extreme && b.scalar && !architecture().scalar_extremes) fail_unavailable(call);
    const Local& typed = a.tensor ? *a.tensor : b.tensor ? *b.tensor : dst;
    const Walk walk(call, extent, greatest(dst.bits, typed.bits));
    if (walk.repeats == 0) return;
    if (b.scalar) check_shift(call, operation, typed, b.scalar);
    // Through float, because narrowing saturates there and wraps between integers.
    const bool saturates = typed.type == Type::Int16 && dst.type == Type::Int8;
    if (operation.kind == Operation::Kind::OnBits) {
        run<int64_t>(walk, operation, raw(dst).type, raw(dst), a, b, extent);
    } else if (is_float(typed.type) || saturates) {
        run<float>(walk, operation, typed.type, dst, a, b, extent);
    } else {
        run<int64_t>(walk, operation, typed.type, dst, a, b, extent);
    }
}

void repeat_first(const VectorCall& call, const Local& dst, const Local& src, int64_t count) {
    if (is_on_cube()) return;
    uint64_t first = 0;
    touch(call, "src", src, src.bits / 8, Access::Read, src.bits / 8);
    std::memcpy(&first, src.data, src.bits / 8);
    elementwise(call, operations::Copy, dst, {nullptr, &first}, {}, Extent(count));
}

void copy_repeats(const VectorCall& call, Local dst, Local src, Extent extent) {
    if (is_on_cube()) return;
    if (!core->counter_mode) return elementwise(call, operations::Copy, dst, {&src}, {}, extent);
    // Unlike the other instructions, Copy counts the elements of each repeat, and keeps its repeats.
    const int64_t dst_step = extent.dst.repeat * block_bytes, src_step = extent.src0.repeat * block_bytes;
    extent.dst.repeat = 8 * greatest<int64_t>(extent.dst.block, 1);
    extent.src0.repeat = 8 * extent.src0.block;
    for (uint32_t left = checked_repeats(call, extent.repeats); left > 0; --left) {
        elementwise(call, operations::Copy, dst, {&src}, {}, extent);
        dst.data += dst_step;
        src.data += src_step;
    }
}

void bitwise_as_16_bits(const VectorCall& call, const Operation& operation, Local dst, Local a, Local b,
                        int64_t count) {
    if (is_on_cube()) return;
    report(Severity::Warning, "bitwise-width", call.site,
           "%s counts 16-bit elements, although this dtype has %u bits; reinterpret the tensors as int16_t", call.api,
           dst.bits);
    dst.type = a.type = b.type = Type::Uint16;
    dst.bits = a.bits = b.bits = 16;
    elementwise(call, operation, dst, {&a}, {&b}, Extent(count));
}

void sequence(const VectorCall& call, const Local& dst, const void* first, const void* step, const Extent& extent) {
    if (is_on_cube()) return;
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

void combine(Atomic mode, Type type, uint8_t* to, const uint8_t* from, uint64_t bytes) {
    const Operation& operation = mode == Atomic::Add   ? operations::Add
                                 : mode == Atomic::Max ? operations::Max
                                                       : operations::Min;
    (is_float(type) ? combine_as<float> : combine_as<int64_t>)(operation, type, to, from, bytes);
}

}  // namespace opkit::kernel
