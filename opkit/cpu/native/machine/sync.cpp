// Flags and barriers, between the pipes of a core and between cores.
#include <list>

#include "opkit/machine/events.h"
#include "opkit/machine/global_memory.h"

namespace opkit::kernel {
namespace {

// In the order of HardEvent.
constexpr Route routes[] = {
    {Pipe::MTE2, Pipe::MTE1}, {Pipe::MTE1, Pipe::MTE2}, {Pipe::MTE1, Pipe::M},  {Pipe::M, Pipe::MTE1},
    {Pipe::MTE2, Pipe::V},    {Pipe::V, Pipe::MTE2},    {Pipe::MTE3, Pipe::V},  {Pipe::V, Pipe::MTE3},
    {Pipe::M, Pipe::V},       {Pipe::V, Pipe::M},       {Pipe::V, Pipe::V},     {Pipe::MTE3, Pipe::MTE1},
    {Pipe::MTE1, Pipe::MTE3}, {Pipe::MTE1, Pipe::V},    {Pipe::MTE2, Pipe::M},  {Pipe::M, Pipe::MTE2},
    {Pipe::V, Pipe::MTE1},    {Pipe::M, Pipe::Fix},     {Pipe::Fix, Pipe::M},   {Pipe::MTE3, Pipe::MTE2},
    {Pipe::MTE2, Pipe::MTE3}, {Pipe::S, Pipe::V},       {Pipe::V, Pipe::S},     {Pipe::S, Pipe::MTE2},
    {Pipe::MTE2, Pipe::S},    {Pipe::S, Pipe::MTE3},    {Pipe::MTE3, Pipe::S},  {Pipe::MTE2, Pipe::Fix},
    {Pipe::Fix, Pipe::MTE2},  {Pipe::Fix, Pipe::S},     {Pipe::M, Pipe::S},     {Pipe::Fix, Pipe::MTE3},
    {Pipe::MTE1, Pipe::Fix},  {Pipe::Fix, Pipe::MTE1},  {Pipe::Fix, Pipe::Fix},
};
static_assert(sizeof routes / sizeof(Route) == static_cast<int>(AscendC::HardEvent::MAX));

Event& pipe_flag(Route route, int32_t id, Site site) {
    if (id < 0 || static_cast<uint32_t>(id) >= architecture().event_ids) {
        stop("event-id", site, "event id %d is outside 0 to %u", id, architecture().event_ids - 1);
    }
    for (Event& flag : core->flags) {
        if (flag.from == route.from && flag.to == route.to && flag.id == id) return flag;
    }
    return core->flags.emplace_back(Event{Event::Kind::Flag, route.from, route.to, id});
}

constexpr uint32_t mutex_count = 32, users_mutexes = 28;

Event& mutex_event(const Call& call, uint8_t id, bool should_be_locked) {
    if (id >= mutex_count) stop("event-id", call.site, "mutex id %u is outside 0 to %u", id, mutex_count - 1);
    if ((core->mutexes_locked >> id & 1) != should_be_locked) {
        stop("mutex-order", call.site, "%s of mutex %u, which is %s", call.api, id,
             should_be_locked ? "not locked" : "locked already");
    }
    core->mutexes_locked ^= 1u << id;
    core->mutexes.resize(mutex_count, {Event::Kind::Queue});
    return core->mutexes[id];
}

void require_all_running(const Call& call) {
    if (request->blocks <= request->unit.cores) return;
    stop("sync-too-many-blocks", call.site, "%s needs all %u blocks to run at once, but the unit has %u cores",
         call.api, request->blocks, request->unit.cores);
}

// Two launches that each hold some cores and wait for the rest block each other for good.
void require_own_cores(const Call& call) {
    if (!request->shares_cores || request->blocks == request->task_ratio) return;
    report(Severity::Warning, "schedule-mode", call.site,
           "%s waits for all %u blocks, and can deadlock while another stream holds some of the cores; %s", call.api,
           request->blocks, request->shares_cores);
}

// An event of each block, for one cross-core flag or for SyncAll.
struct Meeting {
    std::vector<Event> arrivals;
    uint32_t mode;

    // One more than there are blocks: that one is never signalled, and stands for any block that is missing.
    Event& own() {
        arrivals.resize(request->blocks + 1, {Event::Kind::BetweenCores});
        return arrivals[core->block];
    }

    void wait_for(const Call& call, uint32_t first_block, uint64_t blocks) {
        require_all_running(call);
        const uint32_t round = ++own().waits, count = least<uint64_t>(blocks, arrivals.size() - first_block);
        wait(call, {&arrivals[first_block], count, round});
    }
};

constexpr uint32_t cross_core_flag_count = 16;
Meeting cross_core_flags[cross_core_flag_count], all_blocks;

struct BlockFlag {
    int64_t block;
    Event event;
};
std::vector<std::list<BlockFlag>> block_flags;

Event& block_flag(int64_t block, int32_t id) {
    block_flags.resize(request->blocks);
    std::list<BlockFlag>& bucket = block_flags[static_cast<uint64_t>(block) % request->blocks];
    for (BlockFlag& flag : bucket) {
        if (flag.block == block && flag.event.id == id) return flag.event;
    }
    return bucket.emplace_back(BlockFlag{block, {Event::Kind::BetweenCores, Pipe::All, Pipe::All, id}}).event;
}

}  // namespace

uint8_t*& system_workspace() { return core->system_workspace; }

uint8_t* user_workspace(uint8_t* given) {
    if (request->user_workspace) return request->user_workspace;
    return (core->system_workspace ? core->system_workspace : given) + architecture().reserved_workspace;
}

int64_t sub_block() { return core->sub_block; }
int64_t task_ratio() { return request->task_ratio; }

int64_t cycles() {
    // Advances on every reading, so that a loop that waits for the clock ends.
    static int64_t count = 0;
    return count += 50;
}

Route route_of(AscendC::HardEvent event) { return routes[static_cast<int>(event)]; }

void set_pipe_flag(Route route, int32_t id, Site site) {
    const Call call("SetFlag", site, route.from);
    signal(call, pipe_flag(route, id, site));
}

void wait_pipe_flag(Route route, int32_t id, Site site) {
    const Call call("WaitFlag", site, route.to);
    wait_next(call, pipe_flag(route, id, site));
}

void barrier(const Call& call) { order(call, call.pipe, call.pipe); }

void user_barrier(const Call& call) {
    require(call.pipe != Pipe::S, call, "PIPE_S is not supported; the scalar unit keeps its own order");
    barrier(call);
}

int8_t next_event(AscendC::HardEvent event, bool occupy, Site site) {
    uint8_t& taken = core->events_taken[static_cast<int>(event)];
    const uint32_t id = __builtin_ctz(~uint32_t{taken});
    if (id >= architecture().event_ids) {
        stop("event-id", site, "all %u ids of this event are allocated; ReleaseEventID gives one back", id);
    }
    if (occupy) taken |= 1u << id;
    return id;
}

void release_event(AscendC::HardEvent event, int32_t id) {
    core->events_taken[static_cast<int>(event)] &= ~(1u << (id & 31));
}

uint64_t control_register() {
    return (core->control & ~(uint64_t{1} << keeps_infinity_bit)) | uint64_t{!core->saturates} << keeps_infinity_bit;
}

void set_control_register(uint64_t value, Site site) {
    constexpr uint64_t atomic_bits = 0x1F << 6, integer_saturation = uint64_t{1} << 53;
    if (value & (atomic_bits | integer_saturation)) {
        stop("api-unavailable", site,
             "bits 6 to 10 and 53 of the control register are out of scope for the CPU runtime");
    }
    core->control = value;
    core->saturates = (value >> keeps_infinity_bit & 1) == 0;
}

uint8_t allocate_mutex(Site site) {
    const uint32_t id = __builtin_ctz(~core->mutexes_taken);
    if (id >= users_mutexes) stop("event-id", site, "all %u mutexes are allocated; ReleaseMutexID gives one back", id);
    core->mutexes_taken |= 1u << id;
    return id;
}

void release_mutex(uint8_t id) { core->mutexes_taken &= ~(1u << id % mutex_count); }

void lock_mutex(const Call& call, uint8_t id) {
    Event& unlocked = mutex_event(call, id, false);
    // Within one pipe, a mutex orders nothing.
    if (unlocked.signals > unlocked.waits && unlocked.from == call.pipe) ++unlocked.waits;
    if (unlocked.signals > unlocked.waits) wait_next(call, unlocked);
    unlocked.to = call.pipe;
}

void unlock_mutex(const Call& call, uint8_t id) {
    Event& unlocked = mutex_event(call, id, true);
    if (unlocked.to != call.pipe) {
        stop("mutex-order", call.site, "mutex %u is unlocked on PIPE_%s, and was locked on PIPE_%s", id,
             name_of(call.pipe), name_of(unlocked.to));
    }
    unlocked.from = call.pipe;
    signal(call, unlocked);
}

void forget_events() {
    for (Meeting& flag : cross_core_flags) flag = {};
    all_blocks = {};
    block_flags.clear();
}

void sync_all(Site site) {
    const Call call("SyncAll", site, Pipe::All);
    require_all_running(call);
    require_own_cores(call);
    signal(call, all_blocks.own());
    all_blocks.wait_for(call, 0, request->blocks);
}

void sync_all_by_memory(const Global& flags, int64_t blocks, Site site) {
    const Call call("SyncAll", site, Pipe::All);
    const uint64_t used = blocks > 0 ? blocks : request->blocks;
    require_all_running(call);
    signal(call, all_blocks.own());
    all_blocks.wait_for(call, 0, used);
    if (used > 1) require_zeros(call, flags, 0, used * block_bytes);
}

void set_cross_core_flag(const Call& call, uint32_t mode, uint16_t id) {
    if (mode > 1 || core->kind == CoreKind::Cube) {
        stop("api-unavailable", call.site, "%s between cube and vector cores is out of scope for the CPU runtime",
             call.api);
    }
    require_all_running(call);
    require(id < cross_core_flag_count, call, "flagId is %u; it must be below %u", id, cross_core_flag_count);
    require(call.pipe != Pipe::S && call.pipe != Pipe::All, call, "PIPE_%s is not supported", name_of(call.pipe));
    if (mode == 0) require_own_cores(call);
    Meeting& flag = cross_core_flags[id % cross_core_flag_count];
    flag.mode = mode;
    signal(call, flag.own());
}

void wait_cross_core_flag(const Call& call, uint16_t id) {
    Meeting& flag = cross_core_flags[id % cross_core_flag_count];
    // Mode 1 joins the two vector cores of one AI Core.
    if (flag.mode == 1)
        flag.wait_for(call, core->block & ~1u, 2);
    else
        flag.wait_for(call, 0, request->blocks);
}

void set_block_flag(const Call& call, const Global* flags, int64_t block, int32_t id) {
    require_all_running(call);
    if (flags) require_zeros(call, *flags, (request->blocks * id + block) * block_bytes, block_bytes);
    signal(call, block_flag(block, id));
}

void wait_block_flag(const Call& call, int64_t block, int32_t id) { wait_next(call, block_flag(block, id)); }

}  // namespace opkit::kernel
