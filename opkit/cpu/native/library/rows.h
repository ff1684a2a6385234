// The functions of the Ascend C library that work on a matrix: reductions along an axis, softmax and broadcasting.
#pragma once

#include "opkit/library/math.h"

namespace AscendC {

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

#define OPKIT_REDUCE_AXIS(space_parameter, space, name, kind, set)                                               \
    template <class T, class Axes, bool reuses = false>                                                          \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, space_parameter const uint32_t shape[],      \
              bool padded, OPKIT_SITE) {                                                                         \
        using namespace opkit::kernel;                                                                           \
        OPKIT_REQUIRE(name, T, set);                                                                             \
        constexpr uint32_t block = 32 / sizeof(T);                                                               \
        const uint32_t pitch =                                                                                   \
            padded || !OPKIT_ARCH_UNPADDED_ROWS ? (shape[1] + block - 1) / block * block : shape[1];             \
        fold_axis({#name, site, space, reuses}, Fold::kind, std::is_same_v<Axes, Pattern::Reduce::AR>, dst.view, \
                  src.view, {shape[0], shape[1], pitch});                                                        \
    }
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_AXIS, ReduceSum, Sum, sum_axis)
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_AXIS, ReduceMean, Mean, f32)
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_AXIS, ReduceProd, Product, f32)
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_AXIS, ReduceMax, Max, extreme_axis)
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_AXIS, ReduceMin, Min, extreme_axis)
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_AXIS, ReduceAny, Any, reduce_truth)
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_AXIS, ReduceAll, All, reduce_truth)

struct SumParams {
    uint32_t outter = 1, inner, n;
};
struct MeanParams {
    uint32_t outter = 1, inner, n;
};

#define OPKIT_REDUCE_ROWS(space_parameter, space, name, Option, sum_bytes)                                     \
    template <class T, Option, auto...>                                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, space_parameter const name##Params& shape, \
              OPKIT_SITE) {                                                                                    \
        OPKIT_REQUIRE(name, T, floats);                                                                        \
        opkit::kernel::fold_rows({#name, site, space}, opkit::kernel::Fold::name, dst.view, src.view,          \
                                 {shape.outter, shape.n, shape.inner}, sum_bytes);                             \
    }
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_ROWS, Sum, int32_t = -1, sizeof(T))
OPKIT_SCRATCH_FORMS(OPKIT_REDUCE_ROWS, Mean, class Total = T, sizeof(Total))

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
struct CumSumInfo {
    uint32_t outter = 0, inner = 0;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

#define OPKIT_CUMSUM(space_parameter, space, name)                                                  \
    template <class T, const CumSumConfig& config = defaultCumSumConfig>                            \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src, \
              space_parameter const CumSumInfo& shape, OPKIT_SITE) {                                \
        OPKIT_REQUIRE(name, T, floats);                                                             \
        opkit::kernel::cumulative_sum({#name, site, space}, config.isLastAxis, dst.view,            \
                                      config.outputLastRow ? &last_row.view : nullptr, src.view,    \
                                      {shape.outter, shape.inner, shape.inner});                    \
    }
OPKIT_SCRATCH_FORMS(OPKIT_CUMSUM, CumSum)

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0, oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};

struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;

    // A caller that gives no shape has given it to the tensor, or to the tiling.
    template <class Tiling> opkit::kernel::Matrix matrix(const ShapeInfo& known, const Tiling& tiling) const {
        if (srcM != 0 && srcK != 0) return {srcM, oriSrcK, srcK};
        if (known.shapeDim == 0) return {tiling.srcM, tiling.srcK, tiling.srcK};
        uint32_t rows = 1;
        for (int axis = 0; axis + 1 < known.shapeDim; ++axis) rows *= known.shape[axis];
        return {rows, known.originalShape[known.originalShapeDim - 1], known.shape[known.shapeDim - 1]};
    }
};

struct ReduceLastND {
    uint32_t originalSrcM, originalSrcK, srcM, srcK, dstM, dstK;
};

#define OPKIT_SOFTMAX_TAIL const Tiling &tiling, const SoftMaxShapeInfo &shape = {}, OPKIT_SITE
#define OPKIT_IS_TILING class Tiling, class = decltype(Tiling::splitM)
#define OPKIT_SOFTMAX_WITH_SUMS(space_parameter, space, name, given)                                      \
    template <class T, bool = false, bool = false, bool fractal = false,                                  \
              const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, class U, OPKIT_IS_TILING>                \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& sums, const LocalTensor<U>& maxima,        \
              const LocalTensor<T>& src, space_parameter OPKIT_SOFTMAX_TAIL) {                            \
        OPKIT_REQUIRE(name, T, floats);                                                                   \
        static_assert(!fractal, "opkit: " #name " on the NZ format is out of scope for the CPU runtime"); \
        const uint32_t copies = config.mode == SoftmaxMode::SOFTMAX_NORMAL ? 32 / sizeof(U) : 1;          \
        opkit::kernel::softmax({#name, site, space}, dst.view, &sums.view, &maxima.view, src.view,        \
                               shape.matrix(src.GetShapeInfo(), tiling), copies, given);                  \
    }
OPKIT_SCRATCH_FORMS(OPKIT_SOFTMAX_WITH_SUMS, SoftMax, false)
OPKIT_SCRATCH_FORMS(OPKIT_SOFTMAX_WITH_SUMS, SimpleSoftMax, true)

#define OPKIT_SOFTMAX(space_parameter, space, name)                                                             \
    template <class T, bool = false, bool = false, const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG, OPKIT_IS_TILING> \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, space_parameter OPKIT_SOFTMAX_TAIL) {       \
        OPKIT_REQUIRE(name, T, floats);                                                                         \
        opkit::kernel::softmax({#name, site, space}, dst.view, nullptr, nullptr, src.view,                      \
                               shape.matrix(src.GetShapeInfo(), tiling), 0, false);                             \
    }
OPKIT_SCRATCH_FORMS(OPKIT_SOFTMAX, SoftMax)

#define OPKIT_SOFTMAX_GRADIENT(space_parameter, space, name, front_parameter, front)                      \
    template <class T, bool = false, bool fractal = false, OPKIT_IS_TILING>                               \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& gradient, const LocalTensor<T>& src,       \
              space_parameter const Tiling& tiling, front_parameter() const SoftMaxShapeInfo& shape = {}, \
              OPKIT_SITE) {                                                                               \
        OPKIT_REQUIRE(name, T, floats);                                                                   \
        static_assert(!fractal, "opkit: " #name " on the NZ format is out of scope for the CPU runtime"); \
        opkit::kernel::softmax_gradient({#name, site, space}, dst.view, gradient.view, src.view,          \
                                        shape.matrix(src.GetShapeInfo(), tiling), front);                 \
    }
#define OPKIT_FRONT_OPTION() bool front = false,
#define OPKIT_NO_OPTION()
OPKIT_SCRATCH_FORMS(OPKIT_SOFTMAX_GRADIENT, SoftmaxGrad, OPKIT_FRONT_OPTION, front)
OPKIT_SCRATCH_FORMS(OPKIT_SOFTMAX_GRADIENT, SoftmaxGradFront, OPKIT_NO_OPTION, true)

#define OPKIT_BROADCAST(space_parameter, space, name)                                                         \
    template <class T, int32_t rank, int32_t axis, bool = false>                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dst_shape,                \
              const uint32_t* src_shape, space_parameter OPKIT_SITE) {                                        \
        OPKIT_REQUIRE(name, T, broadcast);                                                                    \
        opkit::kernel::broadcast({#name, site, space}, dst.view, src.view, rank, axis, dst_shape, src_shape); \
    }
OPKIT_SCRATCH_FORMS(OPKIT_BROADCAST, Broadcast)
OPKIT_SCRATCH_FORMS(OPKIT_BROADCAST, BroadCast)

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

#define OPKIT_SELECT_BYTES(name, First, Second)                                                             \
    template <class T, class U, bool = true>                                                                \
    void name(const LocalTensor<T>& dst, const First& src0, const Second& src1, const LocalTensor<U>& mask, \
              const LocalTensor<uint8_t>& space, const SelectWithBytesMaskShapeInfo& shape, OPKIT_SITE) {   \
        using namespace opkit::kernel;                                                                      \
        OPKIT_REQUIRE(name, T, floats);                                                                     \
        select_by_bytes({#name, site, &space.view}, dst.view, source(src0), source(src1), mask.view,        \
                        {shape.firstAxis, shape.srcLastAxis, shape.srcLastAxis}, shape.maskLastAxis);       \
    }
OPKIT_SELECT_BYTES(Select, LocalTensor<T>, T)
OPKIT_SELECT_BYTES(Select, T, LocalTensor<T>)
OPKIT_SELECT_BYTES(SelectWithBytesMask, LocalTensor<T>, T)
OPKIT_SELECT_BYTES(SelectWithBytesMask, T, LocalTensor<T>)

struct UnPadParams {
    uint16_t leftPad = 0, rightPad = 0;

    UnPadParams() = default;
    constexpr UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}
};

#define OPKIT_UNPAD(space_parameter, space, name)                                                         \
    template <class T, class Tiling, class = decltype(Tiling::srcWidth)>                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& pad,               \
              space_parameter const Tiling& tiling, OPKIT_SITE) {                                         \
        OPKIT_REQUIRE(name, T, move);                                                                     \
        opkit::kernel::compact_rows({#name, site, space}, dst.view, src.view,                             \
                                    {tiling.srcHeight, tiling.srcWidth - pad.rightPad, tiling.srcWidth}); \
    }
OPKIT_SCRATCH_FORMS(OPKIT_UNPAD, UnPad)

#define OPKIT_QUANTIZE(space_parameter, space, name)                                                                \
    template <class T, bool = false, const auto&...>                                                                \
    void name(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, space_parameter float scale, float offset, \
              int64_t count = -1, OPKIT_SITE) {                                                                     \
        OPKIT_REQUIRE(name, T, floats);                                                                             \
        opkit::kernel::quantize({#name, site, space}, dst.view, src.view, scale, offset,                            \
                                count < 0 ? src.GetSize() : count);                                                 \
    }
OPKIT_SCRATCH_FORMS(OPKIT_QUANTIZE, AscendQuant)

}  // namespace AscendC
