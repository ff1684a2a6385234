// DumpTensor.
#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

template <class Read> void dump_values(Type type, uint32_t label, uint32_t count, Read element) {
    print("DumpTensor: desc=%u, block=%u, dtype=%s\n[", label, core->block, name_of(type));
    for (uint32_t i = 0; i < count; ++i) {
        long double value;
        load(type, element(i), &value, 1);
        print(is_float(type) ? "%s%Lg" : "%s%.0Lf", i ? ", " : "", value);
    }
    print("]\n");
}

}  // namespace

inline namespace dump_family {

void dump(const Local& tensor, uint32_t label, uint32_t count, Site site) {
    if (tensor.space == Space::UB) {
        if (!is_on_cube())
            dump_values(tensor.type, label, count, [&](uint32_t i) { return local_element(tensor, i, false, site); });
    } else if (is_on_cube()) {
        const uint64_t size = tensor.bits / 8;
        if (count * size > tensor.bytes)
            stop("ub-out-of-bounds", site, "DumpTensor reads %u elements, past the tensor's end", count);
        dump_values(tensor.type, label, count, [&](uint32_t i) { return tensor.data + i * size; });
    }
}

void dump(const Global& tensor, uint32_t label, uint32_t count, Site site) {
    dump_values(tensor.type, label, count,
                [&](uint32_t i) { return global_element(tensor, i, GlobalRead::Exact, site); });
}

}  // namespace dump_family
}  // namespace opkit::kernel
