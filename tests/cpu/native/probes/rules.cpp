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
    LocalTensor<float> tensor = queue.AllocTensor<float>(), other = queue.AllocTensor<float>();
    if (!faulty) queue.FreeTensor(tensor);
    queue.FreeTensor(queue.AllocTensor<float>());  // error: queue-exhausted
    queue.FreeTensor(other);
}
RULE(missing_dequeue) {
    queue.EnQue(queue.AllocTensor<float>());
    if (!faulty) queue.FreeTensor(queue.DeQue<float>());
    queue.EnQue(queue.AllocTensor<float>());  // error: queue-full
    queue.FreeTensor(queue.DeQue<float>());
}
RULE(missing_enqueue) {
    if (!faulty) queue.EnQue(queue.AllocTensor<float>());
    queue.FreeTensor(queue.DeQue<float>());  // error: queue-empty
}
RULE(dequeued_twice) {
    queue.EnQue(queue.AllocTensor<float>());
    LocalTensor<float> tensor = queue.DeQue<float>();
    if (faulty) tensor = queue.DeQue<float>();  // warning: queue-empty
    queue.FreeTensor(tensor);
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
    if (!faulty) queue.FreeTensor(tensor);
}
RULE(used_by_address_when_free) {
    LocalTensor<float> tensor = queue.AllocTensor<float>();
    if (faulty) queue.FreeTensor(tensor);
    DuplicateImpl((float*)tensor.GetPhyAddr(), 1.0f, 8);  // warning: use-after-free
    if (!faulty) queue.FreeTensor(tensor);
}
RULE(nine_tensors) {
    TQue<TPosition::VECOUT, 1> many;
    pipe.InitBuffer(many, 9, 32);
    LocalTensor<float> held[9];
    for (int i = 0; i < 8 + faulty; ++i) held[i] = many.AllocTensor<float>();  // error: too-many-tensors
    for (int i = 0; i < 8 + faulty; ++i) many.FreeTensor(held[i]);
}
RULE(used_in_the_queue) {
    LocalTensor<float> tensor = queue.AllocTensor<float>();
    DataCopy(tensor, x, 8);
    queue.EnQue(tensor);
    if (!faulty) queue.DeQue<float>();
    Abs(a, tensor, 8);  // warning: use-while-queued
    queue.FreeTensor(faulty ? queue.DeQue<float>() : tensor);
}
RULE(never_freed) {
    LocalTensor<float> tensor = queue.AllocTensor<float>();  // note: queue-leak
    if (!faulty) queue.FreeTensor(tensor);
}
RULE(left_in_the_queue) {
    queue.EnQue(queue.AllocTensor<float>());  // warning: queue-leak
    if (!faulty) queue.FreeTensor(queue.DeQue<float>());
    pipe.Reset();
}
RULE(pool_larger_than_its_twin) {
    TBufPool<TPosition::VECCALC> one, other;
    pipe.InitBufPool(one, 64);
    pipe.InitBufPool(other, 64 + faulty, one);  // warning: api-constraint
}

// Reads of what nothing wrote. `fresh` has never been written, but for its first 8 elements when the kernel is sound.

#define FRESH const LocalTensor<float> fresh(TPosition::VECCALC, 8192, 512); if (!faulty) Duplicate(fresh, 1.0f, 8)

RULE_WRITING_Y(fresh_to_an_output) {
    FRESH;
    Add(b, fresh, a, 64);  // warning: ub-read-unwritten
    Muls(a, b, 2.0f, 8);
    write_output();
}
RULE_WRITING_Y(fresh_integers_to_an_output) {
    FRESH;
    Adds(b.ReinterpretCast<int32_t>(), fresh.ReinterpretCast<int32_t>(), 1, 64);  // warning: ub-read-unwritten
    Cast(a, b.ReinterpretCast<int32_t>(), RoundMode::CAST_RINT, 8);
    write_output();
}
RULE_WRITING_Y(fresh_comparison_to_an_output) {
    FRESH;
    Compares(b.ReinterpretCast<uint8_t>(), fresh, 0.0f, CMPMODE::GT, 64);  // warning: ub-read-unwritten
    Select(a, b.ReinterpretCast<uint8_t>(), a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);
    write_output();
}
RULE_WRITING_Y(fresh_lanes_chosen) {
    FRESH;
    Duplicate(b.ReinterpretCast<uint32_t>(), 0xFFu, 8);
    Select(a, b.ReinterpretCast<uint8_t>(), fresh, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 32);  // warning: ub-read-unwritten
    write_output();
}
RULE_WRITING_Y(fresh_integers_kept) {
    Muls(a.ReinterpretCast<int32_t>(), LocalTensor<int32_t>(TPosition::VECCALC, 8192, 8), int32_t(faulty), 8);  // warning: ub-read-unwritten
    write_output();
}
RULE(fresh_sum_to_the_scalar_unit) {
    FRESH;
    WholeReduceSum(a, fresh, 8, 2, 1, 1, 8);  // warning: ub-read-unwritten
    a.GetValue(0);
}
RULE(fresh_reference) {
    const LocalTensor<float> fresh(TPosition::VECCALC, 8192, 8);
    fresh(0) = 1;
    ((float*)fresh.GetPhyAddr())[1] = 2;
    a(0) = fresh(0) + fresh(1 + faulty);  // warning: ub-read-unwritten
}
RULE_WRITING_Y(fresh_bytes_not_replaced) {
    const LocalTensor<float> fresh(TPosition::VECCALC, 8192, 8);
    if (!is_last()) return;
    write_output();
    DataCopy(y, fresh, 8);  // warning: ub-read-unwritten in block 1
    if (!faulty) write_output();
}
RULE(live_data_in_scratch) {
    Tanh(a[256], a, b.ReinterpretCast<uint8_t>(), 64);
    b.GetValue(64 - faulty);  // warning: ub-read-unwritten
}
RULE(live_data_in_a_reductions_scratch) {
    ReduceMax(a, a, b, 256);
    b.GetValue(8 - faulty);  // warning: ub-read-unwritten
}
RULE(source_that_was_reused) {
    const uint32_t shape[] = {4, 16};
    const auto scratch = b[64].ReinterpretCast<uint8_t>();
    faulty ? ReduceSum<float, Pattern::Reduce::RA, true>(b, a, scratch, shape, true)
           : ReduceSum<float, Pattern::Reduce::RA>(b, a, scratch, shape, true);
    a.GetValue(0);  // warning: ub-read-unwritten
}
RULE(angle_that_was_reused) {
    faulty ? Sin<float, true>(b, a, 64) : Sin(b, a, 64);
    a.GetValue(0);  // warning: ub-read-unwritten
}

// The library, and other constraints of the manual

RULE(silu_in_place) {
    Silu(faulty ? a : b, a, 8);  // warning: operand-overlap
}
RULE(tanh_in_place) {
    Gelu(a, a, 8);
    Tanh(faulty ? a : b, a, 8);  // note: operand-overlap
}
RULE(scratch_over_the_source) {
    Sigmoid(b, a[64], a[faulty ? 8 : 0].ReinterpretCast<uint8_t>(), 64);  // warning: operand-overlap
}
RULE(small_scratch) {
    Erf(a[256], a, second.Get<uint8_t>(768 - faulty), 256);  // warning: scratch-size
}
RULE(small_scratch_for_few_elements) {
    Erf(a[256], a, second.Get<uint8_t>(96 - faulty), 8);  // warning: scratch-size
}
RULE(sum_in_a_full_buffer) {
    TBuf<> rest;
    pipe.InitBuffer(rest, TOTAL_UB_SIZE - allocated - (faulty ? 0 : 32));
    Sum(b, a, SumParams{1, 512, 512});  // error: no-scratch-space
}
RULE(angle_out_of_range) {
    Duplicate(a, 65504.0f + faulty, 8);
    Cos(b, a, 8);  // warning: api-constraint
}
RULE(broadcast_of_ragged_rows) {
    const uint32_t from[] = {1, 8u - faulty}, to[] = {4, 8u - faulty};
    Broadcast<float, 2, 0>(a, b, to, from);  // warning: api-constraint
}
RULE(broadcast_along_another_axis) {
    const uint32_t from[] = {faulty ? 8u : 1u, faulty ? 1u : 8u}, to[] = {8, 8};
    Broadcast<float, 2, 0>(a, b, to, from);  // warning: api-constraint
}
RULE(broadcast_of_three_axes) {
    const uint32_t from[] = {2, 1, 8}, to[] = {2, 2, 8};
    if (faulty) Broadcast<float, 3, 1>(a, b, to, from);  // warning: api-constraint
}
RULE(sum_of_ragged_rows) {
    Sum(b, a, SumParams{4, faulty ? 3u : 8u, 3});  // warning: api-constraint
}
RULE(mean_of_more_than_a_row) {
    Mean(b, a, MeanParams{4, 8, 8u + faulty});  // warning: api-constraint
}
RULE(cumulative_sum_of_ragged_rows) {
    CumSum<float>(b, b[256], a, CumSumInfo{4, 8u - faulty});  // warning: api-constraint
}
RULE(softmax_of_ragged_rows) {
    SoftMax<float>(a, a, SoftMaxTiling{}, {4, 8u - faulty, 4, 3});  // warning: api-constraint
}
RULE(selection_by_a_short_mask) {
    const auto scratch = LocalTensor<uint8_t>(TPosition::VECCALC, 8192, 1024);
    Select(a, a, 0.0f, b.ReinterpretCast<uint8_t>(), scratch, {2, 8, faulty ? 16u : 32u});  // warning: api-constraint
}
RULE(unpadding_a_whole_block) {
    UnPad(a, b, UnPadParams(0, 7 + faulty), UnPadTiling{2, 16});  // warning: api-constraint
}
RULE(quantising_a_ragged_count) {
    AscendQuant(a.ReinterpretCast<int8_t>(), b, 1.0f, 0.0f, 8 + faulty);  // warning: api-constraint
}
RULE(blocks_filled_in_place) {
    Brcb(a, a[faulty ? 56 : 64], 1, {1, 8});  // warning: operand-overlap
}
RULE(blocks_filled_without_a_stride) {
    Brcb(a, b, 1, {uint16_t(!faulty), 8});  // warning: api-constraint
}
RULE(merged_in_place) {
    const uint16_t lengths[] = {2, 2, 0, 0};
    MrgSort(a[faulty ? 0 : 8], {a, b, b, b}, MrgSort4Info(lengths, false, 3, 1));  // warning: operand-overlap
}
RULE(merging_the_first_and_third) {
    const uint16_t lengths[] = {2, 2, 2, 0};
    MrgSort(a, {b, b, b, b}, MrgSort4Info(lengths, false, faulty ? 5 : 7, 1));  // warning: api-constraint
}
RULE(images_of_a_ragged_size) {
    const TransposeParamsExt shape(1, 2, 1, 8 - faulty, TransposeType::TRANSPOSE_NCHW2NHWC);
    Transpose(a[64], a, b.ReinterpretCast<uint8_t>(), shape);  // warning: api-constraint
}
RULE(images_transposed_in_place) {
    const TransposeParamsExt shape(1, 2, 1, 8, TransposeType::TRANSPOSE_NCHW2NHWC);
    Transpose(a[faulty ? 8 : 16], a, b.ReinterpretCast<uint8_t>(), shape);  // warning: operand-overlap
}
RULE(wide_padding_value) {
    const DataCopyPadExtParams<int64_t> pad{true, 0, 3, faulty};
    DataCopyPad(a.ReinterpretCast<int64_t>(), x.ReinterpretCast<int64_t>(), DataCopyExtParams(1, 8, 0, 0, 0), pad);  // warning: api-constraint
}
RULE(shift_past_the_width) {
    ShiftRight(a.ReinterpretCast<int32_t>(), b.ReinterpretCast<int32_t>(), 32 + faulty, 8);  // warning: api-constraint
}
RULE(barrier_of_the_scalar_pipe) {
    pipe_barrier(faulty ? PIPE_S : PIPE_V);  // warning: api-constraint
}
RULE(flag_past_the_last) {
    CrossCoreSetFlag<0, PIPE_MTE3>(15 + faulty);  // warning: api-constraint
    CrossCoreWaitFlag(15 + faulty);
}
RULE(barrier_on_fresh_flags) {
    Duplicate(a, 0.0f, 16);
    if (!faulty) DataCopy(workspace, a, 16);
    SyncAll(workspace.ReinterpretCast<int32_t>(), b.ReinterpretCast<int32_t>());  // warning: api-constraint
}
RULE(list_of_two_ranks) {
    const int64_t dims[] = {2, 3};
    const opkit::kernel::ListedTensor tensors[] = {{nullptr, dims, 2}, {nullptr, dims, 2u - faulty}};
    uint64_t words[16], shape[2];
    opkit::kernel::describe_tensor_list(tensors, 2, false, words);
    TensorDesc<float> second;
    second.SetShapeAddr(shape);
    ListTensorDesc(words).GetDesc(second, 1);  // error: tensor-list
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
RULE(reading_a_neighbours_result) {
    DataCopy(workspace[GetBlockIdx() * 8], a, 8);
    if (!faulty) SyncAll();
    if (is_last()) DataCopy(b, workspace, 8);  // warning: gm-write-race in block 1
}
RULE(overwriting_what_a_neighbour_reads) {
    // The last 31 bytes of a copy of blocks may be padding.
    if (!is_last()) DataCopy(b, workspace, 16);
    if (is_last()) DataCopy(workspace[faulty ? 8 : 9], a, 8);  // warning: gm-write-race in block 1
}
RULE(adding_while_a_neighbour_clears) {
    if (!is_last()) InitOutput(workspace, 8, 0.0f);
    if (!faulty) SyncAll();
    SetAtomicAdd<float>();
    DataCopy(workspace, a, 8);  // warning: gm-write-race in block 1
    SetAtomicNone();
}
RULE(copying_what_the_cache_holds) {
    if (!is_last()) return;
    workspace.SetValue(3, 1);
    DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(workspace[faulty ? 16 : 15]);
    DataCopy(a, workspace, 8);  // warning: gm-stale-cache in block 1
}
RULE(copying_under_a_dirty_line) {
    if (!is_last()) return;
    workspace.SetValue(0, 1);
    DataCopy(workspace[faulty ? 8 : 16], a, 8);  // warning: gm-stale-cache in block 1
}
RULE(reading_a_neighbours_cache) {
    if (!is_last()) workspace.SetValue(0, 1);
    if (!faulty) DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(workspace[64]);
    SyncAll();
    if (is_last()) workspace.GetValue(0);  // warning: gm-stale-cache in block 1
    SyncAll();
}
RULE(reading_an_old_line) {
    if (!is_last()) return;
    workspace.GetValue(15);
    DataCopy(workspace, a, 8);
    workspace.GetValue(8 - faulty);  // warning: gm-stale-cache in block 1
}
RULE(writing_back_an_old_line) {
    if (!is_last()) return;
    workspace.GetValue(faulty ? 15 : 16);
    DataCopy(workspace, a, 8);
    workspace.SetValue(8, 1);  // warning: gm-stale-cache in block 1
}
RULE(missing_workspace) {
    if (faulty) global<float>(probe_missing).GetValue(0);  // error: workspace-size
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

RULE(shared_cores) {
    if (faulty) SyncAll();  // warning: schedule-mode
}

PROBE(pipes_unordered)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 8);
    DataCopy(tile, global<float>(probe.x), 8);
    if (!probe.arguments[0]) PipeBarrier<PIPE_ALL>();
    Abs(tile, tile, 8);  // warning: pipe-hazard
}
