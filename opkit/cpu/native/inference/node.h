// A call as InferShape and InferDataType see it.
#pragma once

#include <deque>

#include "opkit/host/context.h"
#include "opkit/inference/infer.h"

namespace opkit::host {

// One serves call after call, and so keeps its memory.
struct Call {
    gert::ComputeNodeInfo node;

    // The shapes of the outputs are left unset.
    void set(const inference::Definition& definition, const inference::Arguments& arguments, size_t row);
    // The tensors of the outputs, one port after the other.
    const gert::Tensor& output(size_t index) const { return node.outputs_[index]; }
    static bool is_set(const gert::Shape& shape) { return !shape.unset_; }
    static bool is_set(const gert::Shape& shape, size_t axis) {
        return (shape.given_ >> axis & 1) != 0 || shape[axis].is_symbol() || shape[axis] != 0;
    }

private:
    static void set(gert::Shape& shape, const Dim* dims, size_t rank);
    void set(std::vector<gert::AnchorInstanceInfo>& anchors, std::vector<gert::Tensor>& tensors,
             const std::vector<inference::Port>& ports, const inference::Argument* arguments, size_t row);
    void add(const inference::Attribute& attribute, const inference::Argument& argument);
    const void* keep(const std::string& bytes);
    gert::ContinuousVector* list_of(const void* items, size_t count);

    std::deque<std::string> bytes_;
    std::deque<std::vector<gert::ContinuousVector>> lists_;
    size_t kept_bytes_ = 0, kept_lists_ = 0;
};

}  // namespace opkit::host
