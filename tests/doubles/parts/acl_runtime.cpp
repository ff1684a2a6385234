// A runtime that ends the process with status 70 at the first call that breaks CANN's rules, and at a leak.
// Work is queued and runs only when its stream is waited for. Under the stand-in for torch_npu, which has a queue
// of its own and keeps the runtime open, it runs at once, and tensors may be views. With -DNNOPBASE this is libnnopbase.so.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <stdexcept>
#include <string>

#include "acl/acl.h"

struct Work {
    void (*run)(void*);
    void* closure;
};
struct aclOpExecutor { Work work; };

constexpr int kInjected = 507899;
constexpr uint64_t kWorkspaceBytes = 96;

static bool IsUnderTorch() { return dlsym(RTLD_DEFAULT, "TestQueuedTasks") != nullptr; }

extern "C" {
bool TestFails(const char* call);
void* TestKeep(void* handle, const char* kind);
void TestRelease(const void* handle, const char* kind);
void TestRequireOnDevice(const void* address, size_t bytes);

#ifndef NNOPBASE
static bool initialised;
static std::set<int32_t> devices;
static thread_local void* context;
static char contexts[2];
static std::map<const void*, std::string> live;
static std::map<const char*, size_t> memory;
static std::map<void*, std::vector<Work>> queues;
static std::string calls, message;
static int callsUntilFailure;
static void* lastStream;

static struct AtExit {
    ~AtExit() { TestRequire(!initialised || IsUnderTorch(), "the process ends without aclFinalize"); }
} atExit;

void TestRequire(bool condition, const char* what)
{
    if (!condition) {
        fprintf(stderr, "test runtime: %s\n", what);
        _exit(70);
    }
}

void TestFailAt(int call) { callsUntilFailure = call; }
int TestLiveCount() { return live.size(); }
void* TestLastStream() { return lastStream; }

int TestLiveDescriptors()
{
    int count = 0;
    for (const auto& item : live) count += item.second != "memory" && item.second != "stream";
    return count;
}

const char* TestTakeCalls()
{
    static std::string taken;
    taken = calls;
    calls.clear();
    return taken.c_str();
}

bool TestFails(const char* call)
{
    TestRequire(initialised && context != nullptr, "a call comes before aclInit or without a context");
    calls += std::string(call) + " ";
    if (callsUntilFailure == 0 || --callsUntilFailure > 0) return false;
    message = std::string("EE9999: injected into ") + call;
    return true;
}

void* TestKeep(void* handle, const char* kind)
{
    live[handle] = kind;
    return handle;
}

void TestRequireKind(const void* handle, const char* kind)
{
    TestRequire(live.count(handle) && live[handle] == kind, (std::string("this is no live ") + kind).c_str());
}

void TestRelease(const void* handle, const char* kind)
{
    TestRequireKind(handle, kind);
    for (auto& queue : queues) TestRequire(queue.second.empty(), "something is released while work is queued");
    calls += std::string("release:") + kind + " ";
    live.erase(handle);
}

void TestRequireOnDevice(const void* address, size_t bytes)
{
    const auto block = memory.find(static_cast<const char*>(address));
    TestRequire(block != memory.end() && bytes <= block->second, "this is not device memory of that size");
}

aclError aclInit(const char*)
{
    if (initialised) return 100002;
    initialised = true;
    return 0;
}

aclError aclFinalize()
{
    TestRequire(initialised && devices.empty(), "aclFinalize comes twice, or before aclrtResetDevice");
    initialised = false;
    return 0;
}

const char* aclGetRecentErrMsg()
{
    static std::string taken;
    taken = message;
    message.clear();
    return taken.empty() ? nullptr : taken.c_str();
}

aclError aclrtSetDevice(int32_t device)
{
    TestRequire(initialised, "aclrtSetDevice comes before aclInit");
    if (device < 0 || device > 1) {
        message = "EE1001: no such device";
        return 107001;
    }
    devices.insert(device);
    context = &contexts[device];
    return 0;
}

aclError aclrtResetDevice(int32_t device)
{
    TestRequire(live.empty(), live.empty() ? "" : ("a leak: " + live.begin()->second).c_str());
    TestRequire(devices.erase(device), "aclrtResetDevice without aclrtSetDevice");
    return 0;
}

aclError aclrtGetDevice(int32_t* device)
{
    *device = static_cast<char*>(context) - contexts;
    return context == nullptr ? 107002 : 0;
}

aclError aclrtGetCurrentContext(void** current)
{
    *current = context;
    return context == nullptr ? 107002 : 0;
}

aclError aclrtSetCurrentContext(void* chosen)
{
    TestRequire(devices.count(static_cast<char*>(chosen) - contexts), "this is no context");
    context = chosen;
    return 0;
}

const char* aclrtGetSocName() { return std::getenv("TEST_SOC_NAME") ? std::getenv("TEST_SOC_NAME") : "Ascend910B3"; }
aclError aclrtGetDeviceCount(uint32_t*) { throw std::runtime_error("from inside the runtime"); }
aclError aclrtFunctionOfALaterRelease() { return 0; }

aclError aclrtCreateStream(aclrtStream* stream)
{
    if (TestFails("aclrtCreateStream")) return kInjected;
    *stream = TestKeep(new char, "stream");
    return 0;
}

aclError aclrtDestroyStream(aclrtStream stream)
{
    TestRelease(stream, "stream");
    return 0;
}

static void Drain(std::vector<Work>& queue)
{
    for (const Work& work : queue) work.run(work.closure);
    queue.clear();
}

aclError aclrtSynchronizeStream(aclrtStream stream)
{
    TestRequireKind(stream, "stream");
    if (TestFails("aclrtSynchronizeStream")) return kInjected;
    Drain(queues[stream]);
    return 0;
}

aclError aclrtSynchronizeDevice()
{
    for (auto& queue : queues) Drain(queue.second);
    return 0;
}

aclError aclrtMalloc(void** address, size_t bytes, aclrtMemMallocPolicy policy)
{
    TestRequire(bytes > 0 && policy == ACL_MEM_MALLOC_HUGE_FIRST, "aclrtMalloc gets no size or an odd policy");
    if (TestFails("aclrtMalloc")) return kInjected;
    *address = TestKeep(calloc(bytes, 1), "memory");
    memory[static_cast<char*>(*address)] = bytes;
    return 0;
}

aclError aclrtFree(void* address)
{
    TestRelease(address, "memory");
    memory.erase(static_cast<char*>(address));
    free(address);
    return 0;
}

aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind)
{
    TestRequire(bytes <= room && (kind == 1 || kind == 2), "aclrtMemcpy gets a wrong size or direction");
    TestRequireOnDevice(kind == ACL_MEMCPY_HOST_TO_DEVICE ? to : from, bytes);
    if (TestFails("aclrtMemcpy")) return kInjected;
    memcpy(to, from, bytes);
    return 0;
}

aclError aclrtLaunchKernel(void* function, uint32_t blocks, const void* arguments, size_t, aclrtStream stream)
{
    TestRequire(blocks > 0, "a launch has no blocks");
    if (stream != nullptr) TestRequireKind(stream, "stream");
    if (TestFails("aclrtLaunchKernel")) return kInjected;
    queues[stream].push_back({reinterpret_cast<void (*)(void*)>(function), const_cast<void*>(arguments)});
    lastStream = stream;
    if (IsUnderTorch()) Drain(queues[stream]);
    return 0;
}
#else
static size_t BytesOf(int dtype)
{
    static const std::map<int, size_t> sizes = {{0, 4}, {1, 2}, {3, 4}, {6, 2}, {7, 2}, {8, 4}, {9, 8}, {10, 8}, {11, 8},
                                                {16, 8}, {17, 16}, {27, 2}};
    return sizes.count(dtype) ? sizes.at(dtype) : 1;
}

void* aclCreateTensor(const int64_t* dims, uint64_t rank, int dtype, const int64_t* strides, int64_t offset, int format,
                      const int64_t* storage, uint64_t storageRank, void* data)
{
    int64_t count = 1, last = offset;
    bool isDense = true;
    for (size_t axis = rank; axis-- > 0; count *= dims[axis]) {
        isDense = isDense && (strides[axis] == count || (dims[axis] == 1 && IsUnderTorch()));
        last += (dims[axis] - 1) * strides[axis];
    }
    const std::vector<int64_t> shape(dims, dims + rank), whole(storage, storage + storageRank);
    TestRequire(IsUnderTorch() || (isDense && offset == 0 && whole == shape), "the tensor is a view");
    if (count > 0) TestRequireOnDevice(data, (last + 1) * BytesOf(dtype));
    if (TestFails("aclCreateTensor")) return nullptr;
    void* first = static_cast<char*>(data) + offset * BytesOf(dtype);
    return TestKeep(new aclTensor{shape, dtype, format, first, count, {strides, strides + rank}, whole, isDense}, "aclTensor");
}

void* aclCreateScalar(void* value, int dtype)
{
    if (TestFails("aclCreateScalar")) return nullptr;
    auto* scalar = new aclScalar{dtype};
    memcpy(scalar->bytes, value, BytesOf(dtype));
    return TestKeep(scalar, "aclScalar");
}

#define CREATE(Name, Item)                                                              \
    void* aclCreate##Name(Item const* items, uint64_t count)                            \
    {                                                                                   \
        if (TestFails("aclCreate" #Name)) return nullptr;                               \
        return TestKeep(new acl##Name{std::vector<Item>(items, items + count)}, "acl" #Name); \
    }
#define DESTROY(Name)                      \
    int aclDestroy##Name(acl##Name* handle) \
    {                                      \
        TestRelease(handle, "acl" #Name);  \
        return 0;                          \
    }
#define DESTROY_WITH_ITEMS(Name)                                \
    int aclDestroy##Name##List(acl##Name##List* list)           \
    {                                                           \
        TestRelease(list, "acl" #Name "List");                  \
        for (auto* item : list->items) aclDestroy##Name(item);  \
        return 0;                                               \
    }
CREATE(TensorList, aclTensor*) CREATE(ScalarList, aclScalar*)
CREATE(IntArray, int64_t) CREATE(FloatArray, float) CREATE(BoolArray, bool)
DESTROY(Tensor) DESTROY(Scalar) DESTROY(IntArray) DESTROY(FloatArray) DESTROY(BoolArray)
DESTROY_WITH_ITEMS(Tensor) DESTROY_WITH_ITEMS(Scalar)

int aclGetViewShape(const aclTensor* tensor, int64_t** dims, uint64_t* rank)
{
    TestRequireKind(tensor, "aclTensor");
    if (TestFails("aclGetViewShape")) return kInjected;
    *rank = tensor->shape.size();
    *dims = new int64_t[*rank];
    std::copy(tensor->shape.begin(), tensor->shape.end(), *dims);
    return 0;
}

int aclDestroyAclOpExecutor(aclOpExecutor* executor)
{
    TestRelease(executor, "executor");
    return 0;
}

int TestPrepare(void (*work)(void*), void* closure, uint64_t* size, aclOpExecutor** executor)
{
    if (TestFails("GetWorkspaceSize")) return kInjected;
    *size = kWorkspaceBytes;
    *executor = static_cast<aclOpExecutor*>(TestKeep(new aclOpExecutor{{work, closure}}, "executor"));
    return 0;
}

int TestExecute(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream)
{
    TestRequire(size == kWorkspaceBytes && stream != nullptr, "the workspace's size or the stream is wrong");
    TestRequireOnDevice(workspace, size);
    TestRelease(executor, "executor");
    return aclrtLaunchKernel(reinterpret_cast<void*>(executor->work.run), 1, executor->work.closure, 0, stream);
}
#endif
}
