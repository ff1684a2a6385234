// opbase's shape inference for reductions. It stands alone because ops-math has its own copy.
#pragma once

#include "opkit/host/log.h"
#include "opkit/host/shape_util.h"

namespace Ops::Base {

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* input, const T* axes, int32_t count, gert::Shape* output) {
    return opkit::host::reduce_shape(*input, {axes, axes + count}, true, *output);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* input, const T* axes, int32_t count, gert::Shape* output) {
    return opkit::host::reduce_shape(*input, {axes, axes + count}, false, *output);
}

template <typename T>
ge::graphStatus ReduceDims(const gert::Shape* input, const gert::Tensor* axes, int32_t count, bool keep_dims,
                           gert::Shape* output) {
    const T* values = axes->GetData<T>();
    return opkit::host::reduce_shape(*input, {values, values + count}, keep_dims, *output);
}

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

}  // namespace Ops::Base
