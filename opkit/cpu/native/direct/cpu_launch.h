// What `<<<...>>>` becomes on the CPU. It follows kernel_operator.h.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "opkit/direct/cpu_acl.h"
#include "opkit/direct/launcher.h"
#include "opkit/machine/launch.h"

#undef __cube__
#undef __mix__
#define __cube__ _Pragma("GCC error \"opkit: a kernel on the cube core needs bisheng\"")
#define __mix__(cubes, vectors) OPKIT_CUBES_##cubes
#define OPKIT_CUBES_0
#define OPKIT_CUBES_1 __cube__

namespace opkit::direct {

template <> struct KindOf<half> : std::integral_constant<char, 'f'> {};
template <> struct KindOf<bfloat16_t> : std::integral_constant<char, 'g'> {};

void launch_blocks(void (*entry)(uint8_t**), void* closure, uint32_t blocks, kernel::Unit unit,
                   kernel::Ordering ordering, bool has_own_cores, kernel::Site site);

// The arguments are evaluated once, and each block gets its own copy of them.
template <class Kernel, class DynamicSize = int>
auto chevrons(Kernel kernel, uint32_t blocks, DynamicSize = {}, aclrtStream = nullptr,
              kernel::Site site = kernel::Site::here()) {
    return [=](auto... arguments) {
        auto block = [&] { kernel(arguments...); };
        const auto entry = [](uint8_t** closure) { (*reinterpret_cast<decltype(block)*>(closure))(); };
        launch_blocks(entry, &block, blocks, {__NPU_ARCH__, OPKIT_UB_BYTES, OPKIT_CORES},
                      kernel::Ordering::OPKIT_ORDERING, OPKIT_HAS_OWN_CORES, site);
    };
}

}  // namespace opkit::direct
