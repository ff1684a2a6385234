// What tiling code asks about Ascend C's library functions: their scratch space and tiling structs.
#pragma once

#include "opkit/glue/library_options.h"
#include "opkit/glue/library_structs.h"
#include "opkit/glue/scratch_sizes.h"
#include "opkit/host/platform.h"
#include "opkit/host/tiling_def.h"

// A direct launch has host and kernel code in one source.
#if defined(__NPU_ARCH__) && OPKIT_ARCH_VECTOR_REGISTERS
#define OPKIT_SHARES_KERNEL_TYPES
#endif

namespace AscendC {
#ifndef __NPU_ARCH__
constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;
#endif
}  // namespace AscendC

namespace optiling {
// The qualified name tells the build that the kernel has this struct already.
#define OPKIT_CLASS(name, FIELDS)                                           \
    struct name : TilingDef {                                               \
        name() : TilingDef("AscendC::tiling::" #name) { opkit_allocate(); } \
        FIELDS(TILING_DATA_FIELD_DEF)                                       \
    };
OPKIT_LIBRARY_STRUCTS(OPKIT_CLASS)
#undef OPKIT_CLASS
}  // namespace optiling

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
using Platform = platform_ascendc::PlatformAscendC;

// Where CANN's function refuses its arguments, it leaves the results as they were. So do these.
#define OPKIT_SIZES uint32_t &most, uint32_t &least
#define OPKIT_FACTORS uint32_t &tensors, uint32_t &extra_bytes
#define OPKIT_SOURCE const TensorShape &shape, uint32_t type_size, bool reuse_source

// Their factors do not follow from their sizes. The name, and the factors for half and for float.
#define OPKIT_OTHER_FACTORS(X) \
    X(Acosh, 2, 1) X(Axpy, 4, 1) X(Clamp, 1, 1) X(Cos, 8, 3) X(Lgamma, 13, 8) X(Log2, 2, 0) X(Sin, 8, 3)

#define OPKIT_DECLARE(name, for_half, for_float)              \
    void Get##name##MaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES); \
    void Get##name##TmpBufferFactorSize(uint32_t type_size, OPKIT_FACTORS);
OPKIT_SCRATCH_TENSORS(OPKIT_DECLARE)
OPKIT_OTHER_FACTORS(OPKIT_DECLARE)
OPKIT_DECLARE(Digamma, , )
OPKIT_DECLARE(Hypot, , )
#undef OPKIT_DECLARE

// They work in registers. The name, and whether an architecture without a cube of its own has it too.
// clang-format off
#define OPKIT_REGISTER_FUNCTIONS(X) \
    X(BitwiseAnd, false) X(BitwiseNot, false) X(BitwiseOr, false) X(BitwiseXor, false) X(IsInf, true) X(IsNan, true) \
    X(LogicalAnd, false) X(LogicalNot, false) X(LogicalOr, false) X(LogicalXor, false) X(Rint, true) X(Where, false)
// clang-format on
#define OPKIT_DECLARE(name, anywhere)                                          \
    void Get##name##MaxMinTmpSize(const Platform&, OPKIT_SOURCE, OPKIT_SIZES); \
    void Get##name##TmpBufferFactorSize(const Platform&, uint32_t type_size, OPKIT_FACTORS);
OPKIT_REGISTER_FUNCTIONS(OPKIT_DECLARE)
OPKIT_DECLARE(Round, )
#undef OPKIT_DECLARE

void GetSinMaxMinTmpSize(const SinConfig& config, OPKIT_SOURCE, OPKIT_SIZES);
void GetCosMaxMinTmpSize(const CosConfig& config, OPKIT_SOURCE, OPKIT_SIZES);
void GetSinTmpBufferFactorSize(const SinConfig& config, uint32_t type_size, OPKIT_FACTORS);
void GetCosTmpBufferFactorSize(const CosConfig& config, uint32_t type_size, OPKIT_FACTORS);
bool GetExpMaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES);
void GetExpTmpBufferFactorSize(uint32_t type_size, OPKIT_FACTORS);
void GetPowerMaxMinTmpSize(const TensorShape& base, const TensorShape& exponent, bool is_integer, uint32_t type_size,
                           bool reuse_source, OPKIT_SIZES);
void GetPowerTmpBufferFactorSize(bool base_is_tensor, bool exponent_is_tensor, bool is_integer, uint32_t type_size,
                                 OPKIT_FACTORS);

void GetSigmoidMaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES);
void GetReGluMaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES);
void GetSiluTmpSize(OPKIT_SOURCE, OPKIT_SIZES);
void GetSwishTmpSize(OPKIT_SOURCE, OPKIT_SIZES);
void GetSwiGLUMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, OPKIT_SIZES, bool reuse_source);
void GetSwiGLUTmpBufferFactorSize(uint32_t type_size, OPKIT_FACTORS);
void GetGeluMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, OPKIT_SIZES);
uint32_t GetGeluMaxTmpSize(const TensorShape& shape, uint32_t type_size);
uint32_t GetGeluMinTmpSize(const TensorShape& shape, uint32_t type_size);
void GetAscendQuantMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, OPKIT_SIZES);
void GetAscendQuantTmpBufferFactorSize(OPKIT_FACTORS);
void GetAscendDequantMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, OPKIT_SIZES);
void GetAscendAntiQuantMaxMinTmpSize(const TensorShape& shape, const TensorShape& scales, bool is_transposed,
                                     TensorDataType from, TensorDataType to, OPKIT_SIZES);
inline uint32_t GetDropOutMinTmpSize(const TensorShape&, uint32_t, bool) { return 512; }
inline uint32_t GetDropOutMaxTmpSize(const TensorShape& shape, uint32_t, bool) {
    return std::max<uint32_t>(512, 8 * shape.GetShapeSize());
}
inline void GetDropOutMaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES) {
    most = GetDropOutMaxTmpSize(shape, type_size, reuse_source),
    least = GetDropOutMinTmpSize(shape, type_size, reuse_source);
}
uint32_t GetSoftMaxFlashMinTmpSize(const TensorShape& shape, uint32_t type_size, bool is_update, bool reuse_source);
uint32_t GetSoftMaxFlashV2MaxTmpSize(const TensorShape& shape, uint32_t type_size, uint32_t sum_size, bool is_update,
                                     bool is_basic_block = false, bool = false);
inline void GetArangeMaxMinTmpSize(OPKIT_SIZES) { most = least = 0; }
inline void GetArithProgressionMaxMinTmpSize(OPKIT_SIZES) { most = least = 0; }
uint32_t GetConcatTmpSize(const Platform& platform, uint32_t elements, uint32_t type_size);
uint32_t GetSortTmpSize(const Platform& platform, uint32_t elements, uint32_t type_size);

#ifndef OPKIT_SHARES_KERNEL_TYPES
enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR, ARARA, RAR, RARA };
#endif

#define OPKIT_FOLDS(X) X(Sum, Sum) X(Mean, Mean) X(Prod, Product) X(Max, Max) X(Min, Min) X(Any, Any) X(All, All)
#define OPKIT_DECLARE(name, kind)                                                                              \
    void GetReduce##name##MaxMinTmpSize(const TensorShape& shape, TensorDataType dtype, ReducePattern pattern, \
                                        bool is_padded, bool reuse_source, OPKIT_SIZES);
OPKIT_FOLDS(OPKIT_DECLARE)
#undef OPKIT_DECLARE

void GetSumMaxMinTmpSize(uint32_t count, uint32_t type_size, bool reuse_source, OPKIT_SIZES);
void GetMeanMaxMinTmpSize(uint32_t count, uint32_t type_size, uint32_t sum_size, bool reuse_source, OPKIT_SIZES);
void GetMeanTmpBufferFactorSize(uint32_t type_size, OPKIT_FACTORS);
void GetCumSumMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, bool is_last_axis, bool reuse_source,
                            OPKIT_SIZES);
void GetBroadCastMaxMinTmpSize(const Platform& platform, const TensorShape& source, const TensorShape& result,
                               uint32_t type_size, bool reuse_source, OPKIT_SIZES);
void GetUnPadMaxMinTmpSize(const Platform& platform, const TensorShape& shape, uint32_t type_size, OPKIT_SIZES);

#define OPKIT_SELECTION                                                                               \
    const TensorShape &first, const TensorShape &second, uint32_t type_size, const TensorShape &mask, \
        uint32_t mask_type_size, bool reuse_mask
void GetSelectMaxMinTmpSize(OPKIT_SELECTION, OPKIT_SIZES);
uint32_t GetSelectMaxTmpSize(OPKIT_SELECTION);
uint32_t GetSelectMinTmpSize(OPKIT_SELECTION);
constexpr auto GetSelectWithBytesMaskMaxMinTmpSize = GetSelectMaxMinTmpSize;
constexpr auto GetSelectWithBytesMaskMaxTmpSize = GetSelectMaxTmpSize;
constexpr auto GetSelectWithBytesMaskMinTmpSize = GetSelectMinTmpSize;

uint32_t GetSoftMaxMaxTmpSize(OPKIT_SOURCE);
uint32_t GetSoftMaxMinTmpSize(OPKIT_SOURCE);
uint32_t GetSoftMaxGradMaxTmpSize(const TensorShape& shape, uint32_t type_size, bool is_front, bool reuse_source);
uint32_t GetSoftMaxGradMinTmpSize(const TensorShape& shape, uint32_t type_size, bool is_front, bool reuse_source);
uint32_t GetSoftMaxFlashV2MinTmpSize(const TensorShape& shape, uint32_t type_size, uint32_t sum_size, bool is_update,
                                     bool is_basic_block = false, bool is_output_broadcast = false);

#define OPKIT_DECLARE(home)                                                                                          \
    void SoftMaxTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t scratch,                           \
                           home::SoftMaxTiling& result);                                                             \
    void SoftMaxGradTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t scratch,                       \
                               home::SoftMaxTiling& result, bool is_front = false);                                  \
    void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t sum_size, uint32_t scratch, \
                                  home::SoftMaxTiling& result, bool is_update, bool is_basic_block = false,          \
                                  bool is_output_broadcast = false);                                                 \
    bool IsBasicBlockInSoftMax(home::SoftMaxTiling& result, uint32_t type_size = 2);                                 \
    void UnPadTilingFunc(const TensorShape& shape, uint32_t scratch, uint32_t type_size, home::UnPadTiling& result);
OPKIT_DECLARE(tiling)
OPKIT_DECLARE(optiling)
#undef OPKIT_DECLARE

#ifndef OPKIT_SHARES_KERNEL_TYPES
enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};
#endif

void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType values, TensorDataType indexes, bool reuse_source,
                          const SortConfig& config, OPKIT_SIZES);

// These know only the units with vector registers, and fail by name on the others.
void GetLayerNormMaxMinTmpSize(OPKIT_SOURCE, bool gives_rstd, bool is_only_output, OPKIT_SIZES);
void GetNormalizeMaxMinTmpSize(const TensorShape& shape, uint32_t weight_size, uint32_t type_size, bool reuse_source,
                               bool gives_rstd, bool is_only_output, OPKIT_SIZES);
void GetWelfordUpdateMaxMinTmpSize(const TensorShape& shape, uint32_t type_size, uint32_t state_size, bool reuse_source,
                                   bool is_in_place, OPKIT_SIZES);
void GetWelfordFinalizeMaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES);

// Operators call these for other units. They compile, and a call that is reached fails by name.
#define OPKIT_UNDEFINED(name) template <typename... Arguments> uint32_t name(const Arguments&...);
OPKIT_UNDEFINED(GetLayerNormNDTilingInfo)
OPKIT_UNDEFINED(GetTopKMaxMinTmpSize)
#undef OPKIT_UNDEFINED
void GetLayerNormMaxMinTmpSize(OPKIT_SOURCE, OPKIT_SIZES);

}  // namespace AscendC
