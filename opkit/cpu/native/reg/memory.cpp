// Loads and stores of registers, and their order within a vector function.
#include "opkit/checks/order.h"
#include "opkit/reg/lanes.h"
#include "opkit/trace/traces.h"

namespace opkit::kernel {
namespace {

using AscendC::Reg::LoadDist;
using AscendC::Reg::MaskDist;
using AscendC::Reg::StoreDist;

// The Unified Buffer has a reserved part after its end, into which a load may reach.
constexpr uint32_t reserved_ub_bytes = 8 << 10;

uint32_t meant_bytes = register_bytes;

// What was stored since the last barrier, in this vector function.
ByteSet unordered;
const uint8_t *lowest_store, *highest_store;

uint8_t* address_of(Transfer transfer) { return static_cast<uint8_t*>(const_cast<void*>(transfer.address)); }

const uint8_t* block_of(const void* address) {
    return static_cast<const uint8_t*>(address) - reinterpret_cast<uintptr_t>(address) % block_bytes;
}

void check_address(Transfer transfer, Access access, const uint8_t* address, uint32_t bytes, uint32_t alignment) {
    const uint64_t offset = address - core->ub();
    const bool is_inside = access == Access::Read ? offset < request->unit.ub_bytes + reserved_ub_bytes
                                                  : offset < UINT32_MAX && offset + bytes <= request->unit.ub_bytes;
    if (is_inside && (offset & (alignment - 1)) == 0) return;
    if (offset + UINT16_MAX > request->unit.ub_bytes + 2 * UINT16_MAX) {
        stop("ub-out-of-bounds", transfer.site, "%s is given an address outside the Unified Buffer", transfer.api);
    }
    touch_now(transfer.api, transfer.site, Pipe::V, access, address, bytes, alignment);
}

void report_unordered(Transfer load, const void* dst, const uint8_t* address) {
    for (const Trace* store : pending_traces()) {
        if (store->use != Use::Write || !store->bytes.has(address)) continue;
        // The instructions of one register keep their order.
        if (store->last_register == dst) return;
        return report_at(Severity::Warning, "pipe-hazard", place_of(load.site), {store->site, "the earlier call"},
                         "%s reads bytes that an earlier %s of this vector function may still be writing; put "
                         "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>() between them",
                         load.api, store->api);
    }
}

// A load takes more than it needs. Only its first byte is surely meant, and nothing past the end of that byte's buffer.
const uint8_t* reading(Transfer load, Register dst, const uint8_t* address, uint32_t bytes, uint32_t alignment) {
    check_address(load, Access::Read, address, bytes, alignment);
    if (address >= core->ub() + request->unit.ub_bytes) return address;
    Trace& trace = trace_of(load.api, load.site, Use::Read, dst.type, step_of(dst));
    bytes = greatest(bytes * meant_bytes / register_bytes, 1u);
    trace.bytes.add(address, least<uint64_t>(bytes, trace.end_of_buffer(address) - address));
    if (address >= lowest_store && address < highest_store && unordered.has(address))
        report_unordered(load, dst.data, address);
    return address;
}

void write(Transfer store, Register src, uint8_t* address, const void* values, uint32_t bytes, const uint8_t* first) {
    if (bytes == 0) return;
    check_address(store, Access::Write, address, bytes, 1);
    Trace& trace = trace_of(store.api, store.site, Use::Write, src.type, step_of(src));
    if (first >= core->ub() && address + bytes > trace.end_of_buffer(first)) {
        report(Severity::Warning, "ub-write-past-buffer", store.site, "%s writes %td bytes past the end of its buffer",
               store.api, address + bytes - trace.buffer_end);
    }
    trace.bytes.add(address, bytes);
    trace.last_register = src.data;
    if (pipes_overlap()) {
        lowest_store = unordered.empty() ? address : least<const uint8_t*>(lowest_store, address);
        highest_store = greatest<const uint8_t*>(highest_store, address + bytes);
        unordered.add(address, bytes);
    }
    std::memcpy(address, values, bytes);
}

// Of `lanes` elements, which have `size` bytes in memory and `step` bits in the mask from its bit `start`.
void write_lanes(Transfer store, Register src, uint8_t* address, const uint8_t* values, uint32_t size, uint32_t lanes,
                 const Predicate& mask, uint32_t step, uint32_t start = 0) {
    if (takes_all(mask, step)) return write(store, src, address, values, lanes * size, address);
    for (uint32_t lane = 0, end; lane < lanes; lane = end + 1) {
        for (end = lane; end < lanes && bit_of(mask, start + end * step);) ++end;
        write(store, src, address + lane * size, values + lane * size, (end - lane) * size, address);
    }
}

void require_alignment(Transfer transfer, uint32_t alignment) {
    const int64_t offset = address_of(transfer) - core->ub();
    if ((offset & (alignment - 1)) == 0) return;
    report(Severity::Error, "ub-misaligned", transfer.site,
           "%s: its address is at offset %" PRId64 ", which is not a multiple of %u bytes", transfer.api, offset,
           alignment);
}

bool takes_any(const Predicate& mask) { return mask.words[0] | mask.words[1] | mask.words[2] | mask.words[3]; }

// Each of `count` elements of `size` bytes is read `from_step` after the last, and written `times` times, `to_step`
// apart.
struct Distribution {
    uint32_t size, count, from_step, to_step, times, alignment;
};
// In the order of LoadDist.
constexpr Distribution distributions[] = {
    {256, 1, 256, 256, 1, 32}, {32, 1, 32, 32, 8, 32}, {1, 1, 1, 1, 256, 1}, {2, 1, 2, 2, 128, 2},
    {4, 1, 4, 4, 64, 4},       {1, 128, 1, 1, 2, 32},  {2, 64, 2, 2, 2, 32}, {1, 256, 2, 1, 1, 32},
    {2, 128, 4, 2, 1, 32},     {1, 128, 1, 2, 1, 32},  {2, 64, 2, 4, 1, 32}, {4, 32, 4, 8, 1, 32},
    {1, 64, 1, 4, 1, 32},      {2, 8, 2, 2, 16, 16},   {4, 8, 4, 4, 8, 32},  {1, 256, 2, 1, 1, 32},
    {2, 128, 4, 2, 1, 32},     {4, 64, 8, 4, 1, 32},
};

void distribute(const Distribution& how, const uint8_t* from, void* dst) {
    auto* const to = static_cast<uint8_t*>(dst);
    if (how.to_step > how.size) std::memset(to, 0, register_bytes);
    if (how.times == 1) return copy_strided(to, how.to_step, from, how.from_step, how.size, how.count);
    for (uint32_t i = 0; i < how.count; ++i)
        copy_strided(to + i * how.times * how.size, how.size, from + i * how.size, 0, how.size, how.times);
}

void load_plain(Register dst, const uint8_t* from) {
    if (dst.count == 1) return void(std::memcpy(dst.data, from, register_bytes));
    Elements elements(dst);
    std::memcpy(elements.at(), from, 2 * register_bytes);
    elements.write(dst.data);
}

constexpr Register plain_bytes{nullptr, Type::Uint8, 1, 1};

void append(Transfer to, Register src, const uint8_t* values, Remainder& rest, uint32_t bytes) {
    uint8_t* const address = address_of(to);
    if (rest.bytes > 0 && rest.address + rest.bytes != address) {
        report_at(Severity::Warning, "unaligned-register", place_of(to.site), {rest.site, "the earlier call"},
                  "%s does not go on where the last store with this register ended, so %u bytes of that one are lost; "
                  "call StoreUnAlignPost between them",
                  to.api, rest.bytes);
        rest.bytes = 0;
    }
    uint8_t joined[2 * register_bytes + block_bytes];
    std::memcpy(joined, rest.kept, rest.bytes);
    std::memcpy(joined + rest.bytes, values, bytes);
    uint8_t* const start = address - rest.bytes;
    const uint32_t whole = greatest<int64_t>(block_of(address + bytes) - start, 0);
    write(to, src, start, joined, whole, start);
    rest.address = start + whole;
    rest.bytes += bytes - whole;
    rest.site = to.site;
    std::memcpy(rest.kept, joined + whole, rest.bytes);
}

}  // namespace

inline namespace reg_family {

void order_stores_before_loads() {
    if (!unordered.empty()) unordered.clear();
    highest_store = nullptr;
}

void expect_loads_of(uint32_t bytes) { meant_bytes = bytes; }

void enter_vector_function() {
    if (core->vector_functions++ == 0) core->vector_function_frame = __builtin_frame_address(0);
    begin_life(nullptr, 0);
    order_stores_before_loads();
}

void leave_vector_function() {
    end_life();
    order_stores_before_loads();
    if (--core->vector_functions > 0) return;
    for (const Core::KeptScalar& kept : core->kept_scalars) std::memcpy(kept.address, &kept.value, kept.bytes);
    core->kept_scalars.clear();
}

void keep_scalar(void* address, uint32_t bytes) {
    const bool is_of_callee = address > __builtin_frame_address(0) && address < core->vector_function_frame;
    if (core->vector_functions == 0 || is_of_callee) return;
    for (const Core::KeptScalar& kept : core->kept_scalars) {
        if (kept.address == address) return;
    }
    core->kept_scalars.push_back({address, 0, bytes});
    std::memcpy(&core->kept_scalars.back().value, address, bytes);
}

void begin_life(void* data, uint32_t bytes) {
    ++core->registers_alive;
    poison(data, bytes);
}

void end_life() {
    if (--core->registers_alive > 0) return;
    order_stores_before_loads();
    meant_bytes = register_bytes;
}

void load_register(Transfer from, Register dst, void* second, LoadDist mode) {
    if (mode == LoadDist::DIST_NORM || dst.count == 2)
        return load_plain(dst, reading(from, dst, address_of(from), dst.count * register_bytes, block_bytes));
    const Distribution& how = distributions[static_cast<int>(mode)];
    Register form = dst;
    if (dst.element_bytes > how.size) form = {dst.data, Type::Other, static_cast<uint8_t>(how.size), 1};
    const uint8_t* const address = reading(from, form, address_of(from), how.count * how.from_step, how.alignment);
    distribute(how, address, dst.data);
    if (second) distribute(how, address + how.size, second);
}

void store_register(Transfer to, Register src, const void* second, StoreDist mode, const Predicate& mask) {
    // The bytes of a lane and those that it keeps, in the order of StoreDist.
    constexpr uint8_t widths[] = {0, 1, 2, 4, 2, 4, 8, 4, 1, 2, 4, 1, 2, 4}, sizes[] = {0, 1, 2, 4, 1, 2, 4, 1};
    const int index = static_cast<int>(mode);
    const uint32_t width = widths[index];
    uint8_t* const address = address_of(to);
    uint8_t values[2 * register_bytes];
    if (second) {
        require_alignment(to, block_bytes);
        copy_strided(values, 2 * width, src.data, width, width, register_bytes / width);
        copy_strided(values + width, 2 * width, second, width, width, register_bytes / width);
        return write(to, src, address, values, sizeof values, address);
    }
    if (mode >= StoreDist::DIST_FIRST_ELEMENT_B8) {
        require_alignment(to, width);
        return write(to, src, address, src.data, width, address);
    }
    if (takes_any(mask)) require_alignment(to, block_bytes);
    if (mode == StoreDist::DIST_NORM || src.count == 2 || (src.element_bytes == 8 && mode == StoreDist::DIST_NORM_B32))
        return write_lanes(to, src, address, Elements(src, src.data).at(), src.element_bytes, lanes_of(src), mask,
                           step_of(src));
    copy_strided(values, sizes[index], src.data, width, sizes[index], register_bytes / width);
    if (src.element_bytes > sizes[index]) src = {src.data, Type::Other, sizes[index], 1};
    write_lanes(to, src, address, values, sizes[index], register_bytes / width, mask, width);
}

void load_blocks(Transfer from, Register dst, uint32_t stride, const Predicate& mask) {
    Elements result(dst);
    result.clear();
    for (uint32_t block = 0; block < 8; ++block) {
        if (static_cast<uint32_t>(mask.words[block / 2] >> block % 2 * 32) == 0) continue;
        const uint8_t* const address = address_of(from) + block * static_cast<uint16_t>(stride) * block_bytes;
        std::memcpy(result.at() + block * block_bytes, reading(from, dst, address, block_bytes, block_bytes),
                    block_bytes);
    }
    result.write(dst.data);
}

void store_blocks(Transfer to, Register src, uint32_t stride, const Predicate& mask) {
    if (takes_any(mask)) require_alignment(to, block_bytes);
    const uint32_t size = src.element_bytes;
    for (uint32_t start = 0; start < register_bytes; start += block_bytes) {
        write_lanes(to, src, address_of(to) + start * static_cast<uint16_t>(stride),
                    static_cast<uint8_t*>(src.data) + start, size, block_bytes / size, mask, size, start);
    }
}

void load_mask(Transfer from, Predicate& dst, MaskDist mode) {
    const uint32_t bytes = mode == MaskDist::DIST_US ? 16 : mode == MaskDist::DIST_DS ? 64 : 32;
    Predicate read[2], high;
    std::memcpy(read, reading(from, plain_bytes, address_of(from), bytes, least(bytes, block_bytes)), bytes);
    dst = mode == MaskDist::DIST_US ? spread_bits(read, 2) : read[0];
    if (mode == MaskDist::DIST_DS) interleave_masks(dst, high, read[0], read[1], 1, true);
}

void store_mask(Transfer to, const Predicate& src, MaskDist mode) {
    const uint32_t bytes = mode == MaskDist::DIST_PACK ? 16 : 32;
    Predicate bits = src;
    if (mode == MaskDist::DIST_PACK) pack_mask(bits, src, false);
    require_alignment(to, bytes);
    write(to, plain_bytes, address_of(to), &bits, bytes, address_of(to));
}

void gather_elements(Transfer from, uint32_t element_bytes, Register dst, Register indexes, const Predicate& mask) {
    Elements result(dst), at(indexes, indexes.data);
    result.clear();
    const Register form{dst.data, dst.type, static_cast<uint8_t>(element_bytes), 1};
    for (uint32_t lane = 0; lane < lanes_of(dst); ++lane) {
        if (!bit_of(mask, lane * step_of(dst))) continue;
        // Addresses have 32 bits.
        const uint8_t* const address = address_of(from) + static_cast<int32_t>(at.as_index(lane) * element_bytes);
        copy_element(result.at(lane), reading(from, form, address, element_bytes, element_bytes), element_bytes);
    }
    result.write(dst.data);
}

void gather_blocks(Transfer from, Register dst, Register offsets, const Predicate& mask) {
    Elements result(dst), at(offsets, offsets.data);
    result.clear();
    for (uint32_t block = 0; block < 8; ++block) {
        if (!bit_of(mask, 4 * block)) continue;
        const uint8_t* const address =
            reading(from, dst, address_of(from) + at.as_index(block), block_bytes, block_bytes);
        std::memcpy(result.at() + block * block_bytes, address, block_bytes);
    }
    result.write(dst.data);
}

void scatter_elements(Transfer to, Register src, Register indexes, const Predicate& mask) {
    Elements values(src, src.data), at(indexes, indexes.data);
    // Of bytes, only every other one is stored.
    const uint32_t spread = src.element_bytes == 1 ? 2 : 1;
    for (uint32_t lane = 0; lane < lanes_of(src); lane += spread) {
        if (!bit_of(mask, lane * step_of(src))) continue;
        uint8_t* const address = address_of(to) + static_cast<int32_t>(at.as_index(lane / spread) * src.element_bytes);
        write(to, src, address, values.at(lane), src.element_bytes, address_of(to));
    }
}

void begin_unaligned_loads(Remainder& rest, const void* address) { rest.block = block_of(address); }

void load_unaligned(Transfer from, Register dst, Remainder* rest, uint64_t step) {
    const uint8_t* const address = address_of(from);
    if (rest && block_of(address) != address && block_of(address) != rest->block) {
        report(
            Severity::Warning, "unaligned-register", from.site,
            "%s takes its first bytes from a register that holds those of another address; call LoadUnAlignPre first",
            from.api);
    }
    load_plain(
        dst, reading(from, dst, address, least<uint64_t>(step > 0 ? step : UINT32_MAX, dst.count * register_bytes), 1));
    if (rest) rest->block = block_of(address + step);
}

void store_unaligned(Transfer to, Register src, Remainder* rest, uint64_t bytes) {
    if (bytes > src.count * register_bytes) {
        stop("api-constraint", to.site, "%s: %" PRIu64 " elements are more than a register holds", to.api,
             bytes / src.element_bytes);
    }
    Elements values(src, src.data);
    rest ? append(to, src, values.at(), *rest, bytes)
         : write(to, src, address_of(to), values.at(), bytes, address_of(to));
}

void store_mask_unaligned(Transfer to, const Predicate& src, uint32_t step, Remainder& rest) {
    Predicate bits = src;
    for (uint32_t left = step; left > 1; left /= 2) pack_mask(bits, bits, false);
    append(to, plain_bytes, reinterpret_cast<uint8_t*>(&bits), rest, sizeof bits / step);
}

void store_squeezed(Transfer to, Register src, Remainder& rest, bool advances) {
    to.address = address_of(to) + core->appended_bytes;
    store_unaligned(to, src, &rest, core->squeezed_bytes);
    if (advances) core->appended_bytes += core->squeezed_bytes;
}

void end_unaligned_stores(const char* api, Remainder& rest, Site site) {
    write({api, site}, plain_bytes, rest.address, rest.kept, rest.bytes, rest.address);
    rest.bytes = 0;
}

void abandon_remainder(const Remainder& rest) {
    report(Severity::Warning, "unaligned-register", rest.site,
           "the last %u bytes of this store never reach memory: no StoreUnAlignPost follows it", rest.bytes);
}

uint32_t& appended_bytes() { return core->appended_bytes; }

}  // namespace reg_family
}  // namespace opkit::kernel
