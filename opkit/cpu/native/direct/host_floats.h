// The 16-bit floats of opdev/, in which launchers prepare their data.
#pragma once

namespace op {
using fp16_t = half;
using bfloat16 = bfloat16_t;
}  // namespace op
