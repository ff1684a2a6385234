// What the sources of the cube's engine share.
#pragma once

#include "opkit/cube/engine.h"
#include "opkit/machine/events.h"
#include "opkit/machine/global_memory.h"
#include "opkit/vector/convert.h"

namespace opkit::kernel {

// A fractal has 16 rows of one block each. In L0C it has 16 rows of 16 sums.
constexpr uint32_t side = 16, fractal_bytes = side * block_bytes, sum_row_bytes = side * 4;

constexpr uint64_t pieces(uint64_t count, uint64_t size) { return (count + size - 1) / size; }
constexpr uint32_t per_block(uint32_t bits) { return block_bytes * 8 / bits; }

inline Anywhere moved(Anywhere tensor, int64_t bytes) {
    uint8_t*& data = tensor.is_global() ? tensor.global.data : tensor.local.data;
    if (data) data += bytes;
    return tensor;
}

inline void read_bytes(const Call& call, const char* operand, const Anywhere& from, uint64_t offset, uint8_t* to,
                       uint64_t bytes) {
    if (from.is_global()) return read_global(call, from.global, offset, to, bytes, GlobalRead::Exact);
    touch(call, operand, from.local, Footprint(bytes).from(offset), Access::Read, 1);
    std::memcpy(to, from.local.data + offset, bytes);
}

inline void copy_element(uint32_t bits, uint8_t* to, uint64_t index, const uint8_t* from, uint64_t source) {
    switch (bits) {
        case 4:
            to[index / 2] = (to[index / 2] & 0xF0 >> index % 2 * 4) | (from[source / 2] >> source % 2 * 4 & 0xF)
                                                                          << index % 2 * 4;
            break;
        case 8: to[index] = from[source]; break;
        case 16: std::memcpy(to + index * 2, from + source * 2, 2); break;
        default: std::memcpy(to + index * 4, from + source * 4, 4);
    }
}

// A matrix of floats, in any order.
struct Floats {
    const float* data;
    uint64_t row_step, column_step;
};

// Sums in the layout of L0C. They are floats or 32-bit integers.
struct Sums {
    uint8_t* data;
    Type type;
    uint32_t rows, columns;
    uint32_t height;  // rows from one column of fractals to the next

    uint8_t* at(uint32_t row, uint32_t block) const { return data + (uint64_t{block} * height + row) * sum_row_bytes; }
};

inline namespace cube_family {

struct CubeState {
    struct Image {
        uint8_t pads[4] = {};
        uint16_t height = 0, width = 0;
    } images[2];
    uint8_t padding[block_bytes] = {};
    AscendC::LoadDataRepeatParam repeats;
    uint32_t boundary = 0;

    bool rounds_to_hf32 = false, ties_go_to_zero = false, last_product_is_small = false;
    std::vector<uint8_t> scales[2];  // beside L0A and L0B, at a sixteenth of their addresses
    std::vector<bool> is_full;       // for each 512 bytes of L0C

    Drain drain;
    Local drain_scales{};
};
CubeState& cube_state();

void require_space(const Call& call, const char* operand, const Local& tensor, std::initializer_list<Space> allowed);
// Waits until the unit flags of these bytes of L0C are as the call needs them, and turns them over for a flag of 3.
void pass_unit_flags(const Call& call, uint8_t flag, const uint8_t* begin, uint64_t bytes);

void round_to_hf32(float* values, uint64_t count, bool ties_go_to_zero);
// Each row becomes the bias, which has whole fractals, or zero for null.
void start_sums(const Sums& sums, const void* bias);
void add_product(const Sums& sums, Floats a, Floats b, uint32_t depth);

// Takes results for a tensor, or for its place in the Unified Buffer of a vector core.
void write_bytes(const Call& call, const Anywhere& dst, uint32_t sub_block, uint64_t offset, const uint8_t* from,
                 uint64_t bytes);
// `words` is null for sums that are only narrowed, and has a quantisation word for each column otherwise.
void drain_sums(const Call& call, const Anywhere& dst, Sums sums, const Drain& drain, const uint64_t* words);

}  // namespace cube_family
}  // namespace opkit::kernel
