// Moving elements between memory and the types in which the engine computes.
#pragma once

#include "opkit/language/dtypes.h"

namespace opkit::kernel {

// Converts `count` packed elements. V is float, int64_t or long double.
template <class V> void load(Type type, const void* from, V* to, uint32_t count);
template <class V> void store(Type type, const V* from, void* to, uint32_t count);

inline void flush_subnormals(Type type, const float* from, float* to, uint32_t count) {
    const float least_normal = type == Type::Float16 ? 0x1.ffcp-15f : 0x1p-126f;
    for (uint32_t i = 0; i < count; ++i)
        to[i] = __builtin_fabsf(from[i]) < least_normal ? __builtin_copysignf(0, from[i]) : from[i];
}

bool is_float(Type type);
bool is_nibble(Type type);
uint32_t bytes_of(Type type);
const char* name_of(Type type);

// Calls visit with a value of the C++ type. Types that are no numbers of their own stand as bytes.
template <class Visit> auto with_type(Type type, Visit visit) {
#define OPKIT_VISIT(name, number, bits, T) \
    case Type::name: return visit(std::conditional_t < std::is_same_v<T, bool> || (bits < 8), uint8_t, T > {});
    switch (type) {
        OPKIT_ELEMENT_TYPES(OPKIT_VISIT)
        default: return visit(int8_t{});
    }
#undef OPKIT_VISIT
}

}  // namespace opkit::kernel
