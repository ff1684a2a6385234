// What the shape rules of opkit.yaml are made of. opkit/cpu/inference/rules.py writes them as C++.
#pragma once

#include "opkit/inference/infer.h"

namespace opkit::inference::rules {

using Dims = std::vector<Dim>;

const TensorFacts& tensor(const Argument& argument, const char* name, int64_t position);
Dims shape(const TensorFacts& tensor);
Dims integers(const Argument& argument, const char* name);
// These count from the end for a negative index, and divide downwards, as Python does.
Dim item(const Dims& dims, int64_t index);
Dims slice(const Dims& dims, int64_t start, int64_t stop);
Dim floor_divide(Dim left, Dim right);
Dim modulo(Dim left, Dim right);
Dims join(std::initializer_list<Dims> parts);
Dim product(const Dims& dims);
Dim total(const Dims& dims);

}  // namespace opkit::inference::rules
