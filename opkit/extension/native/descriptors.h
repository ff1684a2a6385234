// CANN's descriptions of one call's arguments. The loader reads some of them only at the launch.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/SmallVector.h>

#include "opkit/extension/libraries.h"

namespace opkit::extension {

struct Cann {
    using Destroy = int(const void*);
    template <typename Item> using Create = void*(const Item*, uint64_t);
#define OPKIT_CANN(name, ...) \
    std::add_pointer_t<__VA_ARGS__> name = cann_function<__VA_ARGS__>("libnnopbase.so", #name);
    OPKIT_CANN(aclCreateTensor, void*(const int64_t*, uint64_t, int, const int64_t*, int64_t, int, const int64_t*,
                                      uint64_t, const void*))
    OPKIT_CANN(aclCreateScalar, void*(const void*, int))
    OPKIT_CANN(aclCreateTensorList, Create<const void*>)
    OPKIT_CANN(aclCreateScalarList, Create<const void*>)
    OPKIT_CANN(aclCreateIntArray, Create<void>)
    OPKIT_CANN(aclCreateFloatArray, Create<void>)
    OPKIT_CANN(aclCreateBoolArray, Create<void>)
    OPKIT_CANN(aclDestroyTensor, Destroy)
    OPKIT_CANN(aclDestroyScalar, Destroy)
    OPKIT_CANN(aclDestroyTensorList, Destroy)
    OPKIT_CANN(aclDestroyScalarList, Destroy)
    OPKIT_CANN(aclDestroyIntArray, Destroy)
    OPKIT_CANN(aclDestroyFloatArray, Destroy)
    OPKIT_CANN(aclDestroyBoolArray, Destroy)
    OPKIT_CANN(aclDestroyAclOpExecutor, Destroy)
#undef OPKIT_CANN
    const char* (*aclGetRecentErrMsg)() = cann_function<const char*()>("libascendcl.so", "aclGetRecentErrMsg");

    static const Cann& functions() {
        static const Cann found;
        return found;
    }

    std::string recent_error() const {
        const char* message = aclGetRecentErrMsg();
        return message == nullptr ? "" : message;
    }
};

class Descriptors {
public:
    Descriptors() = default;
    Descriptors(const Descriptors&) = delete;
    ~Descriptors() {
        for (const auto& [handle, destroy] : owned_) destroy(handle);
    }

    const void* tensor(const at::Tensor& tensor, int dtype, int format, c10::IntArrayRef storage) {
        const void* handle = cann_.aclCreateTensor(tensor.sizes().data(), tensor.dim(), dtype, tensor.strides().data(),
                                                   tensor.storage_offset(), format, storage.data(), storage.size(),
                                                   tensor.storage().data());
        return keep(handle, cann_.aclDestroyTensor);
    }

    const void* scalar(const void* value, int dtype) {
        return keep(cann_.aclCreateScalar(value, dtype), cann_.aclDestroyScalar);
    }

    // Of the last `count` tensors or scalars, which it then owns.
    const void* list(Form form, size_t count) {
        c10::SmallVector<const void*, 16> items;
        for (size_t index = owned_.size() - count; index < owned_.size(); ++index) items.push_back(owned_[index].first);
        const bool has_tensors = form == Form::tensors;
        const void* handle = (has_tensors ? cann_.aclCreateTensorList : cann_.aclCreateScalarList)(items.data(), count);
        if (handle != nullptr) owned_.resize(owned_.size() - count);
        return keep(handle, has_tensors ? cann_.aclDestroyTensorList : cann_.aclDestroyScalarList);
    }

    const void* array(Form form, const void* items, size_t count) {
        if (form == Form::integers) return keep(cann_.aclCreateIntArray(items, count), cann_.aclDestroyIntArray);
        if (form == Form::reals) return keep(cann_.aclCreateFloatArray(items, count), cann_.aclDestroyFloatArray);
        return keep(cann_.aclCreateBoolArray(items, count), cann_.aclDestroyBoolArray);
    }

private:
    const void* keep(const void* handle, Cann::Destroy* destroy) {
        TORCH_CHECK(handle != nullptr, "CANN cannot describe an argument. ", cann_.recent_error());
        return owned_.emplace_back(handle, destroy).first;
    }

    const Cann& cann_ = Cann::functions();
    c10::SmallVector<std::pair<const void*, Cann::Destroy*>, 16> owned_;
};

}  // namespace opkit::extension
