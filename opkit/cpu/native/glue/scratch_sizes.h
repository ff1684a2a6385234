// How many bytes of scratch space CANN's library functions ask for. Tiling is told these, and kernels are held to them.
#pragma once

#include <cstdint>

#include "opkit/generated/architectures.h"

namespace opkit::scratch {

// With `most` a function takes one pass. It cannot work with less than `least`.
struct Size {
    uint32_t most, least;
};

// Of the source. The arithmetic has 32 bits, as in CANN.
struct Query {
    const Architecture& architecture;
    uint32_t count, element_bytes;
    bool reuses_source;

    bool is_wide() const { return element_bytes == 4; }
    uint32_t choose(uint32_t for_half, uint32_t for_float) const { return is_wide() ? for_float : for_half; }
};

using Formula = Size (*)(Query);

constexpr uint32_t block = 32, repeat = 256;
constexpr uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }
constexpr uint32_t whole(uint32_t value, uint32_t step) { return (value + step - 1) / step * step; }
constexpr Size fixed(uint32_t bytes) { return {bytes, bytes}; }

// So many tensors of this size, each of a repeat or more.
constexpr Size tensors(uint32_t number, uint32_t bytes) { return {number * larger(bytes, repeat), number * repeat}; }
inline Size like_source(Query query, uint32_t number) { return tensors(number, query.count * query.element_bytes); }

// The function, and its tensors like the source for half and for float.
// clang-format off
#define OPKIT_SCRATCH_TENSORS(X) \
    X(Acos, 6, 2) X(Asin, 6, 2) X(Asinh, 3, 3) X(Atan, 12, 5) X(Atanh, 4, 1) X(Ceil, 2, 1) X(Cosh, 6, 2) X(Erf, 8, 3) \
    X(Erfc, 16, 7) X(Floor, 2, 0) X(Fmod, 8, 1) X(Frac, 4, 0) X(GeGLU, 4, 0) X(Log, 0, 0) X(Log10, 0, 0) X(Sign, 3, 3) \
    X(Sinh, 4, 1) X(Tan, 10, 4) X(Tanh, 4, 1) X(Trunc, 2, 1) X(Xor, 1, 1)
// clang-format on

#define OPKIT_FORMULA(name, for_half, for_float) \
    inline Size name(Query query) { return like_source(query, query.choose(for_half, for_float)); }
OPKIT_SCRATCH_TENSORS(OPKIT_FORMULA)
OPKIT_FORMULA(Axpy, 4, 0)
OPKIT_FORMULA(Sigmoid, 1, 1)
OPKIT_FORMULA(SwiGLU, 6, 0)
#undef OPKIT_FORMULA

inline Size nothing(Query) { return fixed(0); }
inline constexpr Formula Hypot = nothing, Rint = nothing, Silu = nothing, Swish = nothing;

inline Size Acosh(Query query) {
    const uint32_t number = query.choose(2, 1);
    return {larger(number * query.count, repeat) * query.element_bytes, number * repeat};
}

inline Size Clamp(Query query) { return {larger(query.count, query.choose(128, 64)), query.choose(128, 64)}; }
inline Size Sin(Query query) {
    return like_source(query, query.reuses_source ? query.choose(0, 2) : query.choose(8, 3));
}
inline Size Exp(Query query) { return tensors(query.choose(4, 3 - query.reuses_source), query.count * 4); }
inline Size Gelu(Query query) { return tensors(3, query.count * 4); }
inline Size Log2(Query query) { return tensors(query.element_bytes == 2, query.count * 4); }
inline Size ReGlu(Query query) { return query.is_wide() ? fixed(repeat) : like_source(query, 6); }
inline Size AscendQuant(Query query) { return {whole(larger(query.count * 2, 2 * repeat), block), 2 * repeat}; }
inline constexpr Formula Cos = Sin, FasterGelu = Gelu, FasterGeluV2 = Gelu;

inline Size Round(Query query) {
    return like_source(query, query.architecture.split_cores ? query.choose(1, 0) : query.choose(2, 1));
}

inline Size Digamma(Query query) {
    if (query.architecture.regbase) return fixed(like_source(query, query.element_bytes == 2 ? 4 : 0).most);
    return like_source(query, query.choose(16, 7 - query.reuses_source));
}

inline Size Lgamma(Query query) {
    if (query.architecture.regbase) return fixed(query.count * 4);
    return like_source(query, query.choose(26, 8 - query.reuses_source));
}

inline uint32_t power_tensors(Query query, bool has_scalar, bool is_integer) {
    const uint32_t older = !query.architecture.split_cores;
    return is_integer ? 6 + has_scalar + older : query.choose(14 + 2 * older, 4 + has_scalar + older);
}

inline Size power(Query query, bool has_scalar, bool is_integer) {
    if (query.architecture.vector_registers) return fixed(is_integer ? 0 : query.count * 12);
    const uint32_t number = power_tensors(query, has_scalar, is_integer), extra = is_integer ? 0 : repeat;
    const uint32_t smallest = query.choose(repeat / 2, repeat);
    return {number * larger(query.count * query.element_bytes, smallest) + extra,
            number * (is_integer ? repeat : smallest) + extra};
}

// Its need depends on more than a query, so it has no formula.
inline constexpr Formula Power = nullptr;

// Functions on a matrix

struct MatrixQuery {
    const Architecture& architecture;
    uint32_t rows, columns, element_bytes;

    uint32_t per_block() const { return block / element_bytes; }
};

enum class Fold : uint8_t { Sum, Mean, Product, Max, Min, Any, All };

// Folding starts from the largest power of two that fits, or from half of it where it `can_halve` an exact fit.
inline uint32_t folded(uint32_t length, bool can_halve) {
    uint32_t power = 1;
    while (length / power > 1) power *= 2;
    return power == length && can_halve ? power / 2 : power;
}

inline uint32_t fold_axis(MatrixQuery query, Fold kind, bool along_rows, bool reuses_source) {
    const auto [architecture, rows, columns, size] = query;
    const bool is_truth = (kind == Fold::Any || kind == Fold::All) && size == 1;
    if (is_truth && along_rows) return whole(columns, block) * 2 + rows * block;
    if (reuses_source) return kind == Fold::Product && along_rows ? repeat : 0;
    if (!along_rows) return folded(rows, rows > 1) * whole(columns * size, block);
    if (kind == Fold::Product) return larger(folded(columns, rows > 1), 8) * 4 + rows * block + repeat;
    if (kind == Fold::Sum || kind == Fold::Mean) return columns <= 64 ? 0 : rows * folded(columns, rows > 1) * 4;
    return columns * size <= block ? 0 : rows * (columns * size < repeat ? block : repeat);
}

inline uint32_t repeats_of(uint32_t count, uint32_t element_bytes) {
    return whole(count * element_bytes, repeat) / repeat;
}
inline uint32_t sum(uint32_t count, uint32_t size) { return whole(repeats_of(count, size) * size, block); }

inline uint32_t mean(uint32_t count, uint32_t size, uint32_t sum_size) {
    const uint32_t widened = size == 2 && sum_size == 4 ? whole(count * size, block) * 2 : 0;
    return whole(repeats_of(count, widened ? sum_size : size), block) + widened;
}

inline Size cumulative_sum(MatrixQuery query, bool along_rows) {
    const bool is_half = query.element_bytes == 2;
    if (!along_rows) return fixed(is_half ? query.rows * query.columns * 4 : 0);
    const uint32_t for_row = query.columns * (is_half ? 6 : 8);
    return {whole(query.rows, 16) * for_row, 16 * for_row};
}

// In floats, for each row that is worked on at once.
inline uint32_t softmax_row(MatrixQuery query) { return query.per_block() + query.columns + 64; }

inline uint32_t softmax_gradient_row(MatrixQuery query, bool sums_only) {
    if (query.element_bytes == 2) return 2 * query.per_block() + 3 * query.columns + 64;
    return softmax_row(query) + (sums_only ? 0 : query.per_block());
}

inline Size softmax(MatrixQuery query) {
    const uint32_t all = query.rows * softmax_row(query);
    if (!query.architecture.register_library) return {4 * all, 4 * softmax_row(query)};
    const uint32_t in_registers = query.rows * (8 + query.columns) + 256 + whole(query.rows, 8);
    return {4 * larger(in_registers, all), 4 * larger(in_registers, all - 64 * query.rows)};
}

inline Size softmax_gradient(MatrixQuery query, bool sums_only) {
    const uint32_t row = softmax_gradient_row(query, sums_only);
    return {4 * query.rows * row, 4 * (query.architecture.regbase ? whole(query.rows, 64) * (sums_only ? 1 : 2) : row)};
}

// The query is of the result.
inline Size broadcast(MatrixQuery query, uint32_t source_count, bool stretches_rows) {
    const auto [architecture, rows, columns, given_size] = query;
    // Bytes pass through half.
    const uint32_t size = larger(given_size, 2), per_block = block / size;
    const uint32_t cast = given_size == 1 ? (whole(source_count, 16) + whole(rows * columns, 16)) * 2 : 0;
    if (source_count == rows * columns || source_count == 1) return fixed(cast ? cast + block : 0);
    if (!stretches_rows) return fixed(cast + block);
    if (!architecture.split_cores) return {block + cast + rows * columns * size, block + cast + whole(columns, 8) * 4};
    const uint32_t padded_row = columns % per_block ? whole(columns * size, block) : 0;
    return {whole(rows, 8) * block + rows * padded_row + cast, per_block * (block + padded_row) + cast};
}

inline Size select_by_bytes(uint32_t count, uint32_t mask_bytes_to_copy) {
    const auto for_count = [&](uint32_t at_once) {
        return larger(1024, whole(at_once, block) * 2 + 512) + whole(mask_bytes_to_copy, block);
    };
    return {for_count(count), for_count(count < 4096 ? count : 4096)};
}

inline Size unpad(MatrixQuery query) {
    if (query.architecture.split_cores || query.architecture.regbase) return fixed(0);
    return {whole(query.rows * query.columns, 16) * 2 * block, 16 * 2 * block};
}

}  // namespace opkit::scratch
