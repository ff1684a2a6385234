// Options that choose among the device's approximations of a library function. They change only its scratch space here.
#pragma once

namespace AscendC {

enum class SinAlgo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
enum class CosAlgo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
enum class TanhAlgo { INTRINSIC, SUBSECTION_COMPENSATION };
enum class PowerAlgo { INTRINSIC, DOUBLE_FLOAT_TECH };
struct SinConfig {
    SinAlgo algo{};
};
struct CosConfig {
    CosAlgo algo{};
};
struct ErfConfig {
    ErfAlgo algo{};
};
struct TanhConfig {
    TanhAlgo algo{};
};
struct PowerConfig {
    PowerAlgo algo{};
};

}  // namespace AscendC
