// The tiling structs of softmax and UnPad, and the scratch space of softmax.
#include <algorithm>

#include "opkit/host/library_tiling.h"
#include "opkit/host/runtime.h"

namespace opkit::host {

scratch::MatrixQuery matrix_of(const ge::Shape& shape, uint32_t element_bytes) {
    const uint32_t columns = std::max<int64_t>(shape.GetDim(shape.GetDimNum() - 1), 1);
    return {architecture(), static_cast<uint32_t>(shape.GetShapeSize()) / columns, columns, element_bytes};
}

}  // namespace opkit::host

namespace AscendC {
namespace {

namespace scratch = opkit::scratch;
using opkit::host::matrix_of;
using scratch::MatrixQuery;

bool has_basic_blocks(MatrixQuery query) { return query.rows % 8 == 0 && query.columns % 64 == 0; }

// As many rows as fit, in whole groups unless that is all of them.
uint32_t in_groups(MatrixQuery query, uint32_t rows, uint32_t group) {
    return rows >= query.rows ? query.rows : rows > group ? rows / group * group : rows;
}

// Where the shape allows, every pass is a basic block of under 16,384 elements.
uint32_t as_basic_block(MatrixQuery query, uint32_t rows) {
    if (rows <= 8 || !has_basic_blocks(query)) return rows;
    rows -= rows % 8;
    while (query.rows % rows != 0) rows -= 8;
    while (rows * query.columns >= 16384) rows /= 2;
    return rows;
}

void split(MatrixQuery query, uint32_t rows, tiling::SoftMaxTiling& result) {
    result = {};
    result.srcM = result.outMaxM = query.rows;
    result.srcK = result.splitK = query.columns;
    result.outMaxK = result.reduceK = query.per_block();
    result.splitM = result.reduceM = rows;
    if (rows > 0) {
        result.rangeM = query.rows / rows;
        result.tailM = query.rows % rows;
    }
    result.srcSize = query.rows * query.columns;
    result.outMaxSize = query.rows * query.per_block();
    result.splitSize = rows * query.columns;
    result.reduceSize = rows * query.per_block();
    result.tailSplitSize = result.tailM * query.columns;
    result.tailReduceSize = result.tailM * query.per_block();
}

void split(MatrixQuery query, uint32_t rows, optiling::SoftMaxTiling& result) {
    tiling::SoftMaxTiling plain;
    split(query, rows, plain);
#define OPKIT_COPY(type, name) result.set_##name(plain.name);
    OPKIT_SOFTMAX_FIELDS(OPKIT_COPY)
}

uint32_t rows_at_once(MatrixQuery query, uint32_t scratch_bytes, uint32_t row_floats) {
    return as_basic_block(query, in_groups(query, scratch_bytes / 4 / row_floats, 8));
}

// In floats. The query is of the sums.
uint32_t flash_row(MatrixQuery query, uint32_t type_size, bool is_basic_block) {
    const uint32_t widened = type_size != 2 ? 0 : query.columns + (is_basic_block ? 0 : query.per_block());
    return query.per_block() + widened + (is_basic_block && query.columns == 1024 ? 128 : 64);
}

uint32_t flash_rows_at_once(MatrixQuery query, uint32_t type_size, uint32_t scratch_bytes, bool is_basic_block,
                            bool is_output_broadcast) {
    is_basic_block &= has_basic_blocks(query);
    const uint32_t rows = std::min(scratch_bytes / 4 / flash_row(query, type_size, is_basic_block), query.rows);
    return in_groups(query, is_basic_block ? as_basic_block(query, rows) : rows,
                     is_output_broadcast && type_size == 2 ? 16 : 8);
}

bool is_basic_block(uint32_t columns, uint32_t last_rows, uint32_t type_size) {
    return type_size > 0 && last_rows == 0 && columns >= scratch::repeat / type_size && columns < 2048 &&
           columns % 64 == 0;
}

}  // namespace

uint32_t GetSoftMaxMaxTmpSize(const TensorShape& shape, uint32_t size, bool) {
    return scratch::softmax(matrix_of(shape, size)).most;
}
uint32_t GetSoftMaxMinTmpSize(const TensorShape& shape, uint32_t size, bool) {
    return scratch::softmax(matrix_of(shape, size)).least;
}

uint32_t GetSoftMaxGradMaxTmpSize(const TensorShape& shape, uint32_t type_size, bool is_front, bool) {
    return scratch::softmax_gradient(matrix_of(shape, type_size), is_front).most;
}

uint32_t GetSoftMaxGradMinTmpSize(const TensorShape& shape, uint32_t type_size, bool is_front, bool) {
    return scratch::softmax_gradient(matrix_of(shape, type_size), is_front).least;
}

void GetAscendDequantMaxMinTmpSize(const TensorShape& shape, uint32_t, uint32_t& most, uint32_t& least) {
    if (shape.GetDimNum() != 1 && shape.GetDimNum() != 2) return;
    const MatrixQuery query = matrix_of(shape, 4);
    most = 4 * (72 + (query.rows + 1) * query.columns), least = 4 * (72 + 2 * query.columns);
}

void GetAscendAntiQuantMaxMinTmpSize(const TensorShape& shape, const TensorShape& scales, bool is_transposed,
                                     TensorDataType from, TensorDataType to, uint32_t& most, uint32_t& least) {
    const uint32_t count = scales.GetShapeSize();
    if (from == ge::DT_FLOAT4_E2M1 || from == ge::DT_FLOAT4_E1M2)
        most = least = is_transposed ? 2 * scratch::whole(count, 32) : 0;
    else if (to == ge::DT_FLOAT16)
        most = least = 0;
    else if (count == 1)
        most = 4 * shape.GetShapeSize(), least = 1024;
    else
        most = least = 4 * (is_transposed ? 80 * count : 2 * count + 64 * shape.GetDim(0));
}

uint32_t GetSoftMaxFlashMinTmpSize(const TensorShape& shape, uint32_t type_size, bool is_update, bool) {
    const MatrixQuery query = matrix_of(shape, type_size);
    if (!is_update) return scratch::softmax(query).least;
    return 4 * (query.architecture.regbase ? query.rows * (query.per_block() + query.columns)
                                           : 4 * query.per_block() + 2 * query.columns);
}

uint32_t GetSoftMaxFlashV2MaxTmpSize(const TensorShape& shape, uint32_t type_size, uint32_t sum_size, bool is_update,
                                     bool is_basic_block, bool) {
    const MatrixQuery query = matrix_of(shape, sum_size);
    is_basic_block &= has_basic_blocks(query);
    uint32_t rows = query.rows, row = flash_row(query, type_size, is_basic_block);
    if (!query.architecture.regbase) {
        while (is_basic_block && rows * query.columns >= 16384) rows /= 2;
        return 4 * rows * row;
    }
    if (!is_update) return scratch::softmax(query).most;
    if (rows <= 2) return GetSoftMaxFlashV2MinTmpSize(shape, type_size, sum_size, true, is_basic_block, false);
    return 4 * rows * (is_basic_block && query.columns == 1024 ? row - 64 : row);
}

uint32_t GetSoftMaxFlashV2MinTmpSize(const TensorShape& shape, uint32_t type_size, uint32_t sum_size, bool is_update,
                                     bool is_basic_block, bool is_output_broadcast) {
    const MatrixQuery query = matrix_of(shape, sum_size);
    const uint32_t rows = query.rows, columns = query.columns, sums = query.per_block();
    if (!query.architecture.regbase) {
        is_basic_block &= columns % 64 == 0;
        const uint32_t at_once = is_output_broadcast ? std::min(scratch::block / type_size, rows)
                                 : is_basic_block    ? 8
                                                     : 1;
        return 4 * at_once * flash_row(query, type_size, is_basic_block);
    }
    if (!is_update) {
        return 4 * std::max(rows * ((is_basic_block ? 4 : 8) + columns) + 256 + scratch::whole(rows, 8),
                            rows * (sums + columns));
    }
    if (type_size != 2) return 4 * (scratch::whole(rows, 64) + 2 * rows * sums);
    return 4 * (2 * scratch::whole(rows, 64) + rows * (sums * (sum_size == 2 ? 2 : 3) + columns));
}

#define OPKIT_DEFINE(home)                                                                                            \
    void SoftMaxTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t bytes,                              \
                           home::SoftMaxTiling& result) {                                                             \
        const MatrixQuery query = matrix_of(shape, type_size);                                                        \
        split(query, rows_at_once(query, bytes, scratch::softmax_row(query)), result);                                \
    }                                                                                                                 \
    void SoftMaxGradTilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t bytes,                          \
                               home::SoftMaxTiling& result, bool is_front) {                                          \
        const MatrixQuery query = matrix_of(shape, type_size);                                                        \
        split(query, rows_at_once(query, bytes, scratch::softmax_gradient_row(query, is_front)), result);             \
    }                                                                                                                 \
    void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t type_size, uint32_t sum_size, uint32_t bytes,    \
                                  home::SoftMaxTiling& result, bool, bool is_basic_block, bool is_output_broadcast) { \
        const MatrixQuery query = matrix_of(shape, sum_size);                                                         \
        split(query, flash_rows_at_once(query, type_size, bytes, is_basic_block, is_output_broadcast), result);       \
    }
OPKIT_DEFINE(tiling)
OPKIT_DEFINE(optiling)
#undef OPKIT_DEFINE

bool IsBasicBlockInSoftMax(tiling::SoftMaxTiling& result, uint32_t type_size) {
    return is_basic_block(result.srcK, result.tailM, type_size);
}

bool IsBasicBlockInSoftMax(optiling::SoftMaxTiling& result, uint32_t type_size) {
    return is_basic_block(result.get_srcK(), result.get_tailM(), type_size);
}

void UnPadTilingFunc(const TensorShape& shape, uint32_t bytes, uint32_t type_size, tiling::UnPadTiling& result) {
    result = {};
    result.srcHeight = shape.GetDim(0);
    result.srcWidth = shape.GetDim(1);
    // Two buffers hold fractals of 16 blocks each.
    constexpr uint32_t fractal_bytes = 16 * scratch::block;
    result.tmpBuffer1BlockNum = bytes / fractal_bytes / 2;
    if (result.tmpBuffer1BlockNum == 0) return;
    result.tmpBuffer1RowNum = result.widthTiling = 16 * result.tmpBuffer1BlockNum;
    result.tmpBuffer2Offset = result.tmpBuffer1BlockNum * fractal_bytes / type_size;
    result.widthFractal = scratch::whole(result.srcWidth, result.widthTiling) / result.widthTiling;
    result.widthFractalTail = (result.srcWidth - 1) % result.widthTiling + 1;
}

void UnPadTilingFunc(const TensorShape& shape, uint32_t bytes, uint32_t type_size, optiling::UnPadTiling& result) {
    tiling::UnPadTiling plain;
    UnPadTilingFunc(shape, bytes, type_size, plain);
    OPKIT_UNPAD_FIELDS(OPKIT_COPY)
#undef OPKIT_COPY
}

}  // namespace AscendC
