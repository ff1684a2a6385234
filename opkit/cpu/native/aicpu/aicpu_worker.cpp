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

constexpr uint8_t kUntouched = 0xA5;

std::map<std::string, aicpu::KERNEL_CREATOR_FUN>& Kernels() {
    static std::map<std::string, aicpu::KERNEL_CREATOR_FUN> kernels;
    return kernels;
}

// The spare bytes after a tensor, which show a write past its end.
struct Fence {
    std::string name;
    uint8_t* start;
};

// A call lasts as long as its process, so nothing is freed.
void ReadTensors(std::vector<aicpu::Tensor*>& tensors, std::vector<Fence>& fences) {
    tensors.resize(ReadInt());
    for (aicpu::Tensor*& tensor : tensors) {
        tensor = new aicpu::Tensor();
        const std::string name = ReadBytes();
        tensor->dtype_ = static_cast<aicpu::DataType>(ReadInt());
        tensor->itemBytes_ = ReadInt();
        tensor->shape_->format_ = static_cast<aicpu::Format>(ReadInt());
        tensor->shape_->dims_ = ReadInts();
        tensor->bytes_ = tensor->CalcDataSizeByShape();
        uint8_t* data = Map(ReadInt(), tensor->bytes_);
        tensor->data_ = data;
        fences.push_back({name, data + tensor->bytes_});
        std::memset(fences.back().start, kUntouched, kSlack);
    }
}

aicpu::AttrValue* ReadAttribute() {
    auto* value = new aicpu::AttrValue();
    value->isList_ = ReadInt();
    value->ints_ = ReadInts();
    const std::string floats = ReadBytes();
    value->floats_.resize(floats.size() / sizeof(float));
    floats.copy(reinterpret_cast<char*>(value->floats_.data()), floats.size());
    for (int64_t flag : ReadInts()) {
        value->bools_.push_back(flag);
    }
    value->text_ = ReadBytes();
    value->rows_.resize(ReadInt());
    std::generate(value->rows_.begin(), value->rows_.end(), ReadInts);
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

bool aicpu::RegistCpuKernel(const std::string& opType, const KERNEL_CREATOR_FUN& create) {
    return Kernels().emplace(opType, create).second;
}

uint32_t aicpu::CpuKernelUtils::ParallelFor(const CpuKernelContext&, int64_t total, int64_t shardSize,
                                            const std::function<void(int64_t, int64_t)>& work) {
    shardSize = std::max<int64_t>(shardSize, 1);
    for (int64_t start = (total - 1) / shardSize * shardSize; total > 0 && start >= 0; start -= shardSize) {
        work(start, std::min(start + shardSize, total));
    }
    return KERNEL_STATUS_OK;
}

void opkit::aicpu::LogError(const char* file, int line, const char* format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Record("log").Text("message", message).Text("file", file).Int("line", line);
}

Position opkit::worker::CurrentPosition() { return {"", 0, -1}; }

void opkit::worker::Serve() {
    LoadLibrary();
    ::aicpu::CpuKernelContext context;
    std::vector<Fence> fences;
    context.opType_ = ReadBytes();
    ReadTensors(context.inputs_, fences);
    ReadTensors(context.outputs_, fences);
    for (int64_t count = ReadInt(); count > 0; --count) {
        const std::string name = ReadBytes();
        context.attributes_[name] = ReadAttribute();
    }
    if (!Kernels().count(context.opType_)) {
        std::string message = "no REGISTER_CPU_KERNEL names " + context.opType_;
        for (const auto& kernel : Kernels()) {
            message += "; one names " + kernel.first;
        }
        return Report("unregistered-kernel", "error", CurrentPosition(), message);
    }
    const uint32_t status = Kernels()[context.opType_]()->Compute(context);
    Record("Compute").Int("status", status);
    for (const Fence& fence : fences) {
        if (std::count(fence.start, fence.start + kSlack, kUntouched) != kSlack) {
            Report("out-of-bounds", "error", CurrentPosition(), "the kernel wrote past the end of " + fence.name);
        }
    }
    for (const ::aicpu::Tensor* output : context.outputs_) {
        Record("shape").Ints("dims", output->shape_->dims_.data(), output->shape_->dims_.size());
    }
}
