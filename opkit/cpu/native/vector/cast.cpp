// Cast, with its rounding modes.
#include <cmath>
#include <limits>
#include <utility>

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

// Whether HiFloat8's hybrid mode rounds up. The last bits of the source stand for a random number.
bool dithers_up(float value, float fraction, Type from) {
    if (from == Type::Float16) return static_cast<int>(fraction * 4) >= (half(value).bits % 2 * 2 | 1);
    return static_cast<uint32_t>(fraction * 0x4000) >= __builtin_bit_cast(uint32_t, value) % 0x4000;
}

template <class Format> float round_to_small(float value, RoundMode mode, Type from) {
    if (value != value) return core->saturates && (core->control >> keeps_nan_bit & 1) == 0 ? 0 : value;
    const float spacing = Format::spacing(value), steps = value / spacing;
    float whole = round_to_integer(steps, mode == RoundMode::CAST_HYBRID ? RoundMode::CAST_ROUND : mode);
    const int exponent = numbers::exponent_of(value);
    if (mode == RoundMode::CAST_HYBRID && std::abs(exponent) > 3 && exponent >= -23 && exponent <= 15) {
        whole = std::trunc(steps);
        if (dithers_up(value, std::fabs(steps - whole), from)) whole += std::copysign(1.f, steps);
    }
    const float rounded = std::isinf(value) ? value : whole * spacing;
    return core->saturates ? least(greatest(rounded, -Format::largest()), Format::largest()) : rounded;
}

// Null for the other types.
auto small_rounding(Type type) -> float (*)(float, RoundMode, Type) {
    switch (type) {
        case Type::Float8E4m3fn: return round_to_small<numbers::e4m3_format>;
        case Type::Float8E5m2: return round_to_small<numbers::e5m2_format>;
        case Type::Hifloat8: return round_to_small<numbers::hif8_format>;
        case Type::Float4E2m1: return round_to_small<numbers::e2m1_format>;
        case Type::Float4E1m2: return round_to_small<numbers::e1m2_format>;
        default: return nullptr;
    }
}

// The low bits of a whole number. An infinity still saturates.
template <class V> void keep_low_bits(Type to, V* values, uint32_t count) {
    const V range = std::ldexp(V(1), is_nibble(to) ? 4 : 8 * bytes_of(to));
    const bool is_signed = is_nibble(to) || with_type(to, [](auto x) { return std::is_signed_v<decltype(x)>; });
    const V lowest = is_signed ? -range / 2 : 0;
    for (V* value = values; value < values + count; ++value) {
        if (std::isinf(*value) || (*value >= lowest && *value < lowest + range)) continue;
        *value = std::fmod(*value, range);
        *value += *value < lowest ? range : *value >= lowest + range ? -range : 0;
    }
}

template <class V> void round_values(Type from, Type to, RoundMode mode, V* values, uint32_t count) {
    if (is_float(from) && (!is_float(to) || from == to)) {
        for (uint32_t i = 0; i < count; ++i) values[i] = round_to_integer(values[i], mode);
    } else if (const auto round = small_rounding(to)) {
        for (uint32_t i = 0; i < count; ++i) values[i] = round(values[i], mode, from);
    } else if (from == Type::Int32 && to == Type::Float16) {
        for (uint32_t i = 0; i < count; ++i) values[i] *= core->dequantize_scale;
    } else if (is_float(to) && mode != RoundMode::CAST_NONE && mode != RoundMode::CAST_RINT) {
        with_type(to, [&](auto sample) {
            using T = decltype(sample);
            if constexpr (!std::is_integral_v<T> && sizeof(T) > 1) {
                for (uint32_t i = 0; i < count; ++i) values[i] = static_cast<V>(round_to_float<T>(values[i], mode));
            }
        });
    }
}

// float is faster, and serves where it holds the source exactly or its rounding is the one that was asked for.
bool fits_float(Type from, Type to, RoundMode mode) {
    const bool nearest = mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
    return bytes_of(from) <= 2 || from == Type::Float32 || (to == Type::Float32 && nearest);
}

bool wraps(Type to, Type from, bool saturates) {
    return !saturates && !is_float(to) && (is_float(from) || is_nibble(to) || bytes_of(to) < bytes_of(from));
}

template <class V>
void cast_as(Type to, void* dst, Type from, const void* src, uint32_t count, RoundMode mode, bool saturates) {
    V values[max_lanes];
    load(from, src, values, count);
    const bool before = std::exchange(core->saturates, saturates);
    round_values(from, to, mode, values, count);
    if (wraps(to, from, saturates)) keep_low_bits(to, values, count);
    store(to, values, dst, count);
    core->saturates = before;
}

template <class V> void cast_repeats(const Walk& walk, const Stream& dst, const Stream& src, RoundMode mode) {
    [[maybe_unused]] const bool is_wrapped = wraps(dst.type, src.type, (core->control >> wraps_bit & 1) == 0);
    V values[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        src.read(repeat, lanes, values);
        if constexpr (!std::is_integral_v<V>) {
            round_values(src.type, dst.type, mode, values, lanes.end);
            if (is_wrapped) keep_low_bits(dst.type, values, lanes.end);
        }
        dst.write(repeat, lanes, values);
    }
}

constexpr const char* mode_names[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};

}  // namespace

inline namespace cast_family {

void cast(const VectorCall& call, const Local& dst, const Local& src, RoundMode mode, RoundModes allowed,
          const Extent& extent) {
    if (is_on_cube()) return;
    if (allowed == 0) {
        stop("api-unavailable", call.site, "%s does not convert %s to %s on this compute unit", call.api,
             name_of(src.type), name_of(dst.type));
    }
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

    if (fits_float(src.type, dst.type, mode))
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

void cast_elements(Type to, void* dst, Type from, const void* src, uint32_t count, RoundMode mode, bool saturates) {
    (fits_float(from, to, mode) ? cast_as<float> : cast_as<long double>)(to, dst, from, src, count, mode, saturates);
}

void set_dequantize_scale(float scale) { core->dequantize_scale = scale; }

}  // namespace cast_family
}  // namespace opkit::kernel
