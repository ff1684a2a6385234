// opbase's readers of inputs whose values the host needs.
#pragma once

#include "opkit/host/log.h"
#include "opkit/host/shape_util.h"

namespace Ops::Base {

using namespace ge;

template <typename Stored, typename T> bool GetValueToInteger(const gert::Tensor* tensor, T& value, OPKIT_CALLER) {
    std::vector<int64_t> values;
    if (!opkit::host::read_integers(tensor, values, file, line) || values.empty()) {
        return false;
    }
    value = static_cast<T>(values[0]);
    return true;
}

template <typename Stored> bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape, OPKIT_CALLER) {
    std::vector<int64_t> values;
    if (!opkit::host::read_integers(tensor, values, file, line)) {
        return false;
    }
    shape.SetScalar();
    for (int64_t value : values) {
        shape.AppendDim(value);
    }
    return true;
}

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t index, T& value, OPKIT_CALLER) {
    return GetValueToInteger<void>(context->GetInputTensor(index), value, file, line);
}

template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t index, gert::Shape& shape, OPKIT_CALLER) {
    return GetValueToShape<void>(context->GetInputTensor(index), shape, file, line);
}

}  // namespace Ops::Base
