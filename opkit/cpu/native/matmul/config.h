// MatmulConfig and MatmulType. Most options choose how the device moves tiles, and change no result.
#pragma once

#include <type_traits>

#include "opkit/glue/library_structs.h"
#include "opkit/language/parameters.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 0xFF
};
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };

// Kernels fill these structs by position, so the fields are in CANN's order.
struct MatmulConfig {
    bool doNorm, doBasicBlock, doMultiDataLoad;
    uint32_t basicM, basicN, basicK;
    bool intrinsicsCheck, isNBatch, enVecND2NZ, doSpecialBasicBlock;
    uint32_t doMTE2Preload, singleCoreM, singleCoreN, singleCoreK, stepM, stepN, baseMN, singleCoreMN;
    bool enUnitFlag = true, isPerTensor, hasAntiQuantOffset, doIBShareNorm, doSpecialMDL, enableInit = true;
    BatchMode batchMode;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
    bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true, enableUBReuse, enableL1CacheUB, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType;
    bool enableDoubleCache, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
    bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false, isCO1Shared = false;
    uint32_t sharedCO1BufferSize = 64 * 1024;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
};
struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
};
struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse, isPartialOutput = false, isA2B2Shared = false, isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false, enableL1BankConflictOptimise = false, enableRelu = false;
};
struct MatmulBiasParams {
    bool enableSetBias = true;
};

namespace opkit::matmul_options {

constexpr void apply(MatmulConfig& config, const MatmulShapeParams& p) {
    config.singleCoreM = p.singleCoreM, config.singleCoreN = p.singleCoreN, config.singleCoreK = p.singleCoreK;
    config.basicM = p.basicM, config.basicN = p.basicN, config.basicK = p.basicK;
}
constexpr void apply(MatmulConfig& config, const MatmulQuantParams& p) {
    config.isPerTensor = p.isPerTensor, config.hasAntiQuantOffset = p.hasAntiQuantOffset;
}
constexpr void apply(MatmulConfig& config, const MatmulBatchParams& p) {
    config.isNBatch = p.isNBatch, config.batchMode = p.batchMode;
    config.isBiasBatch = p.isBiasBatch, config.bmmOutMode = p.bmmOutMode;
}
constexpr void apply(MatmulConfig& config, const MatmulFuncParams& p) {
    config.intrinsicsCheck = p.intrinsicsCheck, config.enVecND2NZ = p.enVecND2NZ,
    config.doMTE2Preload = p.doMTE2Preload;
    config.enableDoubleCache = p.enableDoubleCache, config.enableL1CacheUB = p.enableL1CacheUB;
    config.iterateOrder = p.iterateOrder, config.scheduleType = p.scheduleType, config.enableRelu = p.enableRelu;
    config.enableReuse = p.enableReuse, config.enableUBReuse = p.enableUBReuse, config.isA2B2Shared = p.isA2B2Shared;
    config.isPartialOutput = p.isPartialOutput, config.isEnableChannelSplit = p.isEnableChannelSplit;
    config.enableKdimReorderLoad = p.enableKdimReorderLoad;
    config.enableL1BankConflictOptimise = p.enableL1BankConflictOptimise;
}
constexpr void apply(MatmulConfig& config, const MatmulBiasParams& p) { config.enableSetBias = p.enableSetBias; }

constexpr MatmulConfig plain(bool MatmulConfig::*kind, bool checks_lengths, bool loops_batches, bool converts_on_vector,
                             BatchMode batches, bool has_unit_flag) {
    MatmulConfig config{};
    config.*kind = config.enableUBReuse = true;
    config.intrinsicsCheck = checks_lengths, config.isNBatch = loops_batches, config.enVecND2NZ = converts_on_vector;
    config.batchMode = batches, config.enUnitFlag = has_unit_flag;
    return config;
}

}  // namespace opkit::matmul_options

constexpr MatmulConfig GetNormalConfig(bool checks_lengths = false, bool loops_batches = false,
                                       bool converts_on_vector = false,
                                       BatchMode batches = BatchMode::BATCH_LESS_THAN_L1, bool reuses = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT, bool has_unit_flag = true,
                                       bool has_two_masters = false, BatchOutMode outputs = SINGLE_BATCH) {
    auto config = opkit::matmul_options::plain(&MatmulConfig::doNorm, checks_lengths, loops_batches, converts_on_vector,
                                               batches, has_unit_flag);
    config.enableReuse = reuses, config.iterateOrder = order, config.scheduleType = schedule;
    config.enableMixDualMaster = has_two_masters, config.bmmOutMode = outputs;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool checks_lengths = false, bool loops_batches = false, uint32_t preload = 0,
                                    bool converts_on_vector = false, bool is_per_tensor = false,
                                    bool has_offset = false, bool has_unit_flag = false, bool reuses = true,
                                    bool reuses_ub = true, bool caches_ub = false, bool has_two_masters = false,
                                    bool reorders_k = false, bool avoids_conflicts = false) {
    auto config = opkit::matmul_options::plain(&MatmulConfig::doMultiDataLoad, checks_lengths, loops_batches,
                                               converts_on_vector, BatchMode::NONE, has_unit_flag);
    config.doMTE2Preload = preload, config.isPerTensor = is_per_tensor, config.hasAntiQuantOffset = has_offset;
    config.enableReuse = reuses, config.enableUBReuse = reuses_ub, config.enableL1CacheUB = caches_ub;
    config.enableMixDualMaster = has_two_masters, config.enableKdimReorderLoad = reorders_k;
    config.enableL1BankConflictOptimise = avoids_conflicts;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool checks_lengths = false, bool loops_batches = false,
                                           uint32_t preload = 0, bool converts_on_vector = false,
                                           bool is_per_tensor = false, bool has_offset = false) {
    auto config = GetMDLConfig(checks_lengths, loops_batches, preload, converts_on_vector, is_per_tensor, has_offset);
    config.doMultiDataLoad = false, config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool checks_lengths = false,
                                      bool loops_batches = false, BatchMode batches = BatchMode::BATCH_LESS_THAN_L1) {
    auto config =
        opkit::matmul_options::plain(&MatmulConfig::doBasicBlock, checks_lengths, loops_batches, false, batches, false);
    config.basicM = m, config.basicN = n, config.basicK = k;
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool checks_lengths = false, bool loops_batches = false,
                                            bool converts_on_vector = false,
                                            BatchMode batches = BatchMode::BATCH_LESS_THAN_L1,
                                            bool caches_twice = false, bool has_unit_flag = true) {
    auto config = opkit::matmul_options::plain(&MatmulConfig::doIBShareNorm, checks_lengths, loops_batches,
                                               converts_on_vector, batches, has_unit_flag);
    config.enableDoubleCache = caches_twice;
    return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig(),
                              CFG_IBSHARE_NORM = GetIBShareNormConfig(), MM_CFG_BB = GetBasicConfig(128, 128, 128);

template <MatmulConfigMode mode, class... Options> constexpr MatmulConfig GetMMConfig(const Options&... options) {
    constexpr MatmulConfig by_mode[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
    MatmulConfig config = by_mode[static_cast<int>(mode)];
    (opkit::matmul_options::apply(config, options), ...);
    return config;
}

// A field that is not -1 overrides that of the tiling data.
struct MatmulApiStaticTiling {
#define OPKIT_FIELD(type, name) type name = -1;
    OPKIT_CUBE_FIELDS(OPKIT_FIELD)
#undef OPKIT_FIELD
    MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

using ::CubeFormat, ::LayoutMode;

template <TPosition position, CubeFormat layout_in_memory, class Element, bool may_transpose = false,
          LayoutMode batches = LayoutMode::NONE, bool is_shared = false, TPosition source = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position, srcPos = source;
    static constexpr CubeFormat format = layout_in_memory;
    static constexpr LayoutMode layout = batches;
    static constexpr bool isTrans = may_transpose, ibShare = is_shared;
};

template <TPosition position, TPosition of_scales, CubeFormat format, class Element, bool may_transpose = false,
          TPosition source = TPosition::GM, CubeFormat format_of_scales = format,
          bool may_transpose_scales = may_transpose, TPosition source_of_scales = source>
struct MatmulTypeWithScale : MatmulType<position, format, Element, may_transpose, LayoutMode::NONE, false, source> {
    static constexpr TPosition scalePosition = of_scales, srcScalePos = source_of_scales;
    static constexpr CubeFormat scaleFormat = format_of_scales;
    static constexpr bool isScaleTrans = may_transpose_scales;
};

template <TPosition position, TPosition of_index, CubeFormat format, class Element, bool may_transpose = false,
          LayoutMode batches = LayoutMode::NONE, bool is_shared = false>
struct SparseMatmulType : MatmulType<position, format, Element, may_transpose, batches, is_shared> {
    static_assert(sizeof(Element) == 0, "opkit: a sparse Matmul is out of scope for the CPU runtime");
};

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

// It holds one tile of each matrix in L1, where CANN's may hold more.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t = 0) {
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return tiling;
    tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
    tiling.isBias = config.enableSetBias;
    tiling.dbL0A = tiling.dbL0B = 1;
    if (config.singleCoreM == 0 || config.singleCoreN == 0 || config.singleCoreK == 0) return tiling;
    tiling.M = tiling.singleCoreM = config.singleCoreM;
    tiling.N = tiling.singleCoreN = config.singleCoreN;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
    tiling.stepM = tiling.stepN = tiling.stepKa = tiling.stepKb = tiling.depthA1 = tiling.depthB1 = tiling.dbL0C = 1;
    tiling.iterateOrder = tiling.shareMode = tiling.shareUbSize = 0;
    return tiling;
}

}  // namespace AscendC
