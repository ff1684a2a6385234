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
void select_by_bytes(const LibraryCall& call, const Local& dst, Source where_zero, Source elsewhere, const Local& mask,
                     Matrix shape, uint32_t mask_pitch);
void compact_rows(const LibraryCall& call, const Local& dst, const Local& src, Matrix shape);
void quantize(const LibraryCall& call, const Local& dst, const Local& src, half scale, half offset, uint32_t count);
}  // namespace rows_family

}  // namespace opkit::kernel
