// The kernel for the NPU of a launcher that `opkit compile` built.
#pragma once

#include <ATen/core/boxing/OperatorKernel.h>

#include <cstring>

#include "opkit/extension/libraries.h"
#include "opkit/extension/npu.h"

namespace opkit::extension {

class LauncherKernel final : public c10::OperatorKernel {
public:
    explicit LauncherKernel(const Launcher& launcher) : launcher_(launcher) {}

    void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet, torch::jit::Stack* stack) {
        if (call_.load() == nullptr) call_ = find();
        const size_t count = op.schema().arguments().size();
        const c10::IValue* value = stack->data() + stack->size() - count;
        npu::DeviceOfCall device;
        std::vector<uint64_t> words;
        for (const Launcher::Parameter& parameter : launcher_.parameters) {
            if (is_stream(parameter)) {
                words.push_back(0);
            } else if (parameter.passing == '=') {
                words.push_back(number(parameter, (value++)->toScalar()));
            } else {
                const at::Tensor& tensor = (value++)->toTensor();
                if (tensor.defined()) device.add(tensor, parameter.name);
                words.push_back(tensor.defined() ? address(parameter, tensor) : 0);
            }
        }
        for (size_t index = 0; index < words.size(); ++index) {
            if (is_stream(launcher_.parameters[index])) words[index] = word(npu::stream_of(device.get()));
        }
        npu::enqueue(launcher_.function, [call = call_.load(), words = std::move(words)]() mutable {
            c10::SmallVector<void*, 32> places;
            for (uint64_t& item : words) places.push_back(&item);
            call(places.data(), nullptr);
            return 0;
        });
        torch::jit::drop(stack, count);
    }

private:
    using Call = void(void** arguments, void* result);

    static bool is_stream(const Launcher::Parameter& parameter) { return parameter.name[0] == '@'; }

    template <typename T> static uint64_t word(T value) {
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof value);
        return bits;
    }

    static uint64_t number(const Launcher::Parameter& parameter, const at::Scalar& value) {
        if (parameter.kind == 'g') return word(value.toBFloat16());
        if (parameter.kind == 'f')
            return parameter.size == 2   ? word(value.toHalf())
                   : parameter.size == 4 ? word(value.toFloat())
                                         : word(value.toDouble());
        const int64_t integer = value.toLong(), bits = 8 * parameter.size - (parameter.kind == 'i');
        const int64_t rest = integer >> std::min<int64_t>(bits, 63);
        TORCH_CHECK_VALUE(rest == 0 || (rest == -1 && parameter.kind == 'i'), parameter.name, " is out of range");
        return integer;
    }

    static uint64_t address(const Launcher::Parameter& parameter, const at::Tensor& tensor) {
        const at::ScalarType type = tensor.scalar_type();
        const char kind = type == at::kBool          ? 'b'
                          : type == at::kBFloat16    ? 'g'
                          : at::isFloatingType(type) ? 'f'
                          : at::isSignedType(type)   ? 'i'
                                                     : 'u';
        // GM_ADDR is a pointer to uint8_t.
        const bool takes_any = parameter.size == 0 || (parameter.kind == 'u' && parameter.size == 1);
        TORCH_CHECK_TYPE(
            takes_any || (parameter.size == tensor.itemsize() && (parameter.kind == kind || parameter.kind == 'o')),
            parameter.name, " points to another type than ", type);
        TORCH_CHECK_VALUE(tensor.is_contiguous(), parameter.name, " must be contiguous");
        if (parameter.passing == '*') npu::mark_written(tensor);
        return word(tensor.const_data_ptr());
    }

    // The record is that of opkit::direct::describe.
    Call* find() const {
        void* library = kernel_library(launcher_.library);
        const auto symbol = [&](const char* prefix) {
            return dlsym(library, (std::string(prefix) + launcher_.function).c_str());
        };
        const auto describe = reinterpret_cast<const unsigned char* (*)()>(symbol("opkit_describe_"));
        constexpr size_t count_at = 16, types_at = 28, type_bytes = 8;
        bool agrees = describe != nullptr && describe()[count_at] == launcher_.parameters.size() + 1;
        for (size_t index = 0; agrees && index < launcher_.parameters.size(); ++index) {
            const Launcher::Parameter& expected = launcher_.parameters[index];
            const unsigned char* type = describe() + types_at + index * type_bytes;
            agrees =
                type[0] == expected.passing && type[1] == expected.kind && memcmp(type + 4, &expected.size, 4) == 0;
        }
        TORCH_CHECK(agrees, launcher_.library, " does not have the ", launcher_.function, " that ", launcher_.name,
                    " was bound to. Run `opkit bind` again.");
        return reinterpret_cast<Call*>(symbol("opkit_call_"));
    }

    const Launcher& launcher_;
    std::atomic<Call*> call_ = nullptr;
};

}  // namespace opkit::extension
