// Tiling data and tiling keys in a kernel. The build defines TILING_KEY_VAR and OPKIT_TILING_STRUCT.
//
// It first preprocesses the kernel with OPKIT_SCAN and reads the declarations out of that text, so
// their macros stay undefined there.
#pragma once

#include "opkit/glue/library_structs.h"
#include "opkit/glue/template_constants.h"

#if OPKIT_ARCH_REGBASE
namespace opkit::kernel::by_number {
template <int dtype> struct TypeFromId { using type = void; };
#define OPKIT_TYPE_FROM_ID(name, number, bits, T) \
    template <> struct TypeFromId<number> { using type = T; };
OPKIT_ELEMENT_TYPES(OPKIT_TYPE_FROM_ID)
#undef OPKIT_TYPE_FROM_ID
}  // namespace opkit::kernel::by_number
using opkit::kernel::by_number::TypeFromId;
#endif

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define REGISTER_NONE_TILING
#define __tiling_data_ptr__

#ifdef OPKIT_SCAN

#undef KERNEL_TASK_TYPE
#undef KERNEL_TASK_TYPE_DEFAULT

#else

// The loader of a generated aclnn API has room for the largest struct that is registered.
#define OPKIT_NAMED(prefix, number) prefix##number
#define OPKIT_REGISTER_SIZE(number, bytes) \
    [[maybe_unused]] static const bool* const OPKIT_NAMED(opkit_size_, number) = &::opkit::glue::registered<bytes>;
#define REGISTER_TILING_DEFAULT(...) OPKIT_REGISTER_SIZE(__COUNTER__, sizeof(__VA_ARGS__))
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) REGISTER_TILING_DEFAULT(__VA_ARGS__)
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#define TILING_KEY_LIST(...) (::opkit::glue::is_one_of<__VA_ARGS__>(TILING_KEY_VAR))

extern "C" void opkit_copy_tiling(void* copy, const void* source, uint64_t bytes, const char* file, int line);
extern "C" bool opkit_register_tiling_size(uint64_t bytes);

namespace opkit::glue {

template <uint64_t bytes> inline const bool registered = opkit_register_tiling_size(bytes);

template <uint64_t... keys> constexpr bool is_one_of(uint64_t key) { return ((key == keys) || ...); }

// `opkit show` finds the fields in the debug information of this type, by its line.
template <typename T, int line> struct TilingCopy {
    TilingCopy(const void* source, const char* file) {
        opkit_copy_tiling((void*)&value, source, sizeof(T), file, line);
    }
    ~TilingCopy() {}
    union {
        T value;
    };
};

// An argument of the entry function, which may be declared as any kind of pointer.
struct Argument {
    uint8_t* address;
    template <typename T> operator T*() const { return reinterpret_cast<T*>(address); }
};

}  // namespace opkit::glue

#define GET_TILING_DATA_WITH_STRUCT(type, name, source)                                              \
    ::opkit::glue::TilingCopy<type, __LINE__> opkit_copy_of_##name((const void*)(source), __FILE__); \
    type& name = opkit_copy_of_##name.value;
#define GET_TILING_DATA(name, source) GET_TILING_DATA_WITH_STRUCT(OPKIT_TILING_STRUCT, name, source)
#define GET_TILING_DATA_MEMBER(type, member, name, source)    \
    GET_TILING_DATA_WITH_STRUCT(decltype(type::member), name, \
                                (const uint8_t*)(source) + __builtin_offsetof(type, member))
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, source)  \
    GET_TILING_DATA_WITH_STRUCT(type, name##Pointee, source) \
    type* name = &name##Pointee;
#define COPY_TILING_WITH_STRUCT(type, source, name) GET_TILING_DATA_PTR_WITH_STRUCT(type, name, source)

#endif
