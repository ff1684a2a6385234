// Arithmetic, comparisons, reductions and casts on registers.
#include <limits>
#include <utility>

#include "opkit/reg/lanes.h"
#include "opkit/vector/formulas.h"

namespace opkit::kernel {
namespace {

using AscendC::ReduceType;
using AscendC::RoundMode;
using AscendC::Reg::RegLayout;

// The values of a register, as the engine computes with them. A complex number is two.
template <class V> struct Values {
    V at[register_bytes];
    uint32_t count;

    explicit Values(Register form) : count(form.is_complex ? 2 * lanes_of(form) : lanes_of(form)) {}
    Values(Register form, const void* data, bool is_scalar = false) : Values(form) {
        if (!is_scalar) {
            load(form.type, form.count == 1 ? data : Elements(form, data).at(), at, count);
            return;
        }
        load(form.type, data, at, form.is_complex ? 2 : 1);
        const V first = at[0], second = form.is_complex ? at[1] : first;
        for (uint32_t i = 0; i < count; i += 2) at[i] = first, at[i + 1] = second;
    }

    void write(Register dst, const Predicate& mask, bool merges = false) const {
        Elements result(dst);
        // Of arithmetic, only that on half saturates.
        const bool saturates = std::exchange(core->saturates, core->saturates && dst.type == Type::Float16);
        store(dst.type, at, result.at(), count);
        core->saturates = saturates;
        result.write(dst.data, mask, merges);
    }
};

void flush_subnormals(Values<float>& values, Type type) {
    kernel::flush_subnormals(type, values.at, values.at, values.count);
}

void multiply_complex(Values<float>& out, const float* x, const float* y, bool divides) {
    for (uint32_t i = 0; i < out.count; i += 2) {
        const double a = x[i], b = x[i + 1], c = y[i], d = divides ? -y[i + 1] : y[i + 1];
        const double size = divides ? c * c + d * d : 1;
        out.at[i] = (a * c - b * d) / size;
        out.at[i + 1] = (a * d + b * c) / size;
    }
}

template <class V>
void compute_as(const Computation& how, Register dst, const void* a, const void* b, const Predicate& mask) {
    const Operation& operation = how.operation;
    Values<V> x(dst, a), y(dst, b, how.is_scalar), out(dst);
    if (operation.kind == Operation::Kind::Accumulates) out = Values<V>(dst, dst.data);
    const Operands<V> operands{out.at, x.at, y.at, out.count, dst.type, 0};
    if constexpr (std::is_integral_v<V>) {
        operation.on_integers(operands);
    } else if (dst.is_complex && (&operation == &operations::Mul || &operation == &operations::Div)) {
        multiply_complex(out, x.at, y.at, &operation == &operations::Div);
    } else {
        if (how.flushes) flush_subnormals(x, dst.type), flush_subnormals(y, dst.type);
        operation.on_floats(operands);
        if (how.flushes) flush_subnormals(out, dst.type);
    }
    out.write(dst, mask, how.merges);
}

template <class V> bool is_less(Type type, V x, V y) {
    if constexpr (std::is_integral_v<V>) return less(type, x, y);
    return x < y;
}

template <class V>
Predicate compare_as(Register a, const void* b, bool is_scalar, AscendC::CMPMODE mode, const Predicate& mask) {
    const Values<V> x(a, a.data), y(a, b, is_scalar);
    Predicate result{};
    for (uint32_t lane = 0, step = step_of(a); lane < x.count; ++lane) {
        const bool below = is_less(a.type, x.at[lane], y.at[lane]), above = is_less(a.type, y.at[lane], x.at[lane]);
        const bool equal = x.at[lane] == y.at[lane];
        // In the order of CMPMODE.
        const bool outcomes[] = {below, above, equal, below || equal, above || equal, !equal};
        set_bit(result, lane * step, outcomes[static_cast<int>(mode)]);
    }
    combine_masks(Logic::Move, result, result, result, mask);
    return result;
}

// In pairs, each rounded to the type.
template <class V> V tree_sum(Type type, V* values, uint32_t count) {
    for (; count > 1; count /= 2) {
        for (uint32_t i = 0; i < count / 2; ++i) {
            if constexpr (std::is_integral_v<V>) {
                values[i] = static_cast<uint64_t>(values[2 * i]) + values[2 * i + 1];
            } else {
                const float sum = values[2 * i] + values[2 * i + 1];
                values[i] = type == Type::Float16 ? static_cast<float>(half(sum)) : sum;
            }
        }
    }
    return values[0];
}

template <class V> V worst_value(Type type, bool is_for_maximum) {
    if constexpr (!std::is_integral_v<V>) return is_for_maximum ? -INFINITY : INFINITY;
    return with_type(type, [&](auto sample) -> V {
        using Limits =
            std::numeric_limits<std::conditional_t<std::is_integral_v<decltype(sample)>, decltype(sample), int>>;
        return is_for_maximum ? Limits::min() : Limits::max();
    });
}

template <class V> bool beats(Type type, V value, V best, bool is_maximum) {
    if constexpr (!std::is_integral_v<V>) {
        if (best != best || value != value) return best == best;
        if (value == best) return signbit(is_maximum ? best : value) && !signbit(is_maximum ? value : best);
    }
    return is_maximum ? is_less(type, best, value) : is_less(type, value, best);
}

template <class V> void reduce_as(ReduceType kind, Register dst, Register src, uint32_t group, const Predicate& mask) {
    Values<V> values(src, src.data);
    const bool is_sum = kind == ReduceType::SUM, is_maximum = kind == ReduceType::MAX;
    const V absent = is_sum ? 0 : worst_value<V>(src.type, is_maximum);
    for (uint32_t lane = 0, step = step_of(src); lane < values.count; ++lane) {
        if (!bit_of(mask, lane * step)) values.at[lane] = absent;
    }
    Elements result(dst);
    result.clear();
    const uint32_t size = group ? group : values.count;
    for (uint32_t first = 0; first < values.count; first += size) {
        V* const part = values.at + first;
        uint64_t best = 0;
        for (uint32_t lane = 1; lane < size && !is_sum; ++lane) {
            if (beats(src.type, part[lane], part[best], is_maximum)) best = lane;
        }
        const V value = is_sum ? tree_sum(src.type, part, size) : part[best];
        store(dst.type, &value, result.at(first / size), 1);
        if (group == 0 && dst.element_bytes < 8) copy_element(result.at(1), &best, dst.element_bytes);
    }
    result.write(dst.data);
}

}  // namespace

inline namespace reg_family {

namespace fused {
const Operation MulAddDst{OPKIT_FLOATS(fmaf(x, y, out[i])), OPKIT_INTEGERS(x* y + out[i]),
                          Operation::Kind::Accumulates};
const Operation MulDstAdd{OPKIT_FLOATS(fmaf(out[i], x, y)), nullptr, Operation::Kind::Accumulates};
const Operation Log2{OPKIT_FLOATS(log2f(x))};
const Operation Log10{OPKIT_FLOATS(log10f(x))};
}  // namespace fused

void compute(const Computation& how, Register dst, const void* a, const void* b, const Predicate& mask) {
    if (how.operation.kind == Operation::Kind::OnBits)
        dst.type = dst.element_bytes == 2 ? Type::Uint16 : dst.element_bytes == 4 ? Type::Uint32 : dst.type;
    (is_float(dst.type) ? compute_as<float> : compute_as<int64_t>)(how, dst, a, b, mask);
}

void shift(const Operation& operation, Register dst, const void* src, const void* counts, int16_t count,
           const Predicate& mask) {
    const int64_t wide = count < 0 || count > 64 ? 127 : count;
    compute({operation, false, !counts}, dst, src, counts ? counts : &wide, mask);
}

void magnitudes(Register dst, Register src, const Predicate& mask) {
    const Values<float> parts(src, src.data);
    Values<float> out(dst);
    Predicate lanes{};
    for (uint32_t lane = 0; lane < lanes_of(src); ++lane) {
        out.at[lane] = hypotf(parts.at[2 * lane], parts.at[2 * lane + 1]);
        set_bit(lanes, lane * step_of(dst), bit_of(mask, lane * step_of(src)));
    }
    out.count = lanes_of(src);
    out.write(dst, lanes);
}

void add_with_carry(Predicate& carry, void* dst, const void* a, const void* b, bool subtracts,
                    const Predicate* carry_in, const Predicate& mask) {
    const Register form{dst, Type::Uint32, 4, 1};
    Values<int64_t> x(form, a), y(form, b);
    Predicate carried{};
    for (uint32_t lane = 0; lane < x.count; ++lane) {
        x.at[lane] +=
            (subtracts ? UINT32_MAX - y.at[lane] : y.at[lane]) + (carry_in ? bit_of(*carry_in, 4 * lane) : subtracts);
        set_bit(carried, 4 * lane, x.at[lane] > UINT32_MAX && bit_of(mask, 4 * lane));
    }
    x.write(form, mask);
    carry = carried;
}

void multiply_wide(Register low, void* high, const void* a, const void* b, const Predicate& mask) {
    Values<int64_t> x(low, a), y(low, b);
    for (uint32_t lane = 0; lane < x.count; ++lane) {
        x.at[lane] = static_cast<uint64_t>(x.at[lane]) * y.at[lane];
        y.at[lane] = x.at[lane] >> 32;
    }
    x.write(low, mask);
    y.write({high, low.type, 4, 1}, mask);
}

void compare_lanes(Predicate& dst, Register a, const void* b, bool is_scalar, AscendC::CMPMODE mode,
                   const Predicate& mask) {
    dst = (is_float(a.type) ? compare_as<float> : compare_as<int64_t>)(a, b, is_scalar, mode, mask);
}

void reduce_lanes(ReduceType kind, Register dst, Register src, uint32_t group, const Predicate& mask) {
    (is_float(src.type) ? reduce_as<float> : reduce_as<int64_t>)(kind, dst, src, group, mask);
}

void count_values(void* counts, const void* values, uint32_t first, bool accumulates, const Predicate& mask) {
    uint16_t seen[256] = {}, total = 0;
    for (uint32_t lane = 0; lane < register_bytes; ++lane)
        seen[static_cast<const uint8_t*>(values)[lane]] += bit_of(mask, lane);
    for (uint32_t value = 0; value < first + 128; ++value) {
        total += seen[value];
        if (value >= first) static_cast<uint16_t*>(counts)[value - first] += accumulates ? total : seen[value];
    }
}

// The narrow element has one slot among the bytes of the wide one. A pair of nibbles goes with two wide elements.
void cast_lanes(Register dst, Register src, AscendC::Reg::CastTrait trait, const Predicate& mask) {
    const bool has_pairs = is_nibble(dst.type) || is_nibble(src.type), has_two = dst.count + src.count > 2;
    const uint32_t to_size = has_pairs && !is_nibble(dst.type) ? 4 : dst.element_bytes;
    const uint32_t from_size = has_pairs && !is_nibble(src.type) ? 4 : src.element_bytes;
    const uint32_t width = has_two ? 4 : greatest(to_size, from_size), lanes = register_bytes / width;
    const uint32_t slot = has_two ? 0 : greatest(static_cast<int>(trait.layoutMode), 0);
    const uint32_t from_start = from_size < width ? slot * from_size : 0,
                   to_start = to_size < width ? slot * to_size : 0;

    uint8_t narrow[2 * register_bytes], converted[2 * register_bytes];
    copy_strided(narrow, from_size, Elements(src, src.data).at() + from_start, greatest(from_size, width), from_size,
                 lanes);
    const bool is_global = core->control >> overrides_casts_bit & 1;
    const bool saturates = !is_global           ? trait.satMode == AscendC::Reg::SatMode::SAT
                           : is_float(dst.type) ? core->saturates
                                                : (core->control >> wraps_bit & 1) == 0;
    const RoundMode mode = trait.roundMode == RoundMode::UNKNOWN ? RoundMode::CAST_NONE : trait.roundMode;
    // A widening cast has no choice.
    const bool can_overflow = to_size <= from_size || !is_float(dst.type) || has_pairs;
    cast_elements(dst.type, converted, src.type, narrow, has_pairs ? 2 * lanes : lanes, mode,
                  saturates && can_overflow);

    Elements result(dst, dst.data);
    if (trait.mrgMode != AscendC::Reg::MaskMergeMode::MERGING) result.clear();
    for (uint32_t lane = 0; lane < lanes; ++lane) {
        if (bit_of(mask, lane * width + from_start))
            copy_element(result.at() + lane * greatest(to_size, width) + to_start, converted + lane * to_size, to_size);
    }
    result.write(dst.data);
}

void exp_of_difference(Register dst, Register a, void* b, RegLayout layout, const Predicate& mask) {
    if (a.type == dst.type) return compute({operations::ExpSub}, dst, a.data, b, mask);
    const Values<float> x(a, a.data), y(a, b);
    Values<float> out(dst);
    Predicate lanes{};
    for (uint32_t lane = 0; lane < out.count; ++lane) {
        const uint32_t from = 2 * lane + (layout == RegLayout::ONE);
        out.at[lane] = expf(x.at[from] - y.at[from]);
        set_bit(lanes, 4 * lane, bit_of(mask, 2 * from));
    }
    out.write(dst, lanes);
}

void scale_and_cast(Register dst, Register src, float scale, RegLayout layout, const Predicate& mask) {
    float products[register_bytes / sizeof(float)];
    const Register scaled{products, src.type, 4, 1};
    compute({operations::Mul, false, true}, scaled, src.data, &scale, mask);
    cast_lanes(dst, scaled, {layout, {}, {}, RoundMode::CAST_ROUND}, mask);
}

}  // namespace reg_family
}  // namespace opkit::kernel
