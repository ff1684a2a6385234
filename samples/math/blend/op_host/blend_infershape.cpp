#include "op_host/sample_inference.h"

namespace ops {
IMPL_OP_INFERSHAPE(Blend).InferShape(Samples::ShapeOfFirstInput).InferDataType(Samples::DtypeOfFirstInput);
} // namespace ops
