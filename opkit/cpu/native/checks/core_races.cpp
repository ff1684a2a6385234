// Two cores access the same bytes, one of them to write, and nothing orders the two.
#include "opkit/checks/order.h"

namespace opkit::kernel {
namespace {

struct SharedAccess : PastAccess {
    uint32_t signals_before;
    bool is_change;
};

bool is_same_line(Site a, Site b) { return a.line == b.line && a.file == b.file; }

bool is_rival(const SharedAccess& earlier, const Call& call) {
    return earlier.block != core->block && !precedes(earlier, call);
}

class CoreRaces final : public Checker {
    Ranges<SharedAccess> writes_, atomics_, reads_;
    Ranges<SharedAccess> cache_lines_;  // that the scalar unit has written to
    std::vector<Site> polls_;           // lines at which a block has kept reading until another wrote
    uint64_t cleaned_by_ = 0;           // the last call of DataCacheCleanAndInvalid

    void launch_began() override {
        writes_ = atomics_ = reads_ = cache_lines_ = {};
        polls_.clear();
    }

    void core_began() override {
        cleaned_by_ = 0;
        // A group takes over the memories of one that has finished.
        if (!is_on_cube()) return;
        for (Core* member : {core, core->vectors[0], core->vectors[1]}) {
            const Memory memory = member ? member->memory(member == core ? Space::L1 : Space::UB) : Memory{};
            const auto begin = reinterpret_cast<uintptr_t>(memory.data);
            for (auto* past : {&writes_, &reads_}) past->erase(begin, begin + memory.bytes);
        }
    }

    void cleaned(const Call& call, const uint8_t*) override { cleaned_by_ = call.number; }

    void polled(const Call& call) override {
        if (!is_poll(call.site)) polls_.push_back(call.site);
    }

    bool is_poll(Site site) const {
        for (const Site& known : polls_) {
            if (is_same_line(known, site)) return true;
        }
        return false;
    }

    void touched(const Touch& touch) override {
        const Core* const owner = touch.space == Space::L1 ? core->cube : touch.owner;
        if (!is_shared(touch) && !owner->is_shared[static_cast<int>(touch.space)]) return;
        for_ranges(touch, [&](uintptr_t begin, uintptr_t end) {
            if (touch.access == Access::Read)
                check_read(touch, begin, end);
            else
                check_write(touch, begin, end);
        });
    }

    // A scalar read that goes to the trouble of seeing fresh data is how kernels wait for a flag of their own.
    bool reads_flag(const Touch& touch) const {
        const bool is_fresh = !touch.cached || (cleaned_by_ != 0 && touch.call.number == cleaned_by_ + 1);
        return touch.region && ((touch.call.pipe == Pipe::S && is_fresh) || is_poll(touch.call.site));
    }

    void check_read(const Touch& touch, uintptr_t begin, uintptr_t end) {
        const uint32_t padding = touch.rounded ? least<uint64_t>(block_bytes - 1, end - begin - 1) : 0;
        end -= padding;
        const bool is_flag = reads_flag(touch);
        for (const Ranges<SharedAccess>* past : {&writes_, &atomics_}) {
            past->for_overlaps(begin, end, [&](uintptr_t from, uintptr_t to, const SharedAccess& earlier) {
                if (!earlier.is_change || !is_rival(earlier, touch.call)) return;
                if (is_flag)
                    acquire(earlier.block);
                else
                    report_race(touch, from, to, earlier, "writes");
            });
        }
        if (!is_flag) add_beside_rivals(reads_, touch, begin, end, padding);
    }

    void check_write(const Touch& touch, uintptr_t begin, uintptr_t end) {
        if (touch.region && touch.access == Access::Update && core->atomic == Atomic::Add) {
            // Kernels pad what they add with zeros.
            while (begin < end && *incoming_at(touch, end - 1) == 0) --end;
            while (begin < end && *incoming_at(touch, begin) == 0) ++begin;
            if (begin == end) return;
        }
        const auto compare = [&](const Ranges<SharedAccess>& past, const char* verb) {
            past.for_overlaps(begin, end, [&](uintptr_t from, uintptr_t to, const SharedAccess& earlier) {
                if (is_rival(earlier, touch.call) && !is_poll(earlier.site) && changes(touch, from, to))
                    report_race(touch, from, to, earlier, verb);
            });
        };
        compare(writes_, "also writes");
        compare(reads_, "reads");
        if (touch.atomic) return add_beside_rivals(atomics_, touch, begin, end, 0);
        compare(atomics_, "also writes");
        add(writes_, touch, begin, end, 0, changes(touch, begin, end));
        if (touch.cached) check_cache_line(touch, begin / cache_line_bytes * cache_line_bytes);
    }

    void check_cache_line(const Touch& touch, uintptr_t line) {
        cache_lines_.for_overlaps(line, line + 1, [&](uintptr_t, uintptr_t, const SharedAccess& earlier) {
            if (!is_rival(earlier, touch.call)) return;
            report_at(Severity::Warning, "gm-shared-cache-line", place_of(touch.call.site),
                      {earlier.site, "the other block's call"},
                      "SetValue writes to a 64-byte line of '%s' that block %u also writes; on the device one write "
                      "can be lost",
                      touch.region->name, earlier.block);
        });
        add(cache_lines_, touch, line, line + cache_line_bytes, 0, true);
    }

    static void add(Ranges<SharedAccess>& past, const Touch& touch, uintptr_t begin, uintptr_t end, uint32_t gap,
                    bool is_change) {
        const SharedAccess access{PastAccess(touch), signals_sent(), is_change};
        past.assign(begin, end, access, gap, [&](const SharedAccess& before) {
            return before.block == access.block && before.signals_before == access.signals_before &&
                   before.is_change == is_change && before.pipe == access.pipe &&
                   is_same_line(before.site, access.site);
        });
    }

    // Many blocks may read a byte, or add to it. One that this block is not ordered after is the one to remember.
    static void add_beside_rivals(Ranges<SharedAccess>& past, const Touch& touch, uintptr_t begin, uintptr_t end,
                                  uint32_t gap) {
        static std::vector<uintptr_t> borders;
        borders.assign(1, begin);
        past.for_overlaps(begin, end, [&](uintptr_t from, uintptr_t to, const SharedAccess& earlier) {
            if (is_rival(earlier, touch.call)) borders.insert(borders.end(), {from, to});
        });
        borders.push_back(end);
        for (size_t i = 0; i < borders.size(); i += 2) {
            if (borders[i] < borders[i + 1]) add(past, touch, borders[i], borders[i + 1], gap, true);
        }
    }

    static void report_race(const Touch& touch, uintptr_t begin, uintptr_t end, const SharedAccess& earlier,
                            const char* verb) {
        const void* const start = touch.region ? touch.region->data : touch.owner->memory(touch.space).data;
        const int64_t offset = begin - reinterpret_cast<uintptr_t>(start);
        const char* const quote = touch.region ? "'" : "";
        const bool was_cube = earlier.block >= request->vector_blocks();
        report_at(Severity::Warning, "gm-write-race", place_of(touch.call.site),
                  {earlier.site, "the other block's call"},
                  "%s %s bytes %" PRId64 " to %" PRId64
                  " of %s%s%s, which %s %u %s; on the device either may come first. Put %s",
                  touch.call.api, touch.verb(), offset, static_cast<int64_t>(offset + end - begin), quote,
                  touch.region ? touch.region->name : name_of(touch.space), quote, was_cube ? "cube core" : "block",
                  request->index_of(earlier.block), verb,
                  was_cube == is_on_cube() ? "SyncAll() between them, or give each block its own bytes"
                                           : "CrossCoreSetFlag and CrossCoreWaitFlag between them");
    }
};

}  // namespace

Checker& core_races_checker() {
    static CoreRaces checker;
    return checker;
}

}  // namespace opkit::kernel
