// Shapes, contexts and the registry of functions.
#include <algorithm>
#include <cstring>
#include <utility>

#include "opkit/host/runtime.h"
#include "opkit/worker/worker.h"

namespace opkit::host {

Implementation& implementation_of(const std::string& op_type) {
    static std::map<std::string, Implementation> implementations;
    return implementations[op_type];
}

template <typename List> static auto item_or_null(List& list, size_t index) {
    return index < list.size() ? &list[index] : nullptr;
}

}  // namespace opkit::host

namespace gert {

using opkit::host::item_or_null;

Shape::Shape(const std::initializer_list<int64_t>& dims) {
    for (int64_t dim : dims) {
        AppendDim(dim);
    }
}

bool Shape::operator==(const Shape& other) const {
    return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
}

int64_t Shape::GetShapeSize(const char* file, int line) const {
    int64_t size = 1;
    for (size_t index = 0; index < rank_; ++index) {
        if (__builtin_mul_overflow(size, dims_[index], &size)) {
            return kInvalidDimValue;
        }
    }
    static bool is_sent = false;
    if (size > INT32_MAX && !std::exchange(is_sent, true))
        opkit::worker::Record("huge size").add_text("file", file).add_int("line", line);
    return size;
}

void Shape::SetDimNum(size_t rank) {
    rank_ = rank;
    unset_ = false;
}

void Shape::SetDim(size_t index, int64_t value) {
    if (index < kMaxDimNum) {
        (*this)[index] = value;
        SetDimNum(std::max(rank_, index));  // As in CANN, this does not take in the dimension itself.
    }
}

Shape& Shape::AppendDim(int64_t value) {
    if (rank_ < kMaxDimNum) {
        (*this)[rank_] = value;
        SetDimNum(rank_ + 1);
    }
    return *this;
}

const void* Tensor::GetAddr(const char* file, int line) const {
    if (!on_host_) {
        opkit::worker::report_finding("device-data-on-host", "warning", {file, line, -1},
                                      std::string("host code reads the values of ") + name_ +
                                          ", which stay on the device unless the input has ValueDepend");
    }
    if (data_ == nullptr) {
        data_ = opkit::worker::map_tensor(number_, GetSize());
    }
    return data_;
}

const void* RuntimeAttrs::item_at(size_t index, Kind wanted, const char* file, int line) const {
    read_ = true;
    if (index >= values_.size()) return nullptr;
    const Value& value = values_[index];
    if (wanted != Kind::Any && wanted != value.kind && !(wanted == Kind::List && value.kind > Kind::List)) {
        const char* const kinds[] = {"",       "an int or a bool", "a float",         "a string",
                                     "a list", "a list of ints",   "a list of floats"};
        opkit::worker::report_finding(
            "attribute-type", "warning", {file, line, -1},
            "attribute " + std::to_string(index) + " is " + value.name + ", " + kinds[static_cast<int>(value.kind)] +
                ", and is read as " + kinds[static_cast<int>(wanted)] + "; indexes follow the order of the definition");
    }
    return value.data;
}

const AnchorInstanceInfo* ComputeNodeInfo::GetInputInstanceInfo(size_t port) const {
    return item_or_null(input_ports_, port);
}
const AnchorInstanceInfo* ComputeNodeInfo::GetOutputInstanceInfo(size_t port) const {
    return item_or_null(output_ports_, port);
}
const CompileTimeTensorDesc* ComputeNodeInfo::GetInputTdInfo(size_t index) const {
    return item_or_null(inputs_, index);
}
const CompileTimeTensorDesc* ComputeNodeInfo::GetOutputTdInfo(size_t index) const {
    return item_or_null(outputs_, index);
}

const Tensor* ExtendedKernelContext::GetInputTensor(size_t index) const {
    const Tensor* tensor = item_or_null(node_->inputs_, index);
    return tensor == nullptr || tensor->is_absent_ ? nullptr : tensor;
}

Tensor* ExtendedKernelContext::Output(size_t index) const {
    Tensor* tensor = item_or_null(node_->outputs_, index);
    return tensor == nullptr || tensor->is_absent_ ? nullptr : tensor;
}

const Tensor* ExtendedKernelContext::GetDynamicInputTensor(size_t port, size_t position) const {
    const AnchorInstanceInfo* tensors = GetIrInputInstanceInfo(port);
    const bool present = tensors != nullptr && position < tensors->GetInstanceNum();
    return present ? GetInputTensor(tensors->GetInstanceStart() + position) : nullptr;
}

static const Shape* origin_of(const Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->GetOriginShape(); }
static const StorageShape* shape_of(const Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->GetShape(); }
static ge::DataType type_of(const Tensor* tensor) {
    return tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType();
}

const Shape* InferShapeContext::GetInputShape(size_t index) const { return origin_of(GetInputTensor(index)); }
Shape* InferShapeContext::GetOutputShape(size_t index) { return const_cast<Shape*>(origin_of(Output(index))); }
const Shape* InferShapeContext::GetDynamicInputShape(size_t port, size_t position) const {
    return origin_of(GetDynamicInputTensor(port, position));
}

ge::DataType InferDataTypeContext::GetInputDataType(size_t index) const { return type_of(GetInputTensor(index)); }
ge::DataType InferDataTypeContext::GetOutputDataType(size_t index) const { return type_of(Output(index)); }
ge::DataType InferDataTypeContext::GetDynamicInputDataType(size_t port, size_t position) const {
    return type_of(GetDynamicInputTensor(port, position));
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType dtype) {
    if (Output(index) == nullptr) {
        return ge::GRAPH_PARAM_INVALID;
    }
    Output(index)->dtype_ = dtype;
    return ge::GRAPH_SUCCESS;
}

fe::PlatFormInfos* TilingParseContext::GetPlatformInfo() const { return &opkit::host::platform; }
fe::PlatFormInfos* TilingContext::GetPlatformInfo() const { return &opkit::host::platform; }
const void* TilingContext::GetCompileInfo(const char* file, int line) const {
    if (info_ == nullptr && is_parse_skipped_) {
        opkit::worker::report_finding(
            "compile-info", "note", {file, line, -1},
            "the compile info is null, as a generated aclnn API never runs TilingParse; ask GetPlatformInfo");
    }
    return info_;
}

int32_t TilingContext::GetDeterministic() const {
    opkit::worker::Record("mode read");
    return is_deterministic_;
}

const StorageShape* TilingContext::GetInputShape(size_t index) const { return shape_of(GetInputTensor(index)); }
const StorageShape* TilingContext::GetOutputShape(size_t index) const { return shape_of(Output(index)); }
const StorageShape* TilingContext::GetDynamicInputShape(size_t port, size_t position) const {
    return shape_of(GetDynamicInputTensor(port, position));
}

size_t* TilingContext::GetWorkspaceSizes(size_t count) {
    if (count > max_workspaces) {
        return nullptr;
    }
    workspace_count_ = count;
    return workspaces_;
}

void* TilingData::expand(size_t bytes) {
    if (size_ > most_bytes || bytes > most_bytes - size_) {
        return nullptr;
    }
    size_ += bytes;
    return data_ + size_ - bytes;
}

ge::graphStatus TilingData::append_bytes(const void* data, size_t bytes) {
    void* place = expand(bytes);
    if (place == nullptr) {
        return ge::GRAPH_FAILED;
    }
    memcpy(place, data, bytes);
    return ge::GRAPH_SUCCESS;
}

OpImplRegisterV2::OpImplRegisterV2(const char* op_type) : target_(&opkit::host::implementation_of(op_type)) {}

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function, const char* file, int line) {
    target_->infer_shape = {function, file, line};
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function, const char* file, int line) {
    target_->infer_data_type = {function, file, line};
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput(const char* file, int line) {
    const auto like_first_input = [](InferDataTypeContext* context) {
        for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
            context->SetOutputDataType(index, context->GetInputDataType(0));
        }
        return ge::GRAPH_SUCCESS;
    };
    return InferDataType(like_first_input, file, line);
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t, const char* file, int line) {
    target_->tiling = {function, file, line};
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(Indexes inputs) {
    target_->host_inputs.insert(target_->host_inputs.end(), inputs);
    return *this;
}

}  // namespace gert
