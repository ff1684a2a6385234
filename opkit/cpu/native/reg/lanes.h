// A register as an array of elements, and a mask as a choice among them.
#pragma once

#include "opkit/machine/core.h"
#include "opkit/reg/engine.h"
#include "opkit/vector/convert.h"

namespace opkit::kernel {

inline uint32_t lanes_of(Register form) { return register_bytes * form.count / form.element_bytes; }
inline uint32_t step_of(Register form) { return form.element_bytes / form.count; }

inline bool bit_of(const Predicate& mask, uint32_t bit) { return mask.words[bit / 64] >> bit % 64 & 1; }
inline void set_bit(Predicate& mask, uint32_t bit, bool value) { mask.words[bit / 64] |= uint64_t{value} << bit % 64; }
// The first of each `step` bits.
inline uint64_t first_bits(uint32_t step) {
    return step == 1   ? UINT64_MAX
           : step == 2 ? 0x5555555555555555
           : step == 4 ? 0x1111111111111111
                       : 0x0101010101010101;
}
inline bool takes_all(const Predicate& mask, uint32_t step) {
    return (~(mask.words[0] & mask.words[1] & mask.words[2] & mask.words[3]) & first_bits(step)) == 0;
}

// memcpy, for sizes that are small and not constant.
inline void copy_element(void* to, const void* from, uint32_t bytes) {
    switch (bytes) {
        case 1: std::memcpy(to, from, 1); break;
        case 2: std::memcpy(to, from, 2); break;
        case 4: std::memcpy(to, from, 4); break;
        default: std::memcpy(to, from, bytes);
    }
}

// Copies `count` elements, with steps in bytes.
inline void copy_strided(void* to, uint32_t to_step, const void* from, uint32_t from_step, uint32_t bytes,
                         uint32_t count) {
    for (uint32_t i = 0; i < count; ++i)
        copy_element(static_cast<uint8_t*>(to) + i * to_step, static_cast<const uint8_t*>(from) + i * from_step, bytes);
}

// The elements of a register, side by side as in memory.
class Elements {
public:
    explicit Elements(Register form) : form_(form) {}
    Elements(Register form, const void* registers) : form_(form) {
        auto* const from = static_cast<const uint8_t*>(registers);
        if (form.count == 1) {
            std::memcpy(bytes_, from, register_bytes);
            return;
        }
        for (uint32_t part = 0, step = step_of(form); part < 2; ++part)
            copy_strided(bytes_ + part * step, 2 * step, from + part * register_bytes, step, step, lanes_of(form));
    }

    uint8_t* at(uint32_t lane = 0) { return bytes_ + lane * form_.element_bytes; }
    uint64_t as_index(uint32_t lane) {
        uint64_t index = 0;
        copy_element(&index, at(lane), form_.element_bytes);
        return index;
    }
    Elements& clear() { return std::memset(bytes_, 0, register_bytes * form_.count), *this; }

    void write(void* registers) const {
        auto* const to = static_cast<uint8_t*>(registers);
        if (form_.count == 1) return void(std::memcpy(to, bytes_, register_bytes));
        for (uint32_t part = 0, step = step_of(form_); part < 2; ++part)
            copy_strided(to + part * register_bytes, step, bytes_ + part * step, 2 * step, step, lanes_of(form_));
    }

    // The lanes that the mask leaves out become zero, or with `merges` keep their values.
    void write(void* registers, const Predicate& mask, bool merges = false) {
        if (!takes_all(mask, step_of(form_))) {
            Elements other(form_, registers);
            if (!merges) other.clear();
            for (uint32_t lane = 0, step = step_of(form_), lanes = lanes_of(form_); lane < lanes; ++lane) {
                if (!bit_of(mask, lane * step)) copy_element(at(lane), other.at(lane), form_.element_bytes);
            }
        }
        write(registers);
    }

private:
    Register form_;
    alignas(8) uint8_t bytes_[2 * register_bytes];
};

}  // namespace opkit::kernel
