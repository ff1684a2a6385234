// Reductions. Within a repeat, floats are summed in pairs as on the device. The repeats are summed exactly.
#include <utility>

#include "opkit/machine/events.h"
#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

struct Accumulator {
    ReduceType kind;
    bool empty = true;
    long double value = 0;
    uint64_t index = 0;

    // The first of equal extremes wins, and so does the first NaN.
    void add(long double next, uint64_t at) {
        if (kind == ReduceType::SUM) {
            value += next;
        } else if (empty || (value == value && !(kind == ReduceType::MAX ? next <= value : next >= value))) {
            value = next;
            index = at;
        }
        empty = false;
    }

    void remember(Type type) const {
        core->reduced_value = 0;
        store(type, &value, &core->reduced_value, 1);
        core->reduced_index = index;
    }

    // An index is stored as an integer as wide as the value, or as uint32_t when it stands alone.
    void write(uint8_t* to, Type type, ReduceOrder order) const {
        const uint32_t size = bytes_of(type);
        if (order == ReduceOrder::ORDER_ONLY_INDEX) return void(std::memcpy(to, &index, sizeof(uint32_t)));
        const bool index_first = order == ReduceOrder::ORDER_INDEX_VALUE;
        store(type, &value, to + (index_first ? size : 0), 1);
        if (order != ReduceOrder::ORDER_ONLY_VALUE) std::memcpy(to + (index_first ? 0 : size), &index, size);
    }
};

// Puts the sum of each group in its first selected lane, and zero in the others.
void sum_in_pairs(Type type, const Lanes& lanes, uint32_t width, uint32_t per_group, long double* values) {
    float sums[max_lanes] = {};
    lanes.for_each([&](uint32_t lane) { sums[lane] = values[lane]; });
    for (uint32_t left = width; left * per_group > width;) {
        left /= 2;
        for (uint32_t i = 0; i < left; ++i) sums[i] = sums[2 * i] + sums[2 * i + 1];
        if (type == Type::Float32) continue;
        alignas(8) uint8_t rounded[repeat_bytes];
        store(type, sums, rounded, left);
        load(type, rounded, sums, left);
    }
    lanes.for_each([&](uint32_t lane) { values[lane] = std::exchange(sums[lane / per_group], 0); });
}

uint32_t result_bytes(ReduceOrder order, uint32_t element_bytes) {
    if (order == ReduceOrder::ORDER_ONLY_INDEX) return sizeof(uint32_t);
    return order == ReduceOrder::ORDER_ONLY_VALUE ? element_bytes : 2 * element_bytes;
}

}  // namespace

inline namespace reduce_family {

void reduce_groups(const VectorCall& call, ReduceType kind, Group group, const Local& dst, const Local& src,
                   ReduceOrder order, const Extent& extent) {
    if (is_on_cube()) return;
    const Walk walk(call, extent, src.bits);
    if (walk.repeats == 0) return;
    if (kind == ReduceType::SUM || group != Group::Repeat) order = ReduceOrder::ORDER_ONLY_VALUE;
    const uint32_t per_group = group == Group::Pair ? 2 : group == Group::Block ? walk.width / 8 : walk.width;
    const uint32_t groups = walk.width / per_group, size = result_bytes(order, dst.bits / 8);
    const uint64_t step = static_cast<uint16_t>(extent.dst.repeat) * groups * size;
    Pattern whole, last;
    const auto add_results = [&](Pattern& pattern, const Lanes& lanes) {
        for (uint32_t run = 0; run < lanes.run_count; ++run) {
            const uint32_t first = lanes.runs[run].begin / per_group, end = (lanes.runs[run].end - 1) / per_group + 1;
            pattern.add(first * size, (end - first) * size);
        }
    };
    add_results(whole, walk.lanes(0));
    add_results(last, walk.lanes(walk.repeats - 1));

    const Stream from = walk.stream("src", src, extent.src0, Access::Read);
    touch(call, "dst", dst, {walk.repeats, step, whole, last}, Access::Write, least(groups * size, block_bytes));
    Accumulator overall{kind};
    long double values[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        from.read(repeat, lanes, values);
        if (kind == ReduceType::SUM && is_float(src.type)) sum_in_pairs(src.type, lanes, walk.width, per_group, values);
        Accumulator result{kind};
        uint32_t current = 0;
        const auto finish = [&] {
            if (result.empty) return;
            result.write(dst.data + repeat * step + current * size, dst.type, order);
            overall.add(result.value, repeat * walk.width + result.index);
            result = {kind};
        };
        lanes.for_each([&](uint32_t lane) {
            if (lane >= (current + 1) * per_group) {
                finish();
                current = lane / per_group;
            }
            result.add(values[lane], lane);
        });
        finish();
    }
    overall.remember(src.type);
}

void reduce_all(const VectorCall& call, ReduceType kind, const Local& dst, const Local& src, const Local& scratch,
                bool with_index, const Extent& extent) {
    if (is_on_cube()) return;
    const Walk walk(call, extent, src.bits, true);
    if (walk.repeats == 0) return;
    const ReduceOrder order = with_index ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
    const uint32_t size = src.bits / 8;
    const Stream from = walk.stream("src", src, extent.src0, Access::Read);
    Accumulator result{kind};
    long double values[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        from.read(repeat, lanes, values);
        if (kind == ReduceType::SUM && is_float(src.type))
            sum_in_pairs(src.type, lanes, walk.width, walk.width, values);
        lanes.for_each([&](uint32_t lane) { result.add(values[lane], repeat * walk.width + lane); });
    }
    // Each repeat leaves its result in the scratch tensor, except where the hardware sums in a register.
    if (!architecture().vector_registers &&
        !(kind == ReduceType::SUM && extent.counted && architecture().sums_in_register)) {
        spoil(call, "scratch space", scratch, walk.repeats * size * (kind == ReduceType::SUM ? 1 : 2));
    }
    touch(call, "dst", dst, result_bytes(order, size), Access::Write, size);
    result.write(dst.data, dst.type, order);
    result.remember(src.type);
    // The scalar unit finishes the reduction.
    if (!architecture().vector_registers) kernel::order(call, Pipe::V, Pipe::S);
}

void last_reduction(void* value, void* index, uint32_t bytes) {
    std::memcpy(value, &core->reduced_value, bytes);
    if (index) std::memcpy(index, &core->reduced_index, bytes);
}

}  // namespace reduce_family
}  // namespace opkit::kernel
