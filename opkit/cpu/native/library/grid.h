// An operand of a library function, seen as a matrix of numbers.
#pragma once

#include "opkit/library/operands.h"
#include "opkit/vector/walk.h"

namespace opkit::kernel {

using Value = long double;

// A checked operand, addressed by row and column.
class Grid {
    const Local& tensor_;
    uint64_t pitch_, size_;

public:
    Grid(const Call& call, const char* operand, const Local& tensor, Matrix shape, Access access,
         uint32_t alignment = block_bytes)
        : tensor_(tensor), pitch_(shape.pitch), size_(tensor.bits / 8) {
        touch(call, operand, tensor, {shape.rows, pitch_ * size_, shape.columns * size_}, access, alignment);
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

inline Matrix dense(uint32_t rows, uint32_t columns) { return {rows, columns, columns}; }

inline Span span_of(const char* name, const Local* tensor, Matrix shape) {
    const uint64_t elements = shape.rows == 0 ? 0 : (shape.rows - 1) * uint64_t{shape.pitch} + shape.columns;
    return {name, tensor, tensor ? elements * tensor->bits / 8 : 0};
}

}  // namespace opkit::kernel
