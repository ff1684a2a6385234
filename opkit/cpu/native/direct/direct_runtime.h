// What the worker calls in a direct-launch library, which holds its own copy of the CPU runtime.
#pragma once

#include "opkit/worker/memory.h"

namespace opkit::direct {

struct Runtime {
    worker::Memory* memory;
    kernel::Progress (*progress)();
    bool in_kernel;
    uint64_t peak_ub_bytes;
};

}  // namespace opkit::direct

extern "C" opkit::direct::Runtime* opkit_direct_runtime();
