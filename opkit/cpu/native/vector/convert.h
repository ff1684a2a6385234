// Moving elements between memory and the types in which the engine computes.
#pragma once

#include "opkit/language/dtypes.h"

namespace opkit::kernel {

// Converts `count` packed elements. V is float, int64_t or long double.
template <class V> void load(Type type, const void* from, V* to, uint32_t count);
template <class V> void store(Type type, const V* from, void* to, uint32_t count);

bool is_float(Type type);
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
