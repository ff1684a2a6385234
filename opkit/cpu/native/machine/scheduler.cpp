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

// What a core needs while its group is unfinished.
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

// The cores that share the cube's memories, or one vector core in a launch without the cube. The next takes it over.
struct CoreGroup {
    std::list<Seat> seats;
    std::vector<uint8_t> cube_memory;
    uint32_t unfinished = 0;
};

Seat* running;
bool abandoned;

void run_blocks() {
    running->first_frame = __builtin_frame_address(0);
    for (;;) {
        for (Checker* checker : checkers) checker->core_began();
        (is_on_cube() ? request->cube_entry : request->entry)(request->arguments);
        if (core->finish) core->finish();
        if (settle_traces) settle_traces();
        settle_references();
        for (Checker* checker : checkers) checker->core_ended();
        running->fiber.suspend();
    }
}

void prepare(Seat& seat, uint32_t block, const std::vector<uint8_t>& locals) {
    const uint32_t number = seat.state.seat;
    const bool is_cube = block >= request->vector_blocks();
    seat.state = {};
    seat.state.seat = number;
    seat.state.block = block;
    seat.state.group = is_cube ? request->index_of(block) : block / request->task_ratio;
    seat.state.sub_block = is_cube ? 0 : block % request->task_ratio;
    seat.state.system_workspace = request->system_workspace;
    seat.state.kind = is_cube ? CoreKind::Cube : architecture().split_cores ? CoreKind::Vector : CoreKind::Unified;
    // A cube core has no Unified Buffer, and still computes addresses in those of its vector cores.
    seat.state.memory(Space::UB) = {static_cast<uint8_t*>(seat.memory) + margin, request->unit.ub_bytes};
    poison(seat.state.ub(), request->unit.ub_bytes);
    seat.locals = locals;
}

void join(CoreGroup& group) {
    constexpr Space spaces[] = {Space::L1, Space::L0A, Space::L0B, Space::L0C, Space::BIAS, Space::FIXBUF};
    size_t total = 0;
    for (const Space space : spaces) total += capacity_of(space) + margin;
    group.cube_memory.resize(total);
    uint8_t* next = group.cube_memory.data();
    for (const Space space : spaces) {
        poison(next, capacity_of(space));
        for (Seat& seat : group.seats) seat.state.memory(space) = {next, capacity_of(space)};
        next += capacity_of(space) + margin;
    }
    for (Seat& seat : group.seats) {
        for (Seat& other : group.seats) {
            Core& partner = other.state;
            (partner.kind == CoreKind::Cube ? seat.state.cube : seat.state.vectors[partner.sub_block]) = &partner;
        }
    }
}

void exchange(BlockLocals live, std::vector<uint8_t>& kept) {
    for (size_t i = 0; i < live.bytes; ++i) std::swap(live.data[i], kept[i]);
}

void give_turn(Seat& seat, BlockLocals live) {
    running = &seat;
    core = &seat.state;
    builtins::block_idx = core->group;
    grid::blockIdx = {request->index_of(core->block), 0, 0};
    grid::gridDim = request->vector_blocks();
    seat.waiting_in = nullptr;
    exchange(live, seat.locals);
    seat.fiber.resume();
    running = nullptr;
    exchange(live, seat.locals);
}

class Scheduler {
public:
    void run() {
        const uint32_t count = request->cube_entry ? request->groups() : request->blocks;
        for (uint32_t index = 0; index < count && !abandoned; ++index) {
            start(index);
            // A group that waits only for itself makes room for the next, as on the device.
            while (!request->runs_at_once() && !abandoned && resume_next()) {
            }
        }
        while (!waiting_.empty() && !abandoned) {
            if (!resume_next()) report_deadlock(" and the others have finished");
        }
    }

private:
    struct Waiter {
        Seat& seat;
        std::list<CoreGroup>::iterator group;
    };
    const BlockLocals live_ =
        block_locals_of(reinterpret_cast<const void*>(request->cube_entry ? request->cube_entry : request->entry));
    const std::vector<uint8_t> initial_{live_.data, live_.data + live_.bytes};
    std::list<CoreGroup> idle_, busy_;
    std::list<Waiter> waiting_;
    uint32_t seats_ = 0;

    void start(uint32_t index) {
        const uint32_t cubes = request->cube_entry ? 1 : 0, vectors = cubes ? request->task_ratio : 1;
        if (idle_.empty()) idle_.emplace_back();
        busy_.splice(busy_.begin(), idle_, idle_.begin());
        const auto group = busy_.begin();
        while (group->seats.size() < cubes + vectors) group->seats.emplace_back().state.seat = seats_++;
        group->unfinished = 0;
        for (Seat& seat : group->seats) {
            if (!seat.fiber.has_stack() || !seat.memory) {
                if (waiting_.empty()) std::abort();
                return report_deadlock(", and there is no memory to start another");
            }
            const uint32_t place = group->unfinished++;
            prepare(seat, place < cubes ? request->vector_blocks() + index : index * vectors + place - cubes, initial_);
        }
        if (cubes) join(*group);
        for (Seat& seat : group->seats) {
            if (!abandoned) take_turn({seat, group});
        }
    }

    void take_turn(Waiter next) {
        give_turn(next.seat, live_);
        if (next.seat.waiting_in)
            waiting_.push_back(next);
        else if (--next.group->unfinished == 0)
            idle_.splice(idle_.begin(), busy_, next.group);
    }

    // The turn goes to the core that has been ready for longest.
    bool resume_next() {
        auto ready = waiting_.begin();
        while (ready != waiting_.end() && !ready->seat.condition.holds()) ++ready;
        if (ready == waiting_.end()) return false;
        const Waiter next = *ready;
        waiting_.erase(ready);
        take_turn(next);
        return true;
    }

    void report_deadlock(const char* reason) {
        const Seat& first = waiting_.front().seat;
        Mention other;
        for (const Waiter& waiter : waiting_) {
            if (waiter.seat.state.kind == first.state.kind || other.site.line != 0) continue;
            const bool is_cube = waiter.seat.state.kind == CoreKind::Cube;
            other = {waiter.seat.waiting_in->site, is_cube ? "a cube core waits here" : "a vector core waits here"};
        }
        core = &waiting_.front().seat.state;
        abandoned = true;
        report_at(Severity::Error, "sync-deadlock", place_of(first.waiting_in->site), other,
                  "%s never returns%s: %zu of %u blocks are waiting%s", first.waiting_in->api,
                  is_on_cube() ? " on the cube core" : "", waiting_.size(), request->blocks, reason);
    }
};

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
    builtins::block_num = request->groups();
    abandoned = false;
    Scheduler().run();
    core = nullptr;
    return !abandoned;
}

}  // namespace opkit::kernel
