// The state of the core that is running, and the reporting of broken rules.
#pragma once

#include <cinttypes>
#include <cstring>
#include <memory>
#include <vector>

#include "opkit/generated/architectures.h"
#include "opkit/machine/engine.h"

namespace opkit::kernel {

constexpr uint32_t block_bytes = 32;
constexpr uint32_t repeat_bytes = 256;

constexpr uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }
template <class T> constexpr T least(T a, T b) { return b < a ? b : a; }
template <class T> constexpr T greatest(T a, T b) { return a < b ? b : a; }

// Where cube and vector cores are not split, one core does the work of both.
enum class CoreKind : uint8_t { Unified, Vector, Cube };

struct Memory {
    uint8_t* data = nullptr;
    uint32_t bytes = 0;
};

// An element that operator() has handed out by reference, and what it held then.
struct Lent {
    uint8_t* address = nullptr;
    Site site{"", 0};
    Local local{};
    Global global{};  // without data for a local element
    uint8_t before[16];
};

struct Core {
    CoreKind kind = CoreKind::Vector;
    uint32_t block = 0, group = 0, sub_block = 0;
    Core *cube = nullptr, *vectors[2] = {};             // of its group
    uint32_t seat = 0;                                  // no two unfinished cores have the same
    Memory memories[static_cast<int>(Space::MAX)];      // empty for a space that is not simulated
    bool is_shared[static_cast<int>(Space::MAX)] = {};  // another core of its group has written to it
    uint64_t calls = 0;
    Site site{"", 0};  // of the last call
    Lent lent[2];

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

    bool saturates = false;  // stands for the control register's keeps_infinity_bit
    uint64_t control = initial_control;
    uint32_t squeezed_bytes = 0, appended_bytes = 0;  // of the last Reg::Squeeze, and the register AR
    uint32_t registers_alive = 0, vector_functions = 0;
    const void* vector_function_frame = nullptr;
    struct KeptScalar {
        void* address;
        uint64_t value;
        uint32_t bytes;
    };
    std::vector<KeptScalar> kept_scalars;
    AscendC::LoopModeParams loops[2] = {{1, 1}, {1, 1}};  // by DataCopyMVType
    uint8_t* system_workspace = nullptr;

    Atomic atomic = Atomic::Off;
    Type atomic_type = Type::Float32;
    Site atomic_site{"", 0};

    // What the cube's families keep for a core.
    std::shared_ptr<void> cube_state, matmul_state;
    void (*finish)() = nullptr;  // ends the work that is left when the kernel returns

    std::vector<Event> flags;  // those that have been used
    std::vector<Event> mutexes;
    uint32_t mutexes_taken = 0, mutexes_locked = 0;
    uint8_t events_taken[static_cast<int>(AscendC::HardEvent::MAX)] = {};

    Memory& memory(Space space) { return memories[static_cast<int>(space)]; }
    uint8_t* ub() { return memory(Space::UB).data; }
    // Calls for the pipes that it lacks do nothing.
    bool has(Pipe pipe) const;
};

// Only one core runs at a time, so these need no lock.
extern Core* core;
extern const Launch* request;
extern uint64_t peak_ub_bytes;

inline bool is_on_cube() { return core->kind == CoreKind::Cube; }

const Architecture& architecture();
uint32_t capacity_of(Space space);
const char* name_of(Pipe pipe);
const char* name_of(Space space);

[[gnu::format(printf, 4, 5)]] void report(Severity severity, const char* rule, Site site, const char* format, ...);
// Where a core was. A checker keeps it, if it can tell only later whether a call did harm.
struct Place {
    Site site;
    uint32_t block;
    Stack stack;
};
Place place_of(Site site);
[[gnu::format(printf, 5, 6)]] void report_at(Severity severity, const char* rule, const Place& place, Mention other,
                                             const char* format, ...);
// For a constraint that the manual puts on a call's arguments.
[[gnu::format(printf, 3, 4)]] void require(bool holds, const Call& call, const char* format, ...);
// Reports an error after which the kernel cannot go on.
[[noreturn, gnu::format(printf, 3, 4)]] void stop(const char* rule, Site site, const char* format, ...);

// NaN in every floating-point type, whatever the alignment of the element.
constexpr uint16_t poison_pattern = 0x7FF5;
void poison(void* data, uint64_t bytes);
bool is_poison(const uint8_t* data, uint64_t bytes);

void forget_shapes();
// Passes on the writes that went through references since the last call.
void settle_references();
// Not null while accesses of registers or threads wait to be shown to the checkers.
extern void (*settle_traces)();

// to[i] = mode(to[i], from[i]). The vector unit's arithmetic does it.
void combine(Atomic mode, Type type, uint8_t* to, const uint8_t* from, uint64_t bytes);

}  // namespace opkit::kernel
