// opbase's helpers for shapes, constant inputs and the common kinds of shape inference.
#pragma once

#include "opkit/host/context.h"

namespace opkit::host {
bool read_integers(const gert::Tensor* tensor, std::vector<int64_t>& values, const char* file, int line);
ge::graphStatus reduce_shape(const gert::Shape& input, std::vector<int64_t> axes, bool keep_dims, gert::Shape& output);
}  // namespace opkit::host

namespace Ops::Base {

void SetUnknownRank(gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);
bool IsUnknownRank(const gert::Shape& shape);
bool IsUnknownShape(const gert::Shape& shape);

template <typename Rank, typename Axis> bool CheckAxisBounds(Rank rank, Axis axis) {
    const auto limit = static_cast<int64_t>(rank);
    const auto index = static_cast<int64_t>(axis);
    return index == 0 || (-limit <= index && index < limit);
}

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t input_count);

}  // namespace Ops::Base
