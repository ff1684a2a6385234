// How a vector instruction steps through its operands: repeat by repeat, over the lanes that its mask selects.
#pragma once

#include "opkit/machine/access.h"
#include "opkit/vector/convert.h"
#include "opkit/vector/engine.h"

namespace opkit::kernel {

constexpr uint32_t max_lanes = repeat_bytes;

// The lanes of one repeat that take part, as runs of neighbours.
struct Lanes {
    struct Run {
        uint16_t begin, end;
    };
    uint32_t run_count = 0;
    uint32_t end = 0;  // one past the last lane
    Run runs[64];

    template <class Visit> void for_each(Visit visit) const {
        for (uint32_t run = 0; run < run_count; ++run) {
            for (uint32_t lane = runs[run].begin; lane < runs[run].end; ++lane) visit(lane);
        }
    }
};

// One operand. Its strides are in bytes.
struct Stream {
    uint8_t* data;
    Type type;
    uint32_t bits;
    int64_t block_step, repeat_step;
    uint64_t span;

    uint8_t* at(uint64_t repeat, uint64_t lane) const {
        const uint64_t byte = lane * bits / 8;
        return data + repeat * repeat_step + byte / block_bytes * block_step + byte % block_bytes;
    }
    // The first `lanes` elements of a repeat, side by side: in place, or copied to `spare`.
    const uint8_t* packed(uint64_t repeat, uint32_t lanes, uint8_t* spare) const;
    void unpack(uint64_t repeat, const Lanes& lanes, const uint8_t* packed) const;

    template <class V> void read(uint64_t repeat, const Lanes& lanes, V* values) const {
        alignas(8) uint8_t spare[repeat_bytes];
        load(type, packed(repeat, lanes.end, spare), values, lanes.end);
    }

    template <class V> void write(uint64_t repeat, const Lanes& lanes, const V* values) const {
        if (lanes.run_count == 1 && lanes.runs[0].begin == 0 && block_step == block_bytes) {
            return store(type, values, at(repeat, 0), lanes.end);
        }
        alignas(8) uint8_t spare[repeat_bytes];
        store(type, values, spare, lanes.end);
        unpack(repeat, lanes, spare);
    }
};

class Walk {
public:
    // Applies the extent to the mask register, as the instruction does. `bits` is the width of the widest operand.
    Walk(const Call& call, const Extent& extent, uint32_t bits, bool any_repeats = false);

    uint32_t width;  // lanes in a repeat
    uint64_t repeats;
    bool chooses = false;  // each result comes from only one of the sources
    const Lanes& lanes(uint64_t repeat) const { return repeat + 1 == repeats ? last_ : whole_; }

    // Touches the lanes that the walk covers in this operand.
    Stream stream(const char* operand, const Local& tensor, Stride stride, Access access) const;
    // The same, for an operand that has `bits` for each lane with no gaps between repeats.
    void touch_packed(const char* operand, const Local& tensor, uint32_t bits, Access access) const;
    void check_overlap(const Stream& dst, const Stream& src) const;

private:
    const Call& call_;
    bool counted_;
    Lanes whole_, last_;

    // Returns the offset at which they end.
    uint64_t touch_lanes(const char* operand, const Local& tensor, const Stream& layout, Access access) const;
};

// A source operand as one value per lane. A scalar is spread once; an absent operand reads as zeros.
template <class V> class Reader {
    Stream stream_{};
    V values_[max_lanes];

public:
    Reader(const Walk& walk, const char* operand, Source source, Type type, Stride stride, const Stream* dst) {
        if (source.tensor) {
            stream_ = walk.stream(operand, *source.tensor, stride, Access::Read);
            stream_.type = type;
            if (dst) walk.check_overlap(*dst, stream_);
            return;
        }
        V value = 0;
        if (source.scalar) load(type, source.scalar, &value, 1);
        for (uint32_t lane = 0; lane < walk.width; ++lane) values_[lane] = value;
    }

    const V* read(uint64_t repeat, const Lanes& lanes) {
        if (stream_.data) stream_.read(repeat, lanes, values_);
        return values_;
    }
};

// The same bits as an unsigned integer, for operations that must not look at the value.
Local raw(Local tensor);
// Reports a count of repeats that does not fit the instruction, and returns what the instruction makes of it.
uint32_t checked_repeats(const Call& call, int64_t repeats);

}  // namespace opkit::kernel
