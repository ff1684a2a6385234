// Filling registers, and moving elements between their lanes.
#include "opkit/reg/lanes.h"

namespace opkit::kernel {
inline namespace reg_family {

void fill_lanes(Register dst, const void* element, const Predicate* mask, bool merges) {
    Elements result(dst);
    copy_strided(result.at(), dst.element_bytes, element, 0, dst.element_bytes, lanes_of(dst));
    mask ? result.write(dst.data, *mask, merges) : result.write(dst.data);
}

void fill_with_end(Register dst, const void* src, bool is_last, const Predicate& mask, bool merges) {
    fill_lanes(dst, Elements(dst, src).at(is_last ? lanes_of(dst) - 1 : 0), &mask, merges);
}

void select_lanes(Register dst, const void* chosen, const void* other, const Predicate& mask) {
    Elements result(dst, chosen);
    std::memmove(dst.data, other, dst.count * register_bytes);
    result.write(dst.data, mask, true);
}

void count_from(Register dst, const void* first, bool descends) {
    const auto count = [&](auto start) {
        decltype(start) values[register_bytes];
        load(dst.type, first, &start, 1);
        const uint32_t lanes = lanes_of(dst);
        for (uint32_t lane = 0; lane < lanes; ++lane) values[lane] = start + (descends ? lanes - 1 - lane : lane);
        Elements result(dst);
        store(dst.type, values, result.at(), lanes);
        result.write(dst.data);
    };
    is_float(dst.type) ? count(float{}) : count(int64_t{});
}

void interleave_lanes(Register first, void* second, const void* a, const void* b, bool undoes) {
    const uint32_t size = first.element_bytes, half = lanes_of(first) / 2;
    Elements sources[] = {{first, a}, {first, b}}, results[] = {Elements(first), Elements(first)};
    for (uint32_t part = 0; part < 2; ++part) {
        for (uint32_t side = 0; side < 2; ++side) {
            if (undoes)
                copy_strided(results[side].at(part * half), size, sources[part].at(side), 2 * size, size, half);
            else
                copy_strided(results[part].at(side), 2 * size, sources[side].at(part * half), size, size, half);
        }
    }
    results[0].write(first.data);
    results[1].write(second);
}

void pack_lanes(Register dst, Register src, bool is_high) {
    Elements result(dst), values(src, src.data);
    const uint32_t first = is_high && src.count == 1 ? lanes_of(src) : 0;
    copy_strided(result.clear().at(first), dst.element_bytes, values.at(), src.element_bytes, dst.element_bytes,
                 lanes_of(src));
    result.write(dst.data);
}

void unpack_lanes(Register dst, Register src, bool is_high) {
    Elements result(dst), narrow(src, src.data);
    int64_t values[register_bytes];
    load(src.type, narrow.at(is_high && dst.count == 1 ? lanes_of(dst) : 0), values, lanes_of(dst));
    store(dst.type, values, result.at(), lanes_of(dst));
    result.write(dst.data);
}

void permute_lanes(Register dst, const void* src, Register indexes) {
    Elements result(dst), values(dst, src), at(indexes, indexes.data);
    for (uint32_t lane = 0, lanes = lanes_of(dst); lane < lanes; ++lane)
        copy_element(result.at(lane), values.at(at.as_index(lane) % lanes), dst.element_bytes);
    result.write(dst.data);
}

void squeeze_lanes(Register dst, const void* src, const Predicate& mask, bool is_counted) {
    Elements result(dst), values(dst, src);
    result.clear();
    uint32_t kept = 0;
    for (uint32_t lane = 0; lane < lanes_of(dst); ++lane) {
        if (bit_of(mask, lane * step_of(dst))) copy_element(result.at(kept++), values.at(lane), dst.element_bytes);
    }
    result.write(dst.data);
    if (is_counted) core->squeezed_bytes = kept * dst.element_bytes;
}

void count_earlier_lanes(Register dst, const Predicate& mask) {
    Elements result(dst);
    for (uint32_t lane = 0, count = 0; lane < lanes_of(dst); count += bit_of(mask, lane++ * step_of(dst)))
        copy_element(result.at(lane), &count, dst.element_bytes);
    result.write(dst.data);
}

}  // namespace reg_family
}  // namespace opkit::kernel
