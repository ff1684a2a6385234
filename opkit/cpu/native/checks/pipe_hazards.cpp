// Two accesses of one core to the same bytes, one of them a write, that nothing orders on the device.
#include <cstdio>

#include "opkit/checks/order.h"

namespace opkit::kernel {
namespace {

struct Hazard {
    PastAccess earlier;
    bool earlier_writes;
    const char* api;
    Place place;
    Pipe pipe;
    const char* verb;
    const char* operand;
    bool is_global;
    int64_t begin, end;  // in the operand, or in the region
};

void report_hazard(const Hazard& hazard) {
    const char *const from = name_of(hazard.earlier.pipe), *const to = name_of(hazard.pipe);
    char cure[120];
    if (hazard.earlier.pipe == hazard.pipe) {
        std::snprintf(cure, sizeof cure, "PipeBarrier<PIPE_%s>()", to);
    } else {
        const bool is_input = hazard.earlier.pipe == Pipe::MTE2 && hazard.pipe == Pipe::V;
        const bool is_output = hazard.earlier.pipe == Pipe::V && hazard.pipe == Pipe::MTE3;
        std::snprintf(cure, sizeof cure, "SetFlag and WaitFlag of HardEvent::%s_%s%s", from, to,
                      is_input    ? ", or EnQue and DeQue of a VECIN queue,"
                      : is_output ? ", or EnQue and DeQue of a VECOUT queue,"
                                  : "");
    }
    const char* const quote = hazard.is_global ? "'" : "";
    report_at(Severity::Warning, "pipe-hazard", hazard.place, {hazard.earlier.site, "the earlier call"},
              "%s %s bytes %" PRId64 " to %" PRId64
              " of %s%s%s, which an earlier %s may still be %s; put %s between them",
              hazard.api, hazard.verb, hazard.begin, hazard.end, quote, hazard.operand, quote, hazard.earlier.api,
              hazard.earlier_writes ? "writing" : "reading", cure);
}

// A write that changes nothing does no harm, and whether one in the Unified Buffer does shows only after its call.
struct Suspect {
    Hazard hazard;
    const uint8_t* data;
    std::vector<uint8_t> before;
};

struct PipeAccesses {
    Ranges<PastAccess> ranges;
    uint64_t latest_call = 0;
};

struct History {
    PipeAccesses reads[pipe_count], writes[pipe_count];
    std::vector<Pipe> busy_pipes;  // those that have any
    std::vector<Suspect> suspects;
    uint64_t suspected_call = 0;
};

class PipeHazards final : public Checker {
    PerCore<History> histories_;

    // That of the running core, with all calls before this one judged.
    History& history_at(uint64_t call) {
        History& history = histories_.own();
        if (!history.suspects.empty() && history.suspected_call != call) {
            for (const Suspect& suspect : history.suspects) {
                if (std::memcmp(suspect.data, suspect.before.data(), suspect.before.size()) != 0)
                    report_hazard(suspect.hazard);
            }
            history.suspects.clear();
        }
        return history;
    }

    void launch_began() override { histories_.clear(); }
    void core_began() override { histories_.begin_core(); }
    void core_ended() override { history_at(0); }

    void touched(const Touch& touch) override {
        const Call& call = touch.call;
        History& history = history_at(call.number);
        const bool writes = touch.access != Access::Read;
        if (touch.space == Space::GM && !is_shared(touch)) return;
        const PipeOrder& order = pipe_order();
        for (const Pipe pipe : history.busy_pipes) {
            const auto is_unfinished = [&](const PipeAccesses* past) {
                return past[index_of(pipe)].latest_call > order.finished(pipe, call.pipe);
            };
            if (is_unfinished(history.writes)) compare(history, touch, pipe, true);
            if (writes && is_unfinished(history.reads)) compare(history, touch, pipe, false);
        }
        // The scalar unit has finished an access before it hands out the next call.
        if (call.pipe == Pipe::S) return;
        PipeAccesses& own = (writes ? history.writes : history.reads)[index_of(call.pipe)];
        if (history.reads[index_of(call.pipe)].latest_call + history.writes[index_of(call.pipe)].latest_call == 0)
            history.busy_pipes.push_back(call.pipe);
        own.latest_call = call.number;
        for_ranges(touch, [&](uintptr_t begin, uintptr_t end) {
            own.ranges.assign(begin, end, PastAccess(touch), 0,
                              [&](const PastAccess& before) { return before.call == call.number; });
        });
    }

    static void compare(History& history, const Touch& touch, Pipe pipe, bool with_writes) {
        const Call& call = touch.call;
        const PipeAccesses& past = (with_writes ? history.writes : history.reads)[index_of(pipe)];
        const uint64_t finished = pipe_order().finished(pipe, call.pipe);
        const bool are_vectors = pipe == Pipe::V && call.pipe == Pipe::V;
        if (are_vectors && architecture().vector_registers) return;
        const bool is_added =
            request->ordering == Ordering::AutoSync && (are_vectors || (call.pipe == Pipe::S && !touch.atomic));

        bool meets = false;
        const auto start = reinterpret_cast<uintptr_t>(touch.data);
        for_ranges(touch, [&](uintptr_t first, uintptr_t last) {
            if (meets && is_added) return;
            past.ranges.for_overlaps(first, last, [&](uintptr_t begin, uintptr_t end, const PastAccess& earlier) {
                if (earlier.call <= finished || earlier.call == call.number || (earlier.atomic && touch.atomic)) return;
                meets = true;
                if (!is_added) judge(history, touch, earlier, with_writes, begin - start, end - start);
            });
        });
        // What the compiler adds here orders other accesses too.
        if (meets && is_added) pipe_order().order_before(call, pipe);
    }

    static void judge(History& history, const Touch& touch, const PastAccess& earlier, bool earlier_writes,
                      int64_t begin, int64_t end) {
        const Call& call = touch.call;
        const GlobalRegion* const region = touch.region;
        const int64_t base = region ? region->offset_of(touch.data) : 0;
        const char* const operand = region ? region->name : touch.operand;
        const Hazard hazard{earlier,      earlier_writes, call.api,          place_of(call.site), call.pipe,
                            touch.verb(), operand,        region != nullptr, base + begin,        base + end};
        if (touch.has_changed) {
            report_hazard(hazard);
        } else if (region) {
            const bool is_same = touch.access == Access::Write &&
                                 std::memcmp(touch.data + begin, touch.incoming + begin, end - begin) == 0;
            if (!is_same) report_hazard(hazard);
        } else if (touch.access == Access::Write && call.pipe != Pipe::S) {
            history.suspected_call = call.number;
            history.suspects.push_back({hazard, touch.data + begin, {touch.data + begin, touch.data + end}});
        } else {
            report_hazard(hazard);
        }
    }
};

}  // namespace

Checker& pipe_hazards_checker() {
    static PipeHazards checker;
    return checker;
}

}  // namespace opkit::kernel
