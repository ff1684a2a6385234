// Kernels that apply one API to x and return the result in y. Integer arguments choose the details.
#include "probe.h"

namespace {

// Holds x in `in`, and copies `out`, which starts as zeros, to y at the end.
struct Staged {
    const Probe& probe;
    TPipe pipe;
    TBuf<> input, output, spare;

    explicit Staged(const Probe& given) : probe(given)
    {
        pipe.InitBuffer(input, 64 * 1024);
        pipe.InitBuffer(output, 64 * 1024);
        pipe.InitBuffer(spare, 8 * 1024);
        DataCopyPad(in<uint8_t>(), global<uint8_t>(probe.x), DataCopyExtParams(1, probe.x_bytes, 0, 0, 0), {});
        Duplicate(out<int32_t>(), 0, 16 * 1024);
    }
    ~Staged() { DataCopyPad(global<uint8_t>(probe.y), out<uint8_t>(), DataCopyExtParams(1, probe.y_bytes, 0, 0, 0)); }

    template <class T = float> LocalTensor<T> in() { return input.Get<T>(); }
    template <class T = float> LocalTensor<T> out() { return output.Get<T>(); }
    template <class T = float> LocalTensor<T> scratch() { return spare.Get<T>(); }
    template <class T = float> uint32_t count() const { return probe.x_bytes / sizeof(T); }
    int64_t operator[](int index) const { return probe.arguments[index]; }
};

}  // namespace

#define STAGED(name)                  \
    static void name##_body(Staged&); \
    PROBE(name)                       \
    {                                 \
        Staged s(probe);              \
        name##_body(s);               \
    }                                 \
    static void name##_body(Staged& s)

#define CAST(From, To) \
    STAGED(cast_##From##_##To) { Cast(s.out<To>(), s.in<From>(), RoundMode(s[0]), s[1]); }
CAST(float, half)
CAST(float, bfloat16_t)
CAST(float, float)
CAST(float, int16_t)
CAST(float, int32_t)
CAST(float, int64_t)
CAST(half, float)
CAST(half, int8_t)
CAST(half, uint8_t)
CAST(half, int32_t)
CAST(half, int4b_t)
CAST(int4b_t, half)
CAST(bfloat16_t, float)
CAST(bfloat16_t, int32_t)
CAST(int16_t, half)
CAST(int32_t, float)
CAST(int64_t, float)
CAST(int32_t, int16_t)
CAST(int64_t, int32_t)
STAGED(dequantize)
{
    SetDeqScale(half(0.25));
    Cast(s.out<half>(), s.in<int32_t>(), RoundMode::CAST_NONE, s.count());
}

#define BINARY(name, T) \
    STAGED(name##_##T) { name(s.out<T>(), s.in<T>(), s.in<T>()[s.count<T>() / 2], s.count<T>() / 2); }
#define ARITHMETIC(T) \
    BINARY(Add, T)    \
    BINARY(Sub, T)    \
    BINARY(Mul, T)    \
    BINARY(Max, T)    \
    BINARY(Min, T)
ARITHMETIC(half)
ARITHMETIC(float)
ARITHMETIC(int16_t)
ARITHMETIC(int32_t)
BINARY(Div, half)
BINARY(Div, float)
BINARY(And, int16_t)
BINARY(Or, int16_t)
BINARY(Xor, int16_t)
BINARY(Fmod, float)
using Tensor = LocalTensor<float>;
template <void (*function)(const Tensor&, const Tensor&, const float&, const int32_t&)>
void with_three(Staged& s)
{
    function(s.out(), s.in(), 3, 8);
}
STAGED(through_a_pointer) { with_three<Muls<float, true>>(s); }

STAGED(masked)
{
    const uint64_t mask[] = {uint64_t(s[0]), uint64_t(s[1])};
    Adds(s.out<int16_t>(), s.in<int16_t>(), int16_t(1), mask, s[2], UnaryRepeatParams(s[3], s[4], s[5], s[6]));
}

STAGED(counter_mode)
{
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(s[0]);
    Muls<float, false>(s.out(), s.in(), 2.0f, MASK_PLACEHOLDER, 1, {});
    SetMaskNorm();
    ResetMask();
}

STAGED(counted_copy)
{
    SetMaskCount();
    Copy(s.out(), s.in(), 72, 2, {1, 1, 9, 0});
    SetMaskNorm();
}

STAGED(past_the_workspace)
{
    auto beyond = global<float>(s.probe.workspace)[1024];
    DataCopy(beyond, s.in(), 8);
    DataCopy(s.out(), beyond, 8);
}

STAGED(compare) { Compare(s.out<uint8_t>(), s.in(), s.in()[128], CMPMODE(s[0]), 128); }

STAGED(choose)
{
    const auto bits = s.scratch<uint8_t>();
    Compares(bits, s.in(), 0.0f, CMPMODE::GT, 128);
    Select(s.out(), bits, s.in(), -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);
    Select(s.out()[128], bits, s.in(), s.in()[128], SELMODE::VSEL_TENSOR_TENSOR_MODE, 128);
    Select(s.out()[256], bits, s.in(), s.in()[128], SELMODE::VSEL_CMPMASK_SPR, 128);
}

STAGED(reduce_all)
{
    ReduceSum(s.out(), s.in(), s.scratch(), s.count());
    ReduceMax(s.out()[2], s.in(), s.scratch(), s.count(), true);
    ReduceMin(s.out()[4], s.in(), s.scratch(), s.count(), true);
}

STAGED(reduce_groups)
{
    WholeReduceSum(s.out(), s.in(), s[0], 2, 1, 1, 8);
    WholeReduceMax(s.out()[8], s.in(), s[0], 2, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE);
    BlockReduceSum(s.out()[16], s.in(), 2, s[0], 1, 1, 8);
    PairReduceSum(s.out()[32], s.in(), 2, s[0], 1, 1, 8);
}

STAGED(positives)
{
    uint64_t kept;
    Compares(s.scratch<uint8_t>(), s.in(), 0.0f, CMPMODE::GT, 128);
    GatherMask(s.out()[8], s.in(), s.scratch<uint32_t>(), true, 100, {1, 1, 8, 0}, kept);
    s.out().SetValue(0, kept);
}

STAGED(padded_rows)
{
    DataCopyPad(s.out(), global<float>(s.probe.x), DataCopyExtParams(2, 12, 4, 1, 0),
                DataCopyPadExtParams<float>(s[0], s[1], s[2], 9));
}

STAGED(fresh_memory)
{
    DataCopy(s.out(), s.scratch(), 8);
    DataCopy(s.out()[8], global<float>(s.probe.workspace), 8);
}

// Each block passes a value to the next one, round after round.
PROBE(ring)
{
    auto mailbox = global<int32_t>(probe.workspace);
    const int64_t block = GetBlockIdx(), blocks = GetBlockNum();
    int32_t value = block;
    for (int round = 0; round < probe.arguments[0]; ++round) {
        mailbox.SetValue((block + 1) % blocks * 16, value);
        DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(mailbox);
        SyncAll();
        value = mailbox.GetValue(block * 16);
        SyncAll();
    }
    reinterpret_cast<int32_t*>(probe.y)[block] = value;
}

// Block 0 polls for what the last block writes.
PROBE(polling)
{
    auto flag = global<int32_t>(probe.workspace);
    if (GetBlockIdx() == GetBlockNum() - 1) flag.SetValue(0, 7);
    if (GetBlockIdx() != 0) return;
    while (flag.GetValue(0) != 7) DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flag);
    global<int32_t>(probe.y).SetValue(0, 7);
}

PROBE(every_other_block)
{
    if (GetBlockIdx() % 2 == 0) InitOutput(global<float>(probe.y)[GetBlockIdx() * 5], 5);
}

using Pair = opkit::numbers::Complex<float>;
static_assert(Pair(1, 2) == Pair(1, 2) && !(Pair(1, 2) == Pair(1, 3)) && !(Pair(1, 2) == Pair(0, 2)));
static_assert(float(half(1) + half(0.5)) == 1.5f && float(bfloat16_t(3) * 2) == 6, "16-bit floats are literal types");
static_assert(std::is_same_v<decltype(half(1) * half(1)), half> && std::is_same_v<decltype(half(1) * 1.0f), float>);

STAGED(mask_after_compare)
{
    SetVectorMask<float>(5);
    Compares(s.scratch<uint8_t>(), s.in(), 0.0f, CMPMODE::EQ, uint64_t(64), 1, UnaryRepeatParams());
    Adds<float, false>(s.out(), s.in(), 1.0f, MASK_PLACEHOLDER, 1, UnaryRepeatParams());
}
