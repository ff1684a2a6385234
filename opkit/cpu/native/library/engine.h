// What the APIs of this folder call.
#pragma once

#include "opkit/glue/scratch_sizes.h"
#include "opkit/vector/engine.h"

namespace opkit::kernel {

// Many instructions with barriers between them. It counts as one call, which ends with a barrier.
struct LibraryCall : VectorCall {
    const Local* scratch;  // null for what is left of the Unified Buffer
    bool reuses_source;

    LibraryCall(const char* name, Site where, const Local* given = nullptr, bool reuses = false)
        : VectorCall(name, where), scratch(given), reuses_source(reuses) {}
    ~LibraryCall() { barrier(*this); }
};

inline namespace math_family {

namespace functions {
using operations::And, operations::Ln, operations::Not, operations::Or, operations::Rint, operations::Xor;
extern const Operation Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc, Lgamma,
    Digamma, Log2, Log10, Floor, Ceil, Trunc, Frac, Sign, Power, Fmod, Hypot, Sigmoid, Swish, Silu, Gelu, FasterGelu,
    FasterGeluV2, GeGlu, ReGlu, SwiGlu, IsNan, IsInf, IsFinite, LogicalAnd, LogicalOr, LogicalXor, LogicalNot;
}  // namespace functions

// Over the first `count` elements. `need` is null for Power, whose need depends on its operands.
void library(const LibraryCall& call, const Operation& function, scratch::Formula need, const Local& dst, Source a,
             Source b, int64_t count);

}  // namespace math_family

struct Matrix {
    uint32_t rows, columns;
    uint32_t pitch;  // elements from one row to the next
};

using scratch::Fold;

inline namespace rows_family {
void fold_axis(const LibraryCall& call, Fold kind, bool along_rows, const Local& dst, const Local& src, Matrix shape);
// `sum_bytes` is the size of the type in which a mean is summed.
void fold_rows(const LibraryCall& call, Fold kind, const Local& dst, const Local& src, Matrix shape,
               uint32_t sum_bytes);
void cumulative_sum(const LibraryCall& call, bool along_rows, const Local& dst, const Local* last_row, const Local& src,
                    Matrix shape);
// `sums` and `maxima`, where given, get `copies` of each row's value. With `given`, they are read instead.
void softmax(const LibraryCall& call, const Local& dst, const Local* sums, const Local* maxima, const Local& src,
             Matrix shape, uint32_t copies, bool given);
void softmax_gradient(const LibraryCall& call, const Local& dst, const Local& gradient, const Local& src, Matrix shape,
                      bool sums_only);
void broadcast(const LibraryCall& call, const Local& dst, const Local& src, uint32_t rank, int32_t axis,
               const uint32_t* dst_shape, const uint32_t* src_shape);
void check_broadcast_tiling(uint32_t rank, bool is_padded, Site site);
void select_by_bytes(const LibraryCall& call, const Local& dst, Source where_zero, Source elsewhere, const Local& mask,
                     Matrix shape, uint32_t mask_pitch);
void compact_rows(const LibraryCall& call, const Local& dst, const Local& src, Matrix shape);
void quantize(const LibraryCall& call, const Local& dst, const Local& src, half scale, half offset, uint32_t count);
}  // namespace rows_family

// What flash softmax keeps for each row. `own_maxima`, of these columns alone, may be null.
struct FlashState {
    const Local &sums, &maxima, &factors, &old_sums, &old_maxima, *own_maxima;
};
struct FlashMode {
    bool updates, fills_blocks, is_nz;
};

// For each channel where the tensor is given, and otherwise one for all.
struct Quantization {
    const Local *offsets, *scales;
    float offset = 0, scale = 0;
};

inline namespace attention_family {
void widen_weights(const LibraryCall& call, const Local& dst, const Local& src, Quantization by, uint32_t k,
                   bool is_transposed, uint32_t groups);
void quantize_channels(const LibraryCall& call, const Local& dst, const Local& src, Quantization by, uint32_t channels,
                       uint32_t count);
void flash_softmax(const LibraryCall& call, const Local& dst, const Local& src, const FlashState& state, Matrix shape,
                   FlashMode mode);
// Fills the rows whose maximum has the bits of `marker`, and tells whether there was one.
bool replace_rows(const LibraryCall& call, const Local& results, const Local& maxima, bool is_dense, uint32_t marker,
                  float value, Matrix shape);
// `mask_bits` is the distance between the mask's rows.
void drop_out(const LibraryCall& call, const Local& dst, const Local& src, const Local& mask, Matrix shape,
              bool by_bits, uint32_t mask_bits, float factor);
void dequantize(const LibraryCall& call, const Local& dst, const Local& src, const Local* scales, float scale,
                Matrix shape, bool folds_one_row);
}  // namespace attention_family

// A null `gamma` or `beta` is left out.
struct Affine {
    const Local *gamma, *beta;
    float epsilon;
};

// The first `head` columns were seen `head_count` times, and the others `tail_count` times, unless `counts` tells.
struct WelfordCounts {
    const Local* counts;
    uint32_t columns, head, head_count, tail_count;
};

inline namespace norms_family {
// Reads each row's mean and variance.
void normalize(const LibraryCall& call, const Local& dst, const Local* rstd, const Local& mean, const Local& variance,
               const Local& src, Affine affine, Matrix shape);
// Writes each row's mean, and its variance or the reciprocal of its standard deviation.
void layer_norm(const LibraryCall& call, const Local& dst, const Local& mean, const Local& spread, bool as_rstd,
                const Local& src, Affine affine, Matrix shape);
// `states` are the new means and squares, then the old. Columns from `count` to `copied` keep their old state.
void welford_update(const LibraryCall& call, const Local* const (&states)[4], const Local& src, uint32_t count,
                    uint32_t copied, float weight);
void welford_finalize(const LibraryCall& call, const Local* const (&states)[4], WelfordCounts seen, float mean_factor,
                      float variance_factor);
}  // namespace norms_family

inline namespace arrays_family {
void multiply_add(const LibraryCall& call, const Local& dst, const Local& a, const Local& b, const Local& c,
                  uint32_t count);
// A stable sort. Without `src_index`, the indexes count from 0.
void sort_values(const LibraryCall& call, const Local& dst, const Local* dst_index, const Local& src,
                 const Local* src_index, uint32_t count, bool descends, bool by_radix);
// Each tensor has `count` elements. With a null `second`, `first` has twice as many.
void interleave(const VectorCall& call, const Local& dst0, const Local& dst1, const Local& first, const Local* second,
                int64_t count, bool splits);
// `shape.pitch` is the distance between rows in the stream of random numbers.
void philox(const LibraryCall& call, const Local& dst, const uint32_t* key, const uint32_t* counter, int rounds,
            Matrix shape);
}  // namespace arrays_family

}  // namespace opkit::kernel
