// The part of CANN's C interface that the test runtime has.
#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

using aclError = int;
using aclrtStream = void*;
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST };
enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_DEVICE = 1, ACL_MEMCPY_DEVICE_TO_HOST };

struct aclTensor {
    std::vector<int64_t> shape;
    int dtype, format;
    void* data;
    int64_t count;
    std::vector<int64_t> strides, storage;
    bool isDense;
};
struct aclScalar { int dtype; alignas(8) char bytes[16]; };
struct aclTensorList { std::vector<aclTensor*> items; };
struct aclScalarList { std::vector<aclScalar*> items; };
struct aclIntArray { std::vector<int64_t> items; };
struct aclFloatArray { std::vector<float> items; };
struct aclBoolArray { std::vector<bool> items; };
struct aclOpExecutor;

extern "C" {
aclError aclInit(const char* config);
const char* aclGetRecentErrMsg();
aclError aclrtSetDevice(int32_t device);
aclError aclrtGetDevice(int32_t* device);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtLaunchKernel(void* function, uint32_t blocks, const void* arguments, size_t bytes, aclrtStream stream);
aclError aclrtFunctionOfALaterRelease();

// For the operators of tests.
void TestRequire(bool condition, const char* what);
void TestRequireKind(const void* handle, const char* kind);
int TestPrepare(void (*work)(void*), void* closure, uint64_t* size, aclOpExecutor** executor);
int TestExecute(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream);
}

template <class Work> void TestRunOnce(void* closure)
{
    (*static_cast<Work*>(closure))();
    delete static_cast<Work*>(closure);
}

template <class Work> int Prepare(uint64_t* size, aclOpExecutor** executor, Work work)
{
    return TestPrepare(TestRunOnce<Work>, new Work(work), size, executor);
}

template <class Work> void Launch(Work work, uint32_t blocks, std::nullptr_t, aclrtStream stream)
{
    aclrtLaunchKernel(reinterpret_cast<void*>(TestRunOnce<Work>), blocks, new Work(work), sizeof work, stream);
}

#define SECOND_FUNCTION(name)                                                                        \
    extern "C" int name(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream) \
    {                                                                                                \
        return TestExecute(workspace, size, executor, stream);                                       \
    }
