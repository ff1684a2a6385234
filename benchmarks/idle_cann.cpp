// CANN's runtime, its loader and a vendor in one library that computes nothing, so that only a binding's time shows.
#include <cstdint>
#include <cstdlib>

#define CREATE(name) \
    void* aclCreate##name() { return malloc(256); } \
    int aclDestroy##name(void* handle) { return free(handle), 0; }
#define OPERATOR(name, ...) \
    int aclnn##name##GetWorkspaceSize(__VA_ARGS__, uint64_t* bytes, void** executor) { return *bytes = 1024, *executor = bytes, 0; } \
    int aclnn##name() { return 0; }

extern "C" {
int aclInit() { return 0; }
int aclrtSetDevice() { return 0; }
int aclrtCreateStream(void** stream) { return *stream = new char, 0; }
int aclrtMalloc(void** address, size_t bytes) { return *address = malloc(bytes), 0; }
const char* aclGetRecentErrMsg() { return nullptr; }
int aclDestroyAclOpExecutor() { return 0; }
CREATE(Tensor) CREATE(Scalar) CREATE(TensorList) CREATE(ScalarList) CREATE(IntArray) CREATE(FloatArray) CREATE(BoolArray)
using T = void*;
OPERATOR(Narrow, T, T, T)
OPERATOR(Wide, T, T, T, T, T, T, T, T, double, int64_t, bool, T, T, T)
}
