// Library functions over the rows of a matrix.
#include <math.h>

#include "opkit/library/engine.h"
#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

using Value = long double;

// A checked operand, addressed by row and column.
class Grid {
    const Local& tensor_;
    uint64_t pitch_, size_;

public:
    Grid(const Call& call, const char* operand, const Local& tensor, Matrix shape, Access access)
        : tensor_(tensor), pitch_(shape.pitch), size_(tensor.bits / 8) {
        touch(call, operand, tensor, {shape.rows, pitch_ * size_, shape.columns * size_}, access);
    }

    uint8_t* at(uint64_t row, uint64_t column) const { return tensor_.data + (row * pitch_ + column) * size_; }

    Value get(uint64_t row, uint64_t column) const {
        Value value;
        load(tensor_.type, at(row, column), &value, 1);
        return value;
    }

    void set(uint64_t row, uint64_t column, Value value) const { store(tensor_.type, &value, at(row, column), 1); }

    void fill(uint64_t row, uint32_t columns, Value value) const {
        for (uint32_t column = 0; column < columns; ++column) set(row, column, value);
    }
};

Matrix dense(uint32_t rows, uint32_t columns) { return {rows, columns, columns}; }

Value fold(Fold kind, Value so_far, Value next) {
    switch (kind) {
        case Fold::Product: return so_far * next;
        case Fold::Any:
        case Fold::Max: return so_far > next || so_far != so_far ? so_far : next;
        case Fold::All:
        case Fold::Min: return so_far < next || so_far != so_far ? so_far : next;
        default: return so_far + next;
    }
}

}  // namespace

inline namespace rows_family {

void fold_axis(const LibraryCall& call, Fold kind, bool along_rows, const Local& dst, const Local& src, Matrix shape) {
    const uint32_t results = along_rows ? shape.rows : shape.columns, length = along_rows ? shape.columns : shape.rows;
    const Grid from(call, "src", src, shape, Access::Read), to(call, "dst", dst, dense(1, results), Access::Write);
    for (uint32_t result = 0; result < results && length > 0; ++result) {
        const auto element = [&](uint32_t i) { return along_rows ? from.get(result, i) : from.get(i, result); };
        Value value = element(0);
        for (uint32_t i = 1; i < length; ++i) value = fold(kind, value, element(i));
        to.set(0, result, kind == Fold::Mean ? value / length : value);
    }
}

void cumulative_sum(const LibraryCall& call, bool along_rows, const Local& dst, const Local* last_row, const Local& src,
                    Matrix shape) {
    const Grid from(call, "src", src, shape, Access::Read), to(call, "dst", dst, shape, Access::Write);
    std::vector<Value> totals(along_rows ? shape.rows : shape.columns);
    for (uint32_t row = 0; row < shape.rows; ++row) {
        for (uint32_t column = 0; column < shape.columns; ++column) {
            to.set(row, column, totals[along_rows ? row : column] += from.get(row, column));
        }
    }
    if (!last_row || shape.rows == 0) return;
    const Grid last(call, "lastRow", *last_row, dense(1, shape.columns), Access::Write);
    for (uint32_t column = 0; column < shape.columns; ++column) last.set(0, column, to.get(shape.rows - 1, column));
}

void softmax(const LibraryCall& call, const Local& dst, const Local* sums, const Local* maxima, const Local& src,
             Matrix shape, uint32_t copies, bool given) {
    const Access access = given ? Access::Read : Access::Write;
    const Grid from(call, "src", src, shape, Access::Read), to(call, "dst", dst, shape, Access::Write);
    const Grid row_sums(call, "sum", sums ? *sums : dst, dense(shape.rows, copies), access);
    const Grid row_maxima(call, "max", maxima ? *maxima : dst, dense(shape.rows, copies), access);
    for (uint32_t row = 0; row < shape.rows; ++row) {
        Value largest = given ? row_maxima.get(row, 0) : -INFINITY, sum = given ? row_sums.get(row, 0) : 0;
        const auto weight = [&](uint32_t column) { return expf(from.get(row, column) - largest); };
        if (!given) {
            for (uint32_t column = 0; column < shape.columns; ++column)
                largest = fold(Fold::Max, largest, from.get(row, column));
            for (uint32_t column = 0; column < shape.columns; ++column) sum += weight(column);
            row_sums.fill(row, copies, sum);
            row_maxima.fill(row, copies, largest);
        }
        for (uint32_t column = 0; column < shape.columns; ++column) to.set(row, column, weight(column) / sum);
    }
}

void softmax_gradient(const LibraryCall& call, const Local& dst, const Local& gradient, const Local& src, Matrix shape,
                      bool sums_only) {
    const uint32_t copies = block_bytes * 8 / dst.bits;
    const Grid slopes(call, "grad", gradient, shape, Access::Read), from(call, "src", src, shape, Access::Read);
    const Grid to(call, "dst", dst, sums_only ? dense(shape.rows, copies) : shape, Access::Write);
    for (uint32_t row = 0; row < shape.rows; ++row) {
        Value sum = 0;
        for (uint32_t column = 0; column < shape.columns; ++column)
            sum += slopes.get(row, column) * from.get(row, column);
        if (sums_only) to.fill(row, copies, sum);
        for (uint32_t column = 0; column < shape.columns && !sums_only; ++column) {
            to.set(row, column, (slopes.get(row, column) - sum) * from.get(row, column));
        }
    }
}

void broadcast(const LibraryCall& call, const Local& dst, const Local& src, uint32_t rank, const uint32_t* dst_shape,
               const uint32_t* src_shape) {
    const uint64_t size = dst.bits / 8;
    uint64_t dst_count = 1, src_count = 1;
    for (uint32_t axis = 0; axis < rank; ++axis) {
        if (src_shape[axis] != 1 && src_shape[axis] != dst_shape[axis]) {
            stop("broadcast-shape", call.site, "%s cannot stretch axis %u from %u to %u", call.api, axis,
                 src_shape[axis], dst_shape[axis]);
        }
        dst_count *= dst_shape[axis];
        src_count *= src_shape[axis];
    }
    if (dst_count == 0) return;
    touch(call, "src", src, src_count * size, Access::Read);
    touch(call, "dst", dst, dst_count * size, Access::Write);
    const std::vector<uint8_t> original(src.data, src.data + src_count * size);
    for (uint32_t i = 0; i < dst_count; ++i) {
        uint32_t rest = i, index = 0, stride = 1;
        for (uint32_t axis = rank; axis-- > 0; rest /= dst_shape[axis], stride *= src_shape[axis]) {
            if (src_shape[axis] > 1) index += rest % dst_shape[axis] * stride;
        }
        std::memcpy(dst.data + i * size, &original[index * size], size);
    }
}

void select_by_bytes(const LibraryCall& call, const Local& dst, Source where_zero, Source elsewhere, const Local& mask,
                     Matrix shape, uint32_t mask_pitch) {
    const Grid choices(call, "mask", mask, {shape.rows, shape.columns, mask_pitch}, Access::Read);
    const auto checked = [&](Source source) {
        return Grid(call, "src", source.tensor ? *source.tensor : dst, source.tensor ? shape : Matrix{}, Access::Read);
    };
    const Grid from[] = {checked(where_zero), checked(elsewhere)}, to(call, "dst", dst, shape, Access::Write);
    for (uint32_t row = 0; row < shape.rows; ++row) {
        for (uint32_t column = 0; column < shape.columns; ++column) {
            const bool set = choices.get(row, column) != 0;
            const void* const scalar = (set ? elsewhere : where_zero).scalar;
            std::memmove(to.at(row, column), scalar ? scalar : from[set].at(row, column), dst.bits / 8);
        }
    }
}

void compact_rows(const LibraryCall& call, const Local& dst, const Local& src, Matrix shape) {
    const Grid from(call, "src", src, shape, Access::Read),
        to(call, "dst", dst, dense(shape.rows, shape.columns), Access::Write);
    for (uint32_t row = 0; row < shape.rows; ++row)
        std::memmove(to.at(row, 0), from.at(row, 0), shape.columns * (dst.bits / 8));
}

void quantize(const LibraryCall& call, const Local& dst, const Local& src, half scale, half offset, uint32_t count) {
    const Grid from(call, "src", src, dense(1, count), Access::Read),
        to(call, "dst", dst, dense(1, count), Access::Write);
    for (uint32_t i = 0; i < count; ++i) to.set(0, i, rintf(half(from.get(0, i)) * scale + offset));
}

}  // namespace rows_family
}  // namespace opkit::kernel
