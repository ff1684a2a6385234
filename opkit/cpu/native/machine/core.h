// The state of the block that is running, and the reporting of broken rules.
#pragma once

#include <cinttypes>
#include <cstring>

#include "opkit/machine/engine.h"

namespace opkit::kernel {

constexpr uint32_t block_bytes = 32;
constexpr uint32_t repeat_bytes = 256;
constexpr uint32_t event_ids = 8;
constexpr uint32_t pipe_count = 11;

constexpr uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }
template <class T>
constexpr T least(T a, T b)
{
    return b < a ? b : a;
}
template <class T>
constexpr T greatest(T a, T b)
{
    return a < b ? b : a;
}

struct Core {
    uint32_t block = 0;
    uint8_t* ub = nullptr;
    Site site{"", 0};
    uint32_t epoch = 0;  // how often this block has synchronised with others

    void* pipe = nullptr;
    Pool* pool = nullptr;
    uint32_t held[static_cast<int>(AscendC::TPosition::MAX)] = {};

    Mask mask{UINT32_MAX};
    bool counter_mode = false;
    alignas(8) uint8_t compare_register[32] = {};
    uint64_t reduced_value = 0, reduced_index = 0, gathered = 0;
    uint16_t merged[4] = {};
    float dequantize_scale = 1;
    bool has_pad_value = false;
    uint64_t pad_value = 0;

    Op atomic = Op::Copy;
    Type atomic_type = Type::F32;
    Site atomic_site{"", 0};

    uint8_t flags_set[pipe_count][pipe_count][event_ids] = {};
    uint8_t events_taken[static_cast<int>(AscendC::HardEvent::MAX)] = {};
    Site flag_site{"", 0};
};

// Only one block runs at a time, so these need no lock.
extern Core* core;
extern const Launch* request;
extern uint64_t peak_ub_bytes;

inline bool is_arch(uint32_t arch) { return request->unit.arch == arch; }
inline bool is_register_based() { return request->unit.arch > 3002; }

[[gnu::format(printf, 4, 5)]] void report(Severity severity, const char* rule, Site site, const char* format, ...);
// Reports an error after which the kernel cannot go on.
[[noreturn, gnu::format(printf, 3, 4)]] void stop(const char* rule, Site site, const char* format, ...);

// Runs every block. False if the launch was stopped.
bool run_blocks();
[[noreturn]] void abandon_launch();
// Lets the other blocks run until `ready(context)`. Stops the launch when no block can go on.
void wait_until(const Call& call, bool (*ready)(const void*), const void* context);
void reset_synchronisation();
void check_flags_at_exit();

// NaN in every floating-point type, whatever the alignment of the element.
constexpr uint16_t poison_pattern = 0x7FF5;
void poison(void* data, uint64_t bytes);

enum class Access { Read, Write };
// Checks `bytes` from the start of a tensor against the Unified Buffer and against the tensor's own buffer.
void check_local(const Call& call, const char* operand, const Local& tensor, uint64_t bytes, Access access,
                 uint32_t alignment = block_bytes);
// Reports a count of repeats that does not fit the instruction, and returns what the instruction makes of it.
uint32_t checked_repeats(const Call& call, int64_t repeats);
void forget_shapes();

void open_regions();
void close_regions(Report& result);
void read_global(const Call& call, const Global& tensor, uint64_t offset, uint8_t* to, uint64_t bytes);
void write_global(const Call& call, const Global& tensor, uint64_t offset, const uint8_t* from, uint64_t bytes);

// to[i] = op(to[i], from[i]) for an atomic write.
void combine(Op op, Type type, uint8_t* to, const uint8_t* from, uint64_t bytes);

}  // namespace opkit::kernel
