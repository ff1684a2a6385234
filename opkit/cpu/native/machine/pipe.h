// Pipes, pools, queues and scratch buffers: how a kernel divides a core's memories.
#pragma once

#include "opkit/machine/tensor.h"

namespace opkit::kernel {

constexpr uint32_t max_buffers = 64;

// The pipes follow from a queue's two ends, and not from what the kernel does with its tensors.
constexpr Route route_between(AscendC::TPosition source, AscendC::TPosition destination) {
    const Space to = space_of(destination);
    switch (space_of(source)) {
        case Space::GM: return {Pipe::MTE2, to == Space::UB ? Pipe::V : to == Space::L1 ? Pipe::MTE1 : Pipe::M};
        case Space::L1: return {Pipe::MTE1, to == Space::UB ? Pipe::V : to == Space::FIXBUF ? Pipe::Fix : Pipe::M};
        case Space::L0C: return {Pipe::M, Pipe::Fix};
        default: break;
    }
    if (to == Space::UB) return {Pipe::MTE2, Pipe::MTE3};
    return to == Space::L1 ? Route{Pipe::MTE3, Pipe::MTE1} : Route{Pipe::V, Pipe::MTE3};
}

// The ends of a TQue, which names only the position of its buffers.
constexpr AscendC::TPosition source_of(AscendC::TPosition position) {
    using AscendC::TPosition;
    switch (space_of(position)) {
        case Space::UB: return position == TPosition::VECIN ? TPosition::GM : position;
        case Space::L1: return TPosition::GM;
        case Space::L0C: return position;
        default: return TPosition::A1;
    }
}

constexpr AscendC::TPosition destination_of(AscendC::TPosition position) {
    using AscendC::TPosition;
    return position == TPosition::VECOUT || position == TPosition::CO1 ? TPosition::GM : position;
}

template <class Config> constexpr bool is_for_whole_group(Config config) {
    if constexpr (std::is_pointer_v<Config>)
        return config->scmBlockGroup;
    else
        return config & 4;
}

}  // namespace opkit::kernel

namespace AscendC {

using TEventID = int8_t;

struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition source, TPosition destination, int32_t depth, auto config = 0> class TQueBind {
    // Depth 0 marks the in-place form, which queues as many tensors as there are buffers.
    static constexpr int32_t slots = depth > 0 ? depth : opkit::kernel::max_buffers;
    opkit::kernel::Buffer* order_[slots] = {};

public:
    static constexpr TPosition position =
        opkit::kernel::space_of(destination) == Hardware::GM || (opkit::kernel::space_of(source) == Hardware::UB &&
                                                                 opkit::kernel::space_of(destination) == Hardware::UB)
            ? source
            : destination;
    static constexpr bool is_scratch = false;
    opkit::kernel::Queue queue{position, slots, opkit::kernel::route_between(source, destination),
                               opkit::kernel::is_for_whole_group(config)};

    template <class T> LocalTensor<T> AllocTensor(OPKIT_SITE) {
        LocalTensor<T> tensor;
        opkit::kernel::allocate(queue, tensor.view, site);
        return tensor;
    }

    template <class T> void AllocTensor(LocalTensor<T>& tensor, OPKIT_SITE) {
        opkit::kernel::allocate(queue, tensor.view, site);
    }

    template <class T> void FreeTensor(const LocalTensor<T>& tensor, OPKIT_SITE) {
        opkit::kernel::release(queue, tensor.view, site);
    }

    template <class T> bool EnQue(const LocalTensor<T>& tensor, OPKIT_SITE) {
        opkit::kernel::enqueue(queue, order_, tensor.view, queue.route, site);
        return true;
    }

    template <TPosition from, TPosition to, class T> bool EnQue(const LocalTensor<T>& tensor, OPKIT_SITE) {
        opkit::kernel::enqueue(queue, order_, tensor.view, opkit::kernel::route_between(from, to), site);
        return true;
    }

    template <class T> LocalTensor<T> DeQue(OPKIT_SITE) {
        LocalTensor<T> tensor;
        opkit::kernel::dequeue(queue, order_, tensor.view, site);
        return tensor;
    }

    void DeQue(OPKIT_SITE) { DeQue<uint8_t>(site); }

    template <class T> void DeQue(LocalTensor<T>& tensor, OPKIT_SITE) {
        opkit::kernel::dequeue(queue, order_, tensor.view, site);
    }

    template <TPosition, TPosition, class T> LocalTensor<T> DeQue(OPKIT_SITE) { return DeQue<T>(site); }

    bool VacantInQue() const { return queue.queued < slots; }
    bool HasTensorInQue() const { return queue.queued > 0; }
    int32_t GetTensorCountInQue() const { return queue.queued; }
    bool HasIdleBuffer() const { return opkit::kernel::has_idle_buffer(queue); }
    void FreeAllEvent(OPKIT_SITE) { opkit::kernel::await_freed(queue.buffers, queue.count, site); }
};

template <TPosition position, int32_t depth, auto config = 0>
class TQue
    : public TQueBind<opkit::kernel::source_of(position), opkit::kernel::destination_of(position), depth, config> {};

template <TPosition source, int32_t depth = 1, auto config = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, config>;

constexpr Hardware GetPhyType(TPosition position) { return opkit::kernel::space_of(position); }

enum class TBufState : uint8_t { FREE, OCCUPIED, ENQUE, DEQUE };

template <TPosition where = TPosition::LCM> class TBuf {
public:
    static constexpr TPosition position = where;
    static constexpr bool is_scratch = true;
    opkit::kernel::Queue queue{where, 0, {}};

    template <class T> LocalTensor<T> GetWithOffset(int64_t size, uint32_t offset) const {
        LocalTensor<T> tensor;
        opkit::kernel::view_scratch(queue, tensor.view, size, offset);
        return tensor;
    }

    template <class T> LocalTensor<T> Get() const { return GetWithOffset<T>(-1, 0); }
    template <class T> LocalTensor<T> Get(uint32_t size) const { return GetWithOffset<T>(size, 0); }

    TBuffAddr GetBufferAddr(TBufHandle) const { return {queue.buffers->bytes, queue.buffers->offset, uint8_t(where)}; }

    // A TBuf accepts the calls of a queue, and they all mean its one buffer.
    template <class T> LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <class T> LocalTensor<T> DeQue() const { return Get<T>(); }
    template <class T> void EnQue(const LocalTensor<T>&) const {}
    template <class T> void FreeTensor(const LocalTensor<T>&) const {}
};

}  // namespace AscendC

namespace opkit::kernel::pools {

template <uint32_t capacity> class Allocator {
    Buffer buffers_[capacity];

    template <class Que> bool init(Que& que, uint32_t count, uint32_t bytes, Site site) {
        static_assert(space_of(Que::position) == Space::UB || OPKIT_ARCH_SPLIT_CORES,
                      "opkit: the cube of this compute unit is out of scope for the CPU runtime");
        if constexpr (space_of(Que::position) == Space::UB)
            init_vector_queue(pool, que.queue, count, bytes, Que::is_scratch, site);
        else
            init_queue(pool, que.queue, count, bytes, Que::is_scratch, site);
        return true;
    }

public:
    Pool pool{buffers_, capacity};

    template <class Que> bool InitBuffer(Que& que, uint8_t count, uint32_t bytes, OPKIT_SITE) {
        return init(que, count, bytes, site);
    }

    template <AscendC::TPosition position>
    bool InitBuffer(AscendC::TBuf<position>& buffer, uint32_t bytes, OPKIT_SITE) {
        return init(buffer, 1, bytes, site);
    }

    template <class Child> bool InitBufPool(Child& child, uint32_t bytes, OPKIT_SITE) {
        carve_pool(pool, child.pool, space_of(Child::position), bytes, nullptr, site);
        return true;
    }

    template <class Child, class Shared> bool InitBufPool(Child& child, uint32_t bytes, Shared& shared, OPKIT_SITE) {
        carve_pool(pool, child.pool, space_of(Child::position), bytes, &shared.pool, site);
        return true;
    }

    void Reset(OPKIT_SITE) { reset_pool(pool, site); }
};

}  // namespace opkit::kernel::pools

namespace AscendC {

template <TPosition where, uint32_t capacity = 4> class TBufPool : public opkit::kernel::pools::Allocator<capacity> {
public:
    static constexpr TPosition position = where;
};

class TPipe : public opkit::kernel::pools::Allocator<opkit::kernel::max_buffers> {
public:
    TPipe(OPKIT_SITE) { Init(site); }
    ~TPipe() { Destroy(); }
    void Init(OPKIT_SITE) { opkit::kernel::open_pipe(this, pool, site); }
    void Destroy() { opkit::kernel::close_pipe(this, true); }
    void DestroyWithoutPipeAll() { opkit::kernel::close_pipe(this, false); }

#if OPKIT_ARCH_VECTOR_REGISTERS
    using Allocator::InitBuffer;
    // Each buffer has the address and the length that its tuple gives, and takes nothing from the pool.
    template <class Que, class... Address, class... Length>
    bool InitBuffer(Que& que, const Std::tuple<Address, Length>&... places) {
        InitBuffer(que, sizeof...(places), 0);
        opkit::kernel::Buffer* buffer = que.queue.buffers;
        ((buffer->offset = Std::get<0>(places), buffer++->bytes = Std::get<1>(places)), ...);
        return true;
    }
#endif

    template <HardEvent event> static TEventID AllocEventID(OPKIT_SITE) {
        return opkit::kernel::next_event(event, true, site);
    }
    template <HardEvent event> static void ReleaseEventID(TEventID id) { opkit::kernel::release_event(event, id); }
    template <HardEvent event> static TEventID FetchEventID(OPKIT_SITE) {
        return opkit::kernel::next_event(event, false, site);
    }
    static TEventID FetchEventID(HardEvent event, OPKIT_SITE) { return opkit::kernel::next_event(event, false, site); }
};

template <class T, TPosition> bool PopStackBuffer(LocalTensor<T>& tensor) {
    opkit::kernel::view_unallocated(tensor.view);
    return true;
}

template <Hardware memory = Hardware::UB> class LocalMemAllocator {
    uint32_t next_ = 0;

public:
    uint32_t GetCurAddr() const { return next_; }

    template <class T> LocalTensor<T> Alloc(uint32_t size) {
        LocalTensor<T> tensor;
        opkit::kernel::view_address(tensor.view, memory, next_, size);
        next_ += tensor.GetLength();
        return tensor;
    }
    template <class T, uint32_t size> LocalTensor<T> Alloc() { return Alloc<T>(size); }
    template <TPosition, class T> LocalTensor<T> Alloc(uint32_t size) { return Alloc<T>(size); }
    template <TPosition, class T, uint32_t size> LocalTensor<T> Alloc() { return Alloc<T>(size); }
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(opkit::kernel::live_pipe()); }

namespace AscendC {
using ::GetTPipePtr;
}
