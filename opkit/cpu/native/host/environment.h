// What the program around an operator's host code provides: a worker, or a PyTorch extension.
#pragma once

#include <string>

#include "opkit/host/tensor.h"

namespace opkit::host {

struct Place {
    const char* file;
    int line;
};

// Where the function that is running was registered.
Place registration_place();
void record_error(const Place& place, const char* message);
void record_warning(const char* rule, const Place& place, const std::string& message);
// Of each product of a shape's dimensions.
void record_size(const Dim& size, const Place& place);

}  // namespace opkit::host
