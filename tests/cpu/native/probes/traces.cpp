// Kernels whose accesses, signals and waits are written down. `a` starts at offset 0 and `b` at 4096.
#include "opkit/machine/core.h"
#include "probe.h"

namespace {

struct Traced {
    TPipe pipe;
    LocalTensor<float> a = buffer(), b = buffer();
    GlobalTensor<float> gm;
    const int64_t* arguments;

    explicit Traced(const Probe& probe) : gm(global<float>(probe.workspace)), arguments(probe.arguments) { is_tracing = true; }
    ~Traced()
    {
        opkit::kernel::settle_references();
        is_tracing = false;
    }

    LocalTensor<float> buffer()
    {
        TBuf<> memory;
        pipe.InitBuffer(memory, 4096);
        return memory.Get<float>();
    }

    template <class Queue>
    void use_twice()
    {
        Queue queue;
        pipe.InitBuffer(queue, 1, 32);
        queue.EnQue(queue.template AllocTensor<float>());
        queue.FreeTensor(queue.template DeQue<float>());
        queue.template AllocTensor<float>();
    }
};

}  // namespace

#define TRACED(name)                            \
    struct name##_kernel : Traced {             \
        using Traced::Traced;                   \
        void run();                             \
    };                                          \
    PROBE(name) { name##_kernel(probe).run(); } \
    void name##_kernel::run()

TRACED(trace_masked)
{
    const uint64_t mask[] = {uint64_t(arguments[0]), 0};
    Abs(a, b, mask, arguments[1], UnaryRepeatParams(arguments[2], 1, arguments[3], 8));
}
TRACED(trace_counted) { Axpy(a, b, 2.0f, 70); }
TRACED(trace_bits) { Compares(a.ReinterpretCast<uint8_t>(), b, 0.0f, CMPMODE::LT, 128); }
TRACED(trace_reduced) { WholeReduceSum(a, b, 3, 2, 4, 1, 8); }
TRACED(trace_rows) { Sum(a, b, {2, 8, 3}); }
TRACED(trace_copies)
{
    DataCopy(a, gm, DataCopyParams(2, 1, 1, 2));
    DataCopy(b, a, 8);
    DataCopyPad(gm, b, DataCopyParams(2, 12, 0, 4));
}
TRACED(trace_references)
{
    a(1) = 5;
    gm(2) = a(1);
    float &first = a(1), &second = b(0);
    first = second = 7;
}
TRACED(trace_flags)
{
    SetFlag<HardEvent::MTE2_V>(0);
    WaitFlag<HardEvent::MTE2_V>(0);
    PipeBarrier<PIPE_MTE3>();
    SyncAll();
}
TRACED(trace_input_queue) { use_twice<TQue<TPosition::VECIN, 1>>(); }
TRACED(trace_output_queue) { use_twice<TQue<TPosition::VECOUT, 1>>(); }
TRACED(trace_through_queue) { use_twice<TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>>(); }
