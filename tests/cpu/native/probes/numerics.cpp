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
BINARY(Power, float)
BINARY(Fmod, float)
STAGED(shifts)
{
    ShiftRight(s.out<int32_t>(), s.in<int32_t>(), 3, 8);
    ShiftRight(s.out<uint32_t>()[8], s.in<uint32_t>(), 3u, 8);
    ShiftLeft(s.out<int32_t>()[16], s.in<int32_t>(), 3, 8);
}

STAGED(accumulate)
{
    Adds(s.out(), s.in(), 1.0f, 8);
    Axpy(s.out(), s.in(), 3.0f, 8);
    MulAddDst(s.out(), s.in(), s.in(), 8);
    FusedMulAdd(s.out(), s.in(), s.in(), 8);
}

STAGED(formula)
{
    auto y = s.out();
    y.SetSize(8);
    y = s.in() * s.in()[8];
}

using Tensor = LocalTensor<float>;
template <void (*function)(const Tensor&, const Tensor&, const float&, const int32_t&)>
void with_three(Staged& s)
{
    function(s.out(), s.in(), 3, 8);
}
STAGED(through_a_pointer) { with_three<Muls<float, true>>(s); }

#define UNARY(name) \
    STAGED(unary_##name) { name(s.out(), s.in(), s.count()); }
UNARY(Abs)
UNARY(Exp)
UNARY(Ln)
UNARY(Sqrt)
UNARY(Rsqrt)
UNARY(Reciprocal)
UNARY(Relu)
UNARY(Sin)
UNARY(Cos)
UNARY(Tan)
UNARY(Asin)
UNARY(Acos)
UNARY(Atan)
UNARY(Sinh)
UNARY(Cosh)
UNARY(Tanh)
UNARY(Asinh)
UNARY(Acosh)
UNARY(Atanh)
UNARY(Erf)
UNARY(Erfc)
UNARY(Lgamma)
UNARY(Digamma)
UNARY(Log)
UNARY(Log2)
UNARY(Log10)
UNARY(Floor)
UNARY(Ceil)
UNARY(Round)
UNARY(Trunc)
UNARY(Frac)
UNARY(Sign)
UNARY(Sigmoid)
UNARY(Silu)
UNARY(Gelu)
UNARY(FasterGelu)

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

STAGED(reduce_axes)
{
    const uint32_t shape[] = {4, 13};
    ReduceSum<float, Pattern::Reduce::AR>(s.out(), s.in(), shape, true);
    ReduceMax<float, Pattern::Reduce::RA>(s.out()[8], s.in(), s.scratch<uint8_t>(), shape, true);
    Mean(s.out()[24], s.in(), {4, 16, 13});
    CumSum(s.out()[32], s.scratch(), s.in(), {4, 16});
}

struct Tiling {
    uint32_t srcM, srcK, splitM;
};
STAGED(softmax)
{
    SoftMax(s.out(), s.in(), Tiling{}, {4, 16, 4, 13});
    SoftmaxGrad(s.out()[64], s.in(), s.out(), Tiling{}, false, {4, 16, 4, 13});
}

STAGED(broadcast)
{
    const uint32_t row[] = {1, 8}, column[] = {4, 1}, full[] = {4, 8};
    Broadcast<float, 2, 0>(s.out(), s.in(), full, row);
    Broadcast<float, 2, 1>(s.out()[32], s.in(), full, column);
    Brcb(s.out()[64], s.in(), 1, {1, 8});
}

STAGED(reversed)
{
    const auto offsets = s.scratch<int32_t>();
    Arange(offsets, int32_t(4 * s.count() - 4), -4, s.count());
    Gather(s.out(), s.in(), offsets.ReinterpretCast<uint32_t>(), 0, s.count());
}

STAGED(positives)
{
    uint64_t kept;
    Compares(s.scratch<uint8_t>(), s.in(), 0.0f, CMPMODE::GT, 128);
    GatherMask(s.out()[8], s.in(), s.scratch<uint32_t>(), true, 100, {1, 1, 8, 0}, kept);
    s.out().SetValue(0, kept);
}

STAGED(odd_elements)
{
    uint64_t kept;
    GatherMask(s.out(), s.in(), 2, false, 0, {1, 2, 8, 0}, kept);
}

STAGED(transpose) { Transpose(s.out<half>(), s.in<half>()); }

STAGED(transpose_floats)
{
    LocalTensor<float> to[16], from[16];
    for (int i = 0; i < 16; ++i) {
        to[i] = s.out()[i * 8];
        from[i] = s.in()[i * 8];
    }
    TransDataTo5HD(to, from, {});
}

STAGED(sorted)
{
    const auto indexes = s.scratch<uint32_t>();
    const auto pairs = s.scratch()[256], merged = s.scratch()[512];
    CreateVecIndex(s.scratch<int32_t>(), 0, 96);
    Sort32(pairs, s.in(), indexes, 3);
    const uint16_t lengths[] = {32, 32, 32, 0};
    MrgSort(merged, MrgSortSrcList<float>(pairs, pairs[64], pairs[128], {}), MrgSort4Info(lengths, false, 7, 1));
    Extract(s.out(), s.out<uint32_t>()[96], merged, 3);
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
    while (flag.GetValue(0) != 7) {
    }
    global<int32_t>(probe.y).SetValue(0, 7);
}

PROBE(atomic_sum)
{
    const auto y = global<float>(probe.y);
    if (GetBlockIdx() == 0) InitOutput(y, 8, 100.0f);
    SyncAll();
    const LocalTensor<float> part(TPosition::VECCALC, 0, 8);
    DataCopy(part, global<float>(probe.x)[GetBlockIdx() * 8], 8);
    SetAtomicAdd<float>();
    DataCopy(y, part, 8);
    SetAtomicNone();
}

PROBE(every_other_block)
{
    if (GetBlockIdx() % 2 == 0) InitOutput(global<float>(probe.y)[GetBlockIdx() * 5], 5);
}

PROBE(tensor_list)
{
    const int64_t matrix[] = {2, 3};
    const opkit::kernel::ListedTensor tensors[] = {{probe.x, nullptr, 0}, {probe.x + 4, matrix, 2}};
    uint64_t words[16], shape[2];
    opkit::kernel::describe_tensor_list(tensors, 2, words);
    const ListTensorDesc list(words);
    TensorDesc<int32_t> second;
    second.SetShapeAddr(shape);
    list.GetDesc(second, 1);
    const uint64_t seen[] = {list.GetSize(), second.GetDim(), second.GetShape(1), second.GetDataObj().GetSize(),
                             uint64_t(second.GetDataObj().GetValue(0))};
    for (int i = 0; i < 5; ++i) global<int32_t>(probe.y).SetValue(i, seen[i]);
}

static_assert(float(half(1) + half(0.5)) == 1.5f && float(bfloat16_t(3) * 2) == 6, "16-bit floats are literal types");
static_assert(std::is_same_v<decltype(half(1) * half(1)), half> && std::is_same_v<decltype(half(1) * 1.0f), float>);
