#include "opkit/machine/scheduler.h"

#include <cstdlib>
#include <list>

#include "opkit/checks/checker.h"
#include "opkit/machine/block_locals.h"
#include "opkit/machine/fiber.h"

int64_t opkit::builtins::block_idx, opkit::builtins::block_num;
opkit::kernel::Dimensions opkit::kernel::grid::blockIdx, opkit::kernel::grid::gridDim;

namespace opkit::kernel {
namespace {

// Room on both sides of the Unified Buffer keeps a raw pointer that strays a little away from the heap's own records.
constexpr size_t margin = 64 * 1024;

void run_blocks();

// What a core needs while its block is unfinished. The next block takes it over.
struct Seat {
    Fiber fiber{run_blocks};
    void* memory = std::aligned_alloc(margin, round_up(request->unit.ub_bytes, margin) + 2 * margin);
    Core state;
    std::vector<uint8_t> locals;
    const Call* waiting_in = nullptr;
    Condition condition;
    const void* first_frame = nullptr;

    ~Seat() { std::free(memory); }
};

Seat* running;
bool abandoned;

void run_blocks() {
    running->first_frame = __builtin_frame_address(0);
    for (;;) {
        for (Checker* checker : checkers) checker->core_began();
        request->entry(request->arguments);
        if (settle_traces) settle_traces();
        settle_references();
        for (Checker* checker : checkers) checker->core_ended();
        running->fiber.suspend();
    }
}

void prepare(Seat& seat, uint32_t block, const std::vector<uint8_t>& locals) {
    const uint32_t number = seat.state.seat;
    seat.state = {};
    seat.state.seat = number;
    seat.state.sub_block = block % request->task_ratio;
    seat.state.system_workspace = request->system_workspace;
    seat.state.kind = architecture().split_cores ? CoreKind::Vector : CoreKind::Unified;
    seat.state.block = block;
    seat.state.memory(Space::UB) = {static_cast<uint8_t*>(seat.memory) + margin, request->unit.ub_bytes};
    poison(seat.state.ub(), request->unit.ub_bytes);
    seat.locals = locals;
}

void exchange(BlockLocals live, std::vector<uint8_t>& kept) {
    for (size_t i = 0; i < live.bytes; ++i) std::swap(live.data[i], kept[i]);
}

void give_turn(Seat& seat, BlockLocals live) {
    running = &seat;
    core = &seat.state;
    builtins::block_idx = core->block / request->task_ratio;
    grid::blockIdx = {core->block, 0, 0};
    grid::gridDim = request->blocks;
    seat.waiting_in = nullptr;
    exchange(live, seat.locals);
    seat.fiber.resume();
    running = nullptr;
    exchange(live, seat.locals);
}

void report_deadlock(Seat& first, const char* reason, size_t waiting) {
    core = &first.state;
    abandoned = true;
    report(Severity::Error, "sync-deadlock", first.waiting_in->site, "%s never returns: %zu of %u blocks are waiting%s",
           first.waiting_in->api, waiting, request->blocks, reason);
}

}  // namespace

const void*& first_frame() { return running->first_frame; }

Place place_of(Site site) {
    Place place{site, core ? core->block : 0, {}};
    if (!running) return place;
    // On x86-64 and AArch64, a frame begins with the address of its caller's frame and the return address.
    struct Frame {
        const Frame* caller;
        const void* return_address;
    };
    auto* frame = static_cast<const Frame*>(__builtin_frame_address(0));
    for (const void*& address : place.stack.returns) {
        if (frame->caller <= frame || frame->caller > first_frame()) break;
        address = frame->return_address;
        ++place.stack.depth;
        frame = frame->caller;
    }
    return place;
}

void abandon_launch() {
    abandoned = true;
    running->fiber.suspend();
    __builtin_unreachable();
}

void suspend_until(const Call& call, const Condition& condition) {
    running->waiting_in = &call;
    running->condition = condition;
    running->fiber.suspend();
}

bool run_cores() {
    builtins::block_num = request->blocks / request->task_ratio;
    abandoned = false;
    const BlockLocals live = block_locals_of(reinterpret_cast<const void*>(request->entry));
    const std::vector<uint8_t> initial(live.data, live.data + live.bytes);
    std::list<Seat> idle, waiting;

    for (uint32_t block = 0; block < request->blocks && !abandoned; ++block) {
        if (idle.empty()) idle.emplace_back().state.seat = waiting.size();
        Seat& seat = idle.front();
        if (!seat.fiber.has_stack() || !seat.memory) {
            if (waiting.empty()) std::abort();
            report_deadlock(waiting.front(), ", and there is no memory to start another", waiting.size());
            break;
        }
        prepare(seat, block, initial);
        give_turn(seat, live);
        if (seat.waiting_in) waiting.splice(waiting.end(), idle, idle.begin());
    }
    // The turn goes to the core that has been ready for longest.
    while (!waiting.empty() && !abandoned) {
        auto ready = waiting.begin();
        while (ready != waiting.end() && !ready->condition.holds()) ++ready;
        if (ready == waiting.end()) {
            report_deadlock(waiting.front(), " and the others have finished", waiting.size());
            break;
        }
        give_turn(*ready, live);
        if (ready->waiting_in)
            waiting.splice(waiting.end(), waiting, ready);
        else
            waiting.erase(ready);
    }
    core = nullptr;
    return !abandoned;
}

}  // namespace opkit::kernel
