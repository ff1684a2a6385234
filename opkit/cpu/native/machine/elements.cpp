// Single elements, which the scalar unit reads and writes.
#include "opkit/machine/global_memory.h"

namespace opkit::kernel {
namespace {

uint32_t element_bytes(uint16_t bits) { return (bits + 7) / 8; }

Global global_from(Global tensor, uint64_t index) {
    tensor.data = address_in(tensor, tensor.bits == 4 ? index / 2 : index * element_bytes(tensor.bits));
    return tensor;
}

uint32_t bytes_of(const Lent& lent) { return element_bytes(lent.global.data ? lent.global.bits : lent.local.bits); }

// The reference before it stays valid too, as in swap(x(i), x(j)).
void* lend(const Lent& fresh, const Lent& previous) {
    if (bytes_of(fresh) > sizeof fresh.before) return fresh.address;
    core->lent[0] = fresh;
    core->lent[1] = previous;
    for (Lent& lent : core->lent) {
        if (lent.address) std::memcpy(lent.before, lent.address, bytes_of(lent));
    }
    return fresh.address;
}

}  // namespace

void* local_element(const Local& tensor, uint32_t index, bool write, Site site) {
    const Call call(write ? "SetValue" : "GetValue", site, Pipe::S);
    Local element = tensor;
    advance(element, index);
    touch(call, "the tensor", element, element_bytes(tensor.bits), write ? Access::Write : Access::Read, 1);
    return element.data;
}

void* global_element(const Global& tensor, uint64_t index, GlobalRead how, Site site) {
    return read_global_in_place({"GetValue", site, Pipe::S}, global_from(tensor, index), element_bytes(tensor.bits),
                                how);
}

void set_global_element(const Global& tensor, uint64_t index, const void* value, ScalarWrite how, Site site) {
    write_global_scalar({"SetValue", site, Pipe::S}, global_from(tensor, index), static_cast<const uint8_t*>(value),
                        element_bytes(tensor.bits), how);
}

void* local_reference(const Local& tensor, uint32_t index, Site site) {
    const Lent previous = core->lent[0];
    Lent fresh{static_cast<uint8_t*>(local_element(tensor, index, false, site)), site, tensor};
    advance(fresh.local, index);
    return lend(fresh, previous);
}

void* global_reference(const Global& tensor, uint64_t index, Site site) {
    const Lent previous = core->lent[0];
    return lend({static_cast<uint8_t*>(global_element(tensor, index, GlobalRead::Cached, site)),
                 site,
                 {},
                 global_from(tensor, index)},
                previous);
}

void settle_references() {
    const Lent references[] = {core->lent[1], core->lent[0]};
    core->lent[0].address = core->lent[1].address = nullptr;
    for (const Lent& lent : references) {
        if (!lent.address || std::memcmp(lent.address, lent.before, bytes_of(lent)) == 0) continue;
        if (!lent.global.data) {
            local_element(lent.local, 0, true, lent.site);
            continue;
        }
        // The checkers compare a write with what it replaces, so it is undone and made again.
        uint8_t value[sizeof lent.before];
        std::memcpy(value, lent.address, bytes_of(lent));
        std::memcpy(lent.address, lent.before, bytes_of(lent));
        set_global_element(lent.global, 0, value, ScalarWrite::Cached, lent.site);
    }
}

}  // namespace opkit::kernel
