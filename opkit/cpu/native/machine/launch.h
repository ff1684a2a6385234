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
    Loose,      // left as it is, and may end up holding anything: the system's workspace, an output of unknown length
    Missing,    // a workspace that tiling did not ask for
};

// One allocation in global memory. An address outside every region counts against the nearest one.
struct Region {
    const char* name;
    void* data;
    uint64_t bytes;
    Role role;
    uint32_t element_bytes;
};

// What orders the pipes of a core.
enum class Ordering : uint32_t {
    Unchecked,  // no race is looked for, and no read of unwritten memory
    InOrder,    // each call counts as finished before the next; only races between cores are looked for
    AutoSync,   // the device compiler adds barriers between vector instructions, and flags for the scalar unit
    Manual,
};

class Checker;

struct Launch {
    void (*entry)(uint8_t** arguments);
    uint8_t** arguments;
    uint32_t blocks;  // one for each core that starts: the vector cores, and then the cube cores
    Unit unit;
    const Region* regions;
    uint32_t region_count;
    uint8_t* user_workspace;    // what GetUserWorkspace returns
    uint8_t* system_workspace;  // what GetSysWorkSpacePtr returns
    Checker* observer;          // sees the launch after opkit's own checkers; may be null
    Ordering ordering;
    uint32_t task_ratio = 1;             // vector cores for each block that the host asked for
    const char* shares_cores = nullptr;  // unless the launch has its cores to itself, how to ask for that
    void (*cube_entry)(uint8_t** arguments) = nullptr;  // null for a launch without cube cores

    // The blocks that the host asked for. Each has `task_ratio` vector cores, and at most one cube core.
    uint32_t groups() const { return blocks / (task_ratio + (cube_entry != nullptr)); }
    uint32_t vector_blocks() const { return groups() * task_ratio; }
    // There are half as many cube cores as vector cores.
    bool runs_at_once() const { return (cube_entry ? 2 * groups() : blocks) <= unit.cores; }
    // What GetBlockIdx gives on a core.
    uint32_t index_of(uint32_t block) const { return block < vector_blocks() ? block : block - vector_blocks(); }
};

enum class Severity : uint32_t { Note, Warning, Error };

// A line of the user's source. As a default argument, here() is the line of the call.
// With the file "@", the line is an address in the kernel's library.
struct Site {
    const char* file;
    uint32_t line;

    constexpr explicit Site(const char* file_name, uint32_t line_number) : file(file_name), line(line_number) {}
    [[gnu::always_inline]] static constexpr Site here(const char* file_name = __builtin_FILE(),
                                                      uint32_t line_number = __builtin_LINE()) {
        return Site(file_name, line_number);
    }
};

// Return addresses, the innermost first.
struct Stack {
    uint32_t depth = 0;
    const void* returns[32];
};

// A second line that explains a finding. Its file is empty if there is none.
struct Mention {
    Site site{"", 0};
    const char* label = "";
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
    Mention other;
    Stack stack;
};

struct UnwrittenRun {
    uint32_t region;
    uint64_t first_element;
    uint64_t elements;
};

// What a launch asks of the pipes. A call counts with its largest operand.
struct PipeLoad {
    uint64_t calls, bytes;
};
struct BlockLoad {
    PipeLoad scalar, vector, copies_in, copies_out, loads, products, results;
};
struct RegionTraffic {
    uint64_t read, distinct_read, written;
    uint64_t runs, short_runs;  // the stretches that copies move, and those of under 512 bytes
    uint64_t scalar_accesses;
};
struct Cost {
    const BlockLoad* blocks;
    const RegionTraffic* regions;
};

// Its arrays live until the next launch.
struct Report {
    const Finding* findings;
    uint32_t finding_count;
    const UnwrittenRun* unwritten;  // the first 64 runs of each output
    uint32_t unwritten_count;
    uint64_t peak_ub_bytes;
    Cost cost;       // only where the observer is cost_checker()
    bool completed;  // false when an error stopped the kernel
};

// Blocks run one at a time, in order, and switch where they wait for one another. One launch at a time.
Report launch(const Launch& request);

Checker& cost_checker();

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
// The loader of a generated aclnn API writes 1 for the count. The other lists a scalar with the shape [1].
// Returns the number of words, and fills `words` unless it is null.
size_t describe_tensor_list(const ListedTensor* tensors, uint32_t count, bool is_generated, uint64_t* words);

}  // namespace opkit::kernel
