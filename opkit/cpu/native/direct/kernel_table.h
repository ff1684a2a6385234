// The kernels of a source that may use the cube. opkit/direct/kernel_table.py writes the rows.
#pragma once

#include <cstdint>

namespace opkit::direct {

struct KernelRow {
    const char* name;  // null in the last row
    bool has_cube;
    uint32_t vectors;
    int32_t workspace;  // the index of the parameter that holds the system's workspace, or -1
};

}  // namespace opkit::direct

extern "C" [[gnu::weak, gnu::visibility("hidden")]] const opkit::direct::KernelRow opkit_kernel_table[];
