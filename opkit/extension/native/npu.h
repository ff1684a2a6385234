// All that is asked of torch_npu.
#pragma once

#include <ATen/ops/empty_ops.h>
#include <c10/core/DeviceGuard.h>

#include "torch_npu/csrc/core/npu/NPUCachingAllocator.h"
#include "torch_npu/csrc/core/npu/NPUFormat.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

namespace opkit::extension::npu {

using at_npu::native::empty_with_format;
using at_npu::native::get_npu_format;
using at_npu::native::get_npu_storage_sizes;

inline c10::DataPtr allocate(size_t bytes) { return c10_npu::NPUCachingAllocator::get()->allocate(bytes); }

// A kernel is already below all that the dispatcher would do before it comes to torch_npu.
inline at::Tensor empty(c10::IntArrayRef sizes, const c10::TensorOptions& options) {
    return at::_ops::empty_memory_format::redispatch(
        c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), c10::fromIntArrayRefUnchecked(sizes),
        options.dtype().toScalarType(), at::kStrided, options.device(), false, std::nullopt);
}

// Without the argument, torch_npu would first wait for its queue.
inline void* stream_of(c10::Device device) { return c10_npu::getCurrentNPUStream(device.index()).stream(false); }

inline void enqueue(const std::string& name, std::function<int()> task) {
    at_npu::native::OpCommand::RunOpApi(name, std::move(task));
}

// Checks that a call's tensors are all on one NPU, and makes that the current one.
class DeviceOfCall {
public:
    void add(const at::Tensor& tensor, const char* name) {
        TORCH_CHECK_VALUE(tensor.is_privateuseone() && tensor.device() == device_.value_or(tensor.device()), name,
                          " is on ", tensor.device(), ", and all tensors must be on one NPU");
        if (!device_) guard_.reset_device(device_.emplace(tensor.device()));
    }

    c10::Device get() const { return device_.value(); }

private:
    std::optional<c10::Device> device_;
    c10::OptionalDeviceGuard guard_;
};

// Autograd must know of a write.
inline void mark_written(const at::Tensor& tensor) {
    if (!tensor.is_inference()) tensor.unsafeGetTensorImpl()->bump_version();
}

}  // namespace opkit::extension::npu
