// What the APIs of this folder call. It is compiled once for all kernels, so that each compiles quickly.
#pragma once

#include "opkit/machine/calls.h"

// Variables that the device compiler provides.
namespace opkit::builtins {
extern int64_t block_idx, block_num;
}

namespace opkit::kernel {

struct Dimensions {
    uint32_t x, y, z;
    constexpr Dimensions(uint32_t first = 1, uint32_t second = 1, uint32_t third = 1) : x(first), y(second), z(third) {}
};

// As SIMT code names them. They hold outside its threads too.
namespace grid {
extern Dimensions blockIdx, gridDim;
}

// Buffers

struct Pool {
    struct Stretch {
        uint32_t begin = 0, next = 0, end = 0;
    };
    Buffer* buffers;
    uint32_t capacity;
    uint32_t used = 0;
    uint32_t shared_from = 0;  // TSCM queues take L1 from its end
    Stretch stretches[static_cast<int>(Space::MAX)];

    Stretch& in(Space space) { return stretches[static_cast<int>(space)]; }
};

// The pipe that fills a queue's buffers and the one that empties them.
struct Route {
    Pipe from, to;
};

struct Queue {
    AscendC::TPosition position;
    int32_t depth;
    Route route;
    bool is_for_whole_group = false;
    Buffer* buffers = nullptr;
    uint32_t count = 0, cursor = 0;
    uint32_t queued = 0;
};

void open_pipe(void* pipe, Pool& pool, Site site);
void close_pipe(void* pipe, bool with_barrier);
void* live_pipe();
void reset_pool(Pool& pool, Site site);
void carve_pool(Pool& parent, Pool& child, Space space, uint32_t bytes, Pool* shared, Site site);
void init_queue(Pool& pool, Queue& queue, uint32_t count, uint32_t bytes, bool scratch, Site site);
// The same. Its name tells the build that the kernel uses the Unified Buffer.
void init_vector_queue(Pool& pool, Queue& queue, uint32_t count, uint32_t bytes, bool scratch, Site site);
void allocate(Queue& queue, Local& tensor, Site site);
void release(Queue& queue, const Local& tensor, Site site);
void enqueue(Queue& queue, Buffer** order, const Local& tensor, Route route, Site site);
void dequeue(Queue& queue, Buffer** order, Local& tensor, Site site);
// Waits for what FreeTensor has signalled.
void await_freed(Buffer* buffers, uint32_t count, Site site);
bool has_idle_buffer(const Queue& queue);
void view_scratch(const Queue& queue, Local& tensor, int64_t elements, uint32_t offset);
void view_address(Local& tensor, Space space, uint32_t offset, uint32_t elements);
// To the same offset in another memory.
void move_view(Local& tensor, AscendC::TPosition position);
// Kernels place a tensor by `address_.logicPos = ...`. This lies over the tensor's view, and moves that.
struct InnerAddress {
    struct Position {
        void operator=(uint8_t position) { move_view(*reinterpret_cast<Local*>(this), AscendC::TPosition(position)); }
    } logicPos;
};
// Finds the space and the buffer that a raw pointer leads into.
void view_pointer(Local& tensor, const void* address);
void view_unallocated(Local& tensor);
void advance(Local& tensor, uint32_t elements);
AscendC::ShapeInfo& shape_of(const void* data);

// Single elements

void* local_element(const Local& tensor, uint32_t index, bool write, Site site);
enum class GlobalRead : uint8_t { Cached, Exact, Atomic, Blocks };
void* global_element(const Global& tensor, uint64_t index, GlobalRead how, Site site);
enum class ScalarWrite : uint8_t { Cached, Uncached, AtomicExchange, AtomicUpdate };
void set_global_element(const Global& tensor, uint64_t index, const void* value, ScalarWrite how, Site site);
// For operator(). A write through the reference is seen when the core's next call begins.
void* local_reference(const Local& tensor, uint32_t index, Site site);
void* global_reference(const Global& tensor, uint64_t index, Site site);

// Of the line that holds the address, or of all for null.
void clean_cache(const Call& call, const uint8_t* address);

// Lists of tensors

uint32_t list_length(const uint64_t* words, Site site);
void* list_data(const uint64_t* words, uint32_t index, Site site);
// Returns the rank.
uint32_t list_shape(const uint64_t* words, uint32_t index, uint64_t* shape, Site site);

// Copies

struct Rows {
    int64_t count, length, source_gap, destination_gap;
    bool counted = false;  // `length` is in elements
    CopyArguments passed;

    explicit Rows(uint32_t elements);
    explicit Rows(const AscendC::DataCopyParams& params);
    explicit Rows(const AscendC::DataCopyExtParams& params);
};

struct Padding {
    bool given;
    uint32_t left, right;
    const void* value;
};

enum class Atomic : uint8_t { Off, Add, Max, Min };

void copy_blocks(const Local& dst, const Global& src, const Rows& rows, Site site);
void copy_blocks(const Global& dst, const Local& src, const Rows& rows, Site site);
void copy_blocks(const Local& dst, const Local& src, const Rows& rows, Site site, uint32_t sub_block = 0);
void copy_bytes(const Local& dst, const Global& src, const Rows& rows, const Padding& padding, bool compact, Site site);
void copy_bytes(const Global& dst, const Local& src, const Rows& rows, bool compact, Site site);
void fill_global(const Call& api, const Global& dst, uint64_t count, const void* value, bool ends_with_barrier);
void set_copy_loops(AscendC::DataCopyMVType way, const AscendC::LoopModeParams& loops);
void set_pad_value(const void* value, uint32_t bytes);
void set_atomic(Atomic mode, Type type, Site site);
void set_atomic_type(Type type);

constexpr int most_copy_axes = 5;
struct CopyAxis {
    uint32_t size = 1;
    uint64_t source_step = 0, destination_step = 0;  // in elements
    uint32_t left = 0, right = 0;
};

inline namespace axes_family {
// With a null `padding`, it repeats the nearest element.
void copy_axes(const Local& dst, const Global& src, const CopyAxis* axes, const void* padding, Site site);
}  // namespace axes_family

// Cores and synchronisation

// Bits of the control register.
constexpr int keeps_infinity_bit = 48, keeps_nan_bit = 50, wraps_bit = 59, overrides_casts_bit = 60;
constexpr uint64_t initial_control = uint64_t{1} << overrides_casts_bit | uint64_t{1} << keeps_infinity_bit | 8;
uint64_t control_register();
void set_control_register(uint64_t value, Site site);

uint8_t allocate_mutex(Site site);
void release_mutex(uint8_t id);
void lock_mutex(const Call& call, uint8_t id);
void unlock_mutex(const Call& call, uint8_t id);

uint8_t*& system_workspace();
uint8_t* user_workspace(uint8_t* given);
int64_t cycles();
int64_t sub_block();
int64_t task_ratio();
bool is_cube_core();

Route route_of(AscendC::HardEvent event);
void set_pipe_flag(Route route, int32_t id, Site site);
void wait_pipe_flag(Route route, int32_t id, Site site);
void barrier(const Call& call);
int8_t next_event(AscendC::HardEvent event, bool occupy, Site site);
void release_event(AscendC::HardEvent event, int32_t id);
void user_barrier(const Call& call);
void sync_all(bool of_both_kinds, Site site);
void sync_all_by_memory(const Global& flags, int64_t blocks, Site site);
// `flags` is null where they need no zeros.
void set_block_flag(const Call& call, const Global* flags, int64_t block, int32_t id);
void wait_block_flag(const Call& call, int64_t block, int32_t id);
void set_cross_core_flag(const Call& call, uint32_t mode, uint16_t id);
void wait_cross_core_flag(const Call& call, uint32_t mode, uint16_t id);

// Diagnostics

[[noreturn]] void fail_assertion(const char* condition, Site site);
[[noreturn]] void fail_unavailable(const Call& call);
void print(const char* format, ...);

}  // namespace opkit::kernel
