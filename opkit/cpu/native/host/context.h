// The contexts of shape inference, dtype inference and tiling.
//
// An `index` counts the tensors of this call, so an absent optional input shifts those after it. Only in tiling under a
// generated aclnn API does it keep its slot.
// A `port` counts the inputs of the definition.
#pragma once

#include "opkit/host/tensor.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

class AnchorInstanceInfo {
public:
    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    friend struct opkit::host::Call;
    size_t start_ = 0;
    size_t count_ = 0;
};

class ComputeNodeInfo {
public:
    const char* GetNodeType() const { return type_.c_str(); }
    const char* GetNodeName() const { return type_.c_str(); }
    size_t GetIrInputsNum() const { return input_ports_.size(); }
    size_t GetIrOutputsNum() const { return output_ports_.size(); }
    size_t GetInputsNum() const { return inputs_.size(); }
    size_t GetOutputsNum() const { return outputs_.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t port) const;
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t port) const;
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const;
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const;
    const RuntimeAttrs* GetAttrs() const { return &attrs_; }

private:
    friend struct opkit::host::Call;
    friend class ExtendedKernelContext;
    std::string type_;
    std::vector<AnchorInstanceInfo> input_ports_;
    std::vector<AnchorInstanceInfo> output_ports_;
    std::vector<Tensor> inputs_;
    std::vector<Tensor> outputs_;
    RuntimeAttrs attrs_;
};

class KernelContext {};

class ExtendedKernelContext : public KernelContext {
public:
    explicit ExtendedKernelContext(ComputeNodeInfo& node) : node_(&node) {}
    const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
    const char* GetNodeName() const { return node_->GetNodeName(); }
    const char* GetNodeType() const { return node_->GetNodeType(); }
    const RuntimeAttrs* GetAttrs() const { return node_->GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t port) const { return node_->GetInputInstanceInfo(port); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t port) const { return node_->GetOutputInstanceInfo(port); }

    const Tensor* GetInputTensor(size_t index) const;
    const Tensor* GetDynamicInputTensor(size_t port, size_t position) const;
    const Tensor* GetOptionalInputTensor(size_t port) const { return GetDynamicInputTensor(port, 0); }
    const Tensor* GetRequiredInputTensor(size_t port) const { return GetDynamicInputTensor(port, 0); }

    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return node_->GetInputTdInfo(index); }
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t port, size_t position) const {
        return GetDynamicInputTensor(port, position);
    }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t port) const { return GetDynamicInputDesc(port, 0); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t port) const { return GetDynamicInputDesc(port, 0); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return node_->GetOutputTdInfo(index); }

protected:
    Tensor* Output(size_t index) const;

private:
    ComputeNodeInfo* node_;
};

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;
    const Shape* GetInputShape(size_t index) const;
    const Shape* GetDynamicInputShape(size_t port, size_t position) const;
    const Shape* GetOptionalInputShape(size_t port) const { return GetDynamicInputShape(port, 0); }
    const Shape* GetRequiredInputShape(size_t port) const { return GetDynamicInputShape(port, 0); }
    Shape* GetOutputShape(size_t index);
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;
    ge::DataType GetInputDataType(size_t index) const;
    ge::DataType GetDynamicInputDataType(size_t port, size_t position) const;
    ge::DataType GetOptionalInputDataType(size_t port) const { return GetDynamicInputDataType(port, 0); }
    ge::DataType GetRequiredInputDataType(size_t port) const { return GetDynamicInputDataType(port, 0); }
    ge::DataType GetOutputDataType(size_t index) const;
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype);
    ge::graphStatus opkit_like_first_input();
};

// Every shape of a CPU run is known, so range inference compiles and is never called.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t index) const;
    const Range<Shape>* GetDynamicInputShapeRange(size_t port, size_t position) const;
    const Range<Shape>* GetOptionalInputShapeRange(size_t port) const;
    const Range<Shape>* GetRequiredInputShapeRange(size_t port) const;
    const TensorRange* GetInputTensorRange(size_t index) const;
    const TensorRange* GetOptionalInputTensorRange(size_t port) const;
    const TensorRange* GetRequiredInputTensorRange(size_t port) const;
    Range<Shape>* GetOutputShapeRange(size_t index);
};

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(ComputeNodeInfo& node, void* compile_info) : ExtendedKernelContext(node), info_(compile_info) {}
    const char* GetCompiledJson() const { return "{}"; }
    fe::PlatFormInfos* GetPlatformInfo() const;
    template <typename T> T* GetCompiledInfo() { return static_cast<T*>(info_); }

private:
    void* info_;
};

class TilingData {
public:
    static constexpr size_t most_bytes = 128 * 1024;
    size_t GetCapacity() const { return most_bytes; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return data_; }
    const void* GetData() const { return data_; }
    void* expand(size_t bytes);
    template <typename T> ge::graphStatus Append(const T& value) { return append_bytes(&value, sizeof(T)); }
    template <typename T> ge::graphStatus Append(const T* values, size_t count) {
        return append_bytes(values, count * sizeof(T));
    }

private:
    ge::graphStatus append_bytes(const void* data, size_t bytes);
    size_t size_ = 0;
    alignas(64) uint8_t data_[most_bytes] = {};
};

template <typename T> TilingData& operator<<(TilingData& out, const T& value) {
    out.Append(value);
    return out;
}

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(ComputeNodeInfo& node, const void* compile_info) : ExtendedKernelContext(node), info_(compile_info) {}
    const void* GetCompileInfo(OPKIT_CALLER) const;
    template <typename T> const T* GetCompileInfo(OPKIT_CALLER) const {
        return static_cast<const T*>(GetCompileInfo(file, line));
    }
    fe::PlatFormInfos* GetPlatformInfo() const;

    const StorageShape* GetInputShape(size_t index) const;
    const StorageShape* GetDynamicInputShape(size_t port, size_t position) const;
    const StorageShape* GetOptionalInputShape(size_t port) const { return GetDynamicInputShape(port, 0); }
    const StorageShape* GetRequiredInputShape(size_t port) const { return GetDynamicInputShape(port, 0); }
    const StorageShape* GetOutputShape(size_t index) const;

    // Every tensor of a CPU run is contiguous.
    bool InputIsView(size_t) const { return false; }
    bool OutputIsView(size_t) const { return false; }
    bool OptionalInputIsView(size_t) const { return false; }
    bool RequiredInputIsView(size_t) const { return false; }
    bool DynamicInputIsView(size_t, size_t) const { return false; }
    const Stride* GetInputStride(size_t) const { return nullptr; }
    const Stride* GetOutputStride(size_t) const { return nullptr; }
    const Stride* GetOptionalInputStride(size_t) const { return nullptr; }
    const Stride* GetRequiredInputStride(size_t) const { return nullptr; }
    const Stride* GetDynamicInputStride(size_t, size_t) const { return nullptr; }
    int64_t GetInputOffset(size_t) const { return 0; }

#define OPKIT_SETTING(Type, Name, member)   \
    ge::graphStatus Set##Name(Type value) { \
        member = value;                     \
        return ge::GRAPH_SUCCESS;           \
    }                                       \
    Type Get##Name() const { return member; }
    OPKIT_SETTING(uint64_t, TilingKey, key_)
    OPKIT_SETTING(uint32_t, BlockDim, blocks_)
    OPKIT_SETTING(uint32_t, SimdNumBlocks, blocks_)
    OPKIT_SETTING(uint32_t, AicpuBlockDim, aicpu_blocks_)
    OPKIT_SETTING(uint32_t, ScheduleMode, schedule_mode_)
    OPKIT_SETTING(uint32_t, LocalMemorySize, local_memory_)
    OPKIT_SETTING(uint32_t, DynUBufSize, local_memory_)
    OPKIT_SETTING(int32_t, TilingCond, condition_)
    OPKIT_SETTING(bool, NeedAtomic, need_atomic_)
#undef OPKIT_SETTING
    bool NeedAtomic() const { return need_atomic_; }
    int32_t GetDeterministic() const;
    int32_t GetDeterministicLevel() const { return GetDeterministic(); }

    size_t* GetWorkspaceSizes(size_t count);
    size_t GetWorkspaceNum() const { return workspace_count_; }
    TilingData* GetRawTilingData() { return &data_; }
    template <typename T> T* GetTilingData() {
        if (sizeof(T) > data_.GetCapacity()) {
            return nullptr;
        }
        data_.SetDataSize(sizeof(T));
        return static_cast<T*>(data_.GetData());
    }

private:
    static constexpr size_t max_workspaces = 16;
    friend struct opkit::host::Call;
    const void* info_;
    bool is_parse_skipped_ = false, is_deterministic_ = false;
    uint64_t key_ = 0;
    uint32_t blocks_ = 0;
    uint32_t aicpu_blocks_ = 0;
    uint32_t schedule_mode_ = 0;
    uint32_t local_memory_ = 0;
    int32_t condition_ = 0;
    bool need_atomic_ = false;
    size_t workspace_count_ = 0;
    size_t workspaces_[max_workspaces] = {};
    TilingData data_;
};

}  // namespace gert
