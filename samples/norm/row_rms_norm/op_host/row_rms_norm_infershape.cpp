#include "op_host/sample_inference.h"

namespace ops {
IMPL_OP_INFERSHAPE(RowRmsNorm).InferShape(Samples::ShapeOfFirstInput).InferDataType(Samples::DtypeOfFirstInput);
} // namespace ops
