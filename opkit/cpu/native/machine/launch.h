// Runs a kernel on all its blocks and reports the hardware rules that it breaks.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opkit::kernel {

struct Unit {
    uint32_t arch;  // __NPU_ARCH__
    uint32_t ub_bytes;
    uint32_t cores;
};

enum class Role : uint32_t {
    Input,      // left as it is; a write is reported
    Output,     // poisoned; elements that are never written are reported
    InOut,      // left as it is: in-place outputs, outputs with an initial value
    Workspace,  // poisoned
};

// One allocation in global memory. An address outside every region counts against the nearest one.
struct Region {
    const char* name;
    void* data;
    uint64_t bytes;
    Role role;
    uint32_t element_bytes;
};

// Whether the device compiler adds barriers between vector instructions, and flags for the scalar unit.
enum class Ordering : uint32_t { Unchecked, AutoSync, Manual };

class Checker;

struct Launch {
    void (*entry)(uint8_t** arguments);
    uint8_t** arguments;
    uint32_t blocks;
    Unit unit;
    const Region* regions;
    uint32_t region_count;
    uint8_t* user_workspace;    // what GetUserWorkspace returns
    uint8_t* system_workspace;  // what GetSysWorkSpacePtr returns
    Checker* observer;          // sees the launch after opkit's own checkers; may be null
    Ordering ordering;
};

enum class Severity : uint32_t { Note, Warning, Error };

// A line of the user's source. As a default argument, here() is the line of the call.
struct Site {
    const char* file;
    uint32_t line;

    constexpr explicit Site(const char* file_name, uint32_t line_number) : file(file_name), line(line_number) {}
    [[gnu::always_inline]] static constexpr Site here(const char* file_name = __builtin_FILE(),
                                                      uint32_t line_number = __builtin_LINE()) {
        return Site(file_name, line_number);
    }
};

// The first breach of a rule at a line, and how many there were in all.
struct Finding {
    const char* rule;
    Severity severity;
    const char* file;  // empty when no line is to blame
    uint32_t line;
    uint32_t block;
    uint64_t count;
    const char* message;
    Site earlier;  // the other line of a finding about two; its file is empty otherwise
};

struct UnwrittenRun {
    uint32_t region;
    uint64_t first_element;
    uint64_t elements;
};

// Its arrays live until the next launch.
struct Report {
    const Finding* findings;
    uint32_t finding_count;
    const UnwrittenRun* unwritten;  // the first 64 runs of each output
    uint32_t unwritten_count;
    uint64_t peak_ub_bytes;
    bool completed;  // false when an error stopped the kernel
};

// Blocks run one at a time, in order, and switch where they wait for one another. One launch at a time.
Report launch(const Launch& request);

// The block that is running and the last API call that it made. Safe in a signal handler.
struct Progress {
    Site site;
    uint32_t block;
};
Progress progress();

struct ListedTensor {
    void* data;
    const int64_t* shape;
    uint32_t rank;
};

// A dynamic input or output is passed as one descriptor of 64-bit words:
//   the byte offset of the pointers; per tensor, rank | count << 32 and then its dimensions; the pointers.
// A scalar is listed with the shape [1]. Returns the number of words, and fills `words` unless it is null.
size_t describe_tensor_list(const ListedTensor* tensors, uint32_t count, uint64_t* words);

}  // namespace opkit::kernel
