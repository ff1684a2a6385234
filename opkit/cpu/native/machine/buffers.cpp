// The Unified Buffer: its division into buffers, and the queues that pass them on.
#include "opkit/machine/events.h"

namespace opkit::kernel {
namespace {

using State = Buffer::State;

struct KnownShape {
    const void* data;
    AscendC::ShapeInfo shape;
};
std::vector<KnownShape> shapes;

uint32_t& held_at(const Buffer& buffer) { return core->held[static_cast<int>(buffer.position)]; }

void view_buffer(Local& tensor, Buffer& buffer) {
    tensor.space = space_of(buffer.position);
    tensor.data = core->memory(tensor.space).data + buffer.offset;
    tensor.bytes = buffer.bytes;
    tensor.buffer = &buffer;
}

uint32_t take(Pool& pool, uint64_t bytes, const char* api, Site site) {
    const uint32_t offset = pool.next;
    const uint64_t end = offset + bytes;
    if (end > pool.end) {
        report(Severity::Warning, "ub-overallocated", site,
               "%s brings the total to %" PRIu64 " bytes, but %s holds %u; an access to the excess is an error", api,
               end - pool.begin, &pool == core->pool ? "the Unified Buffer" : "the pool", pool.end - pool.begin);
    }
    pool.next = least<uint64_t>(end, UINT32_MAX);
    peak_ub_bytes = greatest(peak_ub_bytes, end);
    return offset;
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
    core->pipe = pipe;
    core->pool = &pool;
    pool.end = request->unit.ub_bytes;
    pool.used = 0;
    reset_pool(pool, site);
}

void close_pipe(void* pipe, bool with_barrier) {
    if (!core || core->pipe != pipe) return;
    report_leaks(*core->pool);
    await_freed(core->pool->buffers, core->pool->used, core->site);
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
    } else {
        for (uint32_t i = 0; i < pool.used; ++i) {
            const Buffer& buffer = pool.buffers[i];
            if ((buffer.state == State::Held || buffer.state == State::Queued) && held_at(buffer) > 0)
                --held_at(buffer);
        }
    }
    pool.used = 0;
    pool.next = pool.begin;
}

void carve_pool(Pool& parent, Pool& child, uint32_t bytes, const Pool* shared, Site site) {
    const uint64_t size = round_up(bytes, block_bytes);
    if (shared) {
        require(size <= shared->end - shared->begin, {"InitBufPool", site, Pipe::S},
                "the pool of %u bytes is larger than the one that it shares", bytes);
    }
    child.begin = child.next = shared ? shared->begin : take(parent, size, "InitBufPool", site);
    child.end = child.begin + size;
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
    for (uint32_t i = 0; i < count; ++i) {
        const uint32_t offset = take(pool, size, "InitBuffer", site);
        pool.buffers[pool.used++] = {offset, size, scratch ? State::Scratch : State::Free, queue.position};
    }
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
    if (queue.queued == 0) stop("queue-empty", site, "DeQue from an empty queue; is an EnQue missing?");
    Buffer& buffer = *order[0];
    std::memmove(order, order + 1, --queue.queued * sizeof *order);
    if (buffer.state == State::Queued) buffer.state = State::Held;
    view_buffer(tensor, buffer);
    take_signal(call, buffer.filled);
}

void view_scratch(const Queue& queue, Local& tensor, int64_t elements, uint32_t offset) {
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
    if (space == Space::UB) peak_ub_bytes = greatest(peak_ub_bytes, uint64_t{offset} + tensor.bytes);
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
    const uint32_t used = least(core->pool ? core->pool->next : 0, request->unit.ub_bytes);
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
