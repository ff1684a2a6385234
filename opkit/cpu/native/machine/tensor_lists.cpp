// The descriptor of a dynamic input or output: how CANN's loaders write it, and how its kernel library reads it.
#include "opkit/machine/core.h"

namespace opkit::kernel {
namespace {

uint32_t rank_of(const uint64_t* entry) { return *entry; }
const uint64_t* pointers_of(const uint64_t* words) { return words + words[0] / sizeof(uint64_t); }

uint32_t true_length(const uint64_t* words) {
    uint32_t count = 0;
    for (const uint64_t* entry = words + 1; entry < pointers_of(words); entry += 1 + rank_of(entry)) ++count;
    return count;
}

}  // namespace

size_t describe_tensor_list(const ListedTensor* tensors, uint32_t count, bool is_generated, uint64_t* words) {
    size_t used = 1;
    const auto append = [&](uint64_t word) {
        if (words) words[used] = word;
        ++used;
    };
    for (uint32_t i = 0; i < count; ++i) {
        const ListedTensor& tensor = tensors[i];
        const bool gets_axis = tensor.rank == 0 && !is_generated;
        append((gets_axis ? 1 : tensor.rank) | uint64_t{is_generated ? 1 : count} << 32);
        if (gets_axis) append(1);
        for (uint32_t axis = 0; axis < tensor.rank; ++axis) append(tensor.shape[axis]);
    }
    if (words) words[0] = used * sizeof(uint64_t);
    for (uint32_t i = 0; i < count; ++i) append(reinterpret_cast<uintptr_t>(tensors[i].data));
    return used;
}

uint32_t list_length(const uint64_t* words, Site site) {
    const uint32_t length = true_length(words), stated = length > 0 ? words[1] >> 32 : 0;
    if (stated == 0 || stated == length) return length;
    report(
        Severity::Warning, "tensor-list", site,
        "GetSize gives %u for a list of %u tensors, as under a generated aclnn API; pass the number in the tiling data",
        stated, length);
    return stated;
}

void* list_data(const uint64_t* words, uint32_t index, Site site) {
    if (index >= true_length(words)) fail_assertion("index < the length of the list", site);
    return reinterpret_cast<void*>(pointers_of(words)[index]);
}

uint32_t list_shape(const uint64_t* words, uint32_t index, uint64_t* shape, Site site) {
    // CANN takes every tensor to have the rank of the first.
    const uint32_t rank = rank_of(words + 1);
    const uint64_t* entry = words + 1;
    for (uint32_t passed = 0; passed < index && rank_of(entry) == rank; ++passed) entry += 1 + rank;
    if (rank_of(entry) != rank) {
        stop("tensor-list", site,
             "GetDesc takes every tensor to have %u dimensions like the first, and one has %u; pass the shapes in the "
             "tiling data",
             rank, rank_of(entry));
    }
    for (uint32_t axis = 0; axis < rank; ++axis) shape[axis] = entry[1 + axis];
    return rank;
}

}  // namespace opkit::kernel
