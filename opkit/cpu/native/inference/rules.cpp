#include "opkit/inference/rules.h"

#include <algorithm>
#include <numeric>

namespace opkit::inference::rules {

static size_t checked(int64_t index, int64_t count, const std::string& what) {
    if (index < -count || index >= count) {
        throw Refusal{"its rule takes item " + std::to_string(index) + " of " + what + ", which has " +
                      std::to_string(count)};
    }
    return index < 0 ? index + count : index;
}

const TensorFacts& tensor(const Argument& argument, const char* name, int64_t position) {
    if (argument.tensors.empty()) throw Refusal{std::string("its rule reads ") + name + ", which is absent"};
    return argument.tensors[checked(position, argument.tensors.size(), name)];
}

Dims shape(const TensorFacts& tensor) { return {tensor.dims, tensor.dims + tensor.rank}; }

Dims integers(const Argument& argument, const char* name) {
    if (!argument.reals.empty()) throw Refusal{std::string("its rule reads ") + name + ", which holds no integers"};
    return {argument.integers.begin(), argument.integers.end()};
}

Dim item(const Dims& dims, int64_t index) { return dims[checked(index, dims.size(), "a list")]; }

Dims slice(const Dims& dims, int64_t start, int64_t stop) {
    const int64_t count = dims.size();
    const auto place = [count](int64_t index) {
        return std::clamp<int64_t>(index < 0 ? index + count : index, 0, count);
    };
    return {dims.begin() + place(start), dims.begin() + std::max(place(start), place(stop))};
}

Dim floor_divide(Dim left, Dim right) {
    if (right == 0) throw Refusal{"its rule divides by zero"};
    if (right < 0) left = -left, right = -right;
    return left < 0 ? (left - right + 1) / right : left / right;
}

Dim modulo(Dim left, Dim right) {
    return left >= 0 && right > 0 ? left % right : left - floor_divide(left, right) * right;
}

Dims join(std::initializer_list<Dims> parts) {
    Dims joined;
    for (const Dims& part : parts) joined.insert(joined.end(), part.begin(), part.end());
    return joined;
}

Dim product(const Dims& dims) { return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies<>()); }
Dim total(const Dims& dims) { return std::accumulate(dims.begin(), dims.end(), Dim(0)); }

}  // namespace opkit::inference::rules
