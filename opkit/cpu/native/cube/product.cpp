// The arithmetic of a matrix product, which Mmad and Matmul share.
#include "opkit/cube/fractals.h"

namespace opkit::kernel {
inline namespace cube_family {
namespace {

// So many products of 8-bit integers have an exact sum in a float. For floats, summing in runs keeps errors small.
constexpr uint32_t run_length = 64, rows_at_once = 4;

// clang ignores the alignment in an alias.
typedef float Eight __attribute__((vector_size(32), aligned(4)));

// Neither version fuses a product with its sum, so they give the same bits.
#if defined(__x86_64__)
[[gnu::target_clones("avx2", "default")]]
#endif
void sum_run(const float* const* rows, uint64_t step, const float* b, uint32_t depth, float* result) {
    Eight sums[rows_at_once][2] = {};
    for (uint32_t k = 0; k < depth; ++k) {
        const Eight* const line = reinterpret_cast<const Eight*>(b + k * side);
#pragma GCC unroll 4
        for (uint32_t row = 0; row < rows_at_once; ++row) {
            sums[row][0] += rows[row][k * step] * line[0];
            sums[row][1] += rows[row][k * step] * line[1];
        }
    }
    std::memcpy(result, sums, sizeof sums);
}

void add_run(Type type, uint8_t* to, const float* run, uint32_t rows) {
    for (uint32_t row = 0; row < rows; ++row, to += sum_row_bytes, run += side) {
        if (type == Type::Float32) {
            for (int half = 0; half < 2; ++half)
                reinterpret_cast<Eight*>(to)[half] += reinterpret_cast<const Eight*>(run)[half];
            continue;
        }
        for (uint32_t column = 0; column < side; ++column) {
            int32_t& sum = reinterpret_cast<int32_t*>(to)[column];
            if (__builtin_add_overflow(sum, static_cast<int32_t>(run[column]), &sum))
                sum = run[column] < 0 ? INT32_MIN : INT32_MAX;
        }
    }
}

}  // namespace

void round_to_hf32(float* values, uint64_t count, bool ties_go_to_zero) {
    const uint32_t dropped = architecture().cube_takes_nz ? 13 : 12, half = 1u << (dropped - 1);
    for (float* value = values; value < values + count; ++value) {
        const uint32_t bits = __builtin_bit_cast(uint32_t, *value), is_odd = !ties_go_to_zero && (bits >> dropped & 1);
        if (*value == *value) *value = __builtin_bit_cast(float, (bits + half - 1 + is_odd) >> dropped << dropped);
    }
}

void start_sums(const Sums& sums, const void* bias) {
    for (uint32_t block = 0; block < pieces(sums.columns, side); ++block) {
        std::memset(sums.at(0, block), 0, sums.height * sum_row_bytes);
        for (uint32_t row = 0; bias && row < sums.rows; ++row)
            std::memcpy(sums.at(row, block), static_cast<const uint8_t*>(bias) + block * sum_row_bytes, sum_row_bytes);
    }
}

void add_product(const Sums& sums, Floats a, Floats b, uint32_t depth) {
    float packed[run_length * side], run[rows_at_once * side];
    for (uint32_t first = 0; first < depth; first += run_length) {
        const uint32_t length = least(run_length, depth - first);
        for (uint32_t block = 0; block < pieces(sums.columns, side); ++block) {
            const uint32_t width = least(side, sums.columns - block * side);
            for (uint32_t k = 0; k < length; ++k) {
                const float* const line = b.data + (first + k) * b.row_step + block * side * b.column_step;
                for (uint32_t column = 0; column < side; ++column)
                    packed[k * side + column] = column < width ? line[column * b.column_step] : 0;
            }
            for (uint32_t row = 0; row < sums.rows; row += rows_at_once) {
                const float* rows[rows_at_once];
                for (uint32_t i = 0; i < rows_at_once; ++i)
                    rows[i] = a.data + least(row + i, sums.rows - 1) * a.row_step + first * a.column_step;
                sum_run(rows, a.column_step, packed, length, run);
                add_run(sums.type, sums.at(row, block), run, least(rows_at_once, sums.rows - row));
            }
        }
    }
}

}  // namespace cube_family
}  // namespace opkit::kernel
