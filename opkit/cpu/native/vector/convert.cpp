// Conversions between element types: the plain ones that arithmetic uses, and Cast with its rounding modes.
#include <cmath>
#include <limits>

#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

using AscendC::RoundMode;

// Calls visit with a value of the C++ type.
template <class Visit>
auto with_type(Type type, Visit visit)
{
    switch (type) {
        case Type::Bool:
        case Type::U8: return visit(uint8_t{});
        case Type::I16: return visit(int16_t{});
        case Type::U16: return visit(uint16_t{});
        case Type::I32: return visit(int32_t{});
        case Type::U32: return visit(uint32_t{});
        case Type::I64: return visit(int64_t{});
        case Type::U64: return visit(uint64_t{});
        case Type::F16: return visit(half{});
        case Type::BF16: return visit(bfloat16_t{});
        case Type::F32: return visit(float{});
        case Type::F64: return visit(double{});
        default: return visit(int8_t{});
    }
}

template <class T, class V>
T saturate(V value)
{
    if (value != value) return 0;
    if (value <= static_cast<V>(std::numeric_limits<T>::min())) return std::numeric_limits<T>::min();
    if (value >= static_cast<V>(std::numeric_limits<T>::max())) return std::numeric_limits<T>::max();
    return static_cast<T>(value);
}

// Integer arithmetic wraps; a floating-point value saturates an integer and rounds to nearest otherwise.
template <class T, class V>
T narrow(V value)
{
    if constexpr (std::is_integral_v<T> && !std::is_integral_v<V>) return saturate<T>(value);
    else return static_cast<T>(value);
}

// Free of branches on the value, which random data would mispredict.
template <class V>
V round_to_integer(V value, RoundMode mode)
{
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
template <class T, class V>
T round_to_float(V exact, RoundMode mode)
{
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

template <class V>
void round_values(Type from, Type to, RoundMode mode, V* values, uint32_t count)
{
    if (is_float(from) && (!is_float(to) || from == to)) {
        for (uint32_t i = 0; i < count; ++i) values[i] = round_to_integer(values[i], mode);
    } else if (from == Type::I32 && to == Type::F16) {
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

template <class V>
void cast_repeats(const Walk& walk, const Stream& dst, const Stream& src, RoundMode mode)
{
    V values[max_lanes];
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        src.read(repeat, lanes, values);
        if constexpr (!std::is_integral_v<V>) round_values(src.type, dst.type, mode, values, lanes.end);
        dst.write(repeat, lanes, values);
    }
}

constexpr const char* mode_names[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};
constexpr const char* type_names[] = {"?",        "bool",     "int4b_t",    "int8_t",   "uint8_t",
                                      "int16_t",  "uint16_t", "int32_t",    "uint32_t", "int64_t",
                                      "uint64_t", "half",     "bfloat16_t", "float",    "double"};

template <class Read>
void dump_values(Type type, uint32_t label, uint32_t count, Read element)
{
    print("DumpTensor: desc=%u, block=%u, dtype=%s\n[", label, core->block, type_names[static_cast<int>(type)]);
    for (uint32_t i = 0; i < count; ++i) {
        long double value;
        load(type, element(i), &value, 1);
        print(is_float(type) ? "%s%Lg" : "%s%.0Lf", i ? ", " : "", value);
    }
    print("]\n");
}

}  // namespace

uint32_t bytes_of(Type type)
{
    return with_type(type, [](auto sample) { return static_cast<uint32_t>(sizeof sample); });
}

template <class V>
void load(Type type, const void* from, V* to, uint32_t count)
{
    const auto* const bytes = static_cast<const uint8_t*>(from);
    if (type == Type::I4) {
        for (uint32_t i = 0; i < count; ++i) to[i] = int4b_t(bytes[i / 2] >> i % 2 * 4);
        return;
    }
    with_type(type, [&](auto element) {
        if constexpr (std::is_same_v<decltype(element), V>) {
            std::memcpy(to, from, count * sizeof(V));
        } else {
            for (uint32_t i = 0; i < count; ++i) {
                std::memcpy(&element, bytes + i * sizeof element, sizeof element);
                to[i] = static_cast<V>(element);
            }
        }
    });
}

template <class V>
void store(Type type, const V* from, void* to, uint32_t count)
{
    auto* const bytes = static_cast<uint8_t*>(to);
    if (type == Type::I4) {
        for (uint32_t i = 0; i < count; ++i) {
            const int nibble = least(greatest<int>(narrow<int8_t>(from[i]), -8), 7) & 0xF;
            bytes[i / 2] = i % 2 ? bytes[i / 2] | nibble << 4 : nibble;
        }
        return;
    }
    with_type(type, [&](auto element) {
        if constexpr (std::is_same_v<decltype(element), V>) {
            std::memcpy(to, from, count * sizeof(V));
        } else {
            for (uint32_t i = 0; i < count; ++i) {
                element = narrow<decltype(element)>(from[i]);
                std::memcpy(bytes + i * sizeof element, &element, sizeof element);
            }
        }
    });
}

template void load(Type, const void*, float*, uint32_t);
template void load(Type, const void*, int64_t*, uint32_t);
template void load(Type, const void*, long double*, uint32_t);
template void store(Type, const float*, void*, uint32_t);
template void store(Type, const int64_t*, void*, uint32_t);
template void store(Type, const long double*, void*, uint32_t);

void cast(const Call& call, const Local& dst, const Local& src, RoundMode mode, RoundModes allowed,
          const Extent& extent)
{
    const Walk walk(call, extent, greatest(dst.bits, src.bits));
    if (walk.repeats == 0) return;
    if ((allowed & mode_bit(mode)) == 0) {
        // The device skips the instruction, which is harmless only where it would have changed nothing.
        const bool harmless = dst.data == src.data && dst.type == src.type;
        return report(harmless ? Severity::Warning : Severity::Error, "cast-mode", call.site,
                      "Cast from %s to %s has no mode CAST_%s, so it writes nothing",
                      type_names[static_cast<int>(src.type)], type_names[static_cast<int>(dst.type)],
                      mode_names[static_cast<int>(mode) % 8]);
    }
    const Stream to = walk.stream("dst", dst, extent.dst, Access::Write);
    const Stream from = walk.stream("src", src, extent.src0, Access::Read);
    walk.check_overlap(to, from);

    // float is faster, and serves where it holds the source exactly or its rounding is the one that was asked for.
    const bool nearest = mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
    const bool fits_float = src.bits <= 16 || src.type == Type::F32 || (dst.type == Type::F32 && nearest);
    if (fits_float) cast_repeats<float>(walk, to, from, mode);
    else if (src.type == Type::I32 && dst.type == Type::I64) cast_repeats<int64_t>(walk, to, from, mode);
    else cast_repeats<long double>(walk, to, from, mode);
}

void cast_scalar(Type to, void* dst, float value, RoundMode mode)
{
    round_values(Type::F32, to, mode, &value, 1);
    store(to, &value, dst, 1);
}

void set_dequantize_scale(float scale) { core->dequantize_scale = scale; }

void dump(const Local& tensor, uint32_t label, uint32_t count, Site site)
{
    dump_values(tensor.type, label, count, [&](uint32_t i) { return local_element(tensor, i, false, site); });
}

void dump(const Global& tensor, uint32_t label, uint32_t count, Site site)
{
    dump_values(tensor.type, label, count, [&](uint32_t i) { return global_element(tensor, i, site); });
}

}  // namespace opkit::kernel
