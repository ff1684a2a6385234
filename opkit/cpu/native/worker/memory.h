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

constexpr uint8_t kUntouched = 0xA5;

inline uint64_t RoundUp(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

// The device's allocator rounds up to 32 bytes and adds 32.
inline uint64_t AllocatedBytes(const Region& region) { return RoundUp(region.bytes, 32) + 32; }

class Memory {
public:
    uint8_t* Add(const std::string& name, int64_t number, uint64_t bytes, Role role, uint32_t elementBytes) {
        uint8_t* data = Map(number, bytes);
        regions.push_back({names_.emplace_back(name).c_str(), data, bytes, role, elementBytes});
        Fence(regions.back());
        return data;
    }

    __attribute__((no_sanitize_address)) void CheckFences() const {
        for (const Region& region : regions) {
            const uint8_t* data = static_cast<const uint8_t*>(region.data);
            uint64_t end = region.bytes + kSlack;
            while (end > AllocatedBytes(region) && data[end - 1] == kUntouched) {
                --end;
            }
            if (end > AllocatedBytes(region)) {
                Report("gm-raw-write", "error", {"", 0, -1},
                       "a raw pointer writes " + std::to_string(end - region.bytes) + " bytes past the end of " + region.name);
            }
        }
    }

    std::vector<Region> regions;

private:
    // The Ascend C calls check their own bounds. This is for raw pointers.
    static void Fence(const Region& region) {
        uint8_t* data = static_cast<uint8_t*>(region.data);
        memset(data + region.bytes, kUntouched, kSlack);
        if (__asan_poison_memory_region != nullptr) {
            __asan_poison_memory_region(data + AllocatedBytes(region), region.bytes + kSlack - AllocatedBytes(region));
        }
    }

    std::deque<std::string> names_;
};

inline void ReportFindings(const kernel::Report& report) {
    const char* const severities[] = {"note", "warning", "error"};
    for (uint32_t index = 0; index < report.finding_count; ++index) {
        const kernel::Finding& found = report.findings[index];
        Report(found.rule, severities[static_cast<int>(found.severity)],
               {found.file, found.line, *found.file == '\0' ? int64_t{-1} : found.block}, found.message, found.count);
    }
}

}  // namespace opkit::worker
