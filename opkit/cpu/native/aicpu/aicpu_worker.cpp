// The worker that runs an AI CPU kernel. opkit/cpu/run/aicpu.py writes its request.
#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "opkit/aicpu/log.h"
#include "opkit/aicpu/status.h"
#include "opkit/worker/worker.h"

namespace {

using namespace opkit::worker;

constexpr uint8_t untouched_byte = 0xA5;

std::map<std::string, aicpu::KERNEL_CREATOR_FUN>& kernel_creators() {
    static std::map<std::string, aicpu::KERNEL_CREATOR_FUN> kernels;
    return kernels;
}

// The spare bytes after a tensor, which show a write past its end.
struct Fence {
    std::string name;
    uint8_t* start;
};

// A call lasts as long as its process, so nothing is freed.
void read_tensors(std::vector<aicpu::Tensor*>& tensors, std::vector<Fence>& fences) {
    tensors.resize(read_int());
    for (aicpu::Tensor*& tensor : tensors) {
        tensor = new aicpu::Tensor();
        const std::string name = read_bytes();
        tensor->dtype_ = static_cast<aicpu::DataType>(read_int());
        tensor->item_bytes_ = read_int();
        tensor->shape_->format_ = static_cast<aicpu::Format>(read_int());
        tensor->shape_->dims_ = read_ints();
        tensor->bytes_ = tensor->CalcDataSizeByShape();
        uint8_t* data = map_tensor(read_int(), tensor->bytes_);
        tensor->data_ = data;
        fences.push_back({name, data + tensor->bytes_});
        std::memset(fences.back().start, untouched_byte, slack_bytes);
    }
}

template <class Item> std::vector<Item> items_of(const std::string& bytes) {
    const auto* const first = reinterpret_cast<const Item*>(bytes.data());
    return {first, first + bytes.size() / sizeof(Item)};
}

aicpu::AttrValue* value_of(const Attribute& attribute) {
    auto* value = new aicpu::AttrValue();
    value->is_list_ = attribute.depth > 0;
    for (const std::string& row : attribute.rows) {
        if (attribute.depth == 2)
            value->rows_.push_back(items_of<int64_t>(row));
        else if (attribute.item == "int")
            value->ints_ = items_of<int64_t>(row);
        else if (attribute.item == "float")
            value->floats_ = items_of<float>(row);
        else if (attribute.item == "bool")
            value->bools_ = items_of<bool>(row);
        else
            value->text_ = row;
    }
    return value;
}

}  // namespace

int64_t aicpu::TensorShape::NumElements() const {
    int64_t count = 1;
    for (int64_t dim : dims_) {
        count = dim < 0 || count < 0 ? -1 : count * dim;
    }
    return count;
}

bool aicpu::RegistCpuKernel(const std::string& op_type, const KERNEL_CREATOR_FUN& create) {
    return kernel_creators().emplace(op_type, create).second;
}

uint32_t aicpu::CpuKernelUtils::ParallelFor(const CpuKernelContext&, int64_t total, int64_t shard_size,
                                            const std::function<void(int64_t, int64_t)>& work) {
    shard_size = std::max<int64_t>(shard_size, 1);
    for (int64_t start = (total - 1) / shard_size * shard_size; total > 0 && start >= 0; start -= shard_size) {
        work(start, std::min(start + shard_size, total));
    }
    return KERNEL_STATUS_OK;
}

void opkit::aicpu::log_error(const char* file, int line, const char* format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Record("log").add_text("message", message).add_text("file", file).add_int("line", line);
}

Position opkit::worker::current_position() { return {"", 0, -1}; }

void opkit::worker::serve() {
    load_library();
    ::aicpu::CpuKernelContext context;
    std::vector<Fence> fences;
    context.op_type_ = read_bytes();
    read_tensors(context.inputs_, fences);
    read_tensors(context.outputs_, fences);
    for (int64_t count = read_int(); count > 0; --count) {
        const Attribute attribute = read_attribute();
        context.attributes_[attribute.name] = value_of(attribute);
    }
    if (!kernel_creators().count(context.op_type_)) {
        std::string message = "no REGISTER_CPU_KERNEL names " + context.op_type_;
        for (const auto& kernel : kernel_creators()) {
            message += "; one names " + kernel.first;
        }
        return report_finding("unregistered-kernel", "error", current_position(), message);
    }
    const uint32_t status = kernel_creators()[context.op_type_]()->Compute(context);
    Record("Compute").add_int("status", status);
    for (const Fence& fence : fences) {
        if (std::count(fence.start, fence.start + slack_bytes, untouched_byte) != slack_bytes) {
            report_finding("out-of-bounds", "error", current_position(),
                           "the kernel wrote past the end of " + fence.name);
        }
    }
    for (const ::aicpu::Tensor* output : context.outputs_) {
        Record("shape").add_ints("dims", output->shape_->dims_.data(), output->shape_->dims_.size());
    }
}
