// The enumerations and option structs of the Reg API.
#pragma once

#include "opkit/language/algorithms.h"
#include "opkit/language/parameters.h"

namespace AscendC {

enum class SpecialPurposeReg { AR };

namespace Reg {

struct DefaultType {};
struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = 1 };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class HighLowPart { LOWEST, HIGHEST };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class PairReduce { SUM };
using AscendC::ReduceType;

// clang-format off
enum class LoadDist {
    DIST_NORM, DIST_BLK, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
    DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8, DIST_E2B_B16, DIST_E2B_B32,
    DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32,
};
enum class StoreDist {
    DIST_NORM, DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32,
    DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32,
    DIST_INTLV_B8, DIST_INTLV_B16, DIST_INTLV_B32,
};
// clang-format on

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait;

#define OPKIT_SPECIFIC_MODE(name, precision)            \
    struct name##SpecificMode {                         \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING; \
        precision;                                      \
        name##Algo algo{};                              \
    };
OPKIT_SPECIFIC_MODE(Exp, )
OPKIT_SPECIFIC_MODE(Ln, )
OPKIT_SPECIFIC_MODE(Log, )
OPKIT_SPECIFIC_MODE(Log2, )
OPKIT_SPECIFIC_MODE(Log10, )
OPKIT_SPECIFIC_MODE(Div, bool precisionMode = false)
OPKIT_SPECIFIC_MODE(Sqrt, bool precisionMode = false)
#undef OPKIT_SPECIFIC_MODE

}  // namespace Reg

// CANN's headers declare these for themselves, and operators use them.
#define OPKIT_CAST_TRAIT(name, saturation, rounding)                                              \
    inline constexpr Reg::CastTrait layoutZ##name{Reg::RegLayout::ZERO, Reg::SatMode::saturation, \
                                                  Reg::MaskMergeMode::ZEROING, RoundMode::rounding};
OPKIT_CAST_TRAIT(MrgZ, UNKNOWN, UNKNOWN)
OPKIT_CAST_TRAIT(MrgZRndR, UNKNOWN, CAST_RINT)
OPKIT_CAST_TRAIT(MrgZRndA, UNKNOWN, CAST_ROUND)
OPKIT_CAST_TRAIT(MrgZRndC, UNKNOWN, CAST_CEIL)
OPKIT_CAST_TRAIT(MrgZRndF, UNKNOWN, CAST_FLOOR)
OPKIT_CAST_TRAIT(MrgZRndZ, UNKNOWN, CAST_TRUNC)
OPKIT_CAST_TRAIT(SatSMrgZ, SAT, UNKNOWN)
OPKIT_CAST_TRAIT(SatSMrgZRndR, SAT, CAST_RINT)
OPKIT_CAST_TRAIT(SatSMrgZRndA, SAT, CAST_ROUND)
OPKIT_CAST_TRAIT(SatSMrgZRndH, SAT, CAST_HYBRID)
#undef OPKIT_CAST_TRAIT

}  // namespace AscendC
