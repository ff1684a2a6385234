// The global memory of a launch, and the reports about it.
#pragma once

#include <cstring>
#include <deque>

#include "opkit/machine/launch.h"
#include "opkit/worker/worker.h"

extern "C" void __asan_poison_memory_region(const volatile void*, size_t) __attribute__((weak));

namespace opkit::worker {

using kernel::Region;
using kernel::Role;

constexpr uint8_t untouched_byte = 0xA5;

inline uint64_t round_up(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

// The device's allocator rounds up to 32 bytes and adds 32.
inline uint64_t allocated_bytes(const Region& region) { return round_up(region.bytes, 32) + 32; }

class Memory {
public:
    uint8_t* add_region(const std::string& name, int64_t number, uint64_t bytes, Role role, uint32_t element_bytes) {
        uint8_t* data = map_tensor(number, bytes);
        regions.push_back({names_.emplace_back(name).c_str(), data, bytes, role, element_bytes});
        put_fence(regions.back());
        return data;
    }

    __attribute__((no_sanitize_address)) void check_fences() const {
        for (const Region& region : regions) {
            const uint8_t* data = static_cast<const uint8_t*>(region.data);
            uint64_t end = region.bytes + slack_bytes;
            while (end > allocated_bytes(region) && data[end - 1] == untouched_byte) {
                --end;
            }
            if (end > allocated_bytes(region)) {
                report_finding("gm-raw-write", "error", {"", 0, -1},
                               "a raw pointer writes " + std::to_string(end - region.bytes) +
                                   " bytes past the end of " + region.name);
            }
        }
    }

    std::vector<Region> regions;

private:
    // The Ascend C calls check their own bounds. This is for raw pointers.
    static void put_fence(const Region& region) {
        uint8_t* data = static_cast<uint8_t*>(region.data);
        memset(data + region.bytes, untouched_byte, slack_bytes);
        if (__asan_poison_memory_region != nullptr) {
            __asan_poison_memory_region(data + allocated_bytes(region),
                                        region.bytes + slack_bytes - allocated_bytes(region));
        }
    }

    std::deque<std::string> names_;
};

inline void report_findings(const kernel::Report& report) {
    const char* const severities[] = {"note", "warning", "error"};
    for (uint32_t index = 0; index < report.finding_count; ++index) {
        const kernel::Finding& found = report.findings[index];
        report_finding(found.rule, severities[static_cast<int>(found.severity)],
                       {found.file, found.line, *found.file == '\0' ? int64_t{-1} : found.block}, found.message,
                       {static_cast<int64_t>(found.count),
                        {found.other.site.file, found.other.site.line, -1},
                        found.other.label,
                        found.stack.returns,
                        found.stack.depth});
    }
}

}  // namespace opkit::worker
