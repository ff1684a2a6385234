// Accesses to global memory: that they lie in their tensor, and write to no input.
#include "opkit/checks/checker.h"
#include "opkit/machine/global_memory.h"

namespace opkit::kernel {
namespace {

class GlobalBounds final : public Checker {
    void touched(const Touch& touch) override {
        if (touch.space != Space::GM) return;
        const GlobalRegion& region = *touch.region;
        const uint64_t bytes = touch.footprint.end(), inside = region.inside(touch.data, bytes).bytes;
        const bool reads = touch.access == Access::Read;
        if (region.role == Role::Missing) {
            stop("workspace-size", touch.call.site,
                 "%s %s the workspace, which begins after the system's part; tiling must ask for "
                 "GetLibApiWorkSpaceSize() bytes more than the kernel uses",
                 touch.call.api, touch.verb());
        }
        if (inside < bytes) {
            const int64_t start = region.offset_of(touch.data);
            report(reads ? severity_of_read(region, touch.data, bytes) : severity_of_write(region, start, bytes),
                   reads ? "gm-read-out-of-bounds" : "gm-write-out-of-bounds", touch.call.site,
                   "%s %s bytes %" PRId64 " to %" PRId64 " of '%s', which has %" PRIu64, touch.call.api, touch.verb(),
                   start, static_cast<int64_t>(start + bytes), region.name, region.bytes);
        }
        if (!reads && inside > 0 && region.role == Role::Input) {
            report(Severity::Warning, "gm-write-to-input", touch.call.site, "%s writes to the input '%s'",
                   touch.call.api, region.name);
        }
    }

    static Severity severity_of_read(const GlobalRegion& region, const uint8_t* address, uint64_t bytes) {
        const bool is_near = region.distance_to(address) < page_bytes && bytes < region.bytes + page_bytes;
        return is_near ? Severity::Note : Severity::Error;
    }

    static Severity severity_of_write(const GlobalRegion& region, int64_t start, uint64_t bytes) {
        if (start < 0 || start + bytes > region.bytes + region.slack.size()) return Severity::Error;
        return start + bytes <= round_up(region.bytes, block_bytes) ? Severity::Note : Severity::Warning;
    }
};

}  // namespace

Checker& global_bounds_checker() {
    static GlobalBounds checker;
    return checker;
}

}  // namespace opkit::kernel
