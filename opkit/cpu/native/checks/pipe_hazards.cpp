// Two accesses of one core to the same bytes, one of them a write, that nothing orders on the device.
#include <cstdio>

#include "opkit/checks/accesses.h"
#include "opkit/checks/checker.h"
#include "opkit/checks/pipe_order.h"
#include "opkit/machine/global_memory.h"

namespace opkit::kernel {
namespace {

struct Earlier : PastAccess {
    Pipe pipe;
    bool writes;
};

struct Hazard {
    Earlier earlier;
    const char* api;
    Site site;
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
    report_pair(Severity::Warning, "pipe-hazard", hazard.site, hazard.earlier.site,
                "%s %s bytes %" PRId64 " to %" PRId64
                " of %s%s%s, which an earlier %s may still be %s; put %s between them",
                hazard.api, hazard.verb, hazard.begin, hazard.end, quote, hazard.operand, quote, hazard.earlier.api,
                hazard.earlier.writes ? "writing" : "reading", cure);
}

// By address. What lies outside a tensor has other rules, and its address may be that of any other memory here.
template <class Visit> void for_ranges(const Touch& touch, Visit visit) {
    touch.footprint.for_each([&](int64_t offset, uint64_t bytes) {
        const Part part = touch.region ? touch.region->inside(touch.data + offset, bytes) : Part{0, bytes};
        const uintptr_t begin = reinterpret_cast<uintptr_t>(touch.data) + offset + part.skipped;
        if (part.bytes > 0) visit(begin, begin + part.bytes);
    });
}

// A write that changes nothing does no harm, and whether one in the Unified Buffer does shows only after its call.
struct Suspect {
    Hazard hazard;
    const uint8_t* data;
    std::vector<uint8_t> before;
};

struct History {
    PipeOrder order;
    Accesses reads[pipe_count], writes[pipe_count];
    std::vector<Suspect> suspects;
    uint64_t suspected_call = 0;
};

class PipeHazards final : public Checker {
    std::map<const Core*, History> histories_;
    const Core* last_core_ = nullptr;
    History* last_history_ = nullptr;

    // That of the running core, with all calls before this one judged.
    History& history_at(uint64_t call) {
        if (core != last_core_) last_history_ = &histories_[last_core_ = core];
        History& history = *last_history_;
        if (!history.suspects.empty() && history.suspected_call != call) {
            for (const Suspect& suspect : history.suspects) {
                if (std::memcmp(suspect.data, suspect.before.data(), suspect.before.size()) != 0)
                    report_hazard(suspect.hazard);
            }
            history.suspects.clear();
        }
        return history;
    }

    void launch_began() override {
        histories_.clear();
        last_core_ = nullptr;
    }

    void core_ended() override {
        history_at(0);
        histories_.erase(core);
        last_core_ = nullptr;
    }

    void signalled(const Call& call, const Event& event) override {
        history_at(call.number).order.signalled(call, event);
    }
    void waited(const Call& call, const Condition& condition) override {
        history_at(call.number).order.waited(call, condition);
    }

    void touched(const Touch& touch) override {
        const Call& call = touch.call;
        History& history = history_at(call.number);
        const bool writes = touch.access != Access::Read;
        // A write to an input has a rule of its own.
        if (touch.space == Space::GM && (!touch.region || touch.region->role == Role::Input)) return;
        for (const Pipe pipe : working_pipes) {
            compare(history, touch, pipe, true);
            if (writes) compare(history, touch, pipe, false);
        }
        // The scalar unit has finished an access before it hands out the next call.
        if (call.pipe == Pipe::S) return;
        Accesses& own = (writes ? history.writes : history.reads)[index_of(call.pipe)];
        for_ranges(touch, [&](uintptr_t begin, uintptr_t end) {
            own.record(begin, end, {call.number, call.api, call.site, touch.atomic});
        });
    }

    static void compare(History& history, const Touch& touch, Pipe pipe, bool with_writes) {
        const Call& call = touch.call;
        const Accesses& past = (with_writes ? history.writes : history.reads)[index_of(pipe)];
        const uint64_t finished = history.order.finished(pipe, call.pipe);
        if (past.latest_call() <= finished) return;
        const bool are_vectors = pipe == Pipe::V && call.pipe == Pipe::V;
        if (are_vectors && architecture().vector_registers) return;
        const bool is_added = request->ordering == Ordering::AutoSync && (are_vectors || call.pipe == Pipe::S);

        bool meets = false;
        const auto start = reinterpret_cast<uintptr_t>(touch.data);
        for_ranges(touch, [&](uintptr_t first, uintptr_t last) {
            if (meets && is_added) return;
            past.for_overlaps(first, last, [&](uintptr_t begin, uintptr_t end, const PastAccess& earlier) {
                if (earlier.call <= finished || earlier.call == call.number || (earlier.atomic && touch.atomic)) return;
                meets = true;
                if (!is_added) judge(history, touch, {earlier, pipe, with_writes}, begin - start, end - start);
            });
        });
        // What the compiler adds here orders other accesses too.
        if (meets && is_added) history.order.order_before(call, pipe);
    }

    static void judge(History& history, const Touch& touch, const Earlier& earlier, int64_t begin, int64_t end) {
        const Call& call = touch.call;
        const GlobalRegion* const region = touch.region;
        const int64_t base = region ? region->offset_of(touch.data) : 0;
        const char* const operand = region ? region->name : touch.operand;
        const Hazard hazard{earlier, call.api,          call.site,    call.pipe, touch.verb(),
                            operand, region != nullptr, base + begin, base + end};
        if (region) {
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
