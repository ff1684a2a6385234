// Which bytes of global memory have been written: outputs that stay unwritten, and atomic writes that start from
// nothing.
#include <cstdlib>

#include "opkit/checks/checker.h"
#include "opkit/machine/global_memory.h"

namespace opkit::kernel {
namespace {

constexpr uint32_t listed_runs = 64;

struct Written {
    uint32_t* granules;  // a bit for each byte
    Site last_write{"", 0};
    uint32_t last_writer = 0;

    // Calls visit(granule, its offset in the region, a bit for each of its bytes in the range).
    template <class Visit> void for_granules(uint64_t begin, uint64_t end, Visit visit) const {
        for (uint64_t at = begin / block_bytes * block_bytes; at < end; at += block_bytes) {
            uint32_t bits = ~0u;
            if (at < begin) bits &= ~0u << (begin - at);
            if (at + block_bytes > end) bits &= ~0u >> (at + block_bytes - end);
            visit(granules[at / block_bytes], at, bits);
        }
    }
};

class GlobalWrites final : public Checker {
    std::vector<Written> written_;
    std::vector<UnwrittenRun> unwritten_;

    void launch_began() override {
        written_.clear();
        unwritten_.clear();
        for (const GlobalRegion& region : regions) {
            // calloc maps its pages lazily, so a region that nobody writes costs nothing.
            written_.push_back({static_cast<uint32_t*>(std::calloc(region.bytes / block_bytes + 1, sizeof(uint32_t)))});
        }
    }

    void touched(const Touch& touch) override {
        if (touch.space != Space::GM || touch.access == Access::Read) return;
        const Part part = touch.region->inside(touch.data, touch.footprint.end());
        if (part.bytes == 0) return;
        Written& written = written_[touch.region->index];
        written.last_write = touch.call.site;
        written.last_writer = core->block;
        if (touch.access == Access::Update) check_atomic(touch, written, part);
        written.for_granules(part.offset, part.offset + part.bytes,
                             [](uint32_t& granule, uint64_t, uint32_t bits) { granule |= bits; });
    }

    void launch_ended(Report& result) override {
        for (const GlobalRegion& region : regions) {
            if (result.completed && region.role == Role::Output) find_unwritten(region, written_[region.index]);
            std::free(written_[region.index].granules);
        }
        result.unwritten = unwritten_.data();
        result.unwritten_count = unwritten_.size();
    }

    static void check_atomic(const Touch& touch, const Written& written, Part part) {
        const GlobalRegion& region = *touch.region;
        bool fresh = false;
        written.for_granules(part.offset, part.offset + part.bytes, [&](uint32_t granule, uint64_t at, uint32_t bits) {
            const uint32_t untouched = bits & ~granule;
            if (untouched && is_poison(region.begin() + at + __builtin_ctz(untouched), 1)) fresh = true;
        });
        if (fresh && (region.role == Role::Output || region.role == Role::Workspace)) {
            report(region.role == Role::Output ? Severity::Error : Severity::Warning, "atomic-on-unwritten",
                   touch.call.site, "an atomic %s starts from bytes of '%s' that nothing has written", touch.call.api,
                   region.name);
        }
    }

    // Elements written through a raw pointer leave no record, so one that no longer holds the poison counts as written.
    void find_unwritten(const GlobalRegion& region, const Written& written) {
        const uint64_t size = greatest(region.element_bytes, 1u);
        std::vector<UnwrittenRun> runs;
        bool raw_writes = false;
        written.for_granules(0, region.bytes, [&](uint32_t granule, uint64_t at, uint32_t bits) {
            if ((granule & bits) == bits) return;
            for (uint64_t byte = round_up(at, size); byte < at + block_bytes && byte + size <= region.bytes;
                 byte += size) {
                if (granule >> (byte - at) & 1) continue;
                if (!is_poison(region.begin() + byte, size)) {
                    raw_writes = true;
                } else if (!runs.empty() && runs.back().first_element + runs.back().elements == byte / size) {
                    ++runs.back().elements;
                } else {
                    runs.push_back({region.index, byte / size, 1});
                }
            }
        });

        uint64_t total = 0;
        const size_t first = unwritten_.size();
        for (const UnwrittenRun& run : runs) {
            // A byte or two can equal the poison by chance.
            if (raw_writes && run.elements * size < 4) continue;
            total += run.elements;
            if (unwritten_.size() - first < listed_runs) unwritten_.push_back(run);
        }
        if (total == 0) return;
        report_at(Severity::Error, "output-unwritten", {written.last_write, written.last_writer, {}}, {},
                  "%" PRIu64 " of the %" PRIu64 " elements of '%s' are never written, the first at index %" PRIu64,
                  total, region.bytes / size, region.name, unwritten_[first].first_element);
    }
};

}  // namespace

Checker& global_writes_checker() {
    static GlobalWrites checker;
    return checker;
}

}  // namespace opkit::kernel
