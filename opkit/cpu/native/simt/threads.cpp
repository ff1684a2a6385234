// The threads of one SIMT call. Each runs to its end before the next starts, unless it has to wait for others.
// The first that waits runs the others, each on a fiber. So a call without barriers needs no fiber at all.
#include <cmath>
#include <deque>
#include <list>
#include <utility>

#include "opkit/machine/fiber.h"
#include "opkit/machine/scheduler.h"
#include "opkit/simt/engine.h"
#include "opkit/trace/traces.h"

namespace opkit::kernel {

Dimensions position::threadIdx, position::blockDim;

namespace {

constexpr uint32_t most_threads = 2048, cache_bytes = 32 << 10;

void serve_threads();

struct ThreadStack {
    Fiber fiber{serve_threads, 256 << 10};
    const void* first_frame = nullptr;
};

enum class Waiting : uint8_t { No, Barrier, Warp };

struct Thread {
    Waiting waiting = Waiting::No;
    ThreadStack* stack = nullptr;  // null for the core's own
    Site site{"", 0};
    uint64_t value;
    WarpValues met;
};

struct Launching {
    void (*body)(void*);
    void* context;
    uint32_t count, started, current;
    uint32_t passes;
} call;
Thread threads[most_threads];
std::deque<uint32_t> ready;
std::list<ThreadStack> stacks;
std::vector<ThreadStack*> idle_stacks;
ThreadStack* running_stack;

void enter(uint32_t index) {
    const Dimensions size = position::blockDim;
    call.current = index;
    position::threadIdx = {index % size.x, index / size.x % size.y, index / size.x / size.y};
}

void start_threads(ThreadStack* stack) {
    while (call.started < call.count) {
        threads[call.started].stack = stack;
        threads[call.started].waiting = Waiting::No;
        enter(call.started++);
        call.body(call.context);
    }
}

void serve_threads() {
    ThreadStack* const own = running_stack;
    first_frame() = own->first_frame = __builtin_frame_address(0);
    for (;;) {
        start_threads(own);
        idle_stacks.push_back(own);
        own->fiber.suspend();
    }
}

void run_on(ThreadStack* stack) {
    const void* const outer = std::exchange(first_frame(), stack->first_frame);
    running_stack = stack;
    stack->fiber.resume();
    first_frame() = outer;
}

void release(uint32_t index) {
    threads[index].waiting = Waiting::No;
    ready.push_back(index);
}

// Where the lanes of a warp have parted, those at the earliest line go first, so that the others can meet them again.
void release_warp(uint32_t first) {
    const uint32_t end = least(first + warp_size, call.count);
    const Thread* leader = nullptr;
    for (const Thread* lane = threads + first; lane < threads + end; ++lane) {
        if (lane->waiting == Waiting::Warp && (!leader || lane->site.line < leader->site.line)) leader = lane;
    }
    WarpValues met{};
    for (uint32_t index = first; leader && index < end; ++index) {
        const Thread& lane = threads[index];
        if (lane.waiting != Waiting::Warp || lane.site.line != leader->site.line) continue;
        met.lanes |= 1u << (index - first);
        met.values[index - first] = lane.value;
    }
    for (uint32_t index = first; index < end; ++index) {
        if (met.lanes >> (index - first) & 1) threads[index].met = met, release(index);
    }
}

void release_waiting() {
    for (uint32_t first = 0; first < call.count; first += warp_size) release_warp(first);
    if (!ready.empty()) return;
    for (uint32_t index = 0; index < call.count; ++index) {
        if (threads[index].waiting == Waiting::Barrier) release(index);
    }
}

// Returns when the thread on the core's own stack can go on, or when all have finished.
void run_others() {
    while (call.started < call.count) {
        if (idle_stacks.empty()) idle_stacks.push_back(&stacks.emplace_back());
        ThreadStack* const stack = idle_stacks.back();
        idle_stacks.pop_back();
        if (!stack->fiber.has_stack()) stop("crash", core->site, "there is no memory for the stacks of the threads");
        run_on(stack);
    }
    for (;;) {
        if (ready.empty()) release_waiting();
        if (ready.empty()) return;
        enter(ready.front());
        ready.pop_front();
        if (!threads[call.current].stack) return;
        run_on(threads[call.current].stack);
    }
}

void suspend(const char* api, Waiting reason, Site site) {
    if (!threads_are_running)
        stop("api-unavailable", site, "%s works only in a SIMT function that asc_vf_call has started", api);
    Thread& own = threads[call.current];
    own.waiting = reason;
    own.site = site;
    if (reason == Waiting::No) ready.push_back(call.current);
    own.stack ? own.stack->fiber.suspend() : run_others();
}

Site same_site(const void* site) { return *static_cast<const Site*>(site); }

}  // namespace

inline namespace simt_family {

void run_threads(Dimensions count, Site site, void (*body)(void*), void* context) {
    if (core->cube) return;
    const Call launch("asc_vf_call", site, Pipe::V);
    const uint64_t total = uint64_t{count.x} * count.y * count.z;
    if (total > most_threads) {
        stop("api-constraint", site, "a SIMT call starts %" PRIu64 " threads; at most %u are allowed", total,
             most_threads);
    }
    if (core->pool && core->pool->in(Space::UB).next > request->unit.ub_bytes - cache_bytes) {
        report(Severity::Warning, "ub-overallocated", site,
               "the buffers have %u bytes. The cache of SIMT threads lies in the Unified Buffer, and leaves at most %u",
               core->pool->in(Space::UB).next, request->unit.ub_bytes - cache_bytes);
    }
    position::blockDim = count;
    call = {body, context, static_cast<uint32_t>(total)};
    ready.clear();
    threads_are_running = true;
    start_threads(nullptr);
    run_others();
    finish_last_write();
    threads_are_running = false;
}

void wait_for_threads(Site site) { suspend("asc_syncthreads", Waiting::Barrier, site); }

void pass_turn() {
    // Most attempts fail only once, and need no turn.
    if (threads_are_running && ++call.passes % 1024 == 0) suspend("", Waiting::No, core->site);
}

uint32_t own_lane() { return call.current % warp_size; }

const WarpValues& meet_warp(const char* api, uint64_t value, Site site) {
    Thread& own = threads[call.current];
    own.value = value;
    suspend(api, Waiting::Warp, site);
    return own.met;
}

void note_access(const char* api, Site site, ThreadAccess access, const volatile void* address, uint32_t bytes) {
    const Use use = access == ThreadAccess::Read ? Use::Read : access == ThreadAccess::Write ? Use::Write : Use::Atomic;
    use_pointer(api, same_site, &site, use, const_cast<const void*>(address), bytes);
}

double inverse_erf(double value) {
    if (!(std::fabs(value) < 1)) return std::fabs(value) == 1 ? value * INFINITY : NAN;
    // Newton's steps from below never overshoot, as erf is concave there.
    double root = 0;
    for (int step = 0; step < 60; ++step)
        root += (std::fabs(value) - std::erf(root)) * std::exp(root * root) / M_2_SQRTPI;
    return std::copysign(root, value);
}

}  // namespace simt_family
}  // namespace opkit::kernel
