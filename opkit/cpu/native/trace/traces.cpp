#include "opkit/trace/traces.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace opkit::kernel {

bool threads_are_running;

namespace {

// No other memory lies this near to a tensor or to the Unified Buffer.
constexpr uint64_t around_tensors = 1 << 20, around_ub = 64 << 10;

std::map<std::tuple<const char*, const char*, uint32_t, Use, uint32_t>, Trace> traces;
std::vector<Trace*> pending;

// The checkers ask whether a write has changed anything, which shows only afterwards.
struct LastWrite {
    const uint8_t* address = nullptr;
    uint32_t bytes;
    const char* api;
    Site site{"", 0};
    uint8_t before[16];
} last_write;

bool is_near_ub(const void* address) {
    return static_cast<uint64_t>(static_cast<const uint8_t*>(address) - core->ub() + around_ub) <
           request->unit.ub_bytes + 2 * around_ub;
}

const GlobalRegion* region_near(const uint8_t* address) {
    const GlobalRegion* nearest = nullptr;
    for (const GlobalRegion& region : regions) {
        if (static_cast<uint64_t>(region.offset_of(address) + around_tensors) >= region.bytes + 2 * around_tensors)
            continue;
        if (!nearest || region.distance_to(address) < nearest->distance_to(address)) nearest = &region;
    }
    return nearest;
}

Local view_of(const void* address, Type type, uint32_t element_bytes) {
    Local tensor{type, Space::UB, static_cast<uint16_t>(8 * element_bytes)};
    view_pointer(tensor, address);
    return tensor;
}

void show(const Call& call, Access access, const Local& tensor, uint64_t bytes, uint32_t alignment, bool has_changed,
          bool is_atomic) {
    const Footprint footprint(bytes);
    Touch shown{call, access, Space::UB, tensor.data, footprint, has_changed, "its operand", &tensor, alignment};
    if (!is_near_ub(tensor.data) && (shown.region = region_near(tensor.data))) shown.space = Space::GM;
    shown.incoming = tensor.data;
    shown.atomic = is_atomic;
    touch(shown);
}

void show_trace(Call call, Trace& trace) {
    call.api = trace.api;
    call.site = trace.site;
    const Access access = trace.use == Use::Read     ? Access::Read
                          : trace.use == Use::Atomic ? Access::Update
                                                     : Access::Write;
    for (auto [begin, end] : trace.bytes.runs()) {
        while (begin < end) {
            const uint64_t bytes =
                is_near_ub(begin) ? least<const uint8_t*>(end, trace.end_of_buffer(begin)) - begin : end - begin;
            show(call, access, view_of(begin, trace.type, trace.element_bytes), bytes, 1, trace.use >= Use::Write,
                 trace.use == Use::Atomic);
            begin += bytes;
        }
    }
}

void show_pending() {
    finish_last_write();
    settle_traces = nullptr;
    std::vector<Trace*> shown;
    shown.swap(pending);
    std::stable_sort(shown.begin(), shown.end(), [](Trace* a, Trace* b) { return a->use < b->use; });
    const Call call(shown.back()->api, shown.back()->site, Pipe::V);
    for (Trace* trace : shown) {
        show_trace(call, *trace);
        trace->is_pending = false;
    }
}

}  // namespace

bool ByteSet::has(const void* address) const {
    const auto at = reinterpret_cast<uintptr_t>(address);
    const auto found = pages_.find(at / page);
    return found != pages_.end() && found->second.words[at % page / 64] >> at % 64 & 1;
}

std::vector<std::pair<uint8_t*, uint8_t*>> ByteSet::runs() const {
    std::vector<uintptr_t> numbers;
    for (const auto& entry : pages_) numbers.push_back(entry.first);
    std::sort(numbers.begin(), numbers.end());
    std::vector<std::pair<uint8_t*, uint8_t*>> found;
    for (const uintptr_t number : numbers) {
        auto* start = reinterpret_cast<uint8_t*>(number * page);
        for (uint64_t bits : pages_.at(number).words) {
            while (bits != 0) {
                // Adding the lowest bit carries through its run.
                const uint64_t carried = bits + (bits & -bits);
                uint8_t *begin = start + __builtin_ctzll(bits),
                        *end = start + (carried ? __builtin_ctzll(carried) : 64);
                if (!found.empty() && found.back().second == begin)
                    found.back().second = end;
                else
                    found.emplace_back(begin, end);
                bits &= carried;
            }
            start += 64;
        }
    }
    return found;
}

void Trace::find_buffer(const uint8_t* address) {
    const Buffer* const buffer = view_of(address, type, element_bytes).buffer;
    buffer_begin = buffer ? core->ub() + buffer->offset : address;
    buffer_end =
        core->ub() + least<uint64_t>(buffer ? buffer->offset + buffer->bytes : UINT32_MAX, request->unit.ub_bytes);
}

Trace& trace_of(const char* api, Site site, Use use, Type type, uint32_t element_bytes) {
    static Trace* recent[1024];
    Trace*& trace = recent[(site.line * 4 + static_cast<int>(use)) % 1024];
    if (!trace || trace->site.line != site.line || trace->site.file != site.file || trace->api != api ||
        trace->element_bytes != element_bytes) {
        trace = &traces
                     .try_emplace({api, site.file, site.line, use, element_bytes},
                                  Trace{api, site, use, type, element_bytes})
                     .first->second;
    }
    // A launch that was stopped leaves its traces behind.
    if (!settle_traces) {
        for (Trace* stale : pending) stale->is_pending = false;
        pending.clear();
        settle_traces = show_pending;
    }
    if (!trace->is_pending) {
        trace->is_pending = true;
        trace->type = type;
        trace->bytes.clear();
        trace->buffer_end = nullptr;
        pending.push_back(trace);
        core->site = site;
    }
    return *trace;
}

const std::vector<Trace*>& pending_traces() { return pending; }

void touch_now(const char* api, Site site, Pipe pipe, Access access, const void* address, uint64_t bytes,
               uint32_t alignment) {
    show({api, site, pipe}, access, view_of(address, Type::Uint8, 1), bytes, alignment, false, false);
}

void finish_last_write() {
    if (!last_write.address) return;
    const uint8_t* const address = std::exchange(last_write.address, nullptr);
    const bool is_same = std::memcmp(address, last_write.before, last_write.bytes) == 0;
    trace_of(last_write.api, last_write.site, is_same ? Use::SameValue : Use::Write, Type::Other, last_write.bytes)
        .bytes.add(address, last_write.bytes);
}

void use_pointer(const char* api, Site (*site)(const void*), const void* origin, Use use, const void* pointer,
                 uint64_t bytes) {
    auto* const address = static_cast<const uint8_t*>(pointer);
    const bool is_local = is_near_ub(address);
    const GlobalRegion* const region = is_local ? nullptr : region_near(address);
    if (!is_local && !region) return;
    const bool is_inside = is_local ? address >= core->ub() && address + bytes <= core->ub() + request->unit.ub_bytes
                                    : region->inside(address, bytes).bytes == bytes;
    const bool is_input = region && region->role == Role::Input;
    if (!is_inside || (is_input && use != Use::Read)) {
        return touch_now(api, site(origin), threads_are_running ? Pipe::V : Pipe::S,
                         use == Use::Read ? Access::Read : Access::Write, address, bytes);
    }
    if (!threads_are_running || (is_input && !request->observer)) return;
    if (use == Use::Write && bytes <= sizeof last_write.before) {
        finish_last_write();
        last_write = {address, static_cast<uint32_t>(bytes), api, site(origin)};
        std::memcpy(last_write.before, address, bytes);
    } else {
        trace_of(api, site(origin), use, Type::Other, least<uint64_t>(bytes, 8)).bytes.add(address, bytes);
    }
}

}  // namespace opkit::kernel
