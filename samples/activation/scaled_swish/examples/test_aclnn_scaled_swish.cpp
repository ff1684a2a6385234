// Calls ScaledSwish on device 0. Install the package, source its set_env.bash, and with VENDOR as its folder:
//   g++ test_aclnn_scaled_swish.cpp -I$ASCEND_HOME_PATH/include -I$VENDOR/op_api/include
//       -L$ASCEND_HOME_PATH/lib64 -L$VENDOR/op_api/lib -lcust_opapi -lnnopbase -lascendcl
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "aclnn_scaled_swish.h"

#define CHECK(call)                                                       \
    do {                                                                  \
        if (const int status = (call)) {                                  \
            std::fprintf(stderr, "%s failed with %d\n", #call, status);   \
            std::exit(EXIT_FAILURE);                                      \
        }                                                                 \
    } while (false)

// A contiguous tensor on the device with every element set to `value`.
template <typename T>
class DeviceTensor {
public:
    DeviceTensor(const std::vector<int64_t>& shape, aclDataType dtype, aclFormat format, T value)
    {
        std::vector<int64_t> strides(shape.size());
        for (size_t i = shape.size(); i-- > 0; length_ *= shape[i]) {
            strides[i] = length_;
        }
        const std::vector<T> values(length_, value);
        CHECK(aclrtMalloc(&data_, Bytes(), ACL_MEM_MALLOC_HUGE_FIRST));
        CHECK(aclrtMemcpy(data_, Bytes(), values.data(), Bytes(), ACL_MEMCPY_HOST_TO_DEVICE));
        tensor = aclCreateTensor(shape.data(), shape.size(), dtype, strides.data(), 0, format, shape.data(),
                                 shape.size(), data_);
    }
    DeviceTensor(const DeviceTensor&) = delete;
    ~DeviceTensor()
    {
        aclDestroyTensor(tensor);
        aclrtFree(data_);
    }

    T First() const
    {
        T value;
        CHECK(aclrtMemcpy(&value, sizeof(T), data_, sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST));
        return value;
    }

    aclTensor* tensor = nullptr;

private:
    size_t Bytes() const { return length_ * sizeof(T); }

    int64_t length_ = 1;
    void* data_ = nullptr;
};

static void Run(aclrtStream stream)
{
    DeviceTensor<float> xData({8, 32}, ACL_FLOAT, ACL_FORMAT_ND, 1);
    const double alphaAttr = 1.0f;
    DeviceTensor<float> yData({8, 32}, ACL_FLOAT, ACL_FORMAT_ND, 0);

    uint64_t workspaceSize = 0;
    aclOpExecutor* executor = nullptr;
    CHECK(aclnnScaledSwishGetWorkspaceSize(xData.tensor, alphaAttr, yData.tensor, &workspaceSize, &executor));
    void* workspace = nullptr;
    if (workspaceSize > 0) {
        CHECK(aclrtMalloc(&workspace, workspaceSize, ACL_MEM_MALLOC_HUGE_FIRST));
    }
    CHECK(aclnnScaledSwish(workspace, workspaceSize, executor, stream));
    CHECK(aclrtSynchronizeStream(stream));

    std::printf("y[0] = %g\n", static_cast<double>(yData.First()));
    if (workspace != nullptr) {
        CHECK(aclrtFree(workspace));
    }
}

int main()
{
    aclrtStream stream = nullptr;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    Run(stream);
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return EXIT_SUCCESS;
}
