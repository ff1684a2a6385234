// The library's normalisations.
#include <math.h>

#include "opkit/library/grid.h"

namespace opkit::kernel {
namespace {

// Checks the operands of (x - mean) * rstd * gamma + beta, and computes it by rows.
class Scaling {
    const Matrix shape_;
    const Affine affine_;
    const Grid gamma_, beta_;

public:
    const Grid from, to;

    Scaling(const LibraryCall& call, const Local& dst, const Local& src, Affine affine, Matrix shape)
        : shape_(shape),
          affine_(affine),
          gamma_(call, "gamma", affine.gamma ? *affine.gamma : src, dense(1, shape.columns), Access::Read),
          beta_(call, "beta", affine.beta ? *affine.beta : src, dense(1, shape.columns), Access::Read),
          from(call, "inputX", src, shape, Access::Read),
          to(call, "output", dst, shape, Access::Write) {
        keep_apart(call, span_of("output", &dst, shape), span_of("inputX", &src, shape), InPlace::Harmless);
    }

    Value scale(uint32_t row, Value mean, Value variance) const {
        const Value rstd = 1 / sqrtl(variance + affine_.epsilon);
        for (uint32_t column = 0; column < shape_.columns; ++column) {
            Value value = (from.get(row, column) - mean) * rstd;
            if (affine_.gamma) value *= gamma_.get(0, column);
            if (affine_.beta) value += beta_.get(0, column);
            to.set(row, column, value);
        }
        return rstd;
    }
};

}  // namespace

inline namespace norms_family {

void normalize(const LibraryCall& call, const Local& dst, const Local* rstd, const Local& mean, const Local& variance,
               const Local& src, Affine affine, Matrix shape) {
    if (is_on_cube()) return;
    const uint32_t alignment = shape.rows == 1 ? sizeof(float) : block_bytes;
    const Grid means(call, "inputMean", mean, dense(1, shape.rows), Access::Read, alignment);
    const Grid variances(call, "inputVariance", variance, dense(1, shape.rows), Access::Read, alignment);
    const Scaling scaling(call, dst, src, affine, shape);
    const Grid results(call, "outputRstd", rstd ? *rstd : dst, dense(1, rstd ? shape.rows : 0), Access::Write,
                       alignment);
    for (uint32_t row = 0; row < shape.rows; ++row) {
        const Value reciprocal = scaling.scale(row, means.get(0, row), variances.get(0, row));
        if (rstd) results.set(0, row, reciprocal);
    }
}

void layer_norm(const LibraryCall& call, const Local& dst, const Local& mean, const Local& spread, bool as_rstd,
                const Local& src, Affine affine, Matrix shape) {
    if (is_on_cube()) return;
    const Scaling scaling(call, dst, src, affine, shape);
    const Grid means(call, "outputMean", mean, dense(1, shape.rows), Access::Write);
    const Grid spreads(call, "outputRstd", spread, dense(1, shape.rows), Access::Write);
    for (uint32_t row = 0; row < shape.rows; ++row) {
        Value sum = 0, squares = 0;
        for (uint32_t column = 0; column < shape.columns; ++column) sum += scaling.from.get(row, column);
        const Value middle = sum / shape.columns;
        for (uint32_t column = 0; column < shape.columns; ++column) {
            const Value deviation = scaling.from.get(row, column) - middle;
            squares += deviation * deviation;
        }
        const Value variance = squares / shape.columns, rstd = scaling.scale(row, middle, variance);
        means.set(0, row, middle);
        spreads.set(0, row, as_rstd ? rstd : variance);
    }
}

void welford_update(const LibraryCall& call, const Local* const (&states)[4], const Local& src, uint32_t count,
                    uint32_t copied, float weight) {
    if (is_on_cube()) return;
    const Matrix whole = dense(1, count > copied ? count : copied);
    const Grid from(call, "inputX", src, dense(1, count), Access::Read);
    const Grid old_means(call, "inputMean", *states[2], whole, Access::Read);
    const Grid old_squares(call, "inputVariance", *states[3], whole, Access::Read);
    const Grid means(call, "outputMean", *states[0], whole, Access::Write);
    const Grid squares(call, "outputVariance", *states[1], whole, Access::Write);
    for (uint32_t column = 0; column < whole.columns; ++column) {
        float mean = old_means.get(0, column), square = old_squares.get(0, column);
        if (column < count) {
            const float value = from.get(0, column), deviation = value - mean;
            mean += deviation * weight;
            square += deviation * (value - mean);
        }
        means.set(0, column, mean);
        squares.set(0, column, square);
    }
}

void welford_finalize(const LibraryCall& call, const Local* const (&states)[4], WelfordCounts seen, float mean_factor,
                      float variance_factor) {
    if (is_on_cube()) return;
    const Grid means(call, "inputMean", *states[2], dense(1, seen.columns), Access::Read);
    const Grid squares(call, "inputVariance", *states[3], dense(1, seen.columns), Access::Read);
    const Grid counts(call, "counts", seen.counts ? *seen.counts : *states[2], dense(1, seen.columns), Access::Read);
    const auto times = [&](uint32_t column) -> Value {
        return seen.counts ? counts.get(0, column) : column < seen.head ? seen.head_count : seen.tail_count;
    };
    Value mean = 0, total = 0;
    for (uint32_t column = 0; column < seen.columns; ++column) mean += times(column) * means.get(0, column);
    mean *= mean_factor;
    for (uint32_t column = 0; column < seen.columns; ++column) {
        const Value deviation = means.get(0, column) - mean;
        total += squares.get(0, column) + times(column) * deviation * deviation;
    }
    Grid(call, "outputMean", *states[0], dense(1, 1), Access::Write, sizeof(float)).set(0, 0, mean);
    Grid(call, "outputVariance", *states[1], dense(1, 1), Access::Write, sizeof(float))
        .set(0, 0, total * variance_factor);
}

}  // namespace norms_family
}  // namespace opkit::kernel
