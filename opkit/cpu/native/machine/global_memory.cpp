// Global memory: bounds, the record of what was written and by which block, and atomic writes.
#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "opkit/machine/core.h"

namespace opkit::kernel {
namespace {

// 32 bytes of a region, with a bit for each byte.
struct Granule {
    uint32_t ever_written;
    uint32_t written_in_epoch;
    uint16_t block, epoch;
    uint16_t scalar_writer;  // the block plus one; kept in the first granule of a cache line
    uint16_t scalar_epoch;
};

constexpr uint64_t allocator_rounding = 512, page_bytes = 2 << 20, cache_line = 64;
constexpr uint32_t listed_runs = 64, reads_before_yield = 1 << 14;

struct Tracked : Region {
    Granule* granules;
    // Stands in for what the device's allocator adds after the region, where stray writes survive.
    std::vector<uint8_t> slack;
    Site last_write{"", 0};
    uint32_t last_writer = 0;

    uint8_t* begin() const { return static_cast<uint8_t*>(data); }
    int64_t offset_of(const uint8_t* address) const
    {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data);
    }
    uint64_t distance_to(const uint8_t* address) const
    {
        const int64_t offset = offset_of(address);
        if (offset < 0) return -static_cast<uint64_t>(offset);
        return static_cast<uint64_t>(offset) < bytes ? 0 : offset - bytes + 1;
    }
};

std::vector<Tracked> regions;
std::vector<UnwrittenRun> unwritten;
uint32_t reads_since_write;

Tracked* nearest_region(const uint8_t* address)
{
    Tracked* nearest = nullptr;
    for (Tracked& region : regions) {
        if (region.distance_to(address) == 0) return &region;
        if (!nearest || region.distance_to(address) < nearest->distance_to(address)) nearest = &region;
    }
    return nearest;
}

// The region that an access is meant for. Null for a constant table in the kernel's own image.
Tracked* region_for(const Call& call, const Global& tensor, const uint8_t* address)
{
    core->site = call.site;
    Tracked* region = nearest_region(address);
    if (region && region->distance_to(address) == 0) return region;
    Dl_info image;
    region = nearest_region(tensor.origin);
    if ((!region || region->distance_to(tensor.origin) > 1) && dladdr(address, &image)) return nullptr;
    if (!region || reinterpret_cast<uintptr_t>(tensor.origin) < page_bytes) {
        stop("gm-null", call.site,
             "%s uses a GlobalTensor without memory: SetGlobalBuffer was not called, or the input is absent", call.api);
    }
    return region;
}

// The part of an access that falls in some stretch of memory.
struct Part {
    uint64_t skipped, bytes;
    uint64_t offset;  // in the stretch
};

Part part_within(int64_t start, int64_t length, int64_t size)
{
    if (start >= size || start <= -length) return {};
    const int64_t offset = greatest<int64_t>(start, 0);
    return {static_cast<uint64_t>(offset - start), static_cast<uint64_t>(least(start + length, size) - offset),
            static_cast<uint64_t>(offset)};
}

struct Parts {
    Part inside, slack;
};

Parts clip(const Call& call, const Tracked& region, const uint8_t* address, uint64_t bytes, Access access)
{
    const int64_t start = region.offset_of(address), size = region.bytes;
    const Part inside = part_within(start, bytes, size);
    if (inside.bytes == bytes) return {inside, {}};

    const uint64_t end = start + bytes;
    Severity severity = Severity::Error;
    if (access == Access::Read) {
        if (region.distance_to(address) < page_bytes && bytes < region.bytes + page_bytes) severity = Severity::Note;
    } else if (start >= 0 && end <= round_up(size, block_bytes)) {
        severity = Severity::Note;
    } else if (start >= 0 && end <= size + region.slack.size()) {
        severity = Severity::Warning;
    }
    report(severity, access == Access::Read ? "gm-read-out-of-bounds" : "gm-write-out-of-bounds", call.site,
           "%s %s bytes %" PRId64 " to %" PRId64 " of '%s', which has %" PRId64, call.api,
           access == Access::Read ? "reads" : "writes", start, static_cast<int64_t>(end), region.name, size);
    return {inside, part_within(start - size, bytes, region.slack.size())};
}

// Calls visit(granule, its offset in the region, a bit for each of its bytes in the range).
template <class Visit>
void for_granules(const Tracked& region, uint64_t begin, uint64_t end, Visit visit)
{
    for (uint64_t at = begin / block_bytes * block_bytes; at < end; at += block_bytes) {
        uint32_t bits = ~0u;
        if (at < begin) bits &= ~0u << (begin - at);
        if (at + block_bytes > end) bits &= ~0u >> (at + block_bytes - end);
        visit(region.granules[at / block_bytes], at, bits);
    }
}

void store(const Call& call, Tracked& region, uint64_t offset, const uint8_t* from, uint64_t bytes)
{
    const uint16_t block = core->block, epoch = core->epoch;
    int rival = -1;
    for_granules(region, offset, offset + bytes, [&](Granule& granule, uint64_t at, uint32_t bits) {
        if (granule.epoch != epoch) granule.written_in_epoch = 0;
        for (uint32_t shared = granule.block == block ? 0 : granule.written_in_epoch & bits; shared;
             shared &= shared - 1) {
            const uint64_t byte = at + __builtin_ctz(shared);
            if (region.begin()[byte] != from[byte - offset]) rival = granule.block;
        }
        granule.ever_written |= bits;
        granule.written_in_epoch |= bits;
        granule.block = block;
        granule.epoch = epoch;
    });
    if (rival >= 0) {
        report(Severity::Warning, "gm-write-race", call.site,
               "%s changes bytes of '%s' that block %d also writes; on the device either write may come last", call.api,
               region.name, rival);
    }
    std::memcpy(region.begin() + offset, from, bytes);
}

bool is_poison(const uint8_t* data, uint64_t bytes)
{
    for (uint64_t i = 0; i < bytes; ++i) {
        const bool high = reinterpret_cast<uintptr_t>(data + i) % 2;
        if (data[i] != static_cast<uint8_t>(poison_pattern >> (high ? 8 : 0))) return false;
    }
    return true;
}

void accumulate(const Call& call, Tracked& region, uint64_t offset, const uint8_t* from, uint64_t bytes)
{
    bool fresh = false;
    for_granules(region, offset, offset + bytes, [&](Granule& granule, uint64_t at, uint32_t bits) {
        const uint32_t untouched = bits & ~granule.ever_written;
        if (untouched && is_poison(region.begin() + at + __builtin_ctz(untouched), 1)) fresh = true;
        granule.ever_written |= bits;
    });
    if (fresh && (region.role == Role::Output || region.role == Role::Workspace)) {
        report(region.role == Role::Output ? Severity::Error : Severity::Warning, "atomic-on-unwritten", call.site,
               "an atomic %s starts from bytes of '%s' that nothing has written", call.api, region.name);
    }
    combine(core->atomic, core->atomic_type, region.begin() + offset, from, bytes);
}

Tracked* write(const Call& call, const Global& tensor, uint8_t* address, const uint8_t* from, uint64_t bytes,
               bool atomic)
{
    Tracked* const region = region_for(call, tensor, address);
    if (!region) stop("gm-write-out-of-bounds", call.site, "%s writes to an address outside every tensor", call.api);
    const auto [inside, slack] = clip(call, *region, address, bytes, Access::Write);
    if (atomic)
        combine(core->atomic, core->atomic_type, &region->slack[slack.offset], from + slack.skipped, slack.bytes);
    else std::memcpy(&region->slack[slack.offset], from + slack.skipped, slack.bytes);
    if (inside.bytes == 0) return nullptr;
    if (region->role == Role::Input) {
        report(Severity::Warning, "gm-write-to-input", call.site, "%s writes to the input '%s'", call.api,
               region->name);
    }
    reads_since_write = 0;
    region->last_write = call.site;
    region->last_writer = core->block;
    (atomic ? accumulate : store)(call, *region, inside.offset, from + inside.skipped, inside.bytes);
    return region;
}

uint8_t* address_of(const Global& tensor, uint64_t offset)
{
    return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(tensor.data) + offset);
}

// Elements written through a raw pointer leave no record, so one that no longer holds the poison counts as written.
void find_unwritten(const Tracked& region, uint32_t index)
{
    const uint64_t size = greatest(region.element_bytes, 1u);
    std::vector<UnwrittenRun> runs;
    bool raw_writes = false;
    for_granules(region, 0, region.bytes, [&](const Granule& granule, uint64_t at, uint32_t bits) {
        if ((granule.ever_written & bits) == bits) return;
        for (uint64_t byte = round_up(at, size); byte < at + block_bytes && byte + size <= region.bytes; byte += size) {
            if (granule.ever_written >> (byte - at) & 1) continue;
            if (!is_poison(region.begin() + byte, size)) raw_writes = true;
            else if (!runs.empty() && runs.back().first_element + runs.back().elements == byte / size)
                ++runs.back().elements;
            else runs.push_back({index, byte / size, 1});
        }
    });

    uint64_t total = 0;
    const size_t first = unwritten.size();
    for (const UnwrittenRun& run : runs) {
        // A byte or two can equal the poison by chance.
        if (raw_writes && run.elements * size < 4) continue;
        total += run.elements;
        if (unwritten.size() - first < listed_runs) unwritten.push_back(run);
    }
    if (total == 0) return;
    Core last;
    last.block = region.last_writer;
    core = &last;
    report(Severity::Error, "output-unwritten", region.last_write,
           "%" PRIu64 " of the %" PRIu64 " elements of '%s' are never written, the first at index %" PRIu64, total,
           region.bytes / size, region.name, unwritten[first].first_element);
    core = nullptr;
}

}  // namespace

void open_regions()
{
    regions.clear();
    unwritten.clear();
    reads_since_write = 0;
    for (uint32_t i = 0; i < request->region_count; ++i) {
        const Region& region = request->regions[i];
        if (region.role == Role::Output || region.role == Role::Workspace) poison(region.data, region.bytes);
        // calloc maps its pages lazily, so a region that nobody writes costs nothing.
        auto* const granules = static_cast<Granule*>(std::calloc(region.bytes / block_bytes + 1, sizeof(Granule)));
        const uint64_t allocated = round_up(round_up(region.bytes, block_bytes) + block_bytes, allocator_rounding);
        auto& slack =
            regions.emplace_back(Tracked{region, granules, std::vector<uint8_t>(allocated - region.bytes)}).slack;
        poison(slack.data(), slack.size());
    }
}

void close_regions(Report& result)
{
    for (uint32_t i = 0; i < regions.size(); ++i) {
        if (result.completed && regions[i].role == Role::Output) find_unwritten(regions[i], i);
        std::free(regions[i].granules);
    }
    result.unwritten = unwritten.data();
    result.unwritten_count = unwritten.size();
}

// A block that keeps reading and never writes may be waiting for another block, so the others get a turn.
void poll(const Call& call)
{
    if (++reads_since_write < reads_before_yield || request->blocks > request->unit.cores) return;
    reads_since_write = 0;
    wait_until(call, [](const void*) { return true; }, nullptr);
}

void read_global(const Call& call, const Global& tensor, uint64_t offset, uint8_t* to, uint64_t bytes)
{
    const uint8_t* const address = address_of(tensor, offset);
    poll(call);
    const Tracked* const region = region_for(call, tensor, address);
    if (!region) return void(std::memcpy(to, address, bytes));
    const auto [inside, slack] = clip(call, *region, address, bytes, Access::Read);
    if (inside.bytes < bytes) poison(to, bytes);
    if (inside.bytes > 0) std::memcpy(to + inside.skipped, region->begin() + inside.offset, inside.bytes);
    std::memcpy(to + slack.skipped, &region->slack[slack.offset], slack.bytes);
}

void write_global(const Call& call, const Global& tensor, uint64_t offset, const uint8_t* from, uint64_t bytes)
{
    write(call, tensor, address_of(tensor, offset), from, bytes, core->atomic != Op::Copy);
}

void* global_element(const Global& tensor, uint64_t index, Site site)
{
    const Call call{"GetValue", site};
    const uint64_t bytes = (tensor.bits + 7) / 8;
    uint8_t* const address = address_of(tensor, tensor.bits == 4 ? index / 2 : index * bytes);
    poll(call);
    const Tracked* const region = region_for(call, tensor, address);
    if (!region || part_within(region->offset_of(address), bytes, region->bytes).bytes == bytes) return address;
    alignas(block_bytes) static uint8_t outside[UINT16_MAX / 8 + 1];
    read_global(call, tensor, address - tensor.data, outside, bytes);
    return outside;
}

void set_global_element(const Global& tensor, uint64_t index, const void* value, bool cached, Site site)
{
    const uint64_t bytes = (tensor.bits + 7) / 8;
    uint8_t* const address = address_of(tensor, index * bytes);
    Tracked* const region =
        write({"SetValue", site}, tensor, address, static_cast<const uint8_t*>(value), bytes, false);
    if (!cached || !region || region->distance_to(address) > 0) return;

    Granule& line = region->granules[region->offset_of(address) / cache_line * (cache_line / block_bytes)];
    const uint16_t writer = core->block + 1, epoch = core->epoch;
    if (line.scalar_writer != 0 && line.scalar_writer != writer && line.scalar_epoch == epoch) {
        report(
            Severity::Warning, "gm-shared-cache-line", site,
            "SetValue writes to a 64-byte line of '%s' that block %u also writes; on the device one write can be lost",
            region->name, line.scalar_writer - 1);
    }
    line.scalar_writer = writer;
    line.scalar_epoch = epoch;
}

}  // namespace opkit::kernel
