#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(float, weight);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)

// Each field needs padding before it.
BEGIN_TILING_DATA_DEF(GatherSumTilingData)
TILING_DATA_FIELD_DEF(uint8_t, count);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(uint16_t, length);
TILING_DATA_FIELD_DEF_ARR(int64_t, 6, echo);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(GatherSum, GatherSumTilingData)
}  // namespace optiling
