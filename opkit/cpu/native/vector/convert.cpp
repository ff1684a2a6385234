#include "opkit/vector/convert.h"

#include <limits>

#include "opkit/machine/core.h"

namespace opkit::kernel {
namespace {

template <class T, class V> T saturate(V value) {
    if (value != value) return 0;
    if (value <= static_cast<V>(std::numeric_limits<T>::min())) return std::numeric_limits<T>::min();
    if (value >= static_cast<V>(std::numeric_limits<T>::max())) return std::numeric_limits<T>::max();
    return static_cast<T>(value);
}

// Integer arithmetic wraps; a floating-point value saturates an integer and rounds to nearest otherwise.
template <class T, class V> T narrow(V value) {
    if constexpr (std::is_integral_v<T> && !std::is_integral_v<V>)
        return saturate<T>(value);
    else
        return static_cast<T>(value);
}

void keep_finite(Type type, uint8_t* bytes, uint32_t count) {
    const uint16_t infinity = type == Type::Float16 ? 0x7C00 : 0x7F80;
    for (auto* bits = reinterpret_cast<uint16_t*>(bytes); count > 0; --count, ++bits) {
        if ((*bits & 0x7FFF) >= infinity) *bits = (*bits & 0x7FFF) == infinity ? *bits - 1 : 0;
    }
}

float decode_nibble(Type type, uint8_t bits) {
    if (type == Type::Int4) return int4b_t(bits);
    return type == Type::Float4E2m1 ? numbers::e2m1_format::decode(bits) : numbers::e1m2_format::decode(bits);
}

// None of them has an infinity or a NaN.
uint8_t encode_nibble(Type type, float value) {
    if (value != value) return 0;
    if (type == Type::Int4) return static_cast<int>(least(greatest(value, -8.f), 7.f)) & 0xF;
    const auto encode = [&](auto format) {
        return format.encode(least(greatest(value, -format.largest()), format.largest()));
    };
    return type == Type::Float4E2m1 ? encode(numbers::e2m1_format()) : encode(numbers::e1m2_format());
}

}  // namespace

bool is_nibble(Type type) { return type == Type::Int4 || type == Type::Float4E2m1 || type == Type::Float4E1m2; }

bool is_float(Type type) {
    if (is_nibble(type)) return type != Type::Int4;
    return with_type(type, [](auto sample) { return !std::is_integral_v<decltype(sample)>; });
}

const char* name_of(Type type) {
#define OPKIT_NAME(name, number, bits, T) \
    if (type == Type::name) return #T;
    OPKIT_ELEMENT_TYPES(OPKIT_NAME)
#undef OPKIT_NAME
    return "?";
}

uint32_t bytes_of(Type type) {
    return with_type(type, [](auto sample) { return static_cast<uint32_t>(sizeof sample); });
}

template <class V> void load(Type type, const void* from, V* to, uint32_t count) {
    const auto* const bytes = static_cast<const uint8_t*>(from);
    if (is_nibble(type)) {
        for (uint32_t i = 0; i < count; ++i) to[i] = decode_nibble(type, bytes[i / 2] >> i % 2 * 4);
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

template <class V> void store(Type type, const V* from, void* to, uint32_t count) {
    auto* const bytes = static_cast<uint8_t*>(to);
    if (is_nibble(type)) {
        for (uint32_t i = 0; i < count; ++i) {
            const int nibble = encode_nibble(type, from[i]);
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
    if (core && core->saturates && (type == Type::Float16 || type == Type::Bfloat16)) keep_finite(type, bytes, count);
}

template void load(Type, const void*, float*, uint32_t);
template void load(Type, const void*, int64_t*, uint32_t);
template void load(Type, const void*, long double*, uint32_t);
template void store(Type, const float*, void*, uint32_t);
template void store(Type, const int64_t*, void*, uint32_t);
template void store(Type, const long double*, void*, uint32_t);

}  // namespace opkit::kernel
