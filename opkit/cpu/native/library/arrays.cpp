// The library functions of arrays.h.
#include <algorithm>
#include <numeric>

#include "opkit/library/grid.h"

namespace opkit::kernel {
namespace {

// Bits that order as the numbers do. A NaN lies beyond the infinity of its sign.
uint64_t sort_key(Type type, const uint8_t* data, bool zeros_are_equal) {
    uint64_t bits = 0;
    std::memcpy(&bits, data, bytes_of(type));
    const uint64_t sign = uint64_t{1} << (bytes_of(type) * 8 - 1);
    if (!is_float(type))
        return with_type(type, [](auto value) { return std::is_signed_v<decltype(value)>; }) ? bits ^ sign : bits;
    if (bits == sign && zeros_are_equal) return sign;
    return bits & sign ? ~bits & (sign - 1) : bits | sign;
}

// Philox 4x32, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
void philox_rounds(uint32_t (&words)[4], const uint32_t* key, int rounds) {
    for (uint32_t round = 0; round < static_cast<uint32_t>(rounds); ++round) {
        const uint64_t first = words[0] * uint64_t{0xD2511F53}, second = words[2] * uint64_t{0xCD9E8D57};
        words[0] = second >> 32 ^ words[1] ^ (key[0] + round * 0x9E3779B9);
        words[2] = first >> 32 ^ words[3] ^ (key[1] + round * 0xBB67AE85);
        words[1] = second;
        words[3] = first;
    }
}

}  // namespace

inline namespace arrays_family {

void multiply_add(const LibraryCall& call, const Local& dst, const Local& a, const Local& b, const Local& c,
                  uint32_t count) {
    if (is_on_cube()) return;
    const Matrix line = dense(1, count);
    const Grid x(call, "src0", a, line, Access::Read), y(call, "src1", b, line, Access::Read);
    const Grid z(call, "src2", c, line, Access::Read), to(call, "dst", dst, line, Access::Write);
    for (uint32_t i = 0; i < count; ++i) to.set(0, i, __builtin_fmaf(x.get(0, i), y.get(0, i), z.get(0, i)));
}

void sort_values(const LibraryCall& call, const Local& dst, const Local* dst_index, const Local& src,
                 const Local* src_index, uint32_t count, bool descends, bool by_radix) {
    if (is_on_cube()) return;
    const Matrix line = dense(1, count);
    keep_apart(call, span_of("dst", &dst, line), span_of("src", &src, line));
    const Grid from(call, "src", src, line, Access::Read);
    std::vector<uint64_t> keys(count), order(count), indexes(count);
    std::iota(order.begin(), order.end(), 0);
    std::iota(indexes.begin(), indexes.end(), 0);
    if (src_index) {
        const Grid given(call, "srcIndex", *src_index, line, Access::Read);
        for (uint32_t i = 0; i < count; ++i)
            indexes[i] = 0, std::memcpy(&indexes[i], given.at(0, i), src_index->bits / 8);
    }
    for (uint32_t i = 0; i < count; ++i)
        keys[i] = sort_key(src.type, from.at(0, i), !by_radix) ^ (descends ? UINT64_MAX : 0);
    std::stable_sort(order.begin(), order.end(), [&](uint64_t a, uint64_t b) { return keys[a] < keys[b]; });

    const uint32_t size = src.bits / 8;
    const std::vector<uint8_t> original(from.at(0, 0), from.at(0, count));
    const Grid to(call, "dst", dst, line, Access::Write);
    for (uint32_t i = 0; i < count; ++i) std::memcpy(to.at(0, i), &original[order[i] * size], size);
    if (!dst_index) return;
    const Grid places(call, "dstIndex", *dst_index, line, Access::Write);
    for (uint32_t i = 0; i < count; ++i) std::memcpy(places.at(0, i), &indexes[order[i]], dst_index->bits / 8);
}

void interleave(const VectorCall& call, const Local& dst0, const Local& dst1, const Local& first, const Local* second,
                int64_t count, bool splits) {
    if (is_on_cube()) return;
    require(count % 2 == 0 || !second, call, "count is %" PRId64 "; it must be even", count);
    const uint64_t size = first.bits / 8, bytes = static_cast<uint32_t>(count) * size;
    touch(call, "src0", first, second ? bytes : 2 * bytes, Access::Read);
    if (second) touch(call, "src1", *second, bytes, Access::Read);
    std::vector<uint8_t> joined(first.data, first.data + bytes);
    const uint8_t* const rest = second ? second->data : first.data + bytes;
    joined.insert(joined.end(), rest, rest + bytes);
    touch(call, "dst0", dst0, bytes, Access::Write);
    touch(call, "dst1", dst1, bytes, Access::Write);
    for (int64_t to = 0; to < 2 * count; ++to) {
        const int64_t from = splits ? to % count * 2 + to / count : to % 2 * count + to / 2;
        std::memcpy((to < count ? dst0 : dst1).data + to % count * size, &joined[from * size], size);
    }
}

void philox(const LibraryCall& call, const Local& dst, const uint32_t* key, const uint32_t* counter, int rounds,
            Matrix shape) {
    if (is_on_cube()) return;
    require(shape.rows == 1 || (shape.columns % 4 == 0 && shape.pitch % 4 == 0 && shape.pitch >= shape.columns), call,
            "column is %u and stride %u; both must be multiples of 4, and stride no less", shape.columns, shape.pitch);
    const Grid to(call, "dst", dst, dense(shape.rows, shape.columns), Access::Write);
    unsigned __int128 start;
    std::memcpy(&start, counter, sizeof start);
    for (uint64_t row = 0; row < shape.rows; ++row) {
        for (uint32_t column = 0; column < shape.columns; column += 4) {
            const unsigned __int128 place = start + (row * shape.pitch + column) / 4;
            uint32_t words[4];
            std::memcpy(words, &place, sizeof words);
            philox_rounds(words, key, rounds);
            for (uint32_t i = 0; i < 4 && column + i < shape.columns; ++i) {
                if (is_float(dst.type))
                    to.set(row, column + i, (words[i] & 0x7FFFFF) * 0x1p-23);
                else
                    std::memcpy(to.at(row, column + i), &words[i], sizeof words[i]);
            }
        }
    }
}

}  // namespace arrays_family
}  // namespace opkit::kernel
