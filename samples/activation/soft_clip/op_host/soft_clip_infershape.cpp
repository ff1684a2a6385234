#include "op_host/sample_inference.h"

namespace ops {
IMPL_OP_INFERSHAPE(SoftClip).InferShape(Samples::ShapeOfFirstInput).InferDataType(Samples::DtypeOfFirstInput);
} // namespace ops
