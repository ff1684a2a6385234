#include <cstdint>

#include "cpu_kernel.h"
#include "cust_cpu_utils.h"

namespace aicpu {
namespace {
const char* const k{{ op.type }}OpType = "{{ op.type }}";
constexpr uint32_t kSuccess = 0;
constexpr uint32_t kInvalidParameter = 1;
constexpr uint32_t kInputs = {{ op.inputs|length }};
constexpr uint32_t kOutputs = {{ op.outputs|length }};

template <typename T>
uint32_t Sum(CpuKernelContext& context)
{
    const T* inputs[kInputs];
    for (uint32_t k = 0; k < kInputs; ++k) {
        inputs[k] = static_cast<const T*>(context.Input(k)->GetData());
    }
    const int64_t count = context.Input(0)->NumElements();
    for (uint32_t output = 0; output < kOutputs; ++output) {
        T* result = static_cast<T*>(context.Output(output)->GetData());
        for (int64_t i = 0; i < count; ++i) {
            T sum = inputs[0][i];
            for (uint32_t k = 1; k < kInputs; ++k) {
                sum += inputs[k][i];
            }
            result[i] = sum;
        }
    }
    return kSuccess;
}

bool IsLike(const Tensor* tensor, const Tensor* first)
{
    return tensor != nullptr && tensor->GetDataType() == first->GetDataType() &&
           tensor->GetTensorShape()->GetDimSizes() == first->GetTensorShape()->GetDimSizes();
}
} // namespace

class {{ op.type }}CpuKernel : public CpuKernel {
public:
    uint32_t Compute(CpuKernelContext& context) override
    {
        const Tensor* first = context.Input(0);
        for (uint32_t k = 0; k < kInputs + kOutputs; ++k) {
            if (!IsLike(k < kInputs ? context.Input(k) : context.Output(k - kInputs), first)) {
                CUST_KERNEL_LOG_ERROR(context, "{{ op.type }} needs all its tensors, with one dtype and one shape");
                return kInvalidParameter;
            }
        }
        switch (first->GetDataType()) {
{% for enumerator, type in plan.types.items() %}
            case {{ enumerator }}:
                return Sum<{{ type }}>(context);
{% endfor %}
            default:
                CUST_KERNEL_LOG_ERROR(context, "{{ op.type }} has no kernel for the dtype %d", first->GetDataType());
                return kInvalidParameter;
        }
    }
};

REGISTER_CPU_KERNEL(k{{ op.type }}OpType, {{ op.type }}CpuKernel);
} // namespace aicpu
