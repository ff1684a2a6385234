#include "opkit/machine/access.h"

#include "opkit/checks/checker.h"

namespace opkit::kernel {

void (*settle_traces)();

Call::Call(const char* name, Site where, Pipe on) : api(name), site(where), pipe(on) {
    if (settle_traces) settle_traces();
    if (core->lent[0].address) settle_references();
    number = ++core->calls;
    core->site = where;
}

VectorCall::VectorCall(const char* name, Site where) : Call(name, where, Pipe::V) {}

void Pattern::add(uint32_t offset, uint32_t bytes) {
    begin = count == 0 ? offset : least(begin, offset);
    end = greatest(end, offset + bytes);
    if (count > 0) {
        Run& last = runs[count - 1];
        if (offset >= last.offset && offset <= last.offset + last.bytes) {
            last.bytes = greatest(last.bytes, offset + bytes - last.offset);
            return;
        }
    }
    runs[count++] = {offset, bytes};
}

Footprint::Footprint(uint64_t rows, uint64_t step, uint64_t bytes, uint64_t last_bytes)
    : rows_(rows), step_(step), bytes_(bytes), last_bytes_(last_bytes) {
    if (rows == 0 || (bytes == 0 && last_bytes == 0)) return;
    end_ = (rows - 1) * step + last_bytes;
    if (rows > 1) end_ = greatest<int64_t>(end_, (rows - 2) * step + bytes);
    if (step == bytes) {
        rows_ = 1;
        last_bytes_ = end_;
    }
}

Footprint::Footprint(uint64_t rows, uint64_t step, const Pattern& row, const Pattern& last_row)
    : Footprint(rows, step, row.end, last_row.end) {
    const auto has_gaps = [](const Pattern& pattern) { return pattern.count > 1 || pattern.begin > 0; };
    if (empty() || !(has_gaps(row) || has_gaps(last_row))) return;
    rows_ = rows;
    row_ = &row;
    last_row_ = &last_row;
    begin_ = rows > 1 ? row.begin : last_row.begin;
}

Footprint Footprint::from(int64_t offset) const {
    Footprint moved = *this;
    moved.offset_ += offset;
    return moved;
}

void touch(const Touch& access) {
    for (Checker* checker : checkers) checker->touched(access);
}

static Touch local_touch(const Call& call, const char* operand, const Local& tensor, const Footprint& footprint,
                         Access access, uint32_t alignment) {
    if (tensor.space != Space::UB) {
        stop("api-unavailable", call.site, "%s: %s is in %s, which is out of scope for the CPU runtime", call.api,
             operand, name_of(tensor.space));
    }
    if (!tensor.data) stop("buffer-uninitialized", call.site, "%s: %s has no memory", call.api, operand);
    return {call, access, tensor.space, tensor.data, footprint, false, operand, &tensor, alignment};
}

void touch(const Call& call, const char* operand, const Local& tensor, const Footprint& footprint, Access access,
           uint32_t alignment, uint32_t lane_bits) {
    if (footprint.empty()) return;
    Touch local = local_touch(call, operand, tensor, footprint, access, alignment);
    local.lane_bits = lane_bits;
    touch(local);
}

void spoil(const Call& call, const char* operand, const Local& tensor, uint32_t bytes) {
    if (bytes == 0) return;
    const Footprint footprint(bytes);
    Touch write = local_touch(call, operand, tensor, footprint, Access::Write, block_bytes);
    write.spoils = true;
    touch(write);
    poison(tensor.data, bytes);
}

bool overlaps(const uint8_t* a, uint64_t a_bytes, const uint8_t* b, uint64_t b_bytes) {
    return a_bytes > 0 && b_bytes > 0 && a < b + b_bytes && b < a + a_bytes;
}

}  // namespace opkit::kernel
