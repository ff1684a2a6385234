#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(AnswersTilingData)
TILING_DATA_FIELD_DEF(int64_t, count);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Answers, AnswersTilingData)
}  // namespace optiling
