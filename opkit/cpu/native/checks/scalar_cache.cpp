// GetValue and SetValue reach global memory through a write-back cache of each core, which nothing keeps coherent.
#include <cstdio>

#include "opkit/checks/accesses.h"
#include "opkit/checks/checker.h"

namespace opkit::kernel {
namespace {

constexpr uint32_t line_count = 32 * 1024 / cache_line_bytes;

struct Line {
    uintptr_t address = 0;
    // A bit for each byte that only this line has the new value of, and for each that it has an old value of.
    uint64_t dirty = 0, stale = 0;
    Site written_at{"", 0}, outdated_at{"", 0};
    bool is_shared = false;  // another core has had it at the same time
};

// A line that leaves the cache is written back, so a kernel that relies on that passes.
struct Cache {
    std::vector<Line> lines;
    uintptr_t begin = UINTPTR_MAX, end = 0;

    Line& slot(uintptr_t address) { return lines[address / cache_line_bytes % line_count]; }
    Line* find(uintptr_t address) {
        return address >= begin && address < end && slot(address).address == address ? &slot(address) : nullptr;
    }
};

uint64_t bits_within(uintptr_t line, uintptr_t begin, uintptr_t end) {
    const uint64_t from = greatest(begin, line) - line, to = least(end, line + cache_line_bytes) - line;
    return ~uint64_t{0} >> (cache_line_bytes - (to - from)) << from;
}

class ScalarCache final : public Checker {
    PerCore<Cache> caches_;
    bool is_used_ = false;

    void launch_began() override {
        caches_.clear();
        is_used_ = false;
    }
    void core_began() override { caches_.begin_core(); }
    // The compiler cleans the cache at the end of a kernel.
    void core_ended() override { caches_.own() = {}; }

    void cleaned(const Call&, const uint8_t* address) override {
        Cache& own = caches_.own();
        if (!address)
            own = {};
        else if (Line* line = own.find(reinterpret_cast<uintptr_t>(address) / cache_line_bytes * cache_line_bytes))
            *line = {};
    }

    void touched(const Touch& touch) override {
        if (!is_shared(touch) || !(is_used_ |= touch.cached)) return;
        for_ranges(touch, [&](uintptr_t begin, uintptr_t end) {
            const uintptr_t first = begin / cache_line_bytes * cache_line_bytes;
            if (touch.cached) return through_cache(touch, load(first), begin, end);
            for (Cache& cache : caches_.all()) {
                for (uintptr_t at = greatest(first, cache.begin); at < least(end, cache.end); at += cache_line_bytes) {
                    if (Line* line = cache.find(at)) past_cache(touch, *line, begin, end);
                }
            }
        });
    }

    Line& load(uintptr_t address) {
        Cache& own = caches_.own();
        if (Line* held = own.find(address)) return *held;
        Line fresh{address};
        for (Cache& other : caches_.all()) {
            Line* const theirs = other.find(address);
            if (!theirs) continue;
            fresh.is_shared = theirs->is_shared = true;
            fresh.stale |= theirs->dirty;
            if (theirs->dirty) fresh.outdated_at = theirs->written_at;
        }
        own.lines.resize(line_count);
        own.begin = least(own.begin, address);
        own.end = greatest(own.end, address + cache_line_bytes);
        return own.slot(address) = fresh;
    }

    void through_cache(const Touch& touch, Line& line, uintptr_t begin, uintptr_t end) {
        const uint64_t bits = bits_within(line.address, begin, end);
        if (touch.access == Access::Read) {
            if (line.stale & bits)
                complain(touch, line.outdated_at, "the write", "may read an old value of '%s' from a cache",
                         "on the writer after a SetValue, and here before the read");
            return;
        }
        if (line.stale &= ~bits) {
            complain(touch, line.outdated_at, "the write that is undone",
                     "writes to a cached line of '%s' that is out of date, and the whole line goes back",
                     "on the other writer after a SetValue, and here before this write");
        }
        if (!changes(touch, begin, end)) return;
        line.dirty |= bits;
        line.written_at = touch.call.site;
        if (!line.is_shared) return;
        for (Cache& other : caches_.all()) {
            if (Line* theirs = other.find(line.address); theirs && theirs != &line) outdate(*theirs, bits, touch);
        }
    }

    static void past_cache(const Touch& touch, Line& line, uintptr_t begin, uintptr_t end) {
        const uint64_t bits = bits_within(line.address, begin, end);
        if (touch.access == Access::Read) {
            if (line.dirty & bits)
                complain(touch, line.written_at, "the SetValue",
                         "reads bytes of '%s' whose new value is still in a cache", "after the SetValue");
        } else if (changes(touch, greatest(begin, line.address), least(end, line.address + cache_line_bytes))) {
            if (line.dirty)
                complain(touch, line.written_at, "the SetValue",
                         "writes to a line of '%s' that a cache will later write back over it", "after the SetValue");
            outdate(line, bits, touch);
        }
    }

    static void outdate(Line& line, uint64_t bits, const Touch& touch) {
        line.stale |= bits;
        line.outdated_at = touch.call.site;
    }

    // `problem` has a %s for the tensor.
    static void complain(const Touch& touch, Site other, const char* label, const char* problem, const char* where) {
        char text[200];
        std::snprintf(text, sizeof text, problem, touch.region->name);
        report_at(Severity::Warning, "gm-stale-cache", place_of(touch.call.site), {other, label},
                  "%s %s; call DataCacheCleanAndInvalid %s", touch.call.api, text, where);
    }
};

}  // namespace

Checker& scalar_cache_checker() {
    static ScalarCache checker;
    return checker;
}

}  // namespace opkit::kernel
