// The one function through which every access to memory passes, with its exact bytes.
#pragma once

#include "opkit/machine/core.h"

namespace opkit::kernel {

// Update reads the old value and then writes.
enum class Access : uint8_t { Read, Write, Update };

// Runs of bytes within one row.
struct Pattern {
    struct Run {
        uint32_t offset, bytes;
    };
    uint32_t count = 0;
    uint32_t begin = 0, end = 0;
    Run runs[80];  // 64 runs of a mask, cut at the borders of blocks

    void add(uint32_t offset, uint32_t bytes);
};

// Which bytes an access covers, counted from its operand's address: rows at a fixed step, of which the last may differ.
class Footprint {
public:
    Footprint(uint64_t bytes) : Footprint(1, 0, bytes, bytes) {}
    Footprint(uint64_t rows, uint64_t step, uint64_t bytes) : Footprint(rows, step, bytes, bytes) {}
    Footprint(uint64_t rows, uint64_t step, uint64_t bytes, uint64_t last_bytes);
    // It refers to the patterns, and must not outlive them.
    Footprint(uint64_t rows, uint64_t step, const Pattern& row, const Pattern& last_row);

    Footprint from(int64_t offset) const;
    bool empty() const { return begin() == end(); }
    int64_t begin() const { return offset_ + begin_; }
    int64_t end() const { return offset_ + end_; }

    // Calls visit(offset, bytes) for each run.
    template <class Visit> void for_each(Visit visit) const {
        for (uint64_t row = 0; row < rows_ && !empty(); ++row) {
            const int64_t start = offset_ + row * step_;
            const bool is_last = row + 1 == rows_;
            if (const Pattern* pattern = is_last ? last_row_ : row_) {
                for (uint32_t i = 0; i < pattern->count; ++i)
                    visit(start + pattern->runs[i].offset, uint64_t{pattern->runs[i].bytes});
            } else {
                visit(start, is_last ? last_bytes_ : bytes_);
            }
        }
    }

private:
    uint64_t rows_, step_, bytes_ = 0, last_bytes_ = 0;
    const Pattern *row_ = nullptr, *last_row_ = nullptr;
    int64_t offset_ = 0, begin_ = 0, end_ = 0;
};

struct GlobalRegion;

struct Touch {
    const Call& call;
    Access access;
    Space space;
    const uint8_t* data;
    const Footprint& footprint;
    bool has_changed = false;  // a write that is shown only after it has replaced other values

    // In a core's own memory:
    const char* operand = "";
    const Local* tensor = nullptr;
    uint32_t alignment = 1;
    uint32_t lane_bits = 0;  // if its n-th lane goes with the n-th lane of the call's other operands
    Core* owner = core;      // another, for a cube core's write to a Unified Buffer
    bool spoils = false;     // a write that leaves nothing of use

    // In global memory:
    const GlobalRegion* region = nullptr;
    const uint8_t* incoming = nullptr;  // what a write brings
    bool atomic = false;
    bool cached = false;   // it goes through the scalar unit's cache
    bool rounded = false;  // a copy of whole blocks, whose last bytes may be mere padding

    const char* verb() const { return access == Access::Read ? "reads" : "writes"; }
};

// Shows an access to the checkers, before it happens. It does not return from one that cannot be carried out.
void touch(const Touch& access);
void touch(const Call& call, const char* operand, const Local& tensor, const Footprint& footprint, Access access,
           uint32_t alignment = block_bytes, uint32_t lane_bits = 0);
// Shows a write to L1 or a Unified Buffer, which may be that of another core of the group, and returns the address of
// the tensor there. `sub_block` names the vector core.
uint8_t* claim_local(const Call& call, const Local& dst, const Footprint& footprint, uint32_t sub_block);
// The pipe that copies between two tensors, where null is global memory. All, if that is work for the other kind of
// core.
Pipe copy_pipe(const Local* to, const Local* from);
// Overwrites the first bytes of a tensor with poison, where CANN's code leaves its intermediate values.
void spoil(const Call& call, const char* operand, const Local& tensor, uint32_t bytes);

bool overlaps(const uint8_t* a, uint64_t a_bytes, const uint8_t* b, uint64_t b_bytes);

}  // namespace opkit::kernel
