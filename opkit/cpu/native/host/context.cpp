// Shapes, attributes and the contexts of inference.
#include "opkit/host/context.h"

#include <algorithm>

#include "opkit/host/environment.h"

namespace opkit::host {

template <typename List> static auto item_or_null(List& list, size_t index) {
    return index < list.size() ? &list[index] : nullptr;
}

}  // namespace opkit::host

namespace gert {

using opkit::host::item_or_null;

Shape::Shape(const std::initializer_list<Dim>& dims) {
    for (Dim dim : dims) {
        AppendDim(dim);
    }
}

bool Shape::operator==(const Shape& other) const {
    return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
}

Shape::Dim Shape::GetShapeSize(const char* file, int line) const {
    Dim size = 1;
    for (size_t index = 0; index < rank_; ++index) {
        if (opkit::host::multiply_overflows(size, dims_[index], &size)) {
            return kInvalidDimValue;
        }
    }
    opkit::host::record_size(size, {file, line});
    return size;
}

void Shape::SetDimNum(size_t rank) {
    rank_ = rank;
    unset_ = false;
}

void Shape::SetDim(size_t index, Dim value) {
    if (index < kMaxDimNum) {
        (*this)[index] = value;
        SetDimNum(std::max(rank_, index));  // As in CANN, this does not take in the dimension itself.
    }
}

Shape& Shape::AppendDim(Dim value) {
    if (rank_ < kMaxDimNum) {
        (*this)[rank_] = value;
        SetDimNum(rank_ + 1);
    }
    return *this;
}

const void* RuntimeAttrs::item_at(size_t index, Kind wanted, const char* file, int line) const {
    read_ = true;
    if (index >= values_.size()) return nullptr;
    const Value& value = values_[index];
    if (wanted != Kind::Any && wanted != value.kind && !(wanted == Kind::List && value.kind > Kind::List)) {
        const char* const kinds[] = {"",       "an int or a bool", "a float",         "a string",
                                     "a list", "a list of ints",   "a list of floats"};
        opkit::host::record_warning(
            "attribute-type", {file, line},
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

ge::graphStatus InferDataTypeContext::opkit_like_first_input() {
    for (size_t index = 0; index < GetComputeNodeOutputNum(); ++index) SetOutputDataType(index, GetInputDataType(0));
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType dtype) {
    if (Output(index) == nullptr) {
        return ge::GRAPH_PARAM_INVALID;
    }
    Output(index)->dtype_ = dtype;
    return ge::GRAPH_SUCCESS;
}

}  // namespace gert
