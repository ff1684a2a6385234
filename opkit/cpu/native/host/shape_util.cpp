// opbase's helpers for shapes and their inference.
#include <algorithm>

#include "opkit/host/environment.h"
#include "opkit/host/reduce_util.h"

namespace opkit::host {

// Names the operator's registration, as a line of opkit's own would not help.
static ge::graphStatus refuse(const std::string& message) {
    const Place caller = registration_place();
    log_message(DLOG_ERROR, caller.file, caller.line, "%s", message.c_str());
    return ge::GRAPH_FAILED;
}

template <typename T>
static bool widen(const gert::Tensor& tensor, std::vector<int64_t>& values, const char* file, int line) {
    const T* data = tensor.GetData<T>(file, line);
    values.assign(data, data + tensor.GetShapeSize());
    return true;
}

bool read_integers(const gert::Tensor* tensor, std::vector<int64_t>& values, const char* file, int line) {
    switch (tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType()) {
        case ge::DT_INT32: return widen<int32_t>(*tensor, values, file, line);
        case ge::DT_UINT32: return widen<uint32_t>(*tensor, values, file, line);
        case ge::DT_INT64:
        case ge::DT_UINT64: return widen<int64_t>(*tensor, values, file, line);
        default: return false;
    }
}

ge::graphStatus reduce_shape(const gert::Shape& input, std::vector<int64_t> axes, bool keep_dims, gert::Shape& output) {
    const int64_t rank = input.GetDimNum();
    for (int64_t& axis : axes) {
        if (!Ops::Base::CheckAxisBounds(std::max<int64_t>(rank, 1), axis)) {
            return refuse("the shape " + Ops::Base::ToString(input) + " has no axis " + std::to_string(axis));
        }
        axis += axis < 0 ? rank : 0;
    }
    gert::Shape reduced;
    for (int64_t axis = 0; axis < rank; ++axis) {
        const bool is_reduced = std::count(axes.begin(), axes.end(), axis) > 0;
        if (keep_dims || !is_reduced) {
            reduced.AppendDim(is_reduced ? Dim(1) : input[axis]);
        }
    }
    output = reduced;
    return ge::GRAPH_SUCCESS;
}

}  // namespace opkit::host

namespace Ops::Base {

using opkit::host::refuse;

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one_element = {1};
    return shape.IsScalar() ? one_element : shape;
}

void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
bool IsUnknownShape(const gert::Shape& shape) {
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM) > 0;
}

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    shape.SetScalar();
    while (rank-- > 0) {
        shape.AppendDim(ge::UNKNOWN_DIM);
    }
}

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
    if (left->GetDimNum() < right->GetDimNum()) {
        std::swap(left, right);
    }
    gert::Shape merged = *left;
    const size_t lead = left->GetDimNum() - right->GetDimNum();
    for (size_t axis = 0; axis < right->GetDimNum(); ++axis) {
        const auto dim = (*right)[axis];
        if (merged[lead + axis] == 1) {
            merged[lead + axis] = dim;
        } else if (dim != 1 && dim != merged[lead + axis]) {
            refuse("the shapes " + ToString(*left) + " and " + ToString(*right) + " do not broadcast");
            return false;
        }
    }
    *result = merged;
    return true;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    gert::Shape merged;
    for (const gert::Shape* shape : shapes) {
        if (shape == nullptr || !BroadcastShape(&merged, shape, &merged)) {
            return false;
        }
    }
    *result = merged;
    return true;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t input_count) {
    std::vector<const gert::Shape*> shapes;
    for (size_t index = 0; index < input_count; ++index) {
        shapes.push_back(context->GetInputShape(index));
    }
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 2); }
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    const opkit::host::Place caller = opkit::host::registration_place();
    const bool* keep_dims = context->GetAttrs()->GetBool(0);
    std::vector<int64_t> axes;
    if (keep_dims == nullptr ||
        !opkit::host::read_integers(context->GetInputTensor(1), axes, caller.file, caller.line)) {
        return refuse("InferShape4Reduce needs integer axes as input 1 and keep_dims as attribute 0");
    }
    return opkit::host::reduce_shape(*context->GetInputShape(0), axes, *keep_dims, *context->GetOutputShape(0));
}

}  // namespace Ops::Base
