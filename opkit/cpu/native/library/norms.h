// The library's normalisations, on units with vector registers.
#pragma once

#include "opkit/library/math.h"

namespace AscendC {

enum class ReducePattern : uint32_t { AR, RA, R, ARA, ARAR, ARARA, RAR, RARA };

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr NormalizeConfig GetNormalizeConfig(bool no_beta, bool no_gamma) {
    return {ReducePattern::AR, -1, no_beta, no_gamma};
}
inline constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA = GetNormalizeConfig(true, false),
                                             NLCFG_NOGAMMA = GetNormalizeConfig(false, true),
                                             NLCFG_NOOPT = GetNormalizeConfig(true, true);
struct NormalizePara {
    uint32_t aLength, rLength, rLengthWithPadding;
};

#define OPKIT_AFFINE \
    { config.isNoGamma ? nullptr : &gamma.view, config.isNoBeta ? nullptr : &beta.view, epsilon }
#define OPKIT_NORMALIZE(space_parameter, space, name)                                                              \
    template <class U, class T, bool = false, const NormalizeConfig& config = NLCFG_NORM>                          \
    void name(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,           \
              const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,          \
              const LocalTensor<U>& beta, space_parameter float epsilon, const NormalizePara& shape, OPKIT_SITE) { \
        OPKIT_REQUIRE(name, T, classify);                                                                          \
        opkit::kernel::normalize({#name, site, space}, dst.view, config.isOnlyOutput ? nullptr : &rstd.view,       \
                                 mean.view, variance.view, src.view, OPKIT_AFFINE,                                 \
                                 {shape.aLength, shape.rLength, shape.rLengthWithPadding});                        \
    }
OPKIT_SCRATCH_FORMS(OPKIT_NORMALIZE, Normalize)

struct LayerNormConfig {
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;
struct LayerNormPara {
    uint32_t aLength, rLength, rLengthWithPadding;
};

#define OPKIT_LAYER_NORM(space_parameter, space, name)                                                               \
    template <class U, class T, bool = false, const LayerNormConfig& config = LNCFG_NORM, class Tiling>              \
    void name(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& spread,           \
              const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,     \
              space_parameter const LayerNormPara& shape, const Tiling&, OPKIT_SITE) {                               \
        OPKIT_REQUIRE(name, T, classify);                                                                            \
        opkit::kernel::layer_norm({#name, site, space}, dst.view, mean.view, spread.view, config.isOutputRstd,       \
                                  src.view, OPKIT_AFFINE, {shape.aLength, shape.rLength, shape.rLengthWithPadding}); \
    }
OPKIT_SCRATCH_FORMS(OPKIT_LAYER_NORM, LayerNorm)

struct WelfordUpdateConfig {
    bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
struct WelfordUpdateParam {
    uint32_t rnLength, abLength, abComputeLength;
    float nRec;
};

#define OPKIT_WELFORD_STATES(U) \
    const LocalTensor<U>&mean, const LocalTensor<U>&variance, const LocalTensor<U>&means, const LocalTensor<U>&squares
#define OPKIT_WELFORD_VIEWS \
    { &mean.view, &variance.view, &means.view, &squares.view }
#define OPKIT_WELFORD_UPDATE(space_parameter, space, name)                                                        \
    template <class T, class U, bool = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>           \
    void name(OPKIT_WELFORD_STATES(U), const LocalTensor<T>& src, space_parameter const WelfordUpdateParam& step, \
              OPKIT_SITE) {                                                                                       \
        OPKIT_REQUIRE(name, T, classify);                                                                         \
        opkit::kernel::welford_update({#name, site, space}, OPKIT_WELFORD_VIEWS, src.view, step.abComputeLength,  \
                                      config.isInplace ? step.abLength : 0, step.nRec);                           \
    }
OPKIT_SCRATCH_FORMS(OPKIT_WELFORD_UPDATE, WelfordUpdate)

struct WelfordFinalizeConfig {
    bool isCorrection = false;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;
struct WelfordFinalizePara {
    uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
    float abRec, rRec, rRecWithCorrection;
};

#define OPKIT_WELFORD_FINALIZE(space_parameter, space, name)                                                      \
    template <bool = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>                         \
    void name(OPKIT_WELFORD_STATES(float), space_parameter const WelfordFinalizePara& seen, OPKIT_SITE) {         \
        const bool is_even = seen.tailCount == 0 || seen.tailCountLength == 0;                                    \
        opkit::kernel::welford_finalize(                                                                          \
            {#name, site, space}, OPKIT_WELFORD_VIEWS,                                                            \
            {nullptr, is_even ? seen.headCountLength : seen.abLength, seen.headCountLength,                       \
             is_even ? seen.rnLength : seen.headCount, seen.tailCount},                                           \
            is_even ? seen.abRec / seen.rnLength : seen.rRec,                                                     \
            config.isCorrection ? seen.rRecWithCorrection : seen.rRec);                                           \
    }                                                                                                             \
    template <bool = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>                         \
    void name(OPKIT_WELFORD_STATES(float), const LocalTensor<int32_t>& counts,                                    \
              space_parameter const WelfordFinalizePara& seen, OPKIT_SITE) {                                      \
        opkit::kernel::welford_finalize({#name, site, space}, OPKIT_WELFORD_VIEWS, {&counts.view, seen.abLength}, \
                                        seen.rRec, config.isCorrection ? seen.rRecWithCorrection : seen.rRec);    \
    }
OPKIT_SCRATCH_FORMS(OPKIT_WELFORD_FINALIZE, WelfordFinalize)

}  // namespace AscendC
