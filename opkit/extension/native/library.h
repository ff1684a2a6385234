// Defines the operators of an extension, each with its kernels for the NPU, for fake tensors and for autograd.
#pragma once

#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>
#include <torch/library.h>

#include "opkit/extension/aclnn_kernel.h"
#include "opkit/extension/launcher_kernel.h"

namespace opkit::extension {

class MetaKernel final : public c10::OperatorKernel {
public:
    // A launcher has no binding, and no results.
    MetaKernel(const Contents& contents, const Binding* binding) : binding_(binding), dtypes_(contents) {}

    void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet, torch::jit::Stack* stack) {
        const size_t count = op.schema().arguments().size();
        Symbols symbols;
        inference::Arguments arguments;
        if (binding_ != nullptr) {
            constexpr int nd = 2;
            Outputs(*binding_, dtypes_).infer(stack->data() + stack->size() - count, symbols, arguments, [](auto&) {
                return nd;
            });
        }
        torch::jit::drop(stack, count);
        for (size_t index = 0; index < arguments.size(); ++index) {
            const Slot& slot = binding_->slots[index];
            if (slot.place >= 0) continue;
            std::vector<at::Tensor> tensors;
            for (const inference::TensorFacts& facts : arguments[index].tensors) {
                std::vector<c10::SymInt> sizes;
                for (size_t axis = 0; axis < facts.rank; ++axis) sizes.push_back(symbols.size_of(facts.dims[axis]));
                tensors.push_back(at::empty_symint(sizes, at::device(at::kMeta).dtype(dtypes_.type_of(facts.dtype))));
            }
            slot.form == Form::tensors ? stack->emplace_back(tensors)
                                       : stack->emplace_back(tensors.empty() ? at::Tensor() : tensors[0]);
        }
    }

private:
    const Binding* binding_;
    const Dtypes dtypes_;
};

// Most calls need no gradient. The others go to the kernel for Autograd, which the user may have replaced.
inline void skip_autograd_if_unused(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
    const bool records = c10::GradMode::is_enabled();
    bool is_used = false;
    for (const c10::IValue& value : torch::jit::last(*stack, op.schema().arguments().size())) {
        each_tensor(value, [&](const at::Tensor& tensor) {
            if (tensor.unsafeGetTensorImpl()->autograd_meta() == nullptr) return;
            is_used = is_used || (records && tensor.requires_grad()) || tensor._fw_grad(0).defined();
        });
    }
    if (is_used) return op.callBoxedForDispatchKey(c10::DispatchKey::Autograd, *stack);
    op.redispatchBoxed(keys & c10::after_autograd_keyset, stack);
}

template <typename Kernel>
void define(torch::Library& library, const char* name, const char* schema, std::unique_ptr<Kernel> on_npu,
            std::unique_ptr<MetaKernel> on_meta)
{
    using Key = c10::DispatchKey;
    library.def((std::string(name) + schema).c_str(), {at::Tag::pt2_compliant_tag});
    library.impl(name, torch::dispatch(Key::PrivateUse1, torch::CppFunction::makeFromBoxedFunctor(std::move(on_npu))));
    library.impl(name, torch::dispatch(Key::Meta, torch::CppFunction::makeFromBoxedFunctor(std::move(on_meta))));
    // By default, a backward pass would only warn, and go on without these gradients.
    library.impl(name, torch::dispatch(Key::Autograd, torch::autograd::autogradNotImplementedFallback()));
    library.impl(name, torch::dispatch(Key::AutogradPrivateUse1,
                                       torch::CppFunction::makeFromBoxedFunction<skip_autograd_if_unused>()));
}

inline void define(torch::Library& library, const Contents& contents)
{
    for (const Binding& binding : contents.bindings) {
        define(library, binding.name, binding.schema, std::make_unique<AclnnKernel>(contents, binding),
               std::make_unique<MetaKernel>(contents, &binding));
    }
    for (const Launcher& launcher : contents.launchers) {
        define(library, launcher.name, launcher.schema, std::make_unique<LauncherKernel>(launcher),
               std::make_unique<MetaKernel>(contents, nullptr));
    }
}

}  // namespace opkit::extension
