// What a launch with `<<<...>>>` calls in the runtime.
#pragma once

#include "opkit/machine/launch.h"

namespace opkit::direct {

using Entry = void (*)(uint8_t**);

struct Launched {
    const char* name;
    const char* closure_type;  // the same in the objects of both sides, so it finds the cube's entry
    Entry entry;
    void* closure;
    uint8_t* const* addresses;  // of each argument that is a pointer
};

void launch_blocks(const Launched& kernel, uint32_t blocks, kernel::Unit unit, kernel::Ordering ordering,
                   bool has_own_cores, kernel::Site site);
bool offer_cube_side(const char* closure_type, Entry entry);

}  // namespace opkit::direct
