// One kernel for each way to break a hardware rule. With `faulty` it breaks the rule on the marked line;
// without, it goes up to the same limit and breaks nothing. x and y hold 100 floats, and there are 2 blocks.
#include "probe.h"

namespace {

struct Bench {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    TBuf<TPosition::VECCALC> first, second;
    GlobalTensor<float> x, y, workspace;
    LocalTensor<float> a, b;
    bool faulty;

    explicit Bench(const Probe& probe)
        : x(global<float>(probe.x)), y(global<float>(probe.y)), workspace(global<float>(probe.workspace)),
          faulty(probe.arguments[0])
    {
        pipe.InitBuffer(first, 2048);
        pipe.InitBuffer(second, 2048);
        pipe.InitBuffer(queue, 2, 256);
        a = first.Get<float>();
        b = second.Get<float>();
        Duplicate(a, 1.0f, 512);
        Duplicate(b, 2.0f, 512);
    }

    static constexpr uint32_t allocated = 2048 * 2 + 256 * 2;
    static bool is_last() { return GetBlockIdx() == GetBlockNum() - 1; }
    void write_output() { if (is_last()) DataCopyPad(y, a, DataCopyParams(1, 400, 0, 0)); }
};

}  // namespace

#define RULE_WRITING_Y(name)                 \
    struct name##_kernel : Bench {           \
        using Bench::Bench;                  \
        void run();                          \
    };                                       \
    PROBE(name) { name##_kernel(probe).run(); } \
    void name##_kernel::run()

#define RULE(name)                           \
    struct name##_kernel : Bench {           \
        using Bench::Bench;                  \
        void run();                          \
    };                                       \
    PROBE(name)                              \
    {                                        \
        name##_kernel kernel(probe);         \
        kernel.write_output();               \
        kernel.run();                        \
    }                                        \
    void name##_kernel::run()

// The Unified Buffer

RULE(misaligned_operand) {
    Add(a[faulty ? 4 : 8], b, b, 8);  // error: ub-misaligned
}
RULE(allocation_past_the_end) {
    TBuf<> rest;
    pipe.InitBuffer(rest, TOTAL_UB_SIZE - allocated + faulty);  // warning: ub-overallocated
}
RULE(access_past_the_end) {
    const LocalTensor<float> last(TPosition::VECCALC, TOTAL_UB_SIZE - 32, 8);
    Duplicate(last, 0.0f, 8 + faulty);  // error: ub-out-of-bounds
}
RULE(write_into_next_buffer) {
    Duplicate(a, 0.0f, 512 + faulty);  // warning: ub-write-past-buffer
}
RULE(read_from_next_buffer) {
    a.GetValue(511 + faulty);  // note: ub-read-past-buffer
}
RULE(sixty_five_buffers) {
    TQue<TPosition::VECOUT, 1> many;
    pipe.InitBuffer(many, 60 + faulty, 32);  // error: too-many-buffers
}
RULE(buffer_without_memory) {
    TBuf<> unset;
    if (!faulty) pipe.InitBuffer(unset, 32);
    Duplicate(unset.Get<float>(), 0.0f, 8);  // error: buffer-uninitialized
}
RULE(select_in_a_full_buffer) {
    TBuf<> rest;
    pipe.InitBuffer(rest, TMP_UB_OFFSET - allocated + faulty);
    Select(a, b.ReinterpretCast<uint8_t>(), a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);  // note: select-reserved-ub
}
RULE(library_in_a_full_buffer) {
    TBuf<> rest;
    pipe.InitBuffer(rest, TOTAL_UB_SIZE - allocated - (faulty ? 0 : 4096));
    Sin(a, b, 64);  // error: no-scratch-space
}

// Pipes and queues

RULE(two_pipes) {
    if (!faulty) pipe.Destroy();
    TPipe other;  // error: second-pipe
}
RULE(missing_free) {
    LocalTensor<float> tensor = queue.AllocTensor<float>();
    queue.AllocTensor<float>();
    if (!faulty) queue.FreeTensor(tensor);
    queue.AllocTensor<float>();  // error: queue-exhausted
}
RULE(missing_dequeue) {
    queue.EnQue(queue.AllocTensor<float>());
    if (!faulty) queue.DeQue<float>();
    queue.EnQue(queue.AllocTensor<float>());  // error: queue-full
}
RULE(missing_enqueue) {
    if (!faulty) queue.EnQue(queue.AllocTensor<float>());
    queue.DeQue<float>();  // error: queue-empty
}
RULE(freed_twice) {
    LocalTensor<float> tensor = queue.AllocTensor<float>();
    if (faulty) queue.FreeTensor(tensor);
    queue.FreeTensor(tensor);  // error: queue-double-free
}
RULE(freed_elsewhere) {
    TQue<TPosition::VECIN, 1> other;
    pipe.InitBuffer(other, 1, 32);
    LocalTensor<float> tensor = (faulty ? other : queue).AllocTensor<float>();
    queue.FreeTensor(tensor);  // warning: queue-wrong-tensor
}
RULE(used_when_free) {
    LocalTensor<float> tensor = queue.AllocTensor<float>();
    if (faulty) queue.FreeTensor(tensor);
    Adds(a, tensor, 1.0f, 8);  // warning: use-after-free
}
RULE(used_by_address_when_free) {
    LocalTensor<float> tensor = queue.AllocTensor<float>();
    if (faulty) queue.FreeTensor(tensor);
    DuplicateImpl(tensor.GetPhyAddr(), 1.0f, 8);  // warning: use-after-free
}
RULE(nine_tensors) {
    TQue<TPosition::VECOUT, 1> many;
    pipe.InitBuffer(many, 9, 32);
    for (int i = 0; i < 8 + faulty; ++i) many.AllocTensor<float>();  // error: too-many-tensors
}

// Copies

RULE(ragged_copy) {
    DataCopy(a, x, 16 + faulty);  // warning: copy-length
}
RULE(too_many_rows) {
    TBuf<> large;
    pipe.InitBuffer(large, 4096 * 32);
    DataCopy(large.Get<float>(), large.Get<float>(), DataCopyParams(4095 + faulty, 1, 0, 0));  // error: copy-parameter
}
RULE(gap_that_is_cut) {
    DataCopy(a, x, DataCopyParams(2, 1, faulty ? 65537 : 1, 0));  // error: copy-parameter
}
RULE(part_of_an_element) {
    DataCopyPad(a, x, DataCopyExtParams(1, 12 + faulty, 0, 0, 0), {});  // error: copy-parameter
}
RULE(too_much_padding) {
    DataCopyPad(a, x, DataCopyExtParams(1, 12, 0, 0, 0), {true, 0, uint8_t(8 + faulty), 0});  // error: copy-parameter
}

// Vector instructions

RULE(too_many_repeats) {
    Adds(a, b, 1.0f, 64, 255 + faulty, {1, 1, 0, 0});  // error: repeat-count
}
RULE(zero_block_stride) {
    Adds(a, b, 1.0f, 64, 1, {uint16_t(!faulty), 0, 8, 8});  // error: stride-range
}
RULE(mask_past_a_repeat) {
    Adds(a, b, 1.0f, 64 + faulty, 1, {});  // warning: mask-range
}
RULE(ragged_compare) {
    Compares(a.ReinterpretCast<uint8_t>(), b, 0.0f, CMPMODE::LT, 64 + faulty);  // warning: compare-length
}
RULE(ordering_integers) {
    const auto integers = b.ReinterpretCast<int32_t>();
    Compares(a.ReinterpretCast<uint8_t>(), integers, 0, faulty ? CMPMODE::LT : CMPMODE::EQ, 64);  // error: compare-mode
}
RULE(scalar_mode_with_a_tensor) {
    const SELMODE mode = faulty ? SELMODE::VSEL_TENSOR_SCALAR_MODE : SELMODE::VSEL_TENSOR_TENSOR_MODE;
    Select(a, b.ReinterpretCast<uint8_t>(), a, b, mode, 64);  // error: select-mode
}
RULE(cast_without_rounding) {
    Cast(a.ReinterpretCast<bfloat16_t>(), b, faulty ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, 64);  // error: cast-mode
}
RULE(shifted_onto_itself) {
    Adds(a[faulty ? 8 : 0], a, 1.0f, 128);  // error: operand-overlap
}
RULE(shifted_back_onto_itself) {
    Adds(a, a[faulty ? 8 : 128], 1.0f, 128);  // warning: operand-overlap
}
RULE(widened_in_place) {
    Cast(a, a.ReinterpretCast<half>()[faulty ? 0 : 256], RoundMode::CAST_NONE, 256);  // error: operand-overlap
}
RULE(gathered_in_place) {
    const auto offsets = b.ReinterpretCast<uint32_t>();
    Duplicate(offsets, 0u, 128);
    Gather(a[faulty ? 0 : 128], a, offsets, 0, 128);  // error: operand-overlap
}
RULE(offset_in_elements) {
    const auto offsets = b.ReinterpretCast<uint32_t>();
    Duplicate(offsets, faulty ? 3u : 12u, 8);
    Gather(a[128], a, offsets, 0, 8);  // error: gather-offset
}
RULE(and_of_32_bits) {
    const auto wide = a.ReinterpretCast<int32_t>();
    const auto narrow = a.ReinterpretCast<int16_t>();
    faulty ? And(wide, wide, wide, 8) : And(narrow, narrow, narrow, 16);  // warning: bitwise-width
}
RULE(stretching_two_rows) {
    const uint32_t from[] = {1u + faulty, 8}, to[] = {4, 8};
    Broadcast<float, 2, 0>(a, b, to, from);  // error: broadcast-shape
}
RULE(scatter_on_910b) {
    if (faulty) Scatter(a, b, b.ReinterpretCast<uint32_t>(), 0, 8);  // error: api-unavailable
}
RULE(false_assertion) {
    ASSERT(!faulty);  // error: assertion
}

// Global memory

RULE(read_past_an_input) {
    DataCopy(a, x, faulty ? 104 : 96);  // note: gm-read-out-of-bounds
}
RULE(read_far_from_an_input) {
    x.GetValue(faulty ? uint32_t(-1) : 99);  // error: gm-read-out-of-bounds
}
RULE(write_within_the_block) {
    if (is_last()) DataCopy(y, a, faulty ? 104 : 96);  // note: gm-write-out-of-bounds in block 1
}
RULE(write_within_the_allocation) {
    if (is_last()) DataCopy(y, a, faulty ? 128 : 96);  // warning: gm-write-out-of-bounds in block 1
}
RULE(write_past_the_allocation) {
    if (is_last()) DataCopy(y, a, faulty ? 136 : 96);  // error: gm-write-out-of-bounds in block 1
}
RULE(write_before_an_output) {
    if (is_last()) y.SetValue(faulty ? -1 : 0, 0);  // error: gm-write-out-of-bounds in block 1
}
RULE(write_to_an_input) {
    if (is_last()) DataCopy(faulty ? x : y, a, 8);  // warning: gm-write-to-input in block 1
}
RULE(absent_tensor) {
    DataCopy(a, faulty ? global<float>(nullptr) : x, 8);  // error: gm-null
}
RULE_WRITING_Y(forgotten_tail) {
    if (is_last()) DataCopyPad(y, a, DataCopyParams(1, faulty ? 388 : 400, 0, 0));  // error: output-unwritten in block 1
}
RULE(overlapping_blocks) {
    DataCopy(workspace[GetBlockIdx() * (faulty ? 6 : 8)], is_last() ? a : b, 8);  // warning: gm-write-race in block 1
}
RULE(neighbouring_scalars) {
    workspace.SetValue(GetBlockIdx() * (faulty ? 15 : 16), 1);  // warning: gm-shared-cache-line in block 1
}
RULE(neighbouring_references) {
    workspace(GetBlockIdx() * (faulty ? 15 : 16)) = 1;  // warning: gm-shared-cache-line in block 1
}
RULE_WRITING_Y(adding_to_nothing) {
    if (!faulty) write_output();
    SyncAll();
    SetAtomicAdd<float>();
    DataCopyPad(y, a, DataCopyParams(1, 400, 0, 0));  // error: atomic-on-unwritten
    SetAtomicNone();
}
RULE(atomics_never_cleared) {
    SetAtomicAdd<float>();  // warning: atomic-left-on
    if (!faulty) SetAtomicNone();
}

// Synchronisation

RULE(wait_on_another_id) {
    SetFlag<HardEvent::V_S>(0);
    WaitFlag<HardEvent::V_S>(faulty);  // error: flag-never-set
}
RULE(set_twice) {
    set_flag(PIPE_V, PIPE_S, EVENT_ID0);
    SetFlag<HardEvent::V_S>(!faulty);  // note: flag-set-twice
    WaitFlag<HardEvent::V_S>(0);
    WaitFlag<HardEvent::V_S>(!faulty);
}
RULE(set_without_a_wait) {
    SetFlag<HardEvent::V_S>(0);  // warning: flag-left-set
    if (!faulty) WaitFlag<HardEvent::V_S>(0);
}
RULE(ninth_event) {
    for (int i = 0; i < 8 + faulty; ++i) pipe.AllocEventID<HardEvent::V_S>();  // error: event-id
}
RULE(barrier_that_one_block_skips) {
    if (faulty && is_last()) return;
    SyncAll();  // error: sync-deadlock
}
RULE(barrier) {
    SyncAll();  // error: sync-too-many-blocks
}

PROBE(pipes_unordered)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 8);
    DataCopy(tile, global<float>(probe.x), 8);
    if (!probe.arguments[0]) PipeBarrier<PIPE_ALL>();
    Abs(tile, tile, 8);  // warning: pipe-hazard
}
