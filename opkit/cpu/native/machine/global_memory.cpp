#include "opkit/machine/global_memory.h"

#include <dlfcn.h>

#include "opkit/checks/checker.h"

namespace opkit::kernel {

std::vector<GlobalRegion> regions;

namespace {

constexpr uint64_t allocator_rounding = 512;
constexpr uint32_t reads_before_yield = 1 << 14, longest_poll = 256;

uint32_t reads_since_write, returns;
const uint8_t* polled;

Part part_within(int64_t start, int64_t length, int64_t size) {
    if (start >= size || start <= -length) return {};
    const int64_t offset = greatest<int64_t>(start, 0);
    return {static_cast<uint64_t>(offset - start), static_cast<uint64_t>(least(start + length, size) - offset),
            static_cast<uint64_t>(offset)};
}

GlobalRegion* nearest_region(const uint8_t* address) {
    GlobalRegion* nearest = nullptr;
    for (GlobalRegion& region : regions) {
        if (region.distance_to(address) == 0) return &region;
        if (!nearest || region.distance_to(address) < nearest->distance_to(address)) nearest = &region;
    }
    return nearest;
}

// The region that an access is meant for. Null for a constant table in the kernel's own image.
GlobalRegion* region_for(const Call& call, const Global& tensor, const uint8_t* address) {
    GlobalRegion* region = nearest_region(address);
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

// A core that keeps reading and never writes may be waiting for another, so the others get a turn at times.
void poll(const Call& call, const uint8_t* address) {
    if (reads_since_write++ == 0) polled = address, returns = 0;
    returns += address == polled;
    if (reads_since_write < reads_before_yield || !request->runs_at_once()) return;
    reads_since_write = 0;
    if (returns >= reads_before_yield / longest_poll) {
        for (Checker* checker : checkers) checker->polled(call);
    }
    wait(call, {});
}

// Null where the bytes can be read at their own address.
const GlobalRegion* begin_read(const Call& call, const Global& tensor, const uint8_t* address, uint64_t bytes,
                               GlobalRead how) {
    const GlobalRegion* const region = region_for(call, tensor, address);
    if (!region) return nullptr;
    poll(call, address);
    const Footprint footprint(bytes);
    Touch read{call, Access::Read, Space::GM, address, footprint};
    read.region = region;
    read.cached = how == GlobalRead::Cached;
    read.atomic = how == GlobalRead::Atomic;
    read.rounded = how == GlobalRead::Blocks;
    touch(read);
    return region->inside(address, bytes).bytes == bytes ? nullptr : region;
}

void read_past(const GlobalRegion& region, const uint8_t* address, uint8_t* to, uint64_t bytes) {
    const Part inside = region.inside(address, bytes), slack = region.in_slack(address, bytes);
    poison(to, bytes);
    if (inside.bytes > 0) std::memcpy(to + inside.skipped, region.begin() + inside.offset, inside.bytes);
    std::memcpy(to + slack.skipped, &region.slack[slack.offset], slack.bytes);
}

void carry_out(Touch write, const Global& tensor, Atomic mode) {
    GlobalRegion* const region = region_for(write.call, tensor, write.data);
    if (!region) {
        stop("gm-write-out-of-bounds", write.call.site, "%s writes to an address outside every tensor", write.call.api);
    }
    write.region = region;
    touch(write);
    const auto put = [&](uint8_t* stretch, Part part) {
        if (part.bytes == 0) return;
        if (mode == Atomic::Off)
            std::memcpy(stretch + part.offset, write.incoming + part.skipped, part.bytes);
        else
            combine(mode, core->atomic_type, stretch + part.offset, write.incoming + part.skipped, part.bytes);
    };
    const Part inside = region->inside(write.data, write.footprint.end());
    put(region->begin(), inside);
    put(region->slack.data(), region->in_slack(write.data, write.footprint.end()));
    if (inside.bytes > 0) reads_since_write = 0;
}

}  // namespace

uint64_t GlobalRegion::distance_to(const uint8_t* address) const {
    const int64_t offset = offset_of(address);
    if (offset < 0) return -static_cast<uint64_t>(offset);
    return static_cast<uint64_t>(offset) < bytes ? 0 : offset - bytes + 1;
}

Part GlobalRegion::inside(const uint8_t* address, uint64_t length) const {
    return part_within(offset_of(address), length, bytes);
}

Part GlobalRegion::in_slack(const uint8_t* address, uint64_t length) const {
    return part_within(offset_of(address) - bytes, length, slack.size());
}

void open_regions() {
    regions.clear();
    reads_since_write = 0;
    for (uint32_t i = 0; i < request->region_count; ++i) {
        const Region& region = request->regions[i];
        if (region.role == Role::Output || region.role == Role::Workspace) poison(region.data, region.bytes);
        const uint64_t allocated = round_up(round_up(region.bytes, block_bytes) + block_bytes, allocator_rounding);
        regions.push_back({region, i, std::vector<uint8_t>(allocated - region.bytes)});
        poison(regions.back().slack.data(), regions.back().slack.size());
    }
}

void clean_cache(const Call& call, const uint8_t* address) {
    for (Checker* checker : checkers) checker->cleaned(call, address);
}

void require_zeros(const Call& call, const Global& tensor, uint64_t offset, uint64_t bytes) {
    const uint8_t* const address = address_in(tensor, offset);
    const GlobalRegion* const region = region_for(call, tensor, address);
    if (!region) return;
    const Part part = region->inside(address, bytes);
    require(part.bytes == bytes, call, "gmWorkspace needs %" PRIu64 " bytes, and '%s' ends before that", offset + bytes,
            region->name);
    for (uint64_t slot = 0; slot + sizeof(int32_t) <= part.bytes; slot += block_bytes) {
        require(!is_poison(region->begin() + part.offset + slot, sizeof(int32_t)), call,
                "gmWorkspace must be set to zero first");
    }
}

uint8_t* address_in(const Global& tensor, uint64_t offset) {
    return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(tensor.data) + offset);
}

void read_global(const Call& call, const Global& tensor, uint64_t offset, uint8_t* to, uint64_t bytes, GlobalRead how) {
    const uint8_t* const address = address_in(tensor, offset);
    if (const GlobalRegion* region = begin_read(call, tensor, address, bytes, how))
        read_past(*region, address, to, bytes);
    else
        std::memcpy(to, address, bytes);
}

bool show_global_read(const Call& call, const Global& tensor, const uint8_t* address, uint64_t bytes) {
    return !begin_read(call, tensor, address, bytes, GlobalRead::Exact);
}

void* read_global_in_place(const Call& call, const Global& tensor, uint64_t bytes, GlobalRead how) {
    const GlobalRegion* const region = begin_read(call, tensor, tensor.data, bytes, how);
    if (!region) return tensor.data;
    alignas(block_bytes) static uint8_t outside[UINT16_MAX / 8 + 1];
    read_past(*region, tensor.data, outside, bytes);
    return outside;
}

void write_global(const Call& call, const Global& tensor, uint64_t offset, const uint8_t* from, uint64_t bytes) {
    const Footprint footprint(bytes);
    const bool atomic = core->atomic != Atomic::Off;
    Touch write{call, atomic ? Access::Update : Access::Write, Space::GM, address_in(tensor, offset), footprint};
    write.incoming = from;
    write.atomic = atomic;
    carry_out(write, tensor, core->atomic);
}

void write_global_scalar(const Call& call, const Global& tensor, const uint8_t* from, uint64_t bytes, ScalarWrite how) {
    const Footprint footprint(bytes);
    Touch write{call, how == ScalarWrite::AtomicUpdate ? Access::Update : Access::Write, Space::GM, tensor.data,
                footprint};
    write.incoming = from;
    write.atomic = how == ScalarWrite::AtomicUpdate || how == ScalarWrite::AtomicExchange;
    write.cached = how == ScalarWrite::Cached;
    carry_out(write, tensor, Atomic::Off);
}

}  // namespace opkit::kernel
