// Prints what the library's scratch-size and tiling functions give at 1,000 random points each.
// It uses only CANN's public API, so it also builds against a toolkit: PROGRAM SOC then prints CANN's answers.
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

using namespace AscendC;

namespace {

// A function that refuses its arguments leaves this in its results.
constexpr uint32_t untouched = 77777;

struct Point {
    std::mt19937 random;
    uint32_t rows, columns, size, other_size, scratch;
    bool yes, maybe, perhaps;
    ge::DataType dtype;
    uint32_t a = untouched, b = untouched;
    tiling::SoftMaxTiling softmax;
    tiling::UnPadTiling unpad;

    explicit Point(uint32_t seed) : random(seed)
    {
        rows = length(6);
        columns = length(11);
        size = 2 << random() % 2, other_size = 2 << random() % 2;
        scratch = 1024 + random() % 100000;
        yes = random() % 2, maybe = random() % 2, perhaps = random() % 2;
        const ge::DataType dtypes[] = {ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_UINT8,
                                       ge::DT_INT32, ge::DT_BF16,  ge::DT_INT64, ge::DT_INT16};
        dtype = dtypes[random() % 9];
    }

    // Often a power of two, or next to one.
    uint32_t length(uint32_t most_bits)
    {
        const uint32_t power = 1u << random() % (most_bits + 1), kind = random() % 4;
        return kind < 2 ? power : kind == 2 ? power + 1 : 1 + random() % power;
    }

    static ge::Shape of(std::vector<int64_t> dims) { return ge::Shape(dims); }
    ge::Shape shape() const { return of({rows, columns}); }
    ge::Shape shape_or_scalar(bool is_tensor) const { return is_tensor ? shape() : of({1}); }
    ReducePattern pattern() const { return maybe ? ReducePattern::AR : ReducePattern::RA; }
};

template <class Call>
void print(FILE* out, const char* name, Call call)
{
    for (uint32_t seed = 0; seed < 1000; ++seed) {
        Point p(seed);
        call(p);
        fprintf(out, "%s %ux%u %u %u dtype %d %d%d%d: %u %u", name, p.rows, p.columns, p.size, p.other_size, p.dtype,
                p.yes, p.maybe, p.perhaps, p.a, p.b);
        const auto* softmax = reinterpret_cast<const uint32_t*>(&p.softmax);
        const auto* unpad = reinterpret_cast<const uint32_t*>(&p.unpad);
        for (size_t i = 0; softmax[0] != 0 && i < sizeof p.softmax / 4; ++i) fprintf(out, " %u", softmax[i]);
        for (size_t i = 0; unpad[0] != 0 && i < sizeof p.unpad / 4; ++i) fprintf(out, " %u", unpad[i]);
        fputc('\n', out);
    }
}

}  // namespace

#define FILLS(name, ...) print(out, #name, [&](Point& p) { name(__VA_ARGS__); });
#define GIVES(name, ...) print(out, #name, [&](Point& p) { p.a = name(__VA_ARGS__); });
#define SIZES(name) FILLS(name, p.shape(), p.size, p.yes, p.a, p.b)
#define FACTORS(name) FILLS(Get##name##TmpBufferFactorSize, p.size, p.a, p.b)
#define USUAL(name) SIZES(Get##name##MaxMinTmpSize) FACTORS(name)
#define WITH(first, name)                                                   \
    FILLS(Get##name##MaxMinTmpSize, first, p.shape(), p.size, p.yes, p.a, p.b) \
    FILLS(Get##name##TmpBufferFactorSize, first, p.size, p.a, p.b)
#define FOLD(name) FILLS(GetReduce##name##MaxMinTmpSize, p.shape(), p.dtype, p.pattern(), true, p.yes, p.a, p.b)
#define SELECTION \
    p.shape_or_scalar(p.maybe), p.shape_or_scalar(!p.maybe), p.size, p.of({p.rows, p.columns + 32 * p.perhaps}), p.other_size / 2, p.yes
#define SELECT(name)                                         \
    FILLS(Get##name##MaxMinTmpSize, SELECTION, p.a, p.b)     \
    GIVES(Get##name##MaxTmpSize, SELECTION) GIVES(Get##name##MinTmpSize, SELECTION)

void print_points(FILE* out, const platform_ascendc::PlatformAscendC& platform)
{
    USUAL(Acos) USUAL(Acosh) USUAL(Asin) USUAL(Asinh) USUAL(Atan) USUAL(Atanh) USUAL(Axpy) USUAL(Ceil) USUAL(Clamp)
    USUAL(Cos) USUAL(Cosh) USUAL(Digamma) USUAL(Erf) USUAL(Erfc) USUAL(Exp) USUAL(Floor) USUAL(Fmod) USUAL(Frac)
    USUAL(GeGLU) USUAL(Hypot) USUAL(Lgamma) USUAL(Log) USUAL(Log10) USUAL(Log2) USUAL(Sign) USUAL(Sin) USUAL(Sinh)
    USUAL(Tan) USUAL(Tanh) USUAL(Trunc) USUAL(Xor)
    WITH(platform, BitwiseAnd) WITH(platform, BitwiseNot) WITH(platform, BitwiseOr) WITH(platform, BitwiseXor)
    WITH(platform, IsInf) WITH(platform, IsNan) WITH(platform, LogicalAnd) WITH(platform, LogicalNot)
    WITH(platform, LogicalOr) WITH(platform, LogicalXor) WITH(platform, Rint) WITH(platform, Round) WITH(platform, Where)
    WITH(SinConfig{SinAlgo(p.maybe)}, Sin) WITH(CosConfig{CosAlgo(p.maybe)}, Cos)
    SIZES(GetSigmoidMaxMinTmpSize) SIZES(GetReGluMaxMinTmpSize) SIZES(GetSiluTmpSize) SIZES(GetSwishTmpSize)
    FACTORS(SwiGLU) FACTORS(Mean)
    FOLD(Sum) FOLD(Mean) FOLD(Prod) FOLD(Max) FOLD(Min) FOLD(Any) FOLD(All)
    SELECT(Select) SELECT(SelectWithBytesMask)
    FILLS(GetSwiGLUMaxMinTmpSize, p.shape(), p.size, p.a, p.b, p.yes)
    FILLS(GetGeluMaxMinTmpSize, p.shape(), p.size, p.a, p.b)
    GIVES(GetGeluMaxTmpSize, p.shape(), p.size)
    GIVES(GetGeluMinTmpSize, p.shape(), p.size)
    FILLS(GetPowerMaxMinTmpSize, p.shape_or_scalar(p.yes), p.shape_or_scalar(p.maybe), p.perhaps, p.size, false, p.a, p.b)
    FILLS(GetPowerTmpBufferFactorSize, p.yes, p.maybe, p.perhaps, p.size, p.a, p.b)
    FILLS(GetAscendQuantMaxMinTmpSize, p.shape(), p.size, p.a, p.b)
    FILLS(GetAscendQuantTmpBufferFactorSize, p.a, p.b)
    FILLS(GetArangeMaxMinTmpSize, p.a, p.b)
    FILLS(GetArithProgressionMaxMinTmpSize, p.a, p.b)
    GIVES(GetConcatTmpSize, platform, p.columns, p.size)
    GIVES(GetSortTmpSize, platform, p.columns, p.size)
    FILLS(GetSumMaxMinTmpSize, p.rows * p.columns, p.size, p.yes, p.a, p.b)
    FILLS(GetMeanMaxMinTmpSize, p.rows * p.columns, p.size, p.other_size, p.yes, p.a, p.b)
    FILLS(GetCumSumMaxMinTmpSize, p.shape(), p.size, p.maybe, p.yes, p.a, p.b)
    FILLS(GetBroadCastMaxMinTmpSize, platform, p.of({p.yes ? p.rows : 1, p.maybe ? p.columns : 1}), p.shape(),
          p.size >> p.perhaps, false, p.a, p.b)
    FILLS(GetUnPadMaxMinTmpSize, platform, p.shape(), p.size, p.a, p.b)
    FILLS(UnPadTilingFunc, p.shape(), p.scratch, p.size, p.unpad)
    GIVES(GetSoftMaxMaxTmpSize, p.shape(), p.size, p.yes)
    GIVES(GetSoftMaxMinTmpSize, p.shape(), p.size, p.yes)
    GIVES(GetSoftMaxGradMaxTmpSize, p.shape(), p.size, p.maybe, p.yes)
    GIVES(GetSoftMaxGradMinTmpSize, p.shape(), p.size, p.maybe, p.yes)
    GIVES(GetSoftMaxFlashV2MinTmpSize, p.shape(), p.size, p.other_size, p.yes, p.maybe, p.perhaps)
    FILLS(SoftMaxTilingFunc, p.shape(), p.size, p.scratch, p.softmax)
    FILLS(SoftMaxGradTilingFunc, p.shape(), p.size, p.scratch, p.softmax, p.maybe)
    FILLS(SoftMaxFlashV2TilingFunc, p.shape(), p.size, p.other_size, p.scratch, p.softmax, p.yes, p.maybe, p.perhaps)
    GIVES(IsBasicBlockInSoftMax, (SoftMaxTilingFunc(p.shape(), p.size, p.scratch, p.softmax), p.softmax), p.size)
}

int main(int, char** arguments) { print_points(stdout, *platform_ascendc::PlatformAscendCManager::GetInstance(arguments[1])); }
