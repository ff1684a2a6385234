#include "opkit/host/library_tiling.h"

#include <algorithm>

#include "opkit/host/runtime.h"

namespace AscendC {
namespace {

constexpr uint32_t repeat_bytes = 256;
constexpr uint32_t block_bytes = 32;

uint32_t tensor_bytes(const TensorShape& shape, uint32_t type_size) {
    return std::max<uint32_t>(shape.GetShapeSize() * type_size, repeat_bytes);
}

uint32_t column_count(const TensorShape& shape) { return std::max<int64_t>(shape.GetDim(shape.GetDimNum() - 1), 1); }
uint32_t row_count(const TensorShape& shape) { return shape.GetShapeSize() / column_count(shape); }

}  // namespace

#define OPKIT_DEFINE(name, for_half, for_float)                                                         \
    void Get##name##TmpBufferFactorSize(uint32_t type_size, uint32_t& tensors, uint32_t& extra_bytes) { \
        tensors = type_size == sizeof(float) ? for_float : for_half;                                    \
        extra_bytes = 0;                                                                                \
    }                                                                                                   \
    bool Get##name##MaxMinTmpSize(const TensorShape& shape, uint32_t type_size, bool, uint32_t& most,   \
                                  uint32_t& least) {                                                    \
        const uint32_t tensors = type_size == sizeof(float) ? for_float : for_half;                     \
        most = tensors * tensor_bytes(shape, type_size);                                                \
        least = tensors * repeat_bytes;                                                                 \
        return true;                                                                                    \
    }
OPKIT_ELEMENTWISE_SCRATCH(OPKIT_DEFINE)

void GetPowerTmpBufferFactorSize(bool base_is_tensor, bool exponent_is_tensor, bool is_integer, uint32_t type_size,
                                 uint32_t& tensors, uint32_t& extra_bytes) {
    const uint32_t for_scalar = base_is_tensor && exponent_is_tensor ? 0 : 1;
    tensors = is_integer ? 6 + for_scalar : type_size == sizeof(float) ? 4 + for_scalar : 14;
    extra_bytes = is_integer ? 0 : repeat_bytes;
}

void GetPowerMaxMinTmpSize(const TensorShape& base, const TensorShape& exponent, bool is_integer, uint32_t type_size,
                           bool, uint32_t& most, uint32_t& least) {
    uint32_t tensors, extra_bytes;
    GetPowerTmpBufferFactorSize(base.GetShapeSize() != 1, exponent.GetShapeSize() != 1, is_integer, type_size, tensors,
                                extra_bytes);
    most = tensors * std::max(tensor_bytes(base, type_size), tensor_bytes(exponent, type_size)) + extra_bytes;
    least = tensors * (repeat_bytes / sizeof(float)) * type_size + extra_bytes;
}

uint32_t GetConcatTmpSize(const Platform&, uint32_t elements, uint32_t type_size) {
    return opkit::host::architecture().pair_sort ? 0 : elements * 8 * type_size;
}

uint32_t GetSortTmpSize(const Platform& platform, uint32_t elements, uint32_t type_size) {
    return std::max(GetConcatTmpSize(platform, elements, type_size), elements * 8);
}

void GetReduceSumMaxMinTmpSize(const TensorShape& shape, TensorDataType dtype, ReducePattern, bool, bool reuse_source,
                               uint32_t& most, uint32_t& least) {
    most = least = reuse_source ? 0 : tensor_bytes(shape, ge::GetSizeByDataType(dtype));
}

void GetBroadCastMaxMinTmpSize(const Platform&, const TensorShape&, const TensorShape& result, uint32_t type_size, bool,
                               uint32_t& most, uint32_t& least) {
    least = block_bytes * block_bytes;
    most = least + tensor_bytes(result, type_size);
}

void GetUnPadMaxMinTmpSize(const Platform&, const TensorShape&, uint32_t, uint32_t& most, uint32_t& least) {
    most = least = 0;
}

uint32_t GetSoftMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, bool) {
    const uint32_t float_copies = type_size == sizeof(float) ? 1 : 2;
    return float_copies * column_count(shape) * sizeof(float) + repeat_bytes + block_bytes;
}

uint32_t GetSoftMaxMaxTmpSize(const TensorShape& shape, uint32_t type_size, bool reuse_source) {
    return row_count(shape) * GetSoftMaxMinTmpSize(shape, type_size, reuse_source);
}

uint32_t GetSoftMaxGradMinTmpSize(const TensorShape& shape, uint32_t type_size, bool, bool reuse_source) {
    return GetSoftMaxMinTmpSize(shape, type_size, reuse_source);
}

uint32_t GetSoftMaxGradMaxTmpSize(const TensorShape& shape, uint32_t type_size, bool, bool reuse_source) {
    return GetSoftMaxMaxTmpSize(shape, type_size, reuse_source);
}

void SoftMaxTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t, tiling::SoftMaxTiling& result) {
    result.srcM = result.outMaxM = result.splitM = result.reduceM = row_count(shape);
    result.srcK = result.splitK = column_count(shape);
    result.srcSize = result.splitSize = shape.GetShapeSize();
    result.outMaxK = result.reduceK = block_bytes / type_size;
    result.outMaxSize = result.reduceSize = result.outMaxM * result.outMaxK;
    result.rangeM = 1;
}

void SoftMaxTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t scratch,
                       optiling::SoftMaxTiling& result) {
    tiling::SoftMaxTiling plain;
    SoftMaxTilingFunc(shape, type_size, scratch, plain);
#define OPKIT_COPY(type, name) result.set_##name(plain.name);
    OPKIT_SOFTMAX_FIELDS(OPKIT_COPY)
}

void UnPadTilingFunc(const TensorShape& shape, uint32_t, uint32_t, optiling::UnPadTiling& result) {
    result.set_srcHeight(row_count(shape));
    result.set_srcWidth(column_count(shape));
}

}  // namespace AscendC
