// Cast, with its rounding modes.
#include <cmath>
#include <limits>

#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

using AscendC::RoundMode;

// Free of branches on the value, which random data would mispredict.
template <class V> V round_to_integer(V value, RoundMode mode) {
    // From here up every value is whole, so adding it rounds away the fraction.
    constexpr V whole = 1 / std::numeric_limits<V>::epsilon();
    const V size = std::fabs(value);
    if (!(size < whole)) return value;
    const V nearest = size + whole - whole;
    const int rose = nearest > size, fell = nearest < size, negative = value < 0;
    int step;
    switch (mode) {
        case RoundMode::CAST_FLOOR: step = (fell & negative) - (rose & !negative); break;
        case RoundMode::CAST_CEIL: step = (fell & !negative) - (rose & negative); break;
        case RoundMode::CAST_ROUND: step = size - nearest == V(0.5); break;
        case RoundMode::CAST_TRUNC: step = -rose; break;
        default: step = 0;
    }
    return std::copysign(nearest + step, value);
}

// Rounds to the floating-point type T by choosing between the two neighbours of the exact value.
template <class T, class V> T round_to_float(V exact, RoundMode mode) {
    using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
    const auto size_of = [](Bits bits) { return std::fabs(static_cast<V>(__builtin_bit_cast(T, bits))); };
    const V size = std::fabs(exact);
    const auto nearest = __builtin_bit_cast(Bits, static_cast<T>(exact));
    if (size != size || size_of(nearest) == size) return __builtin_bit_cast(T, nearest);

    const Bits inner = nearest - (size_of(nearest) > size);
    Bits chosen;
    switch (mode) {
        case RoundMode::CAST_FLOOR: chosen = inner + (exact < 0); break;
        case RoundMode::CAST_CEIL: chosen = inner + (exact > 0); break;
        case RoundMode::CAST_TRUNC: chosen = inner; break;
        case RoundMode::CAST_ODD: chosen = inner | 1; break;
        default: chosen = size - size_of(inner) == size_of(inner + 1) - size ? inner + 1 : nearest;
    }
    return __builtin_bit_cast(T, chosen);
}

template <class V> void round_values(Type from, Type to, RoundMode mode, V* values, uint32_t count) {
    if (is_float(from) && (!is_float(to) || from == to)) {
        for (uint32_t i = 0; i < count; ++i) values[i] = round_to_integer(values[i], mode);
    } else if (from == Type::Int32 && to == Type::Float16) {
        for (uint32_t i = 0; i < count; ++i) values[i] *= core->dequantize_scale;
    } else if (is_float(to) && mode != RoundMode::CAST_NONE && mode != RoundMode::CAST_RINT) {
        with_type(to, [&](auto sample) {
            using T = decltype(sample);
            if constexpr (!std::is_integral_v<T>) {
                for (uint32_t i = 0; i < count; ++i) values[i] = static_cast<V>(round_to_float<T>(values[i], mode));
            }
        });
    }
}

template <class V> void cast_repeats(const Walk& walk, const Stream& dst, const Stream& src, RoundMode mode) {
    V values[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        src.read(repeat, lanes, values);
        if constexpr (!std::is_integral_v<V>) round_values(src.type, dst.type, mode, values, lanes.end);
        dst.write(repeat, lanes, values);
    }
}

constexpr const char* mode_names[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};

}  // namespace

inline namespace cast_family {

void cast(const VectorCall& call, const Local& dst, const Local& src, RoundMode mode, RoundModes allowed,
          const Extent& extent) {
    const Walk walk(call, extent, greatest(dst.bits, src.bits));
    if (walk.repeats == 0) return;
    if ((allowed & mode_bit(mode)) == 0) {
        // The device skips the instruction, which is harmless only where it would have changed nothing.
        const bool harmless = dst.data == src.data && dst.type == src.type;
        return report(harmless ? Severity::Warning : Severity::Error, "cast-mode", call.site,
                      "Cast from %s to %s has no mode CAST_%s, so it writes nothing", name_of(src.type),
                      name_of(dst.type), mode_names[static_cast<int>(mode) % 8]);
    }
    const Stream to = walk.stream("dst", dst, extent.dst, Access::Write);
    const Stream from = walk.stream("src", src, extent.src0, Access::Read);
    walk.check_overlap(to, from);

    // float is faster, and serves where it holds the source exactly or its rounding is the one that was asked for.
    const bool nearest = mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
    const bool fits_float = src.bits <= 16 || src.type == Type::Float32 || (dst.type == Type::Float32 && nearest);
    if (fits_float)
        cast_repeats<float>(walk, to, from, mode);
    else if (src.type == Type::Int32 && dst.type == Type::Int64)
        cast_repeats<int64_t>(walk, to, from, mode);
    else
        cast_repeats<long double>(walk, to, from, mode);
}

void cast_scalar(Type to, void* dst, float value, RoundMode mode) {
    round_values(Type::Float32, to, mode, &value, 1);
    store(to, &value, dst, 1);
}

void set_dequantize_scale(float scale) { core->dequantize_scale = scale; }

}  // namespace cast_family
}  // namespace opkit::kernel
