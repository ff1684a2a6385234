// The parameter structs of the cube's instructions. Fields are as narrow as CANN's, and cut their values alike.
#pragma once

#include <cstdint>

// clang-format off
// The name, the type of the sums, the types of the results, whether it scales, and whether by a word for each column.
#define OPKIT_SCALED(X, name, from, ...) X(name, from, true, false, __VA_ARGS__) X(V##name, from, true, true, __VA_ARGS__)
#define OPKIT_QUANT_MODES(X) \
    X(F322F16, float, false, false, half) X(F322BF16, float, false, false, bfloat16_t) \
    OPKIT_SCALED(X, DEQF16, int32_t, half) OPKIT_SCALED(X, REQ8, int32_t, int8_t, uint8_t) \
    OPKIT_SCALED(X, QS322BF16_PRE, int32_t, bfloat16_t) OPKIT_SCALED(X, QF322B8_PRE, float, int8_t, uint8_t) \
    OPKIT_SCALED(X, QF322F16_PRE, float, half) OPKIT_SCALED(X, QF322BF16_PRE, float, bfloat16_t) \
    OPKIT_SCALED(X, QF322F32_PRE, float, float) OPKIT_SCALED(X, QF322FP8_PRE, float, fp8_e4m3fn_t) \
    OPKIT_SCALED(X, QF322HIF8_PRE, float, hifloat8_t)
// clang-format on

#define OPKIT_ENUMERATOR(name, ...) name,
// No result is known for those after the table.
enum QuantMode_t : uint8_t {
    NoQuant,
    OPKIT_QUANT_MODES(OPKIT_ENUMERATOR) QF322HIF8_PRE_HYBRID,
    VQF322HIF8_PRE_HYBRID,
    REQ4,
    VREQ4,
    QF322S4_PRE,
    VQF322S4_PRE,
    DEQS16,
    VDEQS16
};
#undef OPKIT_ENUMERATOR

enum addr_cal_mode_t { inc };
enum unit_flag_t { UFMode0, UFMode2 = 2, UFMode3 };

namespace opkit::kernel {

// Nd2NzParams, whose widths depend on the architecture.
template <class Narrow, class Wide> struct NdLayout {
    uint16_t ndNum = 0, nValue = 0;
    Narrow dValue = 0;
    Wide srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    Narrow dstNzMatrixStride = 0;

    NdLayout() = default;
    NdLayout(uint16_t count, uint16_t rows, Narrow columns, Wide source_step, Wide pitch, uint16_t block_step,
             uint16_t row_step, Narrow destination_step)
        : ndNum(count),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(source_step),
          srcDValue(pitch),
          dstNzC0Stride(block_step),
          dstNzNStride(row_step),
          dstNzMatrixStride(destination_step) {}
};

}  // namespace opkit::kernel

namespace AscendC {

struct Dn2NzParams {
    uint16_t dnNum = 0, nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
    uint16_t ndNum, nValue, dValue, srcNdMatrixStride, srcNStride, dstDStride, dstNdMatrixStride;

    Nz2NdParamsFull(uint16_t count = 1, uint16_t rows = 0, uint16_t columns = 0, uint16_t source_step = 1,
                    uint16_t block_step = 0, uint16_t pitch = 0, uint16_t destination_step = 1)
        : ndNum(count),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(source_step),
          srcNStride(block_step),
          dstDStride(pitch),
          dstNdMatrixStride(destination_step) {}
};

struct LoadData2DParams {
    uint16_t startIndex;
    uint8_t repeatTimes;
    uint16_t srcStride;
    uint8_t sid;
    uint16_t dstGap;
    bool ifTranspose;
    uint8_t addrMode;

    LoadData2DParams(uint16_t start = 0, uint8_t repeats = 0, uint16_t step = 0, uint8_t id = 0, uint16_t gap = 0,
                     bool transposes = false, uint8_t descends = 0)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(step),
          sid(id),
          dstGap(gap),
          ifTranspose(transposes),
          addrMode(descends) {}
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
    uint32_t mStartPosition, kStartPosition;
    uint16_t mStep, kStep;
    int32_t srcStride;
    uint16_t dstStride;
    bool ifTranspose;
    uint8_t sid;

    LoadData2DParamsV2() : LoadData2DParamsV2(0, 0, 0, 0, 0, 0, false, 0) {}
    LoadData2DParamsV2(uint32_t row, uint32_t column, uint16_t rows, uint16_t columns, int32_t source_step,
                       uint16_t destination_step, bool transposes, uint8_t id)
        : mStartPosition(row),
          kStartPosition(column),
          mStep(rows),
          kStep(columns),
          srcStride(source_step),
          dstStride(destination_step),
          ifTranspose(transposes),
          sid(id) {}
};

struct LoadData2DMxParams {
    uint16_t xStartPosition = 0, yStartPosition = 0;
    uint8_t xStep = 0, yStep = 0;
    uint16_t srcStride = 0, dstStride = 0;
};

struct LoadData2dTransposeParams {
    uint16_t startIndex;
    uint8_t repeatTimes;
    uint16_t srcStride, dstGap, dstFracGap;
    uint8_t addrMode;

    LoadData2dTransposeParams(uint16_t start = 0, uint8_t repeats = 0, uint16_t step = 0, uint16_t gap = 0,
                              uint16_t inner_gap = 0, uint8_t descends = 0)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(step),
          dstGap(gap),
          dstFracGap(inner_gap),
          addrMode(descends) {}
};

struct LoadData2dTransposeParamsV2 {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0, srcFracGap = 0;
    uint8_t addrMode = 0;
};

struct LoadData3DParamsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

}  // namespace AscendC

namespace opkit::kernel {

// LoadData3DParamsV2 without its element type.
struct ImageWindow {
    uint8_t padList[4] = {};
    uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

}  // namespace opkit::kernel

namespace AscendC {

template <class T> struct LoadData3DParamsV2 : opkit::kernel::ImageWindow {
    T padValue{};

    LoadData3DParamsV2() = default;
    LoadData3DParamsV2(const uint8_t pads[4], uint16_t height, uint16_t width, uint16_t channels, uint16_t columns,
                       uint16_t rows, uint16_t column, uint16_t row, uint8_t step_w, uint8_t step_h, uint8_t filter_w,
                       uint8_t filter_h, uint8_t dilation_w, uint8_t dilation_h, bool transposes, bool small_k,
                       T padding, bool is_wide = false, bool is_high = false, bool of_right = false)
        : ImageWindow{{pads[0], pads[1], pads[2], pads[3]},
                      height,
                      width,
                      channels,
                      columns,
                      rows,
                      column,
                      row,
                      step_w,
                      step_h,
                      filter_w,
                      filter_h,
                      dilation_w,
                      dilation_h,
                      transposes,
                      small_k,
                      is_wide,
                      is_high,
                      of_right},
          padValue(padding) {}
};

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParamWithStride {
    uint16_t repeatStride;
    uint8_t repeatTime, repeatMode;
    uint16_t dstStride;

    LoadDataRepeatParamWithStride(uint16_t step = 0, uint8_t repeats = 1, uint8_t along_k = 0,
                                  uint16_t destination_step = 0)
        : repeatStride(step), repeatTime(repeats), repeatMode(along_k), dstStride(destination_step) {}
};
using LoadDataRepeatParam = LoadDataRepeatParamWithStride;

template <class T> struct InitConstValueParams {
    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue{};

    InitConstValueParams() = default;
    InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
    InitConstValueParams(uint16_t repeats, T value) : repeatTimes(repeats), initValue(value) {}
};

struct MmadParams {
    uint16_t m = 0, n = 0, k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false, cmatrixInitVal = true, isBias = false, kDirectionAlign = false, disableGemv = false;
    // These have no effect.
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;

    MmadParams() = default;
    MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool from_bias, bool clears)
        : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(from_bias), cmatrixInitVal(clears) {}
    MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool adds, int32_t, bool, bool, bool)
        : m(rows), n(columns), k(depth), isBias(adds) {}
};

enum class HF32Mode : uint8_t { DISABLE, ENABLE };
enum class HF32TransMode : uint8_t { NEAREST_EVEN, NEAREST_ZERO };

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};
namespace Impl {
inline constexpr FixpipeConfig CFG_NZ_UB{CO2Layout::NZ, true}, CFG_ROW_MAJOR_UB{CO2Layout::ROW_MAJOR, true};
}

}  // namespace AscendC

namespace opkit::kernel {

// What all forms of Fixpipe's parameters have.
struct FixpipeFields {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

}  // namespace opkit::kernel

namespace AscendC {

struct FixpipeParamsV220 : opkit::kernel::FixpipeFields {
    uint16_t ndNum, srcNdStride, dstNdStride;

    FixpipeParamsV220(uint16_t columns = 0, uint16_t rows = 0, uint16_t source_step = 0, uint32_t destination_step = 0,
                      bool relu = false, QuantMode_t mode = NoQuant, uint64_t scale = 0, uint16_t count = 1,
                      uint16_t next_source = 0, uint16_t next_destination = 0, uint8_t flag = 0, bool splits = false)
        : FixpipeFields{columns, rows, source_step, destination_step, relu, mode, scale, flag, splits},
          ndNum(count),
          srcNdStride(next_source),
          dstNdStride(next_destination) {}
};

struct Nz2DnParams {
    uint16_t dnNum, srcNzMatrixStride;
    uint32_t dstDnMatrixStride;
    uint16_t srcNzC0Stride;

    Nz2DnParams(uint16_t count = 1, uint16_t next_source = 0, uint32_t next_destination = 0, uint16_t row_step = 0)
        : dnNum(count), srcNzMatrixStride(next_source), dstDnMatrixStride(next_destination), srcNzC0Stride(row_step) {}
};

struct Nz2NdParams {
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
    // Only FixpipeParams has these.
    bool nz2ndEn = false;
    uint16_t originalNSize = 0;

    Nz2NdParams() = default;
    Nz2NdParams(uint16_t count, uint16_t next_source, uint32_t next_destination)
        : ndNum(count), srcNdStride(next_source), dstNdStride(next_destination) {}
    Nz2NdParams(bool to_rows, uint16_t count, uint16_t next_source, uint16_t next_destination, uint16_t columns)
        : ndNum(count),
          srcNdStride(next_source),
          dstNdStride(next_destination),
          nz2ndEn(to_rows),
          originalNSize(columns) {}
};

struct QuantParams {
    QuantMode_t quantPre;
    uint64_t deqScalar;

    QuantParams(QuantMode_t mode = NoQuant, uint64_t scale = 0) : quantPre(mode), deqScalar(scale) {}
};

// The oldest form, which counts columns of fractals and blocks.
template <class T = int32_t> struct FixpipeParams {
    uint16_t cburstNum, burstLen, srcStride;
    uint32_t dstStride;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;

    FixpipeParams(uint16_t count = 1, uint16_t length = 1, uint16_t source_gap = 0, uint32_t destination_step = 0)
        : cburstNum(count), burstLen(length), srcStride(source_gap), dstStride(destination_step) {}
};

struct DataCopyCO12DstParams {
    uint16_t nSize, mSize;
    uint32_t dstStride;
    uint16_t srcStride;
    QuantMode_t quantPre;
    uint8_t reluPre;
    bool channelSplit, nz2ndEn;
    uint8_t sid = 0, unitFlag = 0;

    DataCopyCO12DstParams(uint16_t columns = 0, uint16_t rows = 0, uint32_t destination_step = 0,
                          uint16_t source_step = 0, QuantMode_t mode = NoQuant, uint8_t relu = 0, bool splits = false,
                          bool to_rows = false)
        : nSize(columns),
          mSize(rows),
          dstStride(destination_step),
          srcStride(source_step),
          quantPre(mode),
          reluPre(relu),
          channelSplit(splits),
          nz2ndEn(to_rows) {}
};

}  // namespace AscendC
