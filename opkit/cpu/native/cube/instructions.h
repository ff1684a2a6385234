// The cube's own instructions: ND to NZ, LoadData, Mmad and Fixpipe.
#pragma once

#include "opkit/cube/engine.h"
#include "opkit/language/out_of_scope.h"
#include "opkit/machine/copy.h"

#if OPKIT_ARCH_SPLIT_CORES
#define OPKIT_CUBE
#else
#define OPKIT_CUBE OPKIT_REFUSED("the cube of this compute unit")
#endif

#if OPKIT_ARCH_CUBE_TAKES_NZ
// The same numbers, for an Mmad that scales them.
struct mx_fp8_e4m3_t : fp8_e4m3fn_t {};
struct mx_fp8_e5m2_t : fp8_e5m2_t {};
namespace opkit::kernel {
template <> inline constexpr Type type_of<mx_fp8_e4m3_t> = type_of<fp8_e4m3fn_t>;
template <> inline constexpr Type type_of<mx_fp8_e5m2_t> = type_of<fp8_e5m2_t>;
template <class T>
inline constexpr bool is_microscaled =
    AscendC::SupportType<T, mx_fp8_e4m3_t, mx_fp8_e5m2_t, fp4x2_e2m1_t, fp4x2_e1m2_t>();
}  // namespace opkit::kernel
#else
namespace opkit::kernel {
template <class T> inline constexpr bool is_microscaled = false;
}
#endif

namespace AscendC {

#if OPKIT_ARCH_CUBE_TAKES_NZ
using Nd2NzParams = opkit::kernel::NdLayout<uint32_t, uint64_t>;
#else
using Nd2NzParams = opkit::kernel::NdLayout<uint16_t, uint16_t>;
#endif

#define OPKIT_TO_NZ(From)                                                                                           \
    template <class T, bool has_small_blocks = false>                                                               \
    OPKIT_CUBE void DataCopy(const LocalTensor<T>& dst, const From<T>& src, const Nd2NzParams& p, OPKIT_SITE) {     \
        opkit::kernel::copy_to_nz(dst.view, src.view,                                                               \
                                  {{p.ndNum, p.nValue, p.dValue, p.srcNdMatrixStride, p.srcDValue, p.dstNzC0Stride, \
                                    p.dstNzNStride, p.dstNzMatrixStride},                                           \
                                   false,                                                                           \
                                   has_small_blocks},                                                               \
                                  site);                                                                            \
    }
OPKIT_TO_NZ(GlobalTensor)
OPKIT_TO_NZ(LocalTensor)
#undef OPKIT_TO_NZ

// A braced list never means one of the structs that only a template parameter names.
#define OPKIT_NAMED_AS(Struct) class Params, OPKIT_IF(std::is_same_v<Params, Struct>)

template <class T, OPKIT_NAMED_AS(Nz2NdParamsFull)>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, OPKIT_SITE) {
    opkit::kernel::copy_from_nz(dst.view, src.view, params, site);
}

// To the bias table, which widens.
template <class T, class U, OPKIT_IF(!std::is_same_v<T, U>)>
OPKIT_CUBE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
                         OPKIT_SITE) {
    opkit::kernel::copy_blocks(dst.view, src.view, opkit::kernel::Rows(params), site);
}

#define OPKIT_LOAD_2D(From, Params)                                                                             \
    template <class T>                                                                                          \
    OPKIT_CUBE void LoadData(const LocalTensor<T>& dst, const From<T>& src, const Params& params, OPKIT_SITE) { \
        opkit::kernel::load_fractals(dst.view, src.view, params, site);                                         \
    }
OPKIT_LOAD_2D(LocalTensor, LoadData2DParams)
OPKIT_LOAD_2D(GlobalTensor, LoadData2DParams)

template <class T>
OPKIT_CUBE void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                      const LoadData2dTransposeParams& params, OPKIT_SITE) {
    opkit::kernel::load_transposed(dst.view, src.view, params, site);
}

OPKIT_CUBE inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], FmatrixMode mode) {
    opkit::kernel::set_image(pads, height, width, mode == FmatrixMode::FMATRIX_RIGHT);
}
OPKIT_CUBE inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t pads[4]) {
    SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_LEFT);
}
template <class T> OPKIT_CUBE void SetLoadDataPaddingValue(T value) {
    opkit::kernel::set_image_padding(&value, sizeof value);
}
OPKIT_CUBE inline void SetLoadDataRepeat(const LoadDataRepeatParam& repeats) {
    opkit::kernel::set_image_repeats(repeats);
}
OPKIT_CUBE inline void SetLoadDataBoundary(uint32_t bytes) { opkit::kernel::set_image_boundary(bytes); }

#define OPKIT_LOAD_3D(name, has_step)                                                                               \
    template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>             \
    OPKIT_CUBE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params, \
                         OPKIT_SITE) {                                                                              \
        if (config.isSetFMatrix) opkit::kernel::set_image(params.padList, params.l1H, params.l1W, false);           \
        if (config.isSetPadding) opkit::kernel::set_image_padding(&params.padValue, sizeof(U));                     \
        opkit::kernel::load_image(dst.view, src.view, params, has_step, site);                                      \
    }
OPKIT_LOAD_3D(LoadData, false)
OPKIT_LOAD_3D(LoadDataImpl, false)

template <class T, OPKIT_NAMED_AS(LoadData3DParamsV2Pro)>
OPKIT_CUBE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, OPKIT_SITE) {
    opkit::kernel::load_image(dst.view, src.view, opkit::kernel::window_of(params), false, site);
}

#define OPKIT_FILL(name)                                                                                              \
    template <class T, class U = T>                                                                                   \
    OPKIT_CUBE void name(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, OPKIT_SITE) {              \
        opkit::kernel::fill_fractals(dst.view, params.repeatTimes, params.blockNum, params.dstGap, &params.initValue, \
                                     site);                                                                           \
    }
OPKIT_FILL(Fill)
OPKIT_FILL(InitConstValue)
#undef OPKIT_FILL

OPKIT_CUBE inline void SetHF32Mode(bool is_on) { opkit::kernel::set_hf32(is_on); }
OPKIT_CUBE inline void SetHF32Mode(HF32Mode mode) { opkit::kernel::set_hf32(mode == HF32Mode::ENABLE); }
OPKIT_CUBE inline void SetHF32TransMode(bool to_zero) { opkit::kernel::set_hf32_ties(to_zero); }
OPKIT_CUBE inline void SetHF32TransMode(HF32TransMode mode) {
    opkit::kernel::set_hf32_ties(mode == HF32TransMode::NEAREST_ZERO);
}
// The order in which Mmad fills L0C changes no result.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

#define OPKIT_MMAD(name, is_scaled)                                                                      \
    template <class C, class A, class B>                                                                 \
    OPKIT_CUBE void name(const LocalTensor<C>& dst, const LocalTensor<A>& a, const LocalTensor<B>& b,    \
                         const MmadParams& params, OPKIT_SITE) {                                         \
        opkit::kernel::multiply_fractals(dst.view, a.view, b.view, nullptr, params, is_scaled, site);    \
    }                                                                                                    \
    template <class C, class A, class B, class Bias>                                                     \
    OPKIT_CUBE void name(const LocalTensor<C>& dst, const LocalTensor<A>& a, const LocalTensor<B>& b,    \
                         const LocalTensor<Bias>& bias, const MmadParams& params, OPKIT_SITE) {          \
        opkit::kernel::multiply_fractals(dst.view, a.view, b.view, &bias.view, params, is_scaled, site); \
    }
OPKIT_MMAD(Mmad, opkit::kernel::is_microscaled<A>)
OPKIT_MMAD(MmadImpl, opkit::kernel::is_microscaled<A>)

#if OPKIT_ARCH_CUBE_TAKES_NZ
OPKIT_MMAD(MmadMx, true)
OPKIT_LOAD_2D(LocalTensor, LoadData2DParamsV2)
OPKIT_LOAD_2D(GlobalTensor, LoadData2DParamsV2)
OPKIT_LOAD_3D(LoadDataWithStride, true)
inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& repeats) {
    opkit::kernel::set_image_repeats(repeats);
}

template <class T, class U = T>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
              const LoadData2DParamsV2& params, const LoadData2DMxParams& of_scales, OPKIT_SITE) {
    opkit::kernel::load_fractals(dst.view, src.view, params, site);
    opkit::kernel::load_scales(dst.view, scales.view, of_scales, site);
}

template <class T, OPKIT_NAMED_AS(LoadData2dTransposeParamsV2)>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, OPKIT_SITE) {
    opkit::kernel::load_transposed(dst.view, src.view, params, site);
}

template <class T, bool has_small_blocks = false, OPKIT_NAMED_AS(Dn2NzParams)>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& p, OPKIT_SITE) {
    opkit::kernel::copy_to_nz(dst.view, src.view,
                              {{p.dnNum, p.nValue, p.dValue, p.srcDnMatrixStride, p.srcDValue, p.dstNzC0Stride,
                                p.dstNzNStride, p.dstNzMatrixStride},
                               true,
                               has_small_blocks},
                              site);
}

template <class T, uint8_t sub_block = 0, class Extent = DataCopyParams>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Extent& extent, OPKIT_SITE) {
    opkit::kernel::copy_blocks(dst.view, src.view, opkit::kernel::Rows(extent), site, sub_block);
}

template <CO2Layout format = CO2Layout::ROW_MAJOR> struct FixpipeParamsArch3510 : opkit::kernel::FixpipeFields {
    std::conditional_t<format == CO2Layout::COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;
    uint8_t dualDstCtl = 0;
    bool subBlockId = false;

    FixpipeParamsArch3510(uint16_t columns = 0, uint16_t rows = 0, uint16_t source_step = 0,
                          uint32_t destination_step = 0)
        : FixpipeFields{columns, rows, source_step, destination_step} {}
};
template <CO2Layout format = CO2Layout::ROW_MAJOR> struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
    using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};
#endif
#undef OPKIT_MMAD
#undef OPKIT_LOAD_2D
#undef OPKIT_LOAD_3D

}  // namespace AscendC

namespace opkit::kernel {

inline Drain drain_of(const AscendC::FixpipeParamsV220& p, AscendC::CO2Layout layout, uint16_t) {
    return {p, layout, true, p.ndNum, p.srcNdStride * 16u, p.dstNdStride};
}

template <class T> Drain drain_of(const AscendC::FixpipeParams<T>& p, AscendC::CO2Layout, uint16_t result_bits) {
    const AscendC::Nz2NdParams& rows = p.nz2ndParams;
    const uint16_t m = p.burstLen / 2, n = rows.nz2ndEn ? rows.originalNSize : p.cburstNum * 16;
    const uint16_t source_step = ((m + 15) / 16 + p.srcStride) * 16;
    const uint32_t step = rows.nz2ndEn ? p.dstStride : p.dstStride + p.burstLen * result_bits / 32;
    return {{n, m, source_step, step, p.reluEn, p.quantParams.quantPre, p.quantParams.deqScalar, p.unitFlag},
            rows.nz2ndEn ? AscendC::CO2Layout::ROW_MAJOR : AscendC::CO2Layout::NZ,
            true,
            rows.ndNum,
            rows.srcNdStride * 16u,
            rows.dstNdStride};
}

#if OPKIT_ARCH_CUBE_TAKES_NZ
template <AscendC::CO2Layout format>
Drain drain_of(const AscendC::FixpipeParamsArch3510<format>& p, AscendC::CO2Layout layout, uint16_t) {
    Drain drain{p, layout};
    if constexpr (format == AscendC::CO2Layout::COLUMN_MAJOR)
        drain = {p,
                 layout,
                 false,
                 p.params.dnNum,
                 p.params.srcNzMatrixStride,
                 p.params.dstDnMatrixStride,
                 p.params.srcNzC0Stride};
    else
        drain = {p, layout, false, p.params.ndNum, p.params.srcNdStride, p.params.dstNdStride};
    drain.halves = p.dualDstCtl;
    drain.sub_block = p.subBlockId;
    return drain;
}
#endif

}  // namespace opkit::kernel

namespace AscendC {

#define OPKIT_FIXPIPE(To)                                                                                      \
    template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class Params = FixpipeParamsV220> \
    OPKIT_CUBE void Fixpipe(const To<T>& dst, const LocalTensor<U>& src, const Params& params, OPKIT_SITE) {   \
        opkit::kernel::Drain drain = opkit::kernel::drain_of(params, config.format, dst.view.bits);            \
        drain.scales = opkit::kernel::drain_registers().scales;                                                \
        opkit::kernel::fixpipe("Fixpipe", dst.view, src.view, drain, site);                                    \
    }                                                                                                          \
    template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class Params = FixpipeParamsV220> \
    OPKIT_CUBE void Fixpipe(const To<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,  \
                            const Params& params, OPKIT_SITE) {                                                \
        opkit::kernel::Drain drain = opkit::kernel::drain_of(params, config.format, dst.view.bits);            \
        drain.scales = &scales.view;                                                                           \
        /* On the device these replace what SetFixPipeConfig has set. */                                       \
        opkit::kernel::drain_registers().scales = nullptr;                                                     \
        opkit::kernel::fixpipe("Fixpipe", dst.view, src.view, drain, site);                                    \
    }                                                                                                          \
    template <class T, class U, OPKIT_NAMED_AS(DataCopyCO12DstParams)>                                         \
    OPKIT_CUBE void DataCopy(const To<T>& dst, const LocalTensor<U>& src, const Params& p, OPKIT_SITE) {       \
        opkit::kernel::Drain drain = opkit::kernel::drain_registers();                                         \
        static_cast<opkit::kernel::FixpipeFields&>(drain) = {p.nSize,         p.mSize,        p.srcStride,     \
                                                             p.dstStride,     p.reluPre != 0, p.quantPre,      \
                                                             drain.deqScalar, p.unitFlag,     p.channelSplit}; \
        drain.layout = p.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ;                                       \
        drain.strides_in_blocks = true;                                                                        \
        opkit::kernel::fixpipe("DataCopy", dst.view, src.view, drain, site);                                   \
    }
OPKIT_FIXPIPE(GlobalTensor)
OPKIT_FIXPIPE(LocalTensor)
#undef OPKIT_FIXPIPE
#undef OPKIT_NAMED_AS

OPKIT_CUBE inline void SetFixpipeNz2ndFlag(uint16_t count, uint16_t next_source, uint32_t next_destination) {
    opkit::kernel::Drain& registers = opkit::kernel::drain_registers();
    registers.count = count;
    registers.next_source_rows = next_source * (OPKIT_ARCH_CUBE_TAKES_NZ ? 1 : 16);
    registers.next_destination = next_destination;
}
OPKIT_CUBE inline void SetNdParaImpl(uint64_t packed) {
    SetFixpipeNz2ndFlag(packed, packed >> 16, uint16_t(packed >> 32));
}
template <class T = void> OPKIT_CUBE void SetFixpipePreQuantFlag(uint64_t scale) {
    opkit::kernel::drain_registers().deqScalar = scale;
}
template <class T, bool = false>
OPKIT_CUBE void SetFixPipeConfig(const LocalTensor<T>& scales, bool clears_unit_flags = false) {
    opkit::kernel::set_drain_scales(scales.view, clears_unit_flags);
}
template <class T>
OPKIT_CUBE void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& scales, bool clears_unit_flags = false) {
    opkit::kernel::set_drain_scales(scales.view, clears_unit_flags);
}

}  // namespace AscendC
