#include "opkit/host/library_tiling.h"

#include <algorithm>

namespace AscendC {
namespace {

constexpr uint32_t kRepeatBytes = 256;
constexpr uint32_t kBlockBytes = 32;

uint32_t Bytes(const TensorShape& shape, uint32_t typeSize) {
    return std::max<uint32_t>(shape.GetShapeSize() * typeSize, kRepeatBytes);
}

uint32_t Columns(const TensorShape& shape) { return std::max<int64_t>(shape.GetDim(shape.GetDimNum() - 1), 1); }
uint32_t Rows(const TensorShape& shape) { return shape.GetShapeSize() / Columns(shape); }

}  // namespace

#define OPKIT_DEFINE(name, forHalf, forFloat)                                                          \
    void Get##name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& tensors, uint32_t& extraBytes) {  \
        tensors = typeSize == sizeof(float) ? forFloat : forHalf;                                      \
        extraBytes = 0;                                                                                \
    }                                                                                                  \
    bool Get##name##MaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, bool, uint32_t& most,   \
                                  uint32_t& least) {                                                   \
        const uint32_t tensors = typeSize == sizeof(float) ? forFloat : forHalf;                       \
        most = tensors * Bytes(shape, typeSize);                                                       \
        least = tensors * kRepeatBytes;                                                                \
        return true;                                                                                   \
    }
OPKIT_ELEMENTWISE_SCRATCH(OPKIT_DEFINE)

void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool exponentIsTensor, bool isInteger, uint32_t typeSize,
                                 uint32_t& tensors, uint32_t& extraBytes) {
    const uint32_t forScalar = baseIsTensor && exponentIsTensor ? 0 : 1;
    tensors = isInteger ? 6 + forScalar : typeSize == sizeof(float) ? 4 + forScalar : 14;
    extraBytes = isInteger ? 0 : kRepeatBytes;
}

void GetPowerMaxMinTmpSize(const TensorShape& base, const TensorShape& exponent, bool isInteger, uint32_t typeSize,
                           bool, uint32_t& most, uint32_t& least) {
    uint32_t tensors, extraBytes;
    GetPowerTmpBufferFactorSize(base.GetShapeSize() != 1, exponent.GetShapeSize() != 1, isInteger, typeSize, tensors, extraBytes);
    most = tensors * std::max(Bytes(base, typeSize), Bytes(exponent, typeSize)) + extraBytes;
    least = tensors * (kRepeatBytes / sizeof(float)) * typeSize + extraBytes;
}

uint32_t GetConcatTmpSize(const Platform& platform, uint32_t elements, uint32_t typeSize) {
    const bool sortsProposals = platform.GetCurNpuArch() < NpuArch::DAV_2201;
    return sortsProposals ? elements * 8 * typeSize : 0;
}

uint32_t GetSortTmpSize(const Platform& platform, uint32_t elements, uint32_t typeSize) {
    return std::max(GetConcatTmpSize(platform, elements, typeSize), elements * 8);
}

void GetReduceSumMaxMinTmpSize(const TensorShape& shape, TensorDataType dtype, ReducePattern, bool, bool reuseSource,
                               uint32_t& most, uint32_t& least) {
    most = least = reuseSource ? 0 : Bytes(shape, ge::GetSizeByDataType(dtype));
}

void GetBroadCastMaxMinTmpSize(const Platform&, const TensorShape&, const TensorShape& result, uint32_t typeSize, bool,
                               uint32_t& most, uint32_t& least) {
    least = kBlockBytes * kBlockBytes;
    most = least + Bytes(result, typeSize);
}

void GetUnPadMaxMinTmpSize(const Platform&, const TensorShape&, uint32_t, uint32_t& most, uint32_t& least) {
    most = least = 0;
}

uint32_t GetSoftMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, bool) {
    const uint32_t floatCopies = typeSize == sizeof(float) ? 1 : 2;
    return floatCopies * Columns(shape) * sizeof(float) + kRepeatBytes + kBlockBytes;
}

uint32_t GetSoftMaxMaxTmpSize(const TensorShape& shape, uint32_t typeSize, bool reuseSource) {
    return Rows(shape) * GetSoftMaxMinTmpSize(shape, typeSize, reuseSource);
}

uint32_t GetSoftMaxGradMinTmpSize(const TensorShape& shape, uint32_t typeSize, bool, bool reuseSource) {
    return GetSoftMaxMinTmpSize(shape, typeSize, reuseSource);
}

uint32_t GetSoftMaxGradMaxTmpSize(const TensorShape& shape, uint32_t typeSize, bool, bool reuseSource) {
    return GetSoftMaxMaxTmpSize(shape, typeSize, reuseSource);
}

void SoftMaxTilingFunc(const TensorShape& shape, uint32_t typeSize, uint32_t, tiling::SoftMaxTiling& result) {
    result.srcM = result.outMaxM = result.splitM = result.reduceM = Rows(shape);
    result.srcK = result.splitK = Columns(shape);
    result.srcSize = result.splitSize = shape.GetShapeSize();
    result.outMaxK = result.reduceK = kBlockBytes / typeSize;
    result.outMaxSize = result.reduceSize = result.outMaxM * result.outMaxK;
    result.rangeM = 1;
}

void SoftMaxTilingFunc(const TensorShape& shape, uint32_t typeSize, uint32_t scratch, optiling::SoftMaxTiling& result) {
    tiling::SoftMaxTiling plain;
    SoftMaxTilingFunc(shape, typeSize, scratch, plain);
#define OPKIT_COPY(type, name) result.set_##name(plain.name);
    OPKIT_SOFTMAX_FIELDS(OPKIT_COPY)
}

void UnPadTilingFunc(const TensorShape& shape, uint32_t, uint32_t, optiling::UnPadTiling& result) {
    result.set_srcHeight(Rows(shape));
    result.set_srcWidth(Columns(shape));
}

}  // namespace AscendC
