// Library functions over the rows of a matrix.
#include <math.h>

#include "opkit/library/grid.h"

namespace opkit::kernel {
namespace {

scratch::MatrixQuery query_of(const Local& tensor, uint32_t rows, uint32_t columns) {
    return {architecture(), rows, columns, tensor.bits / 8u};
}

void require_whole_blocks(const Call& call, const char* name, uint64_t elements, const Local& tensor) {
    require(elements * tensor.bits / 8 % block_bytes == 0, call,
            "%s is %" PRIu64 " elements, which is no multiple of 32 bytes; pad each row", name, elements);
}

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

void fold_matrix(const LibraryCall& call, Fold kind, bool along_rows, const Local& dst, const Local& src, Matrix shape,
                 uint32_t scratch_bytes) {
    const uint32_t results = along_rows ? shape.rows : shape.columns, length = along_rows ? shape.columns : shape.rows;
    const Span result = span_of("dst", &dst, dense(1, results)), source = span_of("src", &src, shape);
    keep_apart(call, result, source);
    use_scratch(call, scratch::fixed(scratch_bytes), {result, source});
    const Grid from(call, "src", src, shape, Access::Read),
        to(call, "dst", dst, dense(1, results), Access::Write,
           architecture().vector_registers && results == 1 ? dst.bits / 8 : block_bytes);
    for (uint32_t result = 0; result < results && length > 0; ++result) {
        const auto element = [&](uint32_t i) { return along_rows ? from.get(result, i) : from.get(i, result); };
        Value value = element(0);
        for (uint32_t i = 1; i < length; ++i) value = fold(kind, value, element(i));
        to.set(0, result, kind == Fold::Mean ? value / length : value);
    }
}

void check_broadcast(const LibraryCall& call, const Span& dst, const Span& src, uint32_t rank, int32_t axis,
                     const uint32_t* dst_shape, const uint32_t* src_shape) {
    const bool is_copy = src.bytes == dst.bytes, is_fill = src.bytes * 8 == src.tensor->bits;
    // Along the first axis, the source is the first row of the result.
    keep_apart(call, dst, src, is_copy || axis == 0 ? InPlace::Harmless : InPlace::Forbidden);
    if (architecture().vector_registers) return;
    if (rank > 2 || axis < 0 || axis > 1) return require(false, call, "dim must be 1 or 2, and axis 0 or 1");
    if (!is_copy && !is_fill) {
        require(src_shape[1 - axis] == dst_shape[1 - axis], call, "axis is %d, but the shapes stretch the other", axis);
        if (axis == 0) require_whole_blocks(call, "srcShape[1]", src_shape[1], *src.tensor);
        if (axis == 1 && !architecture().split_cores)
            require_whole_blocks(call, "srcShape[0]", src_shape[0], *src.tensor);
    }
    const scratch::MatrixQuery query = query_of(*dst.tensor, rank == 2 ? dst_shape[0] : 1, dst_shape[rank - 1]);
    use_scratch(call, scratch::broadcast(query, src.bytes * 8 / src.tensor->bits, axis == 1), {dst, src});
}

}  // namespace

inline namespace rows_family {

void fold_axis(const LibraryCall& call, Fold kind, bool along_rows, const Local& dst, const Local& src, Matrix shape) {
    if (is_on_cube()) return;
    const scratch::MatrixQuery query = query_of(src, shape.rows, shape.columns);
    const uint32_t need = scratch::fold_axis(query, kind, along_rows, call.reuses_source);
    fold_matrix(call, kind, along_rows, dst, src, shape, need);
    if (need < scratch::fold_axis(query, kind, along_rows, false))
        spoil_source(call, span_of("src", &src, shape),
                     span_of("dst", &dst, dense(1, along_rows ? shape.rows : shape.columns)));
}

void fold_rows(const LibraryCall& call, Fold kind, const Local& dst, const Local& src, Matrix shape,
               uint32_t sum_bytes) {
    if (is_on_cube()) return;
    require_whole_blocks(call, "inner", shape.pitch, src);
    require(shape.columns > 0 && shape.columns <= shape.pitch, call, "n is %u; it must be from 1 to inner, %u",
            shape.columns, shape.pitch);
    const uint32_t size = src.bits / 8;
    const uint32_t need =
        kind == Fold::Sum ? scratch::sum(shape.columns, size) : scratch::mean(shape.columns, size, sum_bytes);
    // A row of one repeat takes one instruction.
    fold_matrix(call, kind, true, dst, src, shape,
                shape.columns * sum_bytes > repeat_bytes || sum_bytes > size ? need : 0);
}

void cumulative_sum(const LibraryCall& call, bool along_rows, const Local& dst, const Local* last_row, const Local& src,
                    Matrix shape) {
    if (is_on_cube()) return;
    require_whole_blocks(call, "inner", shape.columns, src);
    use_scratch(call, scratch::cumulative_sum(query_of(src, shape.rows, shape.columns), along_rows),
                {span_of("dst", &dst, shape), span_of("src", &src, shape)});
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
    if (is_on_cube()) return;
    require_whole_blocks(call, "srcK", shape.pitch, src);
    const Span result = span_of("dst", &dst, shape), source = span_of("src", &src, shape);
    keep_apart(call, result, source, InPlace::Allowed);
    // With given sums, float needs no more than its operands.
    if (!given || src.bits == 16)
        use_scratch(call, scratch::softmax(query_of(src, shape.rows, shape.pitch)), {result, source});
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
    if (is_on_cube()) return;
    const uint32_t copies = block_bytes * 8 / dst.bits;
    require_whole_blocks(call, "srcK", shape.pitch, src);
    use_scratch(call, scratch::softmax_gradient(query_of(src, shape.rows, shape.pitch), sums_only),
                {span_of("dst", &dst, sums_only ? dense(shape.rows, copies) : shape), span_of("grad", &gradient, shape),
                 span_of("src", &src, shape)});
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

void broadcast(const LibraryCall& call, const Local& dst, const Local& src, uint32_t rank, int32_t stretched,
               const uint32_t* dst_shape, const uint32_t* src_shape) {
    if (is_on_cube()) return;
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
    check_broadcast(call, {"dst", &dst, dst_count * size}, {"src", &src, src_count * size}, rank, stretched, dst_shape,
                    src_shape);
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

void check_broadcast_tiling(uint32_t rank, bool is_padded, Site site) {
    if (rank > 9) stop("broadcast-shape", site, "GetBroadcastTilingInfo: rank is %u; at most 9 is allowed", rank);
    if (is_padded) stop("broadcast-shape", site, "GetBroadcastTilingInfo: srcInnerPad must be false");
}

void select_by_bytes(const LibraryCall& call, const Local& dst, Source where_zero, Source elsewhere, const Local& mask,
                     Matrix shape, uint32_t mask_pitch) {
    if (is_on_cube()) return;
    if (call.scratch) {
        require_whole_blocks(call, "srcLastAxis", shape.columns, dst);
        require(mask_pitch >= shape.columns && mask_pitch % 16 == 0 && mask_pitch * mask.bits / 8 % block_bytes == 0,
                call, "maskLastAxis is %u; it must be a multiple of 16 and of 32 bytes, and at least srcLastAxis",
                mask_pitch);
        use_scratch(call, scratch::select_by_bytes(shape.rows * shape.columns, 0),
                    {span_of("dst", &dst, shape), span_of("src0", where_zero.tensor, shape),
                     span_of("src1", elsewhere.tensor, shape), span_of("mask", &mask, dense(shape.rows, mask_pitch))});
    }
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
    if (is_on_cube()) return;
    require_whole_blocks(call, "srcWidth", shape.pitch, src);
    require((shape.pitch - shape.columns) * src.bits / 8 < block_bytes, call, "rightPad must be less than 32 bytes");
    use_scratch(call, scratch::unpad(query_of(src, shape.rows, shape.pitch)),
                {span_of("dst", &dst, dense(shape.rows, shape.columns)), span_of("src", &src, shape)});
    const Grid from(call, "src", src, shape, Access::Read),
        to(call, "dst", dst, dense(shape.rows, shape.columns), Access::Write);
    for (uint32_t row = 0; row < shape.rows; ++row)
        std::memmove(to.at(row, 0), from.at(row, 0), shape.columns * (dst.bits / 8));
}

void quantize(const LibraryCall& call, const Local& dst, const Local& src, half scale, half offset, uint32_t count) {
    if (is_on_cube()) return;
    require_whole_blocks(call, "the count", count, src);
    scratch::Size need = scratch::AscendQuant({architecture(), count, src.bits / 8u, false});
    need.most = need.least = least<uint32_t>(need.least, round_up(2 * count, block_bytes));
    use_scratch(call, need, {span_of("dst", &dst, dense(1, count)), span_of("src", &src, dense(1, count))});
    const Grid from(call, "src", src, dense(1, count), Access::Read),
        to(call, "dst", dst, dense(1, count), Access::Write);
    for (uint32_t i = 0; i < count; ++i) to.set(0, i, rintf(half(from.get(0, i)) * scale + offset));
}

}  // namespace rows_family
}  // namespace opkit::kernel
