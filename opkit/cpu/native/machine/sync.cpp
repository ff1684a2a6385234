// Flags between the pipes of a core, and barriers and flags between blocks.
#include <vector>

#include "opkit/machine/core.h"

namespace opkit::kernel {
namespace {

struct Route {
    Pipe from, to;
};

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
constexpr const char* pipe_names[pipe_count] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "", "", "", "FIX"};

uint32_t usable_event_ids() { return is_arch(1001) ? 4 : event_ids; }

// Each cross-core flag is a barrier of its own. SyncAll has the one after them.
constexpr uint32_t cross_core_flags = 16, sync_all_barrier = cross_core_flags;
struct Counts {
    uint32_t arrived[cross_core_flags + 1];
    uint32_t passed[cross_core_flags];
    uint8_t mode[cross_core_flags];
};
std::vector<Counts> counts;

struct Barrier {
    uint32_t id, first_block, end_block, round;
};

void wait_at(const Call& call, const Barrier& barrier)
{
    if (request->blocks > request->unit.cores) {
        stop("sync-too-many-blocks", call.site, "%s needs all %u blocks to run at once, but the unit has %u cores",
             call.api, request->blocks, request->unit.cores);
    }
    const auto all_arrived = [](const void* context) {
        const auto& wanted = *static_cast<const Barrier*>(context);
        for (uint32_t block = wanted.first_block; block < wanted.end_block; ++block) {
            if (block >= counts.size() || counts[block].arrived[wanted.id] < wanted.round) return false;
        }
        return true;
    };
    wait_until(call, all_arrived, &barrier);
}

Counts& own_counts()
{
    counts.resize(request->blocks);
    return counts[core->block];
}

struct BlockFlag {
    int64_t block;
    int32_t id;
};
std::vector<BlockFlag> block_flags;

std::vector<BlockFlag>::iterator find_flag(const BlockFlag& wanted)
{
    auto it = block_flags.begin();
    while (it != block_flags.end() && (it->block != wanted.block || it->id != wanted.id)) ++it;
    return it;
}

}  // namespace

uint8_t* workspace(bool system) { return system ? request->system_workspace : request->user_workspace; }

int64_t cycles()
{
    // Advances on every reading, so that a loop that waits for the clock ends.
    static int64_t count = 0;
    return count += 50;
}

void signal_pipes(Pipe from, Pipe to, int32_t id, bool set, Site site)
{
    const int source = static_cast<int>(from), destination = static_cast<int>(to);
    if (id < 0 || static_cast<uint32_t>(id) >= usable_event_ids()) {
        stop("event-id", site, "event id %d is outside 0 to %u", id, usable_event_ids() - 1);
    }
    uint8_t& pending = core->flags_set[source][destination][id];
    core->site = site;
    if (set) {
        if (pending > 0) {
            report(Severity::Note, "flag-set-twice", site,
                   "flag %s_%s with id %d is set again before it was waited for",
                   pipe_names[source], pipe_names[destination], id);
        }
        pending += pending < UINT8_MAX;
        core->flag_site = site;
    } else if (pending == 0) {
        stop("flag-never-set", site, "the wait for flag %s_%s with id %d never ends: nothing has set it",
             pipe_names[source], pipe_names[destination], id);
    } else {
        --pending;
    }
}

void signal_event(AscendC::HardEvent event, int32_t id, bool set, Site site)
{
    const Route route = routes[static_cast<int>(event)];
    signal_pipes(route.from, route.to, id, set, site);
}

void check_flags_at_exit()
{
    if (core->flag_site.line == 0) return;
    for (uint32_t from = 0; from < pipe_count; ++from) {
        for (uint32_t to = 0; to < pipe_count; ++to) {
            for (uint32_t id = 0; id < event_ids; ++id) {
                if (core->flags_set[from][to][id] == 0) continue;
                report(Severity::Warning, "flag-left-set", core->flag_site,
                       "flag %s_%s with id %u is still set when the kernel ends", pipe_names[from], pipe_names[to], id);
            }
        }
    }
}

int8_t next_event(AscendC::HardEvent event, bool occupy, Site site)
{
    uint8_t& taken = core->events_taken[static_cast<int>(event)];
    const uint32_t id = __builtin_ctz(~uint32_t{taken});
    if (id >= usable_event_ids()) {
        stop("event-id", site, "all %u ids of this event are allocated; ReleaseEventID gives one back", id);
    }
    if (occupy) taken |= 1u << id;
    return id;
}

void release_event(AscendC::HardEvent event, int32_t id)
{
    core->events_taken[static_cast<int>(event)] &= ~(1u << (id & 31));
}

void reset_synchronisation()
{
    counts.clear();
    block_flags.clear();
}

void sync_all(int64_t blocks, Site site)
{
    const uint32_t round = ++own_counts().arrived[sync_all_barrier];
    wait_at({"SyncAll", site},
            {sync_all_barrier, 0, blocks > 0 ? static_cast<uint32_t>(blocks) : request->blocks, round});
}

void set_cross_core_flag(uint32_t mode, uint16_t id, Site site)
{
    if (mode > 1) stop("api-unavailable", site, "CrossCoreSetFlag to a cube core is out of scope for the CPU runtime");
    ++own_counts().arrived[id % cross_core_flags];
    own_counts().mode[id % cross_core_flags] = mode;
}

void wait_cross_core_flag(uint16_t id, Site site)
{
    const uint32_t flag = id % cross_core_flags;
    Barrier barrier{flag, 0, request->blocks, ++own_counts().passed[flag]};
    if (own_counts().mode[flag] == 1) {
        // The two vector cores of one AI Core.
        barrier.first_block = core->block & ~1u;
        barrier.end_block = barrier.first_block + 2;
    }
    wait_at({"CrossCoreWaitFlag", site}, barrier);
}

void set_block_flag(int64_t block, int32_t id) { block_flags.push_back({block, id}); }

void wait_block_flag(const Call& call, int64_t block, int32_t id)
{
    const BlockFlag wanted{block, id};
    const auto is_set = [](const void* flag) {
        return find_flag(*static_cast<const BlockFlag*>(flag)) != block_flags.end();
    };
    wait_until(call, is_set, &wanted);
    block_flags.erase(find_flag(wanted));
}

}  // namespace opkit::kernel
