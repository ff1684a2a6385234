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
    if (tensor.space != Space::UB && (call.pipe == Pipe::V || call.pipe == Pipe::S)) {
        stop("api-unavailable", call.site, "%s: %s is in %s, and must be in the Unified Buffer", call.api, operand,
             name_of(tensor.space));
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

uint8_t* claim_local(const Call& call, const Local& dst, const Footprint& footprint, uint32_t sub_block) {
    Touch write = local_touch(call, "dst", dst, footprint, Access::Write, block_bytes);
    if (dst.space == Space::UB && (is_on_cube() || sub_block != core->sub_block)) {
        write.owner = core->vectors[sub_block];
        if (!write.owner)
            stop("api-unavailable", call.site, "%s: the kernel's type gives its cube core no vector core %u", call.api,
                 sub_block);
        write.owner->is_shared[static_cast<int>(Space::UB)] = true;
        write.data = write.owner->ub() + (dst.data - core->ub());
    }
    if (!footprint.empty()) touch(write);
    return const_cast<uint8_t*>(write.data);
}

Pipe copy_pipe(const Local* to, const Local* from) {
    const Space source = from ? from->space : Space::GM, destination = to ? to->space : Space::GM;
    if (is_on_cube()) {
        if (source == Space::UB || (source == Space::GM && destination == Space::UB)) return Pipe::All;
        return source == Space::GM            ? Pipe::MTE2
               : destination == Space::GM     ? Pipe::MTE3
               : destination == Space::FIXBUF ? Pipe::Fix
                                              : Pipe::MTE1;
    }
    if (source != Space::GM && source != Space::UB) return Pipe::All;
    if (destination == Space::GM) return Pipe::MTE3;
    if (destination == Space::UB) return source == Space::GM ? Pipe::MTE2 : Pipe::V;
    // For a TSCM queue, a vector core has its cube core do the copy, after the products that it has asked for.
    const bool is_asked = to->buffer && to->buffer->position == AscendC::TPosition::TSCM;
    if (destination != Space::L1 || !core->cube || (source == Space::GM && !is_asked)) return Pipe::All;
    if (core->finish) core->finish();
    core->cube->is_shared[static_cast<int>(Space::L1)] = true;
    return Pipe::MTE3;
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
