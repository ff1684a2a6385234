// Which block wrote each byte of global memory: races between blocks, and outputs that stay unwritten.
#include <cstdlib>

#include "opkit/checks/checker.h"
#include "opkit/machine/global_memory.h"

namespace opkit::kernel {
namespace {

constexpr uint64_t cache_line = 64;
constexpr uint32_t listed_runs = 64;

// 32 bytes of a region, with a bit for each byte.
struct Granule {
    uint32_t ever_written;
    uint32_t written_in_epoch;
    uint16_t block, epoch;
    uint16_t scalar_writer;  // the block plus one; kept in the first granule of a cache line
    uint16_t scalar_epoch;
};

struct Written {
    Granule* granules;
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

bool is_poison(const uint8_t* data, uint64_t bytes) {
    for (uint64_t i = 0; i < bytes; ++i) {
        const bool high = reinterpret_cast<uintptr_t>(data + i) % 2;
        if (data[i] != static_cast<uint8_t>(poison_pattern >> (high ? 8 : 0))) return false;
    }
    return true;
}

class GlobalWrites final : public Checker {
    std::vector<Written> written_;
    std::vector<uint16_t> epochs_;  // how often each block has waited for others
    std::vector<UnwrittenRun> unwritten_;

    void launch_began() override {
        written_.clear();
        unwritten_.clear();
        epochs_.assign(request->blocks, 0);
        for (const GlobalRegion& region : regions) {
            // calloc maps its pages lazily, so a region that nobody writes costs nothing.
            written_.push_back({static_cast<Granule*>(std::calloc(region.bytes / block_bytes + 1, sizeof(Granule)))});
        }
    }

    void waited(const Call&, const Condition& condition) override {
        if (condition.is_between_cores()) ++epochs_[core->block];
    }

    void touched(const Touch& touch) override {
        if (touch.space != Space::GM || touch.access == Access::Read) return;
        const Part part = touch.region->inside(touch.data, touch.footprint.end());
        if (part.bytes == 0) return;
        Written& written = written_[touch.region->index];
        written.last_write = touch.call.site;
        written.last_writer = core->block;
        if (touch.atomic)
            check_atomic(touch, written, part);
        else
            check_plain(touch, written, part);
        if (touch.cached && part.skipped == 0) check_cache_line(touch, written, part.offset);
    }

    void launch_ended(Report& result) override {
        for (const GlobalRegion& region : regions) {
            if (result.completed && region.role == Role::Output) find_unwritten(region, written_[region.index]);
            std::free(written_[region.index].granules);
        }
        result.unwritten = unwritten_.data();
        result.unwritten_count = unwritten_.size();
    }

    void check_plain(const Touch& touch, const Written& written, Part part) const {
        const uint16_t block = core->block, epoch = epochs_[core->block];
        int rival = -1;
        written.for_granules(part.offset, part.offset + part.bytes, [&](Granule& granule, uint64_t at, uint32_t bits) {
            if (granule.epoch != epoch) granule.written_in_epoch = 0;
            uint32_t shared = granule.block == block ? 0 : granule.written_in_epoch & bits;
            for (; shared; shared &= shared - 1) {
                const uint64_t byte = at + __builtin_ctz(shared);
                if (touch.region->begin()[byte] != touch.incoming[part.skipped + byte - part.offset])
                    rival = granule.block;
            }
            granule.ever_written |= bits;
            granule.written_in_epoch |= bits;
            granule.block = block;
            granule.epoch = epoch;
        });
        if (rival >= 0) {
            report(Severity::Warning, "gm-write-race", touch.call.site,
                   "%s changes bytes of '%s' that block %d also writes; on the device either write may come last",
                   touch.call.api, touch.region->name, rival);
        }
    }

    static void check_atomic(const Touch& touch, const Written& written, Part part) {
        const GlobalRegion& region = *touch.region;
        bool fresh = false;
        written.for_granules(part.offset, part.offset + part.bytes, [&](Granule& granule, uint64_t at, uint32_t bits) {
            const uint32_t untouched = bits & ~granule.ever_written;
            if (untouched && is_poison(region.begin() + at + __builtin_ctz(untouched), 1)) fresh = true;
            granule.ever_written |= bits;
        });
        if (fresh && touch.access == Access::Update &&
            (region.role == Role::Output || region.role == Role::Workspace)) {
            report(region.role == Role::Output ? Severity::Error : Severity::Warning, "atomic-on-unwritten",
                   touch.call.site, "an atomic %s starts from bytes of '%s' that nothing has written", touch.call.api,
                   region.name);
        }
    }

    void check_cache_line(const Touch& touch, const Written& written, uint64_t offset) const {
        Granule& line = written.granules[offset / cache_line * (cache_line / block_bytes)];
        const uint16_t writer = core->block + 1, epoch = epochs_[core->block];
        if (line.scalar_writer != 0 && line.scalar_writer != writer && line.scalar_epoch == epoch) {
            report(Severity::Warning, "gm-shared-cache-line", touch.call.site,
                   "SetValue writes to a 64-byte line of '%s' that block %u also writes; on the device one write can "
                   "be lost",
                   touch.region->name, line.scalar_writer - 1);
        }
        line.scalar_writer = writer;
        line.scalar_epoch = epoch;
    }

    // Elements written through a raw pointer leave no record, so one that no longer holds the poison counts as written.
    void find_unwritten(const GlobalRegion& region, const Written& written) {
        const uint64_t size = greatest(region.element_bytes, 1u);
        std::vector<UnwrittenRun> runs;
        bool raw_writes = false;
        written.for_granules(0, region.bytes, [&](const Granule& granule, uint64_t at, uint32_t bits) {
            if ((granule.ever_written & bits) == bits) return;
            for (uint64_t byte = round_up(at, size); byte < at + block_bytes && byte + size <= region.bytes;
                 byte += size) {
                if (granule.ever_written >> (byte - at) & 1) continue;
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
        Core last;
        last.block = written.last_writer;
        core = &last;
        report(Severity::Error, "output-unwritten", written.last_write,
               "%" PRIu64 " of the %" PRIu64 " elements of '%s' are never written, the first at index %" PRIu64, total,
               region.bytes / size, region.name, unwritten_[first].first_element);
        core = nullptr;
    }
};

}  // namespace

Checker& global_writes_checker() {
    static GlobalWrites checker;
    return checker;
}

}  // namespace opkit::kernel
