// What `<<<...>>>` becomes on the CPU. It follows kernel_operator.h.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <typeinfo>

#include "opkit/direct/cpu_acl.h"
#include "opkit/direct/launch_blocks.h"
#include "opkit/direct/launcher.h"
#include "opkit/generated/no_type_macros.h"

#define __cube__
#define __mix__(cubes, vectors)
#define OPKIT_TEXT_OF(name) #name
#define OPKIT_NAME_OF(name) OPKIT_TEXT_OF(name)

// The source's host code runs from the vector side's object.
#ifdef OPKIT_CUBE_SIDE
#undef OPKIT_LAUNCHER
#define OPKIT_LAUNCHER(name, parameters)
#endif

namespace opkit::direct {

template <> struct KindOf<half> : std::integral_constant<char, 'f'> {};
template <> struct KindOf<bfloat16_t> : std::integral_constant<char, 'g'> {};

template <class Block> void run_block(uint8_t** closure) { (*reinterpret_cast<Block*>(closure))(); }

#ifdef OPKIT_CUBE_SIDE
template <class Block> inline const bool is_offered = offer_cube_side(typeid(Block).name(), run_block<Block>);
#endif

template <class T> uint8_t* address_in(const T& argument) {
    if constexpr (std::is_convertible_v<T, const void*>) return (uint8_t*)static_cast<const void*>(argument);
    return nullptr;
}

// The arguments are evaluated once, and each block gets its own copy of them.
template <class Kernel, class DynamicSize = int>
auto chevrons(const char* name, Kernel kernel, uint32_t blocks, DynamicSize = {}, aclrtStream = nullptr,
              kernel::Site site = kernel::Site::here()) {
    return [=](auto... arguments) {
        auto block = [&] { kernel(arguments...); };
        using Block = decltype(block);
#ifdef OPKIT_CUBE_SIDE
        (void)is_offered<Block>;
#endif
        uint8_t* const addresses[] = {address_in(arguments)..., nullptr};
        launch_blocks({name, typeid(Block).name(), run_block<Block>, &block, addresses}, blocks,
                      {__NPU_ARCH__, OPKIT_UB_BYTES, OPKIT_CORES}, kernel::Ordering::OPKIT_ORDERING,
                      OPKIT_HAS_OWN_CORES, site);
    };
}

}  // namespace opkit::direct
