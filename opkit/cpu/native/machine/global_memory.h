// Global memory: the regions of a launch, and moving bytes in and out of them.
#pragma once

#include "opkit/machine/access.h"

namespace opkit::kernel {

constexpr uint64_t page_bytes = 2 << 20, cache_line_bytes = 64;

// The part of an access that falls in some stretch of memory.
struct Part {
    uint64_t skipped, bytes;
    uint64_t offset;  // in the stretch
};

struct GlobalRegion : Region {
    uint32_t index;
    // Stands in for what the device's allocator adds after the region, where stray writes survive.
    std::vector<uint8_t> slack;

    uint8_t* begin() const { return static_cast<uint8_t*>(data); }
    int64_t offset_of(const uint8_t* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data);
    }
    uint64_t distance_to(const uint8_t* address) const;
    Part inside(const uint8_t* address, uint64_t length) const;
    Part in_slack(const uint8_t* address, uint64_t length) const;
};

extern std::vector<GlobalRegion> regions;
void open_regions();

uint8_t* address_in(const Global& tensor, uint64_t offset);
void read_global(const Call& call, const Global& tensor, uint64_t offset, uint8_t* to, uint64_t bytes, GlobalRead how);
// Only shows a read to the checkers. True if its bytes can be read at their own address.
bool show_global_read(const Call& call, const Global& tensor, const uint8_t* address, uint64_t bytes);
// The address of the bytes themselves, or of a copy if they leave their region.
void* read_global_in_place(const Call& call, const Global& tensor, uint64_t bytes, GlobalRead how);
// For the flags of a barrier that CANN keeps in global memory, one in each 32 bytes.
void require_zeros(const Call& call, const Global& tensor, uint64_t offset, uint64_t bytes);
// Atomic, if the core's atomic mode is on.
void write_global(const Call& call, const Global& tensor, uint64_t offset, const uint8_t* from, uint64_t bytes);
void write_global_scalar(const Call& call, const Global& tensor, const uint8_t* from, uint64_t bytes, ScalarWrite how);

}  // namespace opkit::kernel
