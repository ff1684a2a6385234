// opbase's helpers for shapes, splits and tiling in steps.
#include <algorithm>

#include "opkit/host/math_util.h"
#include "opkit/host/reduce_util.h"
#include "opkit/host/tiling_base.h"
#include "opkit/host/tiling_util.h"
#include "opkit/worker/worker.h"

namespace opkit::host {

// Names the operator's registration, as a line of opkit's own would not help.
static ge::graphStatus refuse(const std::string& message) {
    const worker::Position caller = worker::current_position();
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
            reduced.AppendDim(is_reduced ? 1 : input[axis]);
        }
    }
    output = reduced;
    return ge::GRAPH_SUCCESS;
}

}  // namespace opkit::host

namespace Ops::Base {

using opkit::host::refuse;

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

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one_element = {1};
    return shape.IsScalar() ? one_element : shape;
}

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
    if (left->GetDimNum() < right->GetDimNum()) {
        std::swap(left, right);
    }
    gert::Shape merged = *left;
    const size_t lead = left->GetDimNum() - right->GetDimNum();
    for (size_t axis = 0; axis < right->GetDimNum(); ++axis) {
        const int64_t dim = (*right)[axis];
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
    const opkit::worker::Position caller = opkit::worker::current_position();
    const bool* keep_dims = context->GetAttrs()->GetBool(0);
    std::vector<int64_t> axes;
    if (keep_dims == nullptr ||
        !opkit::host::read_integers(context->GetInputTensor(1), axes, caller.file, caller.line)) {
        return refuse("InferShape4Reduce needs integer axes as input 1 and keep_dims as attribute 0");
    }
    return opkit::host::reduce_shape(*context->GetInputShape(0), axes, *keep_dims, *context->GetOutputShape(0));
}

uint64_t LastPow2(uint64_t value) { return value == 0 ? 1 : uint64_t{1} << (63 - __builtin_clzll(value)); }

static SplitResult split_by(int64_t length, int64_t factor) {
    return {static_cast<int32_t>(CeilDiv(length, factor)), factor, (length - 1) % factor + 1};
}

bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result) {
    if (length <= 0 || parts <= 0) {
        return false;
    }
    result = split_by(length, CeilDiv<int64_t>(length, parts));
    return true;
}

bool SplitIntoEqualByFactor(int64_t length, int32_t factor, SplitResult& result) {
    if (length <= 0 || factor <= 0) {
        return false;
    }
    result = length <= factor ? SplitResult{1, 0, length} : split_by(length, factor);
    return true;
}

ge::graphStatus TilingBaseClass::DoTiling() {
    using Self = TilingBaseClass;
    for (auto step : {&Self::GetShapeAttrsInfo, &Self::GetPlatformInfo}) {
        if (const ge::graphStatus status = (this->*step)()) {
            return status;
        }
    }
    if (!IsCapable()) {
        return ge::GRAPH_PARAM_INVALID;
    }
    for (auto step : {&Self::DoOpTiling, &Self::DoLibApiTiling, &Self::GetWorkspaceSize, &Self::PostTiling}) {
        if (const ge::graphStatus status = (this->*step)()) {
            return status;
        }
    }
    context_->SetTilingKey(GetTilingKey());
    DumpTilingInfo();
    return ge::GRAPH_SUCCESS;
}

}  // namespace Ops::Base
