// The options that choose a function's algorithm. Here they decide only whether subnormal numbers are kept.
#pragma once

#include <cstdint>
#include <type_traits>

namespace AscendC {

#define OPKIT_ALGORITHMS(name, ...)     \
    enum class name##Algo{__VA_ARGS__}; \
    struct name##Config {               \
        name##Algo algo{};              \
    };
OPKIT_ALGORITHMS(Exp, INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Ln, INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Log, INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Log2, INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Log10, INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Reciprocal, INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Div, INTRINSIC, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE,
                 PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Sqrt, INTRINSIC, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
                 PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Rsqrt, INTRINSIC, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
                 PRECISION_1ULP_FTZ_FALSE)
OPKIT_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
#undef OPKIT_ALGORITHMS

enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
struct FmodConfig {
    FmodAlgo algo{};
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};

}  // namespace AscendC

namespace opkit::kernel {

template <class Algorithm> constexpr bool keeps_subnormals(Algorithm algorithm) {
    using namespace AscendC;
    if constexpr (std::is_same_v<Algorithm, DivAlgo> || std::is_same_v<Algorithm, SqrtAlgo> ||
                  std::is_same_v<Algorithm, RsqrtAlgo>) {
        if (algorithm == Algorithm::PRECISION_0ULP_FTZ_FALSE) return true;
    }
    return algorithm == Algorithm::PRECISION_1ULP_FTZ_FALSE;
}

}  // namespace opkit::kernel
