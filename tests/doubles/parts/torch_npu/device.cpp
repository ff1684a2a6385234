// torch_npu's devices, streams, allocator and task queue, on CANN's runtime.
//
// Tasks run late and on another thread: only at a copy to or from the host, or when a test synchronises.
// Freed memory is overwritten in the queue's order, so a task that was queued after the free finds no data.
// Anything else that would wait for the queue ends the process.
#include <ATen/ops/from_blob.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <torch/library.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <thread>

#include "torch_npu/csrc/core/npu/NPUCachingAllocator.h"
#include "torch_npu/csrc/core/npu/NPUFormat.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

namespace runtime {
int init(const char*) asm("aclInit");
int set_device(int32_t) asm("aclrtSetDevice");
int allocate(void**, size_t, int) asm("aclrtMalloc");
int create_stream(void**) asm("aclrtCreateStream");
}

namespace {

constexpr auto npu = c10::DeviceType::PrivateUse1;
constexpr int nd = 2, nz = 29;

void require(bool condition, const char* what)
{
    if (!condition) {
        fprintf(stderr, "test torch_npu: %s\n", what);
        _exit(70);
    }
}

struct Task {
    c10::DeviceIndex device;
    std::function<int()> run;
};

struct State {
    std::vector<Task> queue;
    std::string failure;
    std::map<std::pair<int, size_t>, std::vector<void*>> spare;
    void* streams[2][2] = {};
    int waits = 0;
    bool poisons = true;

    State()
    {
        runtime::init(nullptr);
        for (int device : {1, 0}) {
            runtime::set_device(device);
            for (void*& stream : streams[device]) runtime::create_stream(&stream);
        }
    }
};
State& state = *new State;
thread_local c10::DeviceIndex current_device;
thread_local int current_stream;

void drain()
{
    ++state.waits;
    std::thread([tasks = std::exchange(state.queue, {})]() mutable {
        for (Task& task : tasks) {
            runtime::set_device(task.device);
            try {
                require(task.run() == 0, "a task fails without saying why");
            } catch (const c10::Error& error) {
                state.failure = error.what_without_backtrace();
            }
        }
    }).join();
}

struct Guard : c10::impl::NoOpDeviceGuardImpl<npu> {
    c10::Device getDevice() const override { return {npu, current_device}; }
    void setDevice(c10::Device device) const override { uncheckedSetDevice(device); }
    void uncheckedSetDevice(c10::Device device) const noexcept override
    {
        if (device.index() != current_device && device.has_index()) runtime::set_device(current_device = device.index());
    }
    c10::Device exchangeDevice(c10::Device device) const override
    {
        const c10::Device before = getDevice();
        setDevice(device);
        return before;
    }
    c10::DeviceIndex deviceCount() const noexcept override { return 2; }
    c10::Stream getStream(c10::Device device) const noexcept override { return c10::Stream(c10::Stream::DEFAULT, device); }
};
C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

struct Hooks : at::PrivateUse1HooksInterface {
    bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
};
const bool has_hooks = (at::RegisterPrivateUse1HooksInterface(new Hooks), true);

struct Block {
    c10::DeviceIndex device;
    size_t bytes;
    void* data = nullptr;

    static void give_back(void* kept)
    {
        const Block block = *static_cast<Block*>(kept);
        delete static_cast<Block*>(kept);
        state.spare[{block.device, block.bytes}].push_back(block.data);
        if (state.poisons) state.queue.push_back({block.device, [block] { return memset(block.data, 0xFF, block.bytes), 0; }});
    }
};

c10::DataPtr allocate(size_t bytes)
{
    auto* block = new Block{current_device, std::max<size_t>(bytes, 1)};
    std::vector<void*>& spare = state.spare[{block->device, block->bytes}];
    if (spare.empty()) {
        require(runtime::allocate(&block->data, block->bytes, 0) == 0, "aclrtMalloc fails");
        memset(block->data, 0xFF, block->bytes);
    } else {
        block->data = spare.back();
        spare.pop_back();
    }
    return {block->data, block, Block::give_back, {npu, current_device}};
}

// The members are where torch_npu has them, since some bindings reach in.
struct Storage : c10::StorageImpl {
    using StorageImpl::StorageImpl;
    c10::SmallVector<int64_t, 5> base_sizes, base_strides, sizes;
    int64_t offset = 0;
    char unused = 0;
    int origin_format = nd, format = nd;
};

Storage& storage_of(const at::Tensor& tensor)
{
    require(tensor.is_privateuseone(), "a tensor of another device is asked for its format");
    return *static_cast<Storage*>(tensor.storage().unsafeGetStorageImpl());
}

at::Tensor tensor_on(c10::Storage storage, at::ScalarType type)
{
    return at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                                    c10::scalarTypeToTypeMeta(type));
}

using Type = std::optional<at::ScalarType>;
using Device = std::optional<c10::Device>;

at::Tensor empty(c10::IntArrayRef sizes, Type type, std::optional<c10::Layout>, Device device, std::optional<bool>,
                 std::optional<c10::MemoryFormat>)
{
    const c10::OptionalDeviceGuard guard(device);
    const size_t bytes = c10::multiply_integers(sizes) * c10::elementSize(type.value_or(at::kFloat));
    auto storage = c10::make_intrusive<Storage>(Storage::use_byte_size_t(), bytes, allocate(bytes), nullptr, false);
    storage->sizes.assign(sizes.begin(), sizes.end());
    at::Tensor tensor = tensor_on(c10::Storage(std::move(storage)), type.value_or(at::kFloat));
    tensor.unsafeGetTensorImpl()->set_sizes_contiguous(sizes);
    return tensor;
}

at::Tensor as_strided(const at::Tensor& self, c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<int64_t> offset)
{
    at::Tensor view = tensor_on(self.storage(), self.scalar_type());
    view.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset.value_or(self.storage_offset()));
    return view;
}

at::Tensor empty_strided(c10::IntArrayRef sizes, c10::IntArrayRef strides, Type type, std::optional<c10::Layout>, Device device,
                         std::optional<bool>)
{
    int64_t last = 0;
    for (size_t axis = 0; axis < sizes.size(); ++axis) last += std::max<int64_t>(sizes[axis] - 1, 0) * strides[axis];
    return as_strided(empty(last + 1, type, {}, device, {}, {}), sizes, strides, 0);
}

at::Tensor on_host(const at::Tensor& tensor)
{
    void* data = const_cast<void*>(tensor.const_data_ptr());
    return at::from_blob(data, tensor.sizes(), tensor.strides(), at::dtype(tensor.scalar_type()));
}

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool)
{
    state.queue.push_back({current_device, [from = on_host(from), to = on_host(to)] {
        const c10::InferenceMode mode;
        return to.copy_(from), 0;
    }});
    if (from.is_cpu() || to.is_cpu()) drain();
    return to;
}

at::Tensor to_nz(const at::Tensor& tensor)
{
    storage_of(tensor).format = nz;
    storage_of(tensor).sizes = {tensor.size(1) / 16, tensor.size(0) / 16, 16, 16};
    return tensor;
}

}  // namespace

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library)
{
    library.impl("empty.memory_format", empty);
    library.impl("empty_strided", empty_strided);
    library.impl("as_strided", as_strided);
    library.impl("_copy_from", copy_from);
}

TORCH_LIBRARY(test_npu, library)
{
    // It changes the description alone, and moves no element.
    library.def("mark_as_nz(Tensor(a) x) -> Tensor(a)", to_nz);
    library.def("format_of(Tensor x) -> int", at_npu::native::get_npu_format);
}

c10::Allocator* c10_npu::NPUCachingAllocator::get()
{
    static struct : c10::Allocator {
        c10::DataPtr allocate(size_t bytes) override { return ::allocate(bytes); }
        void copy_data(void*, const void*, size_t) const override { require(false, "memory is copied outside the queue"); }
    } allocator;
    return &allocator;
}

int64_t at_npu::native::get_npu_format(const at::Tensor& tensor) { return storage_of(tensor).format; }

std::vector<int64_t> at_npu::native::get_npu_storage_sizes(const at::Tensor& tensor)
{
    return {storage_of(tensor).sizes.begin(), storage_of(tensor).sizes.end()};
}

at::Tensor at_npu::native::empty_with_format(c10::IntArrayRef sizes, const c10::TensorOptions& options, int64_t format, bool keeps)
{
    require(format == nz && keeps, "torch_npu is free to choose another format");
    return to_nz(::empty(sizes, options.dtype().toScalarType(), {}, options.device(), {}, {}));
}

void at_npu::native::OpCommand::RunOpApi(const std::string&, std::function<int()> task, bool waits)
{
    require(!waits, "a call waits for its task");
    state.queue.push_back({current_device, std::move(task)});
}

c10_npu::NPUStream c10_npu::getCurrentNPUStream(c10::DeviceIndex device)
{
    const c10::Device chosen(npu, device < 0 ? current_device : device);
    return NPUStream(NPUStream::UNCHECKED, c10::Stream(c10::Stream::UNSAFE, chosen, current_stream));
}

void* c10_npu::NPUStream::stream(bool waits_for_the_queue) const
{
    require(!waits_for_the_queue, "a call waits for the queue");
    return state.streams[stream_.device_index()][stream_.id()];
}

extern "C" {
int TestCurrentDevice() { return current_device; }
int TestQueuedTasks() { return state.queue.size(); }
int TestWaits() { return state.waits; }
void TestPoison(bool poisons) { state.poisons = poisons; }
void* TestUseStream(int device, int stream) { return state.streams[device][current_stream = stream]; }

const char* TestSynchronize()
{
    static std::string failure;
    drain();
    failure = std::exchange(state.failure, "");
    return failure.empty() ? nullptr : failure.c_str();
}
}
