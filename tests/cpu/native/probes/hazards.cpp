// Kernels whose pipes may race. Each takes a number, and whether auto-sync is on.
#include "probe.h"

namespace {

template <HardEvent event>
void flag()
{
    SetFlag<event>(0);
    WaitFlag<event>(0);
}

void (*const orderings[])() = {
    flag<HardEvent::MTE2_V>,  flag<HardEvent::MTE2_MTE3>, flag<HardEvent::MTE2_S>,
    flag<HardEvent::V_MTE2>,  flag<HardEvent::V_MTE3>,    flag<HardEvent::V_S>,
    flag<HardEvent::MTE3_MTE2>, flag<HardEvent::MTE3_V>,  flag<HardEvent::MTE3_S>,
    [] { PipeBarrier<PIPE_MTE2>(); }, [] { PipeBarrier<PIPE_V>(); }, [] { PipeBarrier<PIPE_ALL>(); },
};

}  // namespace

// x has 16 numbers for each step: what to do and two places, and in the second half data that no other step has.
PROBE(pipes_script)
{
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 1024);
    const LocalTensor<int32_t> tile = buffer.Get<int32_t>();
    for (int i = 0; i < 24; ++i) tile.SetValue(i, 0);
    for (int step = 0; step < probe.arguments[0]; ++step) {
        const int32_t* const row = reinterpret_cast<int32_t*>(probe.x) + 16 * step;
        const LocalTensor<int32_t> to = tile[8 * row[1]], from = tile[8 * row[2]];
        if (row[0] == 0) DataCopy(to, global<int32_t>(probe.x)[16 * step + 8], 8);
        if (row[0] == 1) Adds(to, from, 1 << step, 8);
        if (row[0] == 2) DataCopyPad(global<int32_t>(probe.workspace)[8 * step], from, DataCopyExtParams{1, 32, 0, 0, 0});
        if (row[0] == 3) from.GetValue(0);
        if (row[0] >= 4) orderings[row[0] - 4]();
    }
}

// Three rounds through two queues of one buffer. The number is that of the step to get wrong.
PROBE(pipes_queues)
{
    const int64_t fault = probe.arguments[0];
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 1, 32);
    pipe.InitBuffer(outputs, 1, 32);
    for (int round = 0; round < 3; ++round) {
        LocalTensor<float> x = inputs.AllocTensor<float>(), y = outputs.AllocTensor<float>();
        DataCopy(x, global<float>(probe.x)[8 * round], 8);
        if (fault != 1) {
            inputs.EnQue(x);
            x = inputs.DeQue<float>();
        }
        Adds(fault == 3 ? x : y, x, 1.0f, 8);
        if (fault != 2) {
            outputs.EnQue(y);
            y = outputs.DeQue<float>();
        }
        DataCopy(global<float>(probe.y)[8 * round], fault == 3 ? x : y, 8);
        inputs.FreeTensor(x);
        outputs.FreeTensor(y);
    }
}

// Two instructions on one block of 32 bytes, whose lanes meet only if the number is 1.
PROBE(pipes_lanes)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
    uint64_t even[] = {0x55, 0}, odd[] = {0xAAU + uint64_t(probe.arguments[0]), 0};
    Duplicate(tile, 1.0f, even, 1, 1, 8);
    Duplicate(tile, 2.0f, odd, 1, 1, 8);
}

// Out to the workspace and back. 1 orders the copies, and 2 makes both atomic additions instead.
PROBE(pipes_workspace)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 8), other(TPosition::VECCALC, 32, 8);
    const GlobalTensor<float> workspace = global<float>(probe.workspace);
    Duplicate(tile, 1.0f, 8);
    flag<HardEvent::V_MTE3>();
    DataCopy(workspace, tile, 8);
    if (probe.arguments[0] == 1) flag<HardEvent::MTE3_MTE2>();
    if (probe.arguments[0] < 2) return DataCopy(other, workspace, 8);
    PipeBarrier<PIPE_MTE3>();
    SetAtomicAdd<float>();
    for (int times = 0; times < 2; ++times) DataCopy(workspace, tile, 8);
    SetAtomicNone();
}

// Two different writes to the workspace, this many bytes from its start.
PROBE(pipes_outside)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 16);
    Duplicate(tile, 1.0f, 8);
    flag<HardEvent::V_MTE3>();
    for (int part = 0; part < 2; ++part) DataCopy(global<float>(probe.workspace + probe.arguments[0]), tile[8 * part], 8);
}

// Two writes with nothing between them, of the same value if the number is 0.
PROBE(pipes_rewrite)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 8);
    Duplicate(tile, 0.0f, 8);
    Duplicate(tile, float(probe.arguments[0]), 8);
}

// CANN's ReduceSum waits for its own result.
PROBE(pipes_reduction)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 8), sum(TPosition::VECCALC, 32, 8), work(TPosition::VECCALC, 64, 8);
    for (int i = 0; i < 8; ++i) tile.SetValue(i, 2);
    if (probe.arguments[0]) WholeReduceSum(sum, tile, 8, 1, 1, 1, 8);
    else ReduceSum(sum, tile, work, 8);
    sum.GetValue(0);
}

// Each block follows its own rows of x, which have a kind and a place. All blocks have their meetings at the same steps.
PROBE(pipes_between_cores)
{
    const LocalTensor<int32_t> tiles(TPosition::VECCALC, 0, 1024);
    const GlobalTensor<int32_t> shared = global<int32_t>(probe.workspace);
    const int64_t steps = probe.arguments[0];
    for (int step = 0; step < steps; ++step) Duplicate(tiles[8 * step], int32_t(100 * GetBlockIdx() + step + 1), 8);
    PipeBarrier<PIPE_ALL>();
    for (int step = 0; step < steps; ++step) {
        const int32_t* const row = reinterpret_cast<int32_t*>(probe.x) + 2 * (GetBlockIdx() * steps + step);
        const DataCopyExtParams extent{1, 32, 0, 0, 0};
        if (row[0] == 0) DataCopyPad(tiles[8 * step], shared[8 * row[1]], extent, {});
        if (row[0] == 1) DataCopy(shared[8 * row[1]], tiles[8 * step], 8);
        if (row[0] == 2) flag<HardEvent::MTE2_MTE3>();
        if (row[0] == 3) SyncAll();
        if (row[0] == 4) CrossCoreSetFlag<0, PIPE_MTE3>(0);
        if (row[0] == 5) CrossCoreSetFlag<0, PIPE_MTE2>(0);
        if (row[0] > 3) CrossCoreWaitFlag(0);
    }
}

// Each block waits for the next one's flag in global memory, and then takes its number. 1 polls with copies.
PROBE(pipes_own_flags)
{
    const LocalTensor<int32_t> tile(TPosition::VECCALC, 0, 8);
    GlobalTensor<int32_t> own = global<int32_t>(probe.workspace)[32 * GetBlockIdx()], next = own[32];
    const bool is_last = GetBlockIdx() + 1 == GetBlockNum();
    for (bool is_set = is_last; !is_set;) {
        if (probe.arguments[0] == 1) {
            DataCopy(tile, next, 8);
            PipeBarrier<PIPE_ALL>();
            is_set = tile.GetValue(0) == 1;
        } else {
            DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(next);
            is_set = next.GetValue(0) == 1;
        }
    }
    own.SetValue(16, is_last ? 0 : next.GetValue(16) + 1);
    DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(own);
    own.SetValue(0, 1);
    DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(own);
    if (GetBlockIdx() == 0) global<int32_t>(probe.y).SetValue(0, own.GetValue(16));
}

// Block 0 has finished when block 1 looks at its flag, which it does with a fresh line if the number is 1.
PROBE(pipes_flag_already_set)
{
    GlobalTensor<int32_t> flag = global<int32_t>(probe.workspace);
    if (GetBlockIdx() == 0) return flag.SetValue(0, 1);
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flag);
    if (probe.arguments[0] != 1) PipeBarrier<PIPE_V>();
    flag.GetValue(0);
}

// Block 1 hands its bytes to block 2 by IBSet, and block 0 has handed its own to block 1 if the number is 1.
PROBE(pipes_relay)
{
    const LocalTensor<int32_t> tile(TPosition::VECCALC, 0, 8);
    const GlobalTensor<int32_t> flags = global<int32_t>(probe.x), shared = global<int32_t>(probe.workspace);
    const int32_t block = GetBlockIdx();
    Duplicate(tile, 7, 8);
    PipeBarrier<PIPE_ALL>();
    if (block == 2 || (block == 1 && probe.arguments[0])) IBWait(flags, tile, block - 1, 0);
    if (block == 2) return DataCopy(tile, shared, 8);
    DataCopy(shared[8 * block], tile, 8);
    IBSet(flags, tile, block, 0);
}

// Before Destroy, which drains the pipes unless the number is 1.
PROBE(pipes_destroyed)
{
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 8);
    TPipe pipe;
    DataCopy(tile, global<float>(probe.x), 8);
    probe.arguments[0] ? pipe.DestroyWithoutPipeAll() : pipe.Destroy();
    Abs(tile, tile, 8);
}
