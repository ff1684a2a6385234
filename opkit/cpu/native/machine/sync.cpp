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
    if (request->runs_at_once()) return;
    stop("sync-too-many-blocks", call.site, "%s needs all %u blocks to run at once, but the unit has %u cores",
         call.api, request->cube_entry ? request->groups() : request->blocks,
         request->unit.cores / (request->cube_entry ? 2 : 1));
}

// Two launches that each hold some cores and wait for the rest block each other for good.
void require_own_cores(const Call& call) {
    if (!request->shares_cores || request->groups() == 1) return;
    report(Severity::Warning, "schedule-mode", call.site,
           "%s waits for all %u blocks, and can deadlock while another stream holds some of the cores; %s", call.api,
           request->blocks, request->shares_cores);
}

// An event of each block, for one cross-core flag or for SyncAll.
struct Meeting {
    std::vector<Event> arrivals;

    // One more than there are blocks: that one is never signalled, and stands for any block that is missing.
    Event& own() {
        arrivals.resize(request->blocks + 1, {Event::Kind::BetweenCores});
        return arrivals[core->block];
    }

    void wait_for(const Call& call, uint32_t first_block, uint64_t blocks) {
        const uint32_t round = ++own().waits, count = least<uint64_t>(blocks, arrivals.size() - first_block);
        wait(call, {&arrivals[first_block], count, round});
    }

    void wait_for_own_kind(const Call& call) {
        const uint32_t vectors = request->vector_blocks();
        is_on_cube() ? wait_for(call, vectors, request->blocks - vectors) : wait_for(call, 0, vectors);
    }

    // Of the running core's group. A cube core waits for `count` vector cores, from the one with the sub-block `first`.
    void wait_for_other_kind(const Call& call, uint32_t first, uint32_t count) {
        if (!is_on_cube()) return wait_for(call, core->cube ? core->cube->block : request->blocks, 1);
        wait_for(call, core->vectors[first] ? core->vectors[first]->block : request->blocks, greatest(count, 1u));
    }

    bool is_joined() { return own().signals > own().waits; }
};

constexpr uint32_t cross_core_flag_count = 16;
enum CrossCoreMode : uint32_t { own_kind = 0, both_vectors = 1, whole_group = 2, one_vector = 4 };

struct CrossCoreFlag {
    Meeting of_own_kind, of_both_vectors, of_whole_group, of_one_vector[2];
};
CrossCoreFlag cross_core_flags[cross_core_flag_count];
Meeting same_kind, all_blocks;

// A cube core names the flags of its second vector core from 16 on.
uint32_t vector_of(uint16_t id) { return is_on_cube() ? id / cross_core_flag_count % 2 : core->sub_block; }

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
int64_t task_ratio() { return is_on_cube() ? 1 : request->task_ratio; }
bool is_cube_core() { return is_on_cube(); }

int64_t cycles() {
    // Advances on every reading, so that a loop that waits for the clock ends.
    static int64_t count = 0;
    return count += 50;
}

Route route_of(AscendC::HardEvent event) { return routes[static_cast<int>(event)]; }

void set_pipe_flag(Route route, int32_t id, Site site) {
    if (!core->has(route.from) || !core->has(route.to)) return;
    const Call call("SetFlag", site, route.from);
    signal(call, pipe_flag(route, id, site));
}

void wait_pipe_flag(Route route, int32_t id, Site site) {
    if (!core->has(route.from) || !core->has(route.to)) return;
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
    if (!core->has(call.pipe)) return;
    Event& unlocked = mutex_event(call, id, false);
    // Within one pipe, a mutex orders nothing.
    if (unlocked.signals > unlocked.waits && unlocked.from == call.pipe) ++unlocked.waits;
    if (unlocked.signals > unlocked.waits) wait_next(call, unlocked);
    unlocked.to = call.pipe;
}

void unlock_mutex(const Call& call, uint8_t id) {
    if (!core->has(call.pipe)) return;
    Event& unlocked = mutex_event(call, id, true);
    if (unlocked.to != call.pipe) {
        stop("mutex-order", call.site, "mutex %u is unlocked on PIPE_%s, and was locked on PIPE_%s", id,
             name_of(call.pipe), name_of(unlocked.to));
    }
    unlocked.from = call.pipe;
    signal(call, unlocked);
}

void forget_events() {
    for (CrossCoreFlag& flag : cross_core_flags) flag = {};
    same_kind = all_blocks = {};
    block_flags.clear();
}

void sync_all(bool of_both_kinds, Site site) {
    const Call call("SyncAll", site, Pipe::All);
    require_all_running(call);
    require_own_cores(call);
    signal(call, (of_both_kinds ? all_blocks : same_kind).own());
    of_both_kinds ? all_blocks.wait_for(call, 0, request->blocks) : same_kind.wait_for_own_kind(call);
}

void sync_all_by_memory(const Global& flags, int64_t blocks, Site site) {
    if (is_on_cube()) return;
    const Call call("SyncAll", site, Pipe::All);
    const uint64_t used = blocks > 0 ? blocks : request->vector_blocks();
    require_all_running(call);
    signal(call, same_kind.own());
    same_kind.wait_for(call, 0, used);
    if (used > 1) require_zeros(call, flags, 0, used * block_bytes);
}

void set_cross_core_flag(const Call& call, uint32_t mode, uint16_t id) {
    if (!core->has(call.pipe)) return;
    if (mode > whole_group && !(mode == one_vector && architecture().cube_reaches_ub))
        stop("api-unavailable", call.site, "%s has no mode %u on architecture %u", call.api, mode, request->unit.arch);
    const uint32_t ids = cross_core_flag_count * (mode == one_vector && is_on_cube() ? 2 : 1);
    require(id < ids, call, "flagId is %u; it must be below %u", id, ids);
    require((call.pipe != Pipe::S || mode == one_vector) && call.pipe != Pipe::All, call, "PIPE_%s is not supported",
            name_of(call.pipe));
    if (mode == own_kind) require_all_running(call), require_own_cores(call);
    CrossCoreFlag& flag = cross_core_flags[id % cross_core_flag_count];
    Meeting* const by_mode[] = {&flag.of_own_kind, &flag.of_both_vectors, &flag.of_whole_group};
    signal(call, (mode == one_vector ? flag.of_one_vector[vector_of(id)] : *by_mode[mode]).own());
}

// Below mode 4, a wait takes whatever reaches its flag. Only a core that has set the flag can be part of modes 0 and 1.
void wait_cross_core_flag(const Call& call, uint32_t mode, uint16_t id) {
    if (architecture().cube_reaches_ub && !core->has(call.pipe)) return;
    CrossCoreFlag& flag = cross_core_flags[id % cross_core_flag_count];
    if (mode == one_vector)
        flag.of_one_vector[vector_of(id)].wait_for_other_kind(call, vector_of(id), 1);
    else if (flag.of_own_kind.is_joined())
        flag.of_own_kind.wait_for_own_kind(call);
    else if (flag.of_both_vectors.is_joined())
        flag.of_both_vectors.wait_for(call, core->block & ~1u, 2);
    else
        flag.of_whole_group.wait_for_other_kind(call, 0, request->task_ratio);
}

void set_block_flag(const Call& call, const Global* flags, int64_t block, int32_t id) {
    if (is_on_cube()) return;
    require_all_running(call);
    if (flags) require_zeros(call, *flags, (request->vector_blocks() * id + block) * block_bytes, block_bytes);
    signal(call, block_flag(block, id));
}

void wait_block_flag(const Call& call, int64_t block, int32_t id) {
    if (!is_on_cube()) wait_next(call, block_flag(block, id));
}

}  // namespace opkit::kernel
