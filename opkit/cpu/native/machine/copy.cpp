// DataCopy and DataCopyPad.
#include "opkit/machine/events.h"
#include "opkit/machine/global_memory.h"
#include "opkit/vector/convert.h"

namespace opkit::kernel {
namespace {

constexpr int64_t max_rows = 4095, max_row_bytes = 2097151;

template <class Length> void assign(CopyRows<Length>& params, const CopyArguments& passed) {
    params.blockCount = passed.count;
    params.blockLen = passed.length;
    params.srcStride = passed.source_gap;
    params.dstStride = passed.destination_gap;
    params.passed = passed;
}

// What the kernel meant by a field: the constructor's argument, unless the field was assigned since.
template <class Field> int64_t meant(Field field, int64_t passed) {
    return static_cast<Field>(passed) == field ? passed : field;
}

template <class Length> void assign(Rows& rows, const CopyRows<Length>& params) {
    rows.count = params.blockCount;
    rows.length = params.blockLen;
    rows.source_gap = params.srcStride;
    rows.destination_gap = params.dstStride;
    rows.passed = {meant(params.blockCount, params.passed.count), meant(params.blockLen, params.passed.length),
                   meant(params.srcStride, params.passed.source_gap),
                   meant(params.dstStride, params.passed.destination_gap)};
}

void check_field(const Call& call, const char* field, int64_t passed, int64_t kept) {
    if (passed == kept) return;
    report(Severity::Error, "copy-parameter", call.site, "%s: %s is %" PRId64 ", which its field cuts to %" PRId64,
           call.api, field, passed, kept);
}

void check_fields(const Call& call, const Rows& rows) {
    check_field(call, "blockCount", rows.passed.count, rows.count);
    if (rows.count > 0) check_field(call, "blockLen", rows.passed.length, rows.length);
    if (rows.count > 1 && rows.length > 0) {
        check_field(call, "srcStride", rows.passed.source_gap, rows.source_gap);
        check_field(call, "dstStride", rows.passed.destination_gap, rows.destination_gap);
    }
    if (rows.count > max_rows && !architecture().vector_registers) {
        report(Severity::Error, "copy-parameter", call.site,
               "%s: blockCount is %" PRId64 "; at most %" PRId64 " is allowed", call.api, rows.count, max_rows);
    }
}

// A copy in bytes. A step leads from the start of one row to the start of the next.
struct Plan {
    uint64_t rows, bytes, source_step, destination_step;
};

Plan plan_blocks(const Call& call, const Rows& rows, uint32_t element_bits) {
    if (rows.counted) {
        const uint64_t bytes = rows.length * element_bits / 8, whole = bytes / block_bytes * block_bytes;
        if (whole != bytes) {
            report(Severity::Warning, "copy-length", call.site,
                   "DataCopy of %" PRId64 " elements covers %" PRIu64 " bytes, not a multiple of 32: only %" PRIu64
                   " are copied",
                   rows.length, bytes, whole);
        }
        return {whole > 0, whole, 0, 0};
    }
    check_fields(call, rows);
    const uint64_t bytes = rows.length * block_bytes;
    return {bytes > 0 ? static_cast<uint64_t>(rows.count) : 0, bytes, bytes + rows.source_gap * block_bytes,
            bytes + rows.destination_gap * block_bytes};
}

// The number of rows to copy.
uint64_t check_byte_rows(const Call& call, const Rows& rows, uint32_t element_bits) {
    if (!architecture().copy_pad) fail_unavailable(call);
    check_fields(call, rows);
    if (rows.count == 0 || rows.length == 0) return 0;
    if (rows.length > max_row_bytes) {
        stop("copy-parameter", call.site, "%s: blockLen is %" PRId64 " bytes; at most %" PRId64 " are allowed",
             call.api, rows.length, max_row_bytes);
    }
    if (rows.length * 8 % element_bits != 0) {
        report(Severity::Error, "copy-parameter", call.site,
               "%s: blockLen is %" PRId64 " bytes, not a whole number of %u-byte elements", call.api, rows.length,
               element_bits / 8);
    }
    return rows.count;
}

void repeat_value(uint8_t* to, uint64_t bytes, const void* value, uint32_t size) {
    if (!value) return poison(to, bytes);
    for (uint64_t i = 0; i < bytes; ++i) to[i] = static_cast<const uint8_t*>(value)[i % size];
}

// Calls copy(dst, src) for each round of the loops that SetLoopModePara has put around this direction.
template <class To, class From, class Copy> void for_each_round(const To& dst, const From& src, Copy copy) {
    const AscendC::LoopModeParams& loops = core->loops[std::is_same_v<To, Local>];
    for (uint64_t outer = 0; outer < loops.loop2Size; ++outer) {
        for (uint64_t inner = 0; inner < loops.loop1Size; ++inner) {
            To to = dst;
            From from = src;
            to.data += outer * loops.loop2DstStride + inner * loops.loop1DstStride;
            from.data += outer * loops.loop2SrcStride + inner * loops.loop1SrcStride;
            copy(to, from);
        }
    }
}

void copy_out(const Call& call, const Global& first_dst, const Local& first_src, const Plan& plan) {
    for_each_round(first_dst, first_src, [&](const Global& dst, const Local& src) {
        touch(call, "src", src, {plan.rows, plan.source_step, plan.bytes}, Access::Read);
        for (uint64_t row = 0; row < plan.rows; ++row)
            write_global(call, dst, row * plan.destination_step, src.data + row * plan.source_step, plan.bytes);
    });
}

void copy_between_memories(const Call& call, const Local& dst, const Local& src, const Rows& rows, Plan plan,
                           uint32_t sub_block) {
    const bool is_known = src.space == Space::UB ||
                          (src.space == Space::L1 && (dst.space == Space::BIAS || dst.space == Space::FIXBUF ||
                                                      (dst.space == Space::UB && architecture().cube_reaches_ub)));
    if (!is_known)
        stop("api-unavailable", call.site, "DataCopy has no path from %s to %s", name_of(src.space),
             name_of(dst.space));
    // The two tables have larger blocks, and a bias of 16 bits becomes a float.
    const uint64_t blocks = (dst.space == Space::FIXBUF ? 4
                             : dst.space == Space::BIAS ? 2
                                                        : 1),
                   widens = dst.space == Space::BIAS && src.bits == 16 ? 2 : 1;
    if (blocks > 1 && !rows.counted) {
        const uint64_t unit = blocks * block_bytes / (architecture().cube_takes_nz ? 2 : 1);
        plan.bytes = rows.length * unit;
        plan.source_step = plan.bytes + rows.source_gap * block_bytes;
        plan.destination_step = plan.bytes * widens + rows.destination_gap * unit;
    }
    touch(call, "src", src, {plan.rows, plan.source_step, plan.bytes}, Access::Read);
    uint8_t* const to = claim_local(call, dst, {plan.rows, plan.destination_step, plan.bytes * widens}, sub_block);
    for (uint64_t row = 0; row < plan.rows; ++row) {
        const uint8_t* const from = src.data + row * plan.source_step;
        if (widens == 1)
            std::memcpy(to + row * plan.destination_step, from, plan.bytes);
        else
            load(src.type, from, reinterpret_cast<float*>(to + row * plan.destination_step), plan.bytes / 2);
    }
}

}  // namespace

Rows::Rows(uint32_t elements) : count(1), length(elements), source_gap(0), destination_gap(0), counted(true) {}
Rows::Rows(const AscendC::DataCopyParams& params) { assign(*this, params); }
Rows::Rows(const AscendC::DataCopyExtParams& params) { assign(*this, params); }

void copy_blocks(const Local& dst, const Global& src, const Rows& rows, Site site) {
    const Call call("DataCopy", site, copy_pipe(&dst, nullptr));
    if (call.pipe == Pipe::All) return;
    const Plan plan = plan_blocks(call, rows, dst.bits);
    for_each_round(dst, src, [&](const Local& to, const Global& from) {
        touch(call, "dst", to, {plan.rows, plan.destination_step, plan.bytes}, Access::Write);
        for (uint64_t row = 0; row < plan.rows; ++row) {
            read_global(call, from, row * plan.source_step, to.data + row * plan.destination_step, plan.bytes,
                        GlobalRead::Blocks);
        }
    });
}

void copy_blocks(const Global& dst, const Local& src, const Rows& rows, Site site) {
    const Call call("DataCopy", site, copy_pipe(nullptr, &src));
    if (call.pipe == Pipe::All) return;
    if (!core->has(call.pipe)) fail_unavailable(call);
    copy_out(call, dst, src, plan_blocks(call, rows, src.bits));
}

void copy_blocks(const Local& dst, const Local& src, const Rows& rows, Site site, uint32_t sub_block) {
    const Call call("DataCopy", site, copy_pipe(&dst, &src));
    if (call.pipe == Pipe::All) return;
    const Plan plan = plan_blocks(call, rows, src.bits);
    if (call.pipe != Pipe::V) return copy_between_memories(call, dst, src, rows, plan, sub_block);
    touch(call, "src", src, {plan.rows, plan.source_step, plan.bytes}, Access::Read, block_bytes, src.bits);
    touch(call, "dst", dst, {plan.rows, plan.destination_step, plan.bytes}, Access::Write, block_bytes, src.bits);
    for (uint64_t row = 0; row < plan.rows; ++row) {
        std::memmove(dst.data + row * plan.destination_step, src.data + row * plan.source_step, plan.bytes);
    }
}

void copy_bytes(const Local& dst, const Global& src, const Rows& rows, const Padding& padding, bool compact,
                Site site) {
    const Call call("DataCopyPad", site, copy_pipe(&dst, nullptr));
    if (call.pipe == Pipe::All) return;
    const uint64_t count = check_byte_rows(call, rows, dst.bits);
    if (count == 0) return;
    const uint32_t size = (dst.bits + 7) / 8;
    const uint64_t bytes = rows.length;
    const uint64_t left = compact ? 0 : padding.left * size, right = compact ? 0 : padding.right * size;
    if (left > block_bytes || right > block_bytes) {
        report(Severity::Error, "copy-parameter", site,
               "DataCopyPad pads %" PRIu64 " bytes on the left and %" PRIu64
               " on the right; at most 32 are allowed on each side",
               left, right);
    }
    const uint64_t row_bytes = compact ? bytes : round_up(left + bytes + right, block_bytes);
    const Plan plan{count, bytes, bytes + rows.source_gap,
                    row_bytes + (compact ? 0 : rows.destination_gap * block_bytes)};
    // Compact rows are padded once, after the last.
    const uint64_t last_bytes = compact ? bytes + (round_up(count * bytes, block_bytes) - count * bytes) : row_bytes;
    const void* const value = padding.given ? padding.value : core->has_pad_value ? &core->pad_value : nullptr;
    if (padding.given && size == sizeof(uint64_t) && left + right > 0) {
        const uint64_t zero = 0;
        require(std::memcmp(value, &zero, size) == 0, call, "the paddingValue of a 64-bit type must be 0");
    }
    // The rest of a block holds copies of the row's first element. With vector registers, isPad overrides that.
    const bool repeats_first = left + right == 0 && !(padding.given && architecture().vector_registers);
    for_each_round(dst, src, [&](const Local& tile, const Global& from) {
        touch(call, "dst", tile, {plan.rows, plan.destination_step, row_bytes, last_bytes}, Access::Write);
        for (uint64_t row = 0; row < count; ++row) {
            uint8_t* const to = tile.data + row * plan.destination_step;
            read_global(call, from, row * plan.source_step, to + left, bytes, GlobalRead::Exact);
            if (compact) continue;
            repeat_value(to, left, value, size);
            repeat_value(to + left + bytes, row_bytes - left - bytes, repeats_first ? to : value, size);
        }
        if (compact) repeat_value(tile.data + count * bytes, last_bytes - bytes, value, size);
    });
}

void copy_bytes(const Global& dst, const Local& src, const Rows& rows, bool compact, Site site) {
    if (is_on_cube()) return;
    const Call call("DataCopyPad", site, Pipe::MTE3);
    const uint64_t count = check_byte_rows(call, rows, src.bits), bytes = rows.length;
    const uint64_t source_step = compact ? bytes : round_up(bytes, block_bytes) + rows.source_gap * block_bytes;
    copy_out(call, dst, src, {count, bytes, source_step, bytes + rows.destination_gap});
}

void fill_global(const Call& api, const Global& dst, uint64_t count, const void* value, bool ends_with_barrier) {
    if (is_on_cube()) return;
    // The value is spread by a vector instruction, and then copied out.
    order(api, Pipe::V, Pipe::MTE3);
    const Call call(api.api, api.site, Pipe::MTE3);
    uint8_t chunk[4096];
    const uint64_t bytes = count * dst.bits / 8;
    if (static_cast<int64_t>(count) < 0 || bytes > uint64_t{1} << 36) {
        stop("gm-write-out-of-bounds", call.site, "%s fills %" PRId64 " elements", call.api,
             static_cast<int64_t>(count));
    }
    repeat_value(chunk, least<uint64_t>(sizeof chunk, bytes), value, (dst.bits + 7) / 8);
    for (uint64_t done = 0; done < bytes; done += sizeof chunk) {
        write_global(call, dst, done, chunk, least<uint64_t>(sizeof chunk, bytes - done));
    }
    if (ends_with_barrier) barrier(call);
}

void set_copy_loops(AscendC::DataCopyMVType way, const AscendC::LoopModeParams& loops) {
    core->loops[static_cast<int>(way)] = loops;
}

void set_pad_value(const void* value, uint32_t bytes) {
    core->has_pad_value = true;
    std::memcpy(&core->pad_value, value, bytes);
}

void set_atomic(Atomic mode, Type type, Site site) {
    core->atomic = mode;
    core->atomic_site = site;
    if (mode != Atomic::Off) core->atomic_type = type;
}

void set_atomic_type(Type type) { core->atomic_type = type; }

}  // namespace opkit::kernel

AscendC::DataCopyParams::DataCopyParams(int64_t count, int64_t length, int64_t source_gap, int64_t destination_gap) {
    opkit::kernel::assign(*this, {count, length, source_gap, destination_gap});
}

AscendC::DataCopyExtParams::DataCopyExtParams(int64_t count, int64_t length, int64_t source_gap,
                                              int64_t destination_gap, uint32_t) {
    opkit::kernel::assign(*this, {count, length, source_gap, destination_gap});
}
