// What an AI CPU kernel sees of its call. The build generates the enumerators of the two enums.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#define AICPU_VISIBILITY

namespace aicpu {

enum DataType : int;
enum Format : int;

// The fields of these classes are for the worker, which fills them in.
class TensorShape {
public:
    Format GetFormat() const { return format_; }
    void SetFormat(Format format) { format_ = format; }
    bool GetUnknownRank() const { return false; }
    std::vector<int64_t> GetDimSizes() const { return dims_; }
    void SetDimSizes(const std::vector<int64_t>& dims) { dims_ = dims; }
    int32_t GetDims() const { return dims_.size(); }
    int64_t GetDimSize(int32_t index) const { return index >= 0 && index < GetDims() ? dims_[index] : 0; }
    int64_t NumElements() const;

    std::vector<int64_t> dims_;
    Format format_;
};

class Tensor {
public:
    std::shared_ptr<TensorShape> GetTensorShape() const { return shape_; }
    bool SetTensorShape(const TensorShape* shape) {
        *shape_ = shape ? *shape : *shape_;
        return shape != nullptr;
    }
    DataType GetDataType() const { return dtype_; }
    void SetDataType(DataType dtype) { dtype_ = dtype; }
    void* GetData() const { return data_; }
    void SetData(void* data) { data_ = data; }
    uint64_t GetDataSize() const { return bytes_; }
    void SetDataSize(uint64_t bytes) { bytes_ = bytes; }
    int64_t NumElements() const { return shape_->NumElements(); }
    int64_t CalcDataSizeByShape() const { return NumElements() * item_bytes_; }

    std::shared_ptr<TensorShape> shape_ = std::make_shared<TensorShape>();
    DataType dtype_;
    void* data_;
    uint64_t bytes_;
    int64_t item_bytes_;
};

// As on the device, a getter of another type than the attribute's gives zero or an empty list.
class AttrValue {
public:
    int64_t GetInt() const { return is_list_ || ints_.empty() ? 0 : ints_[0]; }
    float GetFloat() const { return is_list_ || floats_.empty() ? 0 : floats_[0]; }
    bool GetBool() const { return !is_list_ && !bools_.empty() && bools_[0]; }
    DataType GetDataType() const { return static_cast<DataType>(GetInt()); }
    std::string GetString() const { return text_; }
    std::vector<int64_t> GetListInt() const { return is_list_ ? ints_ : std::vector<int64_t>(); }
    std::vector<float> GetListFloat() const { return is_list_ ? floats_ : std::vector<float>(); }
    std::vector<bool> GetListBool() const { return is_list_ ? bools_ : std::vector<bool>(); }
    std::vector<std::vector<int64_t>> GetListListInt() const { return rows_; }
    int32_t ListIntSize() const { return GetListInt().size(); }
    int32_t ListFloatSize() const { return GetListFloat().size(); }
    int32_t ListBoolSize() const { return GetListBool().size(); }

    bool is_list_;
    std::vector<int64_t> ints_;
    std::vector<float> floats_;
    std::vector<bool> bools_;
    std::string text_;
    std::vector<std::vector<int64_t>> rows_;
};

class CpuKernelContext {
public:
    std::string GetOpType() const { return op_type_; }
    uint32_t GetInputsSize() const { return inputs_.size(); }
    uint32_t GetOutputsSize() const { return outputs_.size(); }
    Tensor* Input(uint32_t index) const { return index < inputs_.size() ? inputs_[index] : nullptr; }
    Tensor* Output(uint32_t index) const { return index < outputs_.size() ? outputs_[index] : nullptr; }
    AttrValue* GetAttr(std::string name) const { return attributes_.count(name) ? attributes_.at(name) : nullptr; }

    std::string op_type_;
    std::vector<Tensor*> inputs_, outputs_;
    std::map<std::string, AttrValue*> attributes_;
};

class CpuKernel {
public:
    virtual ~CpuKernel() = default;
    virtual uint32_t Compute(CpuKernelContext& context) = 0;
};

class CpuKernelUtils {
public:
    static uint32_t GetCPUNum(const CpuKernelContext&) { return 8; }
    // Runs the shards one after another, last first, so that work that depends on their order shows.
    static uint32_t ParallelFor(const CpuKernelContext& context, int64_t total, int64_t shard_size,
                                const std::function<void(int64_t, int64_t)>& work);
};

using KERNEL_CREATOR_FUN = std::function<std::shared_ptr<CpuKernel>()>;
bool RegistCpuKernel(const std::string& op_type, const KERNEL_CREATOR_FUN& create);

template <typename T, typename... Arguments> std::shared_ptr<T> MakeShared(Arguments&&... arguments) {
    return std::make_shared<T>(std::forward<Arguments>(arguments)...);
}

#ifdef OPKIT_AICPU_DTYPES
inline int GetSizeByDataType(DataType dtype) {
#define OPKIT_SIZE(name, bytes) dtype == name ? bytes:
    return OPKIT_AICPU_DTYPES(OPKIT_SIZE) - 1;
#undef OPKIT_SIZE
}
#endif

}  // namespace aicpu

// CANN pastes the first argument into a name too, so it must be a named constant here as well.
#define REGISTER_CPU_KERNEL(op_type, Kernel)   \
    static bool opkit_##op_type##_registered = \
        ::aicpu::RegistCpuKernel(op_type, [] { return std::make_shared<Kernel>(); })
#define REGISTER_CPU_KERNELV2(op_type, Kernel) REGISTER_CPU_KERNEL(op_type, Kernel)
