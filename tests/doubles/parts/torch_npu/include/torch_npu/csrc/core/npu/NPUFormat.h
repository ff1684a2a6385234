#pragma once
#include <ATen/core/Tensor.h>

namespace at_npu::native {
int64_t get_npu_format(const at::Tensor&);
std::vector<int64_t> get_npu_storage_sizes(const at::Tensor&);
at::Tensor empty_with_format(c10::IntArrayRef, const c10::TensorOptions&, int64_t format, bool keep_format = false);
}
