// A core's memories: their division into buffers, and the queues that pass them on.
#include "opkit/machine/events.h"

namespace opkit::kernel {
namespace {

using State = Buffer::State;

constexpr uint32_t message_bytes = 128;

struct KnownShape {
    const void* data;
    AscendC::ShapeInfo shape;
};
std::vector<KnownShape> shapes;

uint32_t& held_at(const Buffer& buffer) { return core->held[static_cast<int>(buffer.position)]; }

void view_buffer(Local& tensor, Buffer& buffer) {
    tensor.space = space_of(buffer.position);
    uint8_t* const memory = core->memory(tensor.space).data;
    tensor.data = memory ? memory + buffer.offset : nullptr;
    tensor.bytes = buffer.bytes;
    tensor.buffer = &buffer;
}

uint32_t take(Pool& pool, Space space, uint64_t bytes, const char* api, Site site) {
    Pool::Stretch& stretch = pool.in(space);
    const uint32_t offset = stretch.next;
    const uint64_t end = offset + bytes;
    const bool is_used_here = core->has(space == Space::UB ? Pipe::V : Pipe::M);
    // catlass claims more than the manual's size for the Fixpipe buffer in every kernel.
    if (end > stretch.end && is_used_here && space != Space::FIXBUF) {
        report(Severity::Warning, "ub-overallocated", site,
               "%s brings the total to %" PRIu64 " bytes, but %s holds %u; an access to the excess is an error", api,
               end - stretch.begin, &pool == core->pool ? name_of(space) : "the pool", stretch.end - stretch.begin);
    }
    stretch.next = least<uint64_t>(end, UINT32_MAX);
    if (space == Space::UB && is_used_here) peak_ub_bytes = greatest(peak_ub_bytes, end);
    return offset;
}

// Each vector core of a group has a part of its own, unless the queue is for all.
uint32_t take_shared(Pool& pool, const Queue& queue, uint32_t bytes) {
    const uint32_t parts = queue.is_for_whole_group ? 1 : task_ratio();
    pool.shared_from -= parts * bytes;
    return pool.shared_from + core->sub_block % parts * bytes;
}

// On a cube core, a TPipe holds these flags set for its Matmul objects.
void pass_reserved_flags(void (*pass)(Route, int32_t, Site), Site site) {
    if (!is_on_cube()) return;
    for (int32_t id = 0; id < 3; ++id) pass({Pipe::M, Pipe::MTE1}, id, site);
}

void require_buffers(const Queue& queue, const char* api, Site site) {
    if (queue.count == 0)
        stop("buffer-uninitialized", site, "%s on a queue or TBuf that InitBuffer has given no memory", api);
}

Buffer& queue_buffer(const Queue& queue, const Local& tensor, const char* api, Site site) {
    if (!tensor.buffer) stop("queue-wrong-tensor", site, "%s of a tensor that no queue has allocated", api);
    if (tensor.buffer < queue.buffers || tensor.buffer >= queue.buffers + queue.count) {
        report(Severity::Warning, "queue-wrong-tensor", site, "%s of a tensor that belongs to another queue or a TBuf",
               api);
    }
    return *tensor.buffer;
}

void give_signal(const Call& call, Event& event, Pipe to) {
    if (!core->has(call.pipe) || !core->has(to)) return;
    event.from = call.pipe;
    event.to = to;
    signal(call, event);
}

void report_leaks(const Pool& pool) {
    for (const Buffer* buffer = pool.buffers; buffer < pool.buffers + pool.used; ++buffer) {
        if (buffer->filled.signals > buffer->filled.waits) {
            report_at(Severity::Warning, "queue-leak", {buffer->filled.signalled_at, core->block, {}}, {},
                      "no DeQue follows this EnQue, so its flag stays set for whatever runs next on this core");
        } else if (buffer->state == State::Held) {
            report_at(Severity::Note, "queue-leak", {buffer->allocated_at, core->block, {}}, {},
                      "this tensor is never freed");
        }
    }
}

// A buffer's first use has no signal to wait for.
void take_signal(const Call& call, Event& event) {
    if (event.signals > event.waits) wait_next(call, event);
}

}  // namespace

void open_pipe(void* pipe, Pool& pool, Site site) {
    if (core->pipe && core->pipe != pipe) {
        // Operators that ship with CANN keep an idle pipe alive, so only one that has buffers is an error.
        report(core->pool->used > 0 ? Severity::Error : Severity::Note, "second-pipe", site,
               "a TPipe is created while another is alive; call Destroy on the first");
    }
    const bool is_first = !core->pipe;
    core->pipe = pipe;
    core->pool = &pool;
    for (int space = 0; space < static_cast<int>(Space::MAX); ++space)
        pool.stretches[space].end = capacity_of(Space(space));
    pool.used = 0;
    reset_pool(pool, site);
    if (is_first) pass_reserved_flags(set_pipe_flag, site);
}

void close_pipe(void* pipe, bool with_barrier) {
    if (!core || core->pipe != pipe) return;
    report_leaks(*core->pool);
    await_freed(core->pool->buffers, core->pool->used, core->site);
    pass_reserved_flags(wait_pipe_flag, core->site);
    if (with_barrier) barrier({"TPipe::Destroy", core->site, Pipe::All});
    core->pipe = nullptr;
    core->pool = nullptr;
}

void* live_pipe() { return core->pipe; }

void await_freed(Buffer* buffers, uint32_t count, Site site) {
    for (Buffer* buffer = buffers; buffer < buffers + count; ++buffer) {
        if (buffer->state == State::Free) take_signal({"Reset", site, buffer->freed.to}, buffer->freed);
    }
}

void reset_pool(Pool& pool, Site site) {
    report_leaks(pool);
    await_freed(pool.buffers, pool.used, site);
    if (&pool == core->pool) {
        std::memset(core->held, 0, sizeof core->held);
        std::memset(core->events_taken, 0, sizeof core->events_taken);
        // ascend950 leaves the flags set, and forgets that their ids are taken.
        if (!architecture().cube_reaches_ub)
            pass_reserved_flags([](Route, int32_t, Site where) { next_event(AscendC::HardEvent::M_MTE1, true, where); },
                                site);
    } else {
        for (uint32_t i = 0; i < pool.used; ++i) {
            const Buffer& buffer = pool.buffers[i];
            if ((buffer.state == State::Held || buffer.state == State::Queued) && held_at(buffer) > 0)
                --held_at(buffer);
        }
    }
    pool.used = 0;
    for (Pool::Stretch& stretch : pool.stretches) stretch.next = stretch.begin;
    pool.shared_from = pool.in(Space::L1).end - (architecture().cube_reaches_ub ? 0 : message_bytes);
}

void carve_pool(Pool& parent, Pool& child, Space space, uint32_t bytes, Pool* shared, Site site) {
    const uint32_t size = round_up(bytes, block_bytes);
    if (shared) {
        require(size <= shared->in(space).end - shared->in(space).begin, {"InitBufPool", site, Pipe::S},
                "the pool of %u bytes is larger than the one that it shares", bytes);
    }
    const uint32_t begin = shared ? shared->in(space).begin : take(parent, space, size, "InitBufPool", site);
    child.in(space) = {begin, begin, begin + size};
    child.used = 0;
}

void init_queue(Pool& pool, Queue& queue, uint32_t count, uint32_t bytes, bool scratch, Site site) {
    const Call call("InitBuffer", site, Pipe::S);
    if (pool.used + count > pool.capacity) {
        stop("too-many-buffers", site, "InitBuffer brings the number of buffers to %u; at most %u are allowed",
             pool.used + count, pool.capacity);
    }
    const uint32_t size = least<uint64_t>(round_up(bytes, block_bytes), UINT32_MAX);
    queue.buffers = pool.buffers + pool.used;
    queue.count = count;
    queue.cursor = queue.queued = 0;
    const bool is_shared = queue.position == AscendC::TPosition::TSCM && !scratch;
    const uint32_t first = is_shared ? take_shared(pool, queue, count * size) : 0;
    for (uint32_t i = 0; i < count; ++i) {
        const uint32_t offset =
            is_shared ? first + i * size : take(pool, space_of(queue.position), size, call.api, site);
        pool.buffers[pool.used++] = {offset, size, scratch ? State::Scratch : State::Free, queue.position};
    }
}

void init_vector_queue(Pool& pool, Queue& queue, uint32_t count, uint32_t bytes, bool scratch, Site site) {
    init_queue(pool, queue, count, bytes, scratch, site);
}

bool has_idle_buffer(const Queue& queue) {
    for (uint32_t i = 0; i < queue.count; ++i) {
        if (queue.buffers[i].state == State::Free) return true;
    }
    return false;
}

void allocate(Queue& queue, Local& tensor, Site site) {
    const Call call("AllocTensor", site, queue.route.from);
    require_buffers(queue, call.api, site);
    if (!has_idle_buffer(queue)) {
        stop("queue-exhausted", site,
             "AllocTensor never returns: all %u buffers of the queue are in use; is a FreeTensor missing?",
             queue.count);
    }
    Buffer* buffer;
    do {
        buffer = &queue.buffers[queue.cursor];
        queue.cursor = (queue.cursor + 1) % queue.count;
    } while (buffer->state != State::Free);
    buffer->state = State::Held;
    buffer->allocated_at = site;
    view_buffer(tensor, *buffer);
    take_signal(call, buffer->freed);

    const uint32_t limit = architecture().event_ids;
    if (++held_at(*buffer) > limit) {
        report(Severity::Error, "too-many-tensors", site, "%u tensors are held at one position; at most %u are allowed",
               held_at(*buffer), limit);
    }
}

void release(Queue& queue, const Local& tensor, Site site) {
    const Call call("FreeTensor", site, queue.route.to);
    Buffer& buffer = queue_buffer(queue, tensor, call.api, site);
    if (buffer.state == State::Scratch) return;
    if (buffer.state == State::Free) {
        report(Severity::Error, "queue-double-free", site, "FreeTensor of a tensor that is already free");
        return;
    }
    buffer.state = State::Free;
    if (held_at(buffer) > 0) --held_at(buffer);
    give_signal(call, buffer.freed, queue.route.from);
}

void enqueue(Queue& queue, Buffer** order, const Local& tensor, Route route, Site site) {
    const Call call("EnQue", site, route.from);
    Buffer& buffer = queue_buffer(queue, tensor, call.api, site);
    if (queue.queued >= static_cast<uint32_t>(queue.depth)) {
        stop("queue-full", site, "EnQue on a queue of depth %d that is full; is a DeQue missing?", queue.depth);
    }
    if (buffer.state == State::Held) buffer.state = State::Queued;
    order[queue.queued++] = &buffer;
    give_signal(call, buffer.filled, route.to);
}

void dequeue(Queue& queue, Buffer** order, Local& tensor, Site site) {
    const Call call("DeQue", site, queue.queued > 0 ? order[0]->filled.to : queue.route.to);
    if (queue.queued == 0) {
        if (queue.depth != 1 || !order[0]) stop("queue-empty", site, "DeQue from an empty queue; is an EnQue missing?");
        report(Severity::Warning, "queue-empty", site,
               "DeQue from an empty queue gives its last tensor again, and waits for nothing; is an EnQue missing?");
        return view_buffer(tensor, *order[0]);
    }
    Buffer& buffer = *order[0];
    std::memmove(order, order + 1, --queue.queued * sizeof *order);
    if (buffer.state == State::Queued) buffer.state = State::Held;
    view_buffer(tensor, buffer);
    take_signal(call, buffer.filled);
}

void view_scratch(const Queue& queue, Local& tensor, int64_t elements, uint32_t offset) {
    tensor.space = space_of(queue.position);
    // Kernels fetch buffers that this tiling leaves without memory, so only an access is an error.
    if (queue.count == 0) return;
    view_buffer(tensor, queue.buffers[0]);
    tensor.data += offset;
    if (elements >= 0) tensor.bytes = elements * tensor.bits / 8;
}

void view_address(Local& tensor, Space space, uint32_t offset, uint32_t elements) {
    tensor.space = space;
    tensor.bytes = uint64_t{elements} * tensor.bits / 8;
    if (uint8_t* const memory = core->memory(space).data) tensor.data = memory + offset;
    if (space == Space::UB && !is_on_cube()) peak_ub_bytes = greatest(peak_ub_bytes, uint64_t{offset} + tensor.bytes);
}

void move_view(Local& tensor, AscendC::TPosition position) {
    const uint8_t* const start = core->memory(tensor.space).data;
    view_address(tensor, space_of(position), start ? tensor.data - start : 0, uint64_t{tensor.bytes} * 8 / tensor.bits);
}

void view_pointer(Local& tensor, const void* address) {
    tensor.data = static_cast<uint8_t*>(const_cast<void*>(address));
    for (const Memory& memory : core->memories) {
        const uint64_t offset = tensor.data - memory.data;
        if (offset >= memory.bytes) continue;
        tensor.space = static_cast<Space>(&memory - core->memories);
        for (uint32_t i = 0; core->pool && i < core->pool->used; ++i) {
            Buffer& buffer = core->pool->buffers[i];
            if (space_of(buffer.position) == tensor.space && offset - buffer.offset < buffer.bytes)
                tensor.buffer = &buffer;
        }
    }
}

void view_unallocated(Local& tensor) {
    const uint32_t used = least(core->pool ? core->pool->in(Space::UB).next : 0, request->unit.ub_bytes);
    tensor.data = core->ub() + used;
    tensor.bytes = request->unit.ub_bytes - used;
    tensor.buffer = nullptr;
}

void advance(Local& tensor, uint32_t elements) {
    // Addresses have 32 bits, so a negative offset steps back.
    const auto bytes = static_cast<int32_t>(tensor.bits == 4 ? elements / 2 : elements * (tensor.bits / 8));
    if (tensor.data) tensor.data += bytes;
    tensor.bytes = greatest<int64_t>(int64_t{tensor.bytes} - bytes, 0);
}

AscendC::ShapeInfo& shape_of(const void* data) {
    for (KnownShape& known : shapes) {
        if (known.data == data) return known.shape;
    }
    return shapes.emplace_back(KnownShape{data, {}}).shape;
}

void forget_shapes() { shapes.clear(); }

}  // namespace opkit::kernel

AscendC::ShapeInfo::ShapeInfo(uint8_t rank, const uint32_t* dims, DataFormat format)
    : ShapeInfo(rank, dims, rank, dims, format) {}

AscendC::ShapeInfo::ShapeInfo(uint8_t rank, const uint32_t* dims, uint8_t original_rank, const uint32_t* original_dims,
                              DataFormat format)
    : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (uint32_t axis = 0; axis < rank && axis < 8; ++axis) shape[axis] = dims[axis];
    for (uint32_t axis = 0; axis < original_rank && axis < 8; ++axis) originalShape[axis] = original_dims[axis];
}
