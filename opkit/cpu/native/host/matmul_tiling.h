// The tiling of Matmul. Its answers follow the manual's rules, and need not be CANN's.
#pragma once

#include <optional>

#include "opkit/host/library_tiling.h"

namespace matmul_tiling {

#ifndef __NPU_ARCH__
using half = double;
#endif
constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP32_BYTES = 4, FP16_BYTES = 2, C0_SIZE = 16, C0_BYTE_SIZE = 32,
                  BITS_PER_BYTE = 8;

// Up to 32, these are the numbers of ge::DataType.
enum class DataType : int32_t {
    DT_FLOAT,
    DT_FLOAT16,
    DT_INT8,
    DT_INT32,
    DT_UINT8,
    DT_INT16 = 6,
    DT_UINT16,
    DT_UINT32,
    DT_INT64,
    DT_UINT64,
    DT_DOUBLE,
    DT_BOOL,
    DT_BF16 = 27,
    DT_UNDEFINED,
    DT_INT4,
    DT_BFLOAT16 = 33,
    DT_HIFLOAT8,
    DT_FLOAT8_E4M3FN,
    DT_FLOAT8_E5M2,
    DT_FLOAT4_E2M1,
    DT_FLOAT8_E8M0,
    DT_FLOAT4_E1M2,
    DT_MAX,
};
extern const std::map<DataType, uint32_t> DTYPE_BIT_TAB, DTYPE_BYTE_TAB;

enum class TPosition : int32_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    MAX
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct MatTilingType {
    TPosition pos = TPosition::GM;
    CubeFormat type = CubeFormat::ND;
    DataType dataType = DataType::DT_FLOAT;
    bool isTrans = false;
};

struct BufferPool {
    int32_t l1Size, l0CSize, ubSize, l0ASize, l0BSize, btSize;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;

    MatmulConfigParams(int32_t kind = 1, bool caches_ub = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool converts_on_vector = false)
        : mmConfigType(kind),
          enableL1CacheUB(caches_ub),
          scheduleType(schedule),
          traverse(order),
          enVecND2NZ(converts_on_vector) {}
};

// Operators read and set some of its fields, so those have CANN's names. A setter gives 0, or -1 for a refusal.
class MatmulApiTilingBase {
public:
    MatmulApiTilingBase();
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform);
    explicit MatmulApiTilingBase(const PlatformInfo& platform);
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition at, CubeFormat format, DataType type, bool is_transposed = false) {
        return aType_ = {at, format, type, is_transposed}, 0;
    }
    int32_t SetBType(TPosition at, CubeFormat format, DataType type, bool is_transposed = false) {
        return bType_ = {at, format, type, is_transposed}, 0;
    }
    int32_t SetCType(TPosition at, CubeFormat format, DataType type) { return cType_ = {at, format, type}, 0; }
    int32_t SetBiasType(TPosition at, CubeFormat format, DataType type) { return biasType_ = {at, format, type}, 0; }
    int32_t SetScaleAType(TPosition at, CubeFormat format, bool is_transposed = false) {
        return scales_[0] = {at, format, {}, is_transposed}, 0;
    }
    int32_t SetScaleBType(TPosition at, CubeFormat format, bool is_transposed = true) {
        return scales_[1] = {at, format, {}, is_transposed}, 0;
    }
    int32_t SetDequantType(DequantType type) { return deqType = type, 0; }
    int32_t SetShape(int32_t m, int32_t n, int32_t k);
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        return orgM = m, orgN = n, orgKa = ka, orgKb = kb, 0;
    }
    int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
    int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
    int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
    int32_t SetBatchInfoForNormal(int32_t of_a, int32_t of_b, int32_t m, int32_t n, int32_t k);
    int32_t SetBatchNum(int32_t count) { return result_.BatchNum = count, 0; }
    int32_t EnableBias(bool has_bias = false) { return isBias = has_bias, 0; }
    int32_t SetBias(bool has_bias = false) { return EnableBias(has_bias); }
    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1);
    int32_t SetSplitRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1, int32_t least_m = -1,
                          int32_t least_n = -1, int32_t least_k = -1);
    int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0_c = -1, int32_t ub = -1, int32_t bias_table = -1);
    int32_t SetTraverse(MatrixTraverse order) { return traverse_ = order, 0; }
    int32_t SetMadType(MatrixMadType type) { return madType_ = type, 0; }
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
    int32_t SetSparse(bool = false) { return 0; }
    void SetMatmulConfigParams(const MatmulConfigParams& params) { config_ = params, traverse_ = params.traverse; }
    void SetMatmulConfigParams(int32_t kind = 1, bool caches_ub = false, ScheduleType schedule = {},
                               MatrixTraverse order = {}, bool converts_on_vector = false) {
        SetMatmulConfigParams({kind, caches_ub, schedule, order, converts_on_vector});
    }
    bool EnableL1BankConflictOptimise() { return false; }

    int32_t GetBaseM() const { return baseM; }
    int32_t GetBaseN() const { return baseN; }
    int32_t GetBaseK() const { return baseK; }
    int64_t GetTiling(optiling::TCubeTiling& tiling);
    int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling);

    MatTilingType aType_, bType_, cType_, biasType_;
    bool isBias = false, enableSplitK_ = false;
    int32_t blockDim = 1, orgM = -1, orgN = -1, orgKa = -1, orgKb = -1, singleM = -1, singleN = -1, singleK = -1;
    int32_t singleCoreM = -1, singleCoreN = -1, singleCoreK = -1, baseM = -1, baseN = -1, baseK = -1;
    BufferPool bufferPool_;
    MatrixTraverse traverse_ = MatrixTraverse::NOSET;
    MatrixMadType madType_ = MatrixMadType::NORMAL;
    DequantType deqType = DequantType::SCALAR;

    // The rest is opkit's own. Arrays are for M, N and K.
    struct Range {
        int32_t least = 1, most = INT32_MAX, multiple = 1;
    };
    Range base_ranges_[3], single_ranges_[3];
    int32_t fixed_[3] = {-1, -1, -1};
    std::optional<MatTilingType> scales_[2];
    std::optional<PlatformInfo> given_platform_;
    MatmulConfigParams config_;
    bool has_platform_ = false, has_normal_batches_ = false;
    AscendC::tiling::TCubeTiling result_;

protected:
    static void limit(Range (&ranges)[3], const int32_t (&most)[3], const int32_t (&least)[3]);

private:
    bool split_between_cores(const int32_t (&shape)[3]);
    bool choose_tiles();
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t cores) { return blockDim = cores, 0; }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1);
    int32_t SetSingleRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1, int32_t least_m = -1,
                           int32_t least_n = -1, int32_t least_k = -1) {
        return limit(single_ranges_, {most_m, most_n, most_k}, {least_m, least_n, least_k}), 0;
    }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k);
    void EnableMultiCoreSplitK(bool splits) { enableSplitK_ = splits; }
    void SetSplitK(bool splits) { enableSplitK_ = splits; }
    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
        return m = result_.singleCoreM, n = result_.singleCoreN, k = result_.singleCoreK, 0;
    }
    int32_t GetCoreNum(int32_t& cores, int32_t& down, int32_t& across);
};

class BatchMatmulTiling : public MultiCoreMatmulTiling {
public:
    using MultiCoreMatmulTiling::MultiCoreMatmulTiling;

    int32_t GetCoreNum(int32_t& cores, int32_t& down, int32_t& across, int32_t& batches_down, int32_t& batches_across) {
        batches_down = batches_across = 1;
        return MultiCoreMatmulTiling::GetCoreNum(cores, down, across);
    }
};

}  // namespace matmul_tiling

#define OPKIT_DECLARE(name)                                                                  \
    int32_t name(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes); \
    int32_t name##V2(AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes);
#define OPKIT_MATMUL_SIZES(X) X(MatmulGetTmpBufSize) X(MultiCoreMatmulGetTmpBufSize) X(BatchMatmulGetTmpBufSize)
OPKIT_MATMUL_SIZES(OPKIT_DECLARE)
#undef OPKIT_DECLARE
