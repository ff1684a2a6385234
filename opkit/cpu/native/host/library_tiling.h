// What tiling code asks about Ascend C's library functions: their scratch space and tiling structs.
#pragma once

#include "opkit/glue/library_structs.h"
#include "opkit/host/platform.h"
#include "opkit/host/tiling_def.h"

namespace optiling {
// The qualified name tells the build that the kernel has this struct already.
#define OPKIT_CLASS(name, FIELDS)                        \
    struct name : TilingDef {                            \
        name() : TilingDef("AscendC::tiling::" #name) {} \
        FIELDS(TILING_DATA_FIELD_DEF)                    \
    };
OPKIT_LIBRARY_STRUCTS(OPKIT_CLASS)
#undef OPKIT_CLASS
}  // namespace optiling

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
using Platform = platform_ascendc::PlatformAscendC;

// The function, and its scratch tensors for half and for float on architecture 2201.
// clang-format off
#define OPKIT_ELEMENTWISE_SCRATCH(X) \
    X(Acos, 6, 2) X(Acosh, 2, 1) X(Asin, 6, 2) X(Asinh, 3, 3) X(Atan, 12, 5) X(Atanh, 4, 1) X(Axpy, 4, 1) \
    X(Ceil, 2, 1) X(Cos, 8, 3) X(Cosh, 6, 2) X(Erf, 8, 3) X(Erfc, 16, 7) X(Exp, 8, 3) X(Floor, 2, 0) X(Fmod, 8, 1) \
    X(Frac, 4, 0) X(Gelu, 3, 3) X(Log, 0, 0) X(Log10, 0, 0) X(Log2, 2, 0) X(Round, 1, 1) X(Sigmoid, 1, 1) \
    X(Sign, 3, 3) X(Sin, 8, 3) X(Sinh, 4, 1) X(Tan, 10, 4) X(Tanh, 4, 1) X(Trunc, 2, 1) X(Xor, 1, 1)
// clang-format on

#define OPKIT_DECLARE(name, for_half, for_float)                                                                   \
    bool Get##name##MaxMinTmpSize(const TensorShape& shape, uint32_t type_size, bool reuse_source, uint32_t& most, \
                                  uint32_t& least);                                                                \
    void Get##name##TmpBufferFactorSize(uint32_t type_size, uint32_t& tensors, uint32_t& extra_bytes);
OPKIT_ELEMENTWISE_SCRATCH(OPKIT_DECLARE)
#undef OPKIT_DECLARE

void GetPowerTmpBufferFactorSize(bool base_is_tensor, bool exponent_is_tensor, bool is_integer, uint32_t type_size,
                                 uint32_t& tensors, uint32_t& extra_bytes);
void GetPowerMaxMinTmpSize(const TensorShape& base, const TensorShape& exponent, bool is_integer, uint32_t type_size,
                           bool reuse_source, uint32_t& most, uint32_t& least);
uint32_t GetConcatTmpSize(const Platform& platform, uint32_t elements, uint32_t type_size);
uint32_t GetSortTmpSize(const Platform& platform, uint32_t elements, uint32_t type_size);

// The rest are estimates from the size of the source. CANN's own figures depend on its algorithms.
enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR, ARARA, RAR, RARA };

void GetReduceSumMaxMinTmpSize(const TensorShape& shape, TensorDataType dtype, ReducePattern pattern, bool innerPad,
                               bool reuse_source, uint32_t& most, uint32_t& least);
constexpr auto GetReduceMaxMaxMinTmpSize = GetReduceSumMaxMinTmpSize;
constexpr auto GetReduceMinMaxMinTmpSize = GetReduceSumMaxMinTmpSize;
constexpr auto GetReduceMeanMaxMinTmpSize = GetReduceSumMaxMinTmpSize;
constexpr auto GetReduceProdMaxMinTmpSize = GetReduceSumMaxMinTmpSize;

void GetBroadCastMaxMinTmpSize(const Platform& platform, const TensorShape& source, const TensorShape& result,
                               uint32_t type_size, bool reuse_source, uint32_t& most, uint32_t& least);
void GetUnPadMaxMinTmpSize(const Platform& platform, const TensorShape& shape, uint32_t type_size, uint32_t& most,
                           uint32_t& least);
uint32_t GetSoftMaxMaxTmpSize(const TensorShape& shape, uint32_t type_size, bool reuse_source);
uint32_t GetSoftMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, bool reuse_source);
uint32_t GetSoftMaxGradMaxTmpSize(const TensorShape& shape, uint32_t type_size, bool is_front, bool reuse_source);
uint32_t GetSoftMaxGradMinTmpSize(const TensorShape& shape, uint32_t type_size, bool is_front, bool reuse_source);
inline uint32_t GetSoftMaxFlashV2MinTmpSize(const TensorShape& shape, uint32_t type_size, uint32_t, bool,
                                            bool = false) {
    return GetSoftMaxMinTmpSize(shape, type_size, false);
}

// On a CPU the library works on the whole tensor at once, so only the shape is filled in.
void SoftMaxTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t scratch, tiling::SoftMaxTiling& result);
void SoftMaxTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t scratch, optiling::SoftMaxTiling& result);
void UnPadTilingFunc(const TensorShape& shape, uint32_t scratch, uint32_t type_size, optiling::UnPadTiling& result);
template <typename Tiling>
void SoftMaxGradTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t scratch, Tiling& result,
                           bool = false) {
    SoftMaxTilingFunc(shape, type_size, scratch, result);
}
template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t, uint32_t scratch, Tiling& result,
                              bool, bool = false) {
    SoftMaxTilingFunc(shape, type_size, scratch, result);
}

// Operators call these for other units. They compile, and a call that is reached fails by name.
#define OPKIT_UNDEFINED(name) template <typename... Arguments> uint32_t name(const Arguments&...);
OPKIT_UNDEFINED(GetLayerNormMaxMinTmpSize)
OPKIT_UNDEFINED(GetLayerNormNDTilingInfo)
OPKIT_UNDEFINED(GetNormalizeMaxMinTmpSize)
OPKIT_UNDEFINED(GetWelfordUpdateMaxMinTmpSize)
OPKIT_UNDEFINED(GetWelfordFinalizeMaxMinTmpSize)
OPKIT_UNDEFINED(GetSortMaxMinTmpSize)
OPKIT_UNDEFINED(GetTopKMaxMinTmpSize)
#undef OPKIT_UNDEFINED

}  // namespace AscendC
