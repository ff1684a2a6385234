// What every API passes to the engine: the call, and views of memory.
#pragma once

#include "opkit/language/dtypes.h"
#include "opkit/language/parameters.h"
#include "opkit/machine/launch.h"

// The last parameter of an API: where the user called it.
#define OPKIT_SITE opkit::kernel::Site site = opkit::kernel::Site::here()

namespace opkit::kernel {

// With the numbers of pipe_t.
enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, All, Fix = 10 };

// One instruction. Making it hands it to its pipe.
struct Call {
    const char* api;
    Site site;
    Pipe pipe;
    uint64_t number;  // counts the calls of its core

    Call(const char* name, Site where, Pipe on);
};

struct VectorCall : Call {
    VectorCall(const char* name, Site where);
};

// What one pipe or core signals and another waits for.
struct Event {
    enum class Kind : uint8_t { Flag, Queue, Barrier, BetweenCores };
    Kind kind;
    Pipe from = Pipe::All, to = Pipe::All;
    int32_t id = 0;
    uint32_t signals = 0, waits = 0;
    Site signalled_at{"", 0};
};

using Space = AscendC::Hardware;

constexpr Space space_of(AscendC::TPosition position) {
    using AscendC::TPosition;
    switch (position) {
        case TPosition::VECIN:
        case TPosition::VECOUT:
        case TPosition::VECCALC: return Space::UB;
        case TPosition::GM:
        case TPosition::CO2: return Space::GM;
        case TPosition::A2: return Space::L0A;
        case TPosition::B2: return Space::L0B;
        case TPosition::CO1: return Space::L0C;
        case TPosition::C2: return Space::BIAS;
        case TPosition::C2PIPE2GM: return Space::FIXBUF;
        default: return Space::L1;
    }
}

struct Buffer {
    enum class State : uint8_t { Free, Held, Queued, Scratch };
    uint32_t offset, bytes;
    State state;
    AscendC::TPosition position;
    int32_t tag = 0;
    Site allocated_at{"", 0};
    Event filled{Event::Kind::Queue}, freed{Event::Kind::Queue};
};

// A view of a core's own memory.
struct Local {
    Type type;
    Space space;
    uint16_t bits;
    uint32_t bytes = 0;
    uint8_t* data = nullptr;
    Buffer* buffer = nullptr;  // null for a tensor that was placed by address
};

// A view of global memory.
struct Global {
    Type type;
    uint16_t bits;
    uint8_t* data = nullptr;
    const uint8_t* origin = nullptr;  // as given to SetGlobalBuffer
    uint64_t size = 0;
};

// The mask argument: a number of leading elements, or two words with a bit for each element.
struct Mask {
    uint64_t low, high;
    bool bitwise;

    template <class T, class = std::enable_if_t<std::is_convertible_v<T, uint64_t>>>
    Mask(T leading) : low(static_cast<uint64_t>(leading)), high(0), bitwise(false) {}
    Mask(const uint64_t* words) : low(words[0]), high(words[1]), bitwise(true) {}
};

}  // namespace opkit::kernel
