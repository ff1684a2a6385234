// Accesses of registers and of SIMT threads. They are too many and too small to show to the checkers one by one,
// so those of each line are gathered, and shown as one vector call when the core makes its next call.
#pragma once

#include <unordered_map>

#include "opkit/machine/global_memory.h"

namespace opkit::kernel {

// A set of addresses.
class ByteSet {
public:
    bool empty() const { return pages_.empty(); }
    void clear() { pages_.clear(), last_number_ = 0; }
    bool has(const void* address) const;
    // Those of the 64 bytes from `address` whose bits are set.
    void add_bits(const void* address, uint64_t bits) {
        const auto at = reinterpret_cast<uintptr_t>(address);
        word(at) |= bits << at % 64;
        if (at % 64 != 0 && bits >> (64 - at % 64) != 0) word(at + 64) |= bits >> (64 - at % 64);
    }
    void add(const void* address, uint64_t bytes) {
        auto* at = static_cast<const uint8_t*>(address);
        for (; bytes >= 64; bytes -= 64, at += 64) add_bits(at, UINT64_MAX);
        if (bytes > 0) add_bits(at, (uint64_t{1} << bytes) - 1);
    }
    // In the order of their addresses.
    std::vector<std::pair<uint8_t*, uint8_t*>> runs() const;

private:
    static constexpr uint64_t page = 4096;
    struct Page {
        uint64_t words[page / 64] = {};
    };

    uint64_t& word(uintptr_t address) {
        if (address / page != last_number_) last_ = &pages_[last_number_ = address / page];
        return last_->words[address % page / 64];
    }

    std::unordered_map<uintptr_t, Page> pages_;
    uintptr_t last_number_ = 0;
    Page* last_ = nullptr;
};

// In the order in which they are shown.
enum class Use : uint8_t { Read, SameValue, Write, Atomic };

struct Trace {
    const char* api;
    Site site;
    Use use;
    Type type;
    uint32_t element_bytes;
    ByteSet bytes;
    bool is_pending = false;
    const void* last_register = nullptr;
    const uint8_t *buffer_begin = nullptr, *buffer_end = nullptr;

    // The end of the buffer that holds the address, or else of the Unified Buffer.
    const uint8_t* end_of_buffer(const uint8_t* address) {
        if (address < buffer_begin || address >= buffer_end) find_buffer(address);
        return buffer_end;
    }
    void find_buffer(const uint8_t* address);
};

Trace& trace_of(const char* api, Site site, Use use, Type type, uint32_t element_bytes);
const std::vector<Trace*>& pending_traces();

// Shows one access at once, so that a checker can say what is wrong with it.
void touch_now(const char* api, Site site, Pipe pipe, Access access, const void* address, uint64_t bytes,
               uint32_t alignment = 1);

// A read or a write through a pointer, which may lead anywhere. `site` is asked only if it is needed.
void use_pointer(const char* api, Site (*site)(const void*), const void* origin, Use use, const void* address,
                 uint64_t bytes);
// While this is set, such accesses belong to the vector pipe and are gathered. Otherwise only their bounds count.
extern bool threads_are_running;
void finish_last_write();

}  // namespace opkit::kernel
