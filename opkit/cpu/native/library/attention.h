// The functions of the Ascend C library that follow a matrix product: flash softmax, dropout and quantisation.
#pragma once

#include "opkit/glue/library_structs.h"
#include "opkit/library/rows.h"

namespace AscendC {

// Only the shape matters here, since all rows are done at once.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t m, uint32_t k, uint32_t, uint32_t sum_size, uint32_t,
                                                     bool = false, bool = false, bool = false, bool = false) {
    const uint32_t sums = 32 / sum_size;
    return {m, k, m * k, m, sums, m * sums, m, k, m * k, m, sums, m * sums, 1};
}
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t sum_size, uint32_t,
                                                 bool = false, bool = false, bool = false, bool = false) {
    return SoftMaxFlashV2TilingFuncImpl(shape.srcM, shape.srcK, 0, sum_size, 0);
}

#define OPKIT_FIRST_MAXIMA() const LocalTensor<U>&own,
#define OPKIT_FLASH(space_parameter, space, name, own_parameter, own_maxima)                                           \
    template <class T, bool updates = false, bool = false, bool = false, bool fractal = false,                         \
              const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, class U, OPKIT_IS_TILING>                             \
    void name(const LocalTensor<T>& dst, own_parameter() const LocalTensor<U>& sums, const LocalTensor<U>& maxima,     \
              const LocalTensor<T>& src, const LocalTensor<T>& factors, const LocalTensor<U>& old_sums,                \
              const LocalTensor<U>& old_maxima, space_parameter OPKIT_SOFTMAX_TAIL) {                                  \
        OPKIT_REQUIRE(name, T, floats);                                                                                \
        opkit::kernel::flash_softmax(                                                                                  \
            {#name, site, space}, dst.view, src.view,                                                                  \
            {sums.view, maxima.view, factors.view, old_sums.view, old_maxima.view, own_maxima},                        \
            shape.matrix(src.GetShapeInfo(), tiling), {updates, config.mode == SoftmaxMode::SOFTMAX_NORMAL, fractal}); \
    }
OPKIT_SCRATCH_FORMS(OPKIT_FLASH, SoftmaxFlashV2, OPKIT_NO_OPTION, nullptr)
OPKIT_SCRATCH_FORMS(OPKIT_FLASH, SoftmaxFlashV2, OPKIT_FIRST_MAXIMA, &own.view)

template <class T, class U, bool fractal = false, uint8_t is_dense = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& results, const LocalTensor<U>& maxima, uint32_t from, T to,
                      const SoftMaxShapeInfo& shape, OPKIT_SITE) {
    OPKIT_REQUIRE(AdjustSoftMaxRes, T, floats);
    static_assert(!fractal, "opkit: AdjustSoftMaxRes on the NZ format is out of scope for the CPU runtime");
    return opkit::kernel::replace_rows({"AdjustSoftMaxRes", site}, results.view, maxima.view, is_dense, from, to,
                                       {shape.srcM, shape.srcK, shape.srcK});
}

constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1, DROPOUT_MODE_BYTE_ALIGN = 2, DROPOUT_MODE_BIT_ALIGN = 3,
                   DROPOUT_MODE_BIT_MISALIGN = 4;
struct DropOutShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

#define OPKIT_DROP_OUT(space_parameter, space, name)                                                           \
    template <class T, bool = false, uint32_t mode = 0>                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,          \
              space_parameter float kept, const DropOutShapeInfo& shape, OPKIT_SITE) {                         \
        const uint32_t columns = shape.srcLastAxis;                                                            \
        const bool by_bits = mode == 0 ? columns > shape.maskLastAxis : mode >= DROPOUT_MODE_BIT_ALIGN;        \
        const uint32_t mask_bits = mode == DROPOUT_MODE_BIT_ALIGN                                              \
                                       ? columns                                                               \
                                       : 8 * (mode == DROPOUT_MODE_BYTE_ALIGN ? columns : shape.maskLastAxis); \
        opkit::kernel::drop_out({#name, site, space}, dst.view, src.view, mask.view,                           \
                                {shape.firstAxis, columns, columns}, by_bits, mask_bits, T(1 / kept));         \
    }
OPKIT_SCRATCH_FORMS(OPKIT_DROP_OUT, DropOut)

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams {
    uint32_t m, n, calCount;
};

#define OPKIT_DEQUANTIZE_HEAD template <class T, class U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
#define OPKIT_DEQUANTIZE(space_parameter, space, name)                                                               \
    OPKIT_DEQUANTIZE_HEAD void name(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,                      \
                                    const LocalTensor<U>& scales, space_parameter DequantParams shape, OPKIT_SITE) { \
        opkit::kernel::dequantize({#name, site, space}, dst.view, src.view, &scales.view, 0,                         \
                                  {shape.m, shape.calCount, shape.n}, mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW); \
    }                                                                                                                \
    OPKIT_DEQUANTIZE_HEAD void name(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, U scale,             \
                                    space_parameter DequantParams shape, OPKIT_SITE) {                               \
        opkit::kernel::dequantize({#name, site, space}, dst.view, src.view, nullptr, scale,                          \
                                  {shape.m, shape.calCount, shape.n}, mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW); \
    }
OPKIT_SCRATCH_FORMS(OPKIT_DEQUANTIZE, AscendDequant)

struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

#define OPKIT_WIDEN_HEAD template <class From, class T, bool is_transposed>
#define OPKIT_WIDEN(space_parameter, space, name)                                                                      \
    OPKIT_WIDEN_HEAD void name(const LocalTensor<T>& dst, const LocalTensor<From>& src, const LocalTensor<T>& offsets, \
                               const LocalTensor<T>& scales, space_parameter uint32_t k,                               \
                               const AntiQuantShapeInfo& shape = {}, OPKIT_SITE) {                                     \
        const uint32_t given = is_transposed ? shape.scaleWidth : shape.scaleHeight;                                   \
        const ShapeInfo known = scales.GetShapeInfo();                                                                 \
        const uint32_t groups = given ? given : known.shapeDim == 2 ? known.shape[is_transposed] : 1;                  \
        opkit::kernel::widen_weights({#name, site, space}, dst.view, src.view, {&offsets.view, &scales.view}, k,       \
                                     is_transposed, groups);                                                           \
    }                                                                                                                  \
    OPKIT_WIDEN_HEAD void name(const LocalTensor<T>& dst, const LocalTensor<From>& src, T offset, T scale,             \
                               space_parameter uint32_t k, const AntiQuantShapeInfo& = {}, OPKIT_SITE) {               \
        opkit::kernel::widen_weights({#name, site, space}, dst.view, src.view, {nullptr, nullptr, offset, scale}, k,   \
                                     is_transposed, 1);                                                                \
    }
OPKIT_SCRATCH_FORMS(OPKIT_WIDEN, AscendAntiQuant)

#define OPKIT_QUANTIZE_CHANNELS(space_parameter, space, name)                                                          \
    template <class T, bool = false, const auto&...>                                                                   \
    void name(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, space_parameter const LocalTensor<T>& scales, \
              T offset, uint32_t channels, uint32_t count, OPKIT_SITE) {                                               \
        opkit::kernel::quantize_channels({#name, site, space}, dst.view, src.view, {nullptr, &scales.view, offset},    \
                                         channels, count);                                                             \
    }                                                                                                                  \
    template <class T, bool = false, const auto&...>                                                                   \
    void name(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, space_parameter const LocalTensor<T>& scales, \
              const LocalTensor<T>& offsets, uint32_t channels, uint32_t, uint32_t count, OPKIT_SITE) {                \
        opkit::kernel::quantize_channels({#name, site, space}, dst.view, src.view, {&offsets.view, &scales.view},      \
                                         channels, count);                                                             \
    }
OPKIT_SCRATCH_FORMS(OPKIT_QUANTIZE_CHANNELS, AscendQuant)

}  // namespace AscendC
