// An operator's kernel for the NPU: its two aclnn functions, the second one in torch_npu's queue.
#pragma once

#include <ATen/core/boxing/OperatorKernel.h>

#include <bitset>
#include <mutex>

#include "opkit/extension/descriptors.h"
#include "opkit/extension/npu.h"
#include "opkit/extension/recent_calls.h"

namespace opkit::extension {

class AclnnKernel final : public c10::OperatorKernel {
public:
    AclnnKernel(const Contents& contents, const Binding& binding)
        : binding_(binding),
          dtypes_(contents),
          outputs_(binding, dtypes_),
          name_(binding.function),
          parameter_of_(binding.slots.size(), -1) {
        for (int format : contents.plain_formats) plain_formats_.set(format);
        for (size_t parameter = 0; parameter < binding.order.size(); ++parameter)
            parameter_of_[binding.order[parameter]] = parameter;
    }
    ~AclnnKernel() override { delete recent_.load(); }

    // Flattened, since calls between the small steps would take a third of the time that is spent here.
    [[gnu::flatten]] void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet, torch::jit::Stack* stack) {
        if (!is_found_.load(std::memory_order_acquire)) find();
        const size_t count = op.schema().arguments().size();
        Call call(*this, stack->data() + stack->size() - count);
        call.launch();
        torch::jit::drop(stack, count);
        for (c10::IValue& result : call.results) stack->push_back(std::move(result));
    }

private:
    enum { nchw = 0, nd = 2, ncdhw = 30, ncl = 47 };
    enum { float32 = 0, int64 = 9, float64 = 11, boolean = 12 };
    // The loader of a generated function crashes on a list that is longer, or empty.
    static constexpr size_t longest_list = 256;

    struct Launch {
        Descriptors descriptors;
        void* executor = nullptr;
        void* workspace = nullptr;
        uint64_t bytes = 0;
        void* stream = nullptr;
        const AclnnKernel* kernel = nullptr;

        int run() {
            const int status = kernel->functions_.second(workspace, bytes, std::exchange(executor, nullptr), stream);
            TORCH_CHECK(status == 0, kernel->name_, " failed with ", status, ". ", Cann::functions().recent_error());
            return status;
        }

        // Not the default one, with which all its memory would first be set to zero.
        Launch() {}
        ~Launch() {
            if (executor != nullptr) Cann::functions().aclDestroyAclOpExecutor(executor);
        }
    };

    class Call {
    public:
        c10::SmallVector<c10::IValue, 4> results;

        Call(AclnnKernel& kernel, const c10::IValue* values)
            : kernel_(kernel), binding_(kernel.binding_), values_(values), recent_(kernel.recent_) {}

        void launch() {
            const RecentCalls::Entry& inferred = infer();
            row_ = inferred.row;
            c10::SmallVector<Value, 32> parameters(binding_.order.size());
            kernel_.outputs_.refusing([&] {
                for (size_t index = 0; index < binding_.slots.size(); ++index) {
                    const int parameter = kernel_.parameter_of_[index];
                    if (parameter >= 0) parameters[parameter] = describe(index, inferred.arguments[index]);
                }
            });
            submit(parameters.data());
            for (const auto& [tensor, dense] : written_) {
                if (!tensor->is_same(dense)) tensor->copy_(dense);
                npu::mark_written(*tensor);
            }
        }

    private:
        const RecentCalls::Entry& infer() {
            recent_->start_key();
            for (const Slot& slot : binding_.slots) {
                if (slot.place < 0) continue;
                if (holds_tensors(slot)) {
                    each_tensor(values_[slot.place], [&](const at::Tensor& tensor) {
                        device_.add(tensor, slot.name);
                        recent_->add(tensor, kernel_.format_of(tensor));
                    });
                } else {
                    recent_->add(values_[slot.place]);
                }
                recent_->end_argument();
            }
            return recent_->find([&](inference::Arguments& arguments) {
                Symbols none;
                return kernel_.outputs_.infer(values_, none, arguments,
                                              [&](auto& tensor) { return kernel_.format_of(tensor); });
            });
        }

        void submit(const Value* parameters) {
            // After a failure here the executor is set, and destroying it corrupts the loader's cache.
            void* executor = nullptr;
            const int status = binding_.prepare(kernel_.functions_.first, parameters, &launch_->bytes, &executor);
            TORCH_CHECK(status == 0, kernel_.name_, "GetWorkspaceSize failed with ", status, ". ",
                        Cann::functions().recent_error());
            launch_->executor = executor;
            // torch_npu's allocator hands freed memory only to later work of the same stream.
            const c10::DataPtr workspace = launch_->bytes == 0 ? c10::DataPtr() : npu::allocate(launch_->bytes);
            launch_->workspace = workspace.get();
            launch_->stream = npu::stream_of(device_.get());
            launch_->kernel = &kernel_;
            // The queue runs a task once. A bare pointer lets it hold the task without allocating.
            npu::enqueue(kernel_.name_,
                         [launch = launch_.release()] { return std::unique_ptr<Launch>(launch)->run(); });
        }

        const inference::Port* port_of(size_t index) const {
            const inference::Definition& definition = *binding_.definition;
            const size_t first_output = definition.inputs.size() + definition.attributes.size();
            if (index >= first_output) return &definition.outputs[index - first_output];
            return index < definition.inputs.size() ? &definition.inputs[index] : nullptr;
        }

        Value describe(size_t index, const inference::Argument& argument) {
            const Slot& slot = binding_.slots[index];
            Value value = {nullptr};
            switch (slot.form) {
                case Form::tensor:
                case Form::tensors: value.pointer = tensors(slot, *port_of(index), argument); break;
                case Form::scalar:
                case Form::scalars: value.pointer = scalars(slot, *port_of(index), argument); break;
                case Form::text:
                    value.pointer = values_[slot.place].isNone() && !slot.fallback ? nullptr : argument.text.c_str();
                    break;
                case Form::real: value.real = argument.reals.empty() ? argument.integers[0] : argument.reals[0]; break;
                case Form::integer:
                case Form::boolean:
                case Form::dtype:
                    value.integer = argument.integers[0];
                    TORCH_CHECK_VALUE(slot.least <= value.integer && value.integer <= slot.most, slot.name,
                                      " is out of range");
                    break;
                default: value.pointer = array(slot, argument);
            }
            return value;
        }

        const void* tensors(const Slot& slot, const inference::Port& port, const inference::Argument& argument) {
            const size_t count = argument.tensors.size();
            const bool is_list = slot.form == Form::tensors;
            TORCH_CHECK_VALUE(!binding_.is_generated || !is_list || (count > 0 && count <= longest_list), slot.name,
                              " has ", count, " tensors, and CANN takes 1 to ", longest_list);
            const void* last = nullptr;
            const inference::TensorFacts* facts = argument.tensors.data();
            if (slot.place >= 0) {
                each_tensor(values_[slot.place],
                            [&](const at::Tensor& tensor) { last = passed(slot, port, tensor, *facts++); });
            } else if (is_list) {
                c10::List<at::Tensor> list;
                for (; facts != argument.tensors.data() + count; ++facts) list.push_back(result(port, *facts, last));
                results.emplace_back(std::move(list));
            } else {
                results.emplace_back(count == 0 ? at::Tensor() : result(port, *facts, last));
            }
            return is_list && count > 0 ? launch_->descriptors.list(Form::tensors, count) : last;
        }

        const void* passed(const Slot& slot, const inference::Port& port, const at::Tensor& tensor,
                           const inference::TensorFacts& facts) {
            if (slot.takes_strides || tensor.is_contiguous()) {
                if (slot.is_written) written_.emplace_back(&tensor, tensor);
                return descriptor(tensor, port, facts.dtype, facts.format);
            }
            // An optional tensor that is changed in place comes here twice.
            const auto is_copy = [&](const auto& pair) { return pair.first == &tensor; };
            const auto known = std::find_if(written_.begin(), written_.end(), is_copy);
            const at::Tensor& dense =
                copies_.emplace_back(known == written_.end() ? tensor.contiguous() : known->second);
            if (slot.is_written && known == written_.end()) written_.emplace_back(&tensor, dense);
            return descriptor(dense, port, facts.dtype, kernel_.format_of(dense));
        }

        at::Tensor result(const inference::Port& port, const inference::TensorFacts& facts, const void*& handle) {
            int64_t sizes[inference::most_dimensions];
            std::copy_n(facts.dims, facts.rank, sizes);
            const auto options = at::device(device_.get()).dtype(kernel_.dtypes_.type_of(facts.dtype));
            const bool is_plain = kernel_.is_plain(facts.format);
            at::Tensor tensor = is_plain ? npu::empty({sizes, facts.rank}, options)
                                         : npu::empty_with_format({sizes, facts.rank}, options, facts.format, true);
            handle = descriptor(tensor, port, facts.dtype, is_plain ? nd : facts.format);
            return tensor;
        }

        const void* descriptor(const at::Tensor& tensor, const inference::Port& port, int dtype, int format) {
            if (format != nd)
                return launch_->descriptors.tensor(tensor, dtype, format, npu::get_npu_storage_sizes(tensor));
            // A generated function wants its definition's format. Hand-written ones are used to torch_npu's.
            if (!binding_.is_generated) {
                format = tensor.dim() == 3 ? ncl : tensor.dim() == 4 ? nchw : tensor.dim() == 5 ? ncdhw : nd;
            } else if (kernel_.is_plain(port.formats[row_])) {
                format = port.formats[row_];
            }
            return launch_->descriptors.tensor(tensor, dtype, format,
                                               static_cast<int64_t>(tensor.storage().nbytes() / tensor.itemsize()));
        }

        const void* scalars(const Slot& slot, const inference::Port& port, const inference::Argument& numbers) {
            const size_t count = numbers.integers.size() + numbers.reals.size();
            if (count == 0) return nullptr;
            const int own = numbers.number_kind == 'f' ? float64 : numbers.number_kind == 'b' ? boolean : int64;
            const int dtype = binding_.is_generated ? port.dtypes[row_] : own;
            const std::string bytes = inference::bytes_as(dtype, numbers);
            const void* last = nullptr;
            for (size_t at = 0; at < bytes.size(); at += bytes.size() / count)
                last = launch_->descriptors.scalar(&bytes[at], dtype);
            return slot.form == Form::scalars ? launch_->descriptors.list(Form::scalars, count) : last;
        }

        const void* array(const Slot& slot, const inference::Argument& numbers) {
            const size_t count = numbers.integers.size() + numbers.reals.size();
            // The loader refuses an empty array, and takes the default for null.
            const bool is_default = binding_.is_generated && count == 0 && slot.fallback &&
                                    slot.fallback->integers.empty() && slot.fallback->reals.empty();
            if (numbers.number_kind == 0 || is_default) return nullptr;
            if (slot.form == Form::integers && count > 0)
                return launch_->descriptors.array(slot.form, numbers.integers.data(), count);
            const int dtype = slot.form == Form::reals ? float32 : boolean;
            return launch_->descriptors.array(slot.form, inference::bytes_as(dtype, numbers).data(), count);
        }

        const AclnnKernel& kernel_;
        const Binding& binding_;
        const c10::IValue* values_;
        const Loan recent_;
        size_t row_ = 0;
        npu::DeviceOfCall device_;
        std::unique_ptr<Launch> launch_ = std::make_unique<Launch>();
        std::vector<at::Tensor> copies_;
        std::vector<std::pair<const at::Tensor*, at::Tensor>> written_;  // the caller's, and that which CANN gets
    };

    bool is_plain(size_t format) const { return format < plain_formats_.size() && plain_formats_[format]; }

    int format_of(const at::Tensor& tensor) const {
        const int format = npu::get_npu_format(tensor);
        return is_plain(format) ? nd : format;
    }

    [[gnu::noinline]] void find() {
        const std::lock_guard<std::mutex> lock(finding_);
        // A vendor's library finds CANN's by name once they are loaded.
        Cann::functions();
        if (!is_found_) functions_ = find_functions(binding_);
        is_found_ = true;
    }

    const Binding& binding_;
    const Dtypes dtypes_;
    const Outputs outputs_;
    const std::string name_;
    std::vector<int> parameter_of_;  // by slot; -1 for an output that is passed as its input
    std::bitset<64> plain_formats_;
    std::atomic<RecentCalls*> recent_ = nullptr;
    std::mutex finding_;
    std::atomic<bool> is_found_ = false;
    AclnnFunctions functions_ = {};
};

}  // namespace opkit::extension
