#include "op_host/sample_inference.h"

namespace ops {
IMPL_OP_INFERSHAPE(ScaledSwish).InferShape(Samples::ShapeOfFirstInput).InferDataType(Samples::DtypeOfFirstInput);
} // namespace ops
