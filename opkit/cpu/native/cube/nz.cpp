// Copies that turn rows into fractals, and back.
#include "opkit/cube/fractals.h"

namespace opkit::kernel {
inline namespace nz_family {

void copy_to_nz(const Local& dst, const Anywhere& src, const NzCopy& copy, Site site) {
    const auto& p = copy.layout;
    const Pipe pipe = copy_pipe(&dst, src.is_global() ? nullptr : &src.local);
    if (pipe == Pipe::All || p.ndNum == 0 || p.nValue == 0 || p.dValue == 0) return;
    const Call call("DataCopy", site, pipe);
    require(p.ndNum <= 4095 && p.nValue <= 16384 && p.dstNzC0Stride <= 16384 && p.dstNzNStride <= 16384, call,
            "at most 4095 matrices are allowed, and 16384 rows or blocks in nValue and the strides of dst");
    // Elements of 4 bits are counted in pairs.
    const uint64_t size = greatest(dst.bits / 8, 1), row_bytes = p.dValue * size;
    const uint64_t piece = copy.has_small_blocks ? 4 * size : block_bytes, blocks = pieces(row_bytes, piece);
    const uint64_t row_step = copy.has_small_blocks ? piece : p.dstNzNStride * block_bytes;
    const uint64_t block_step = p.dstNzC0Stride * block_bytes;
    // Small rows are padded once more, to whole blocks.
    const uint64_t rows = copy.has_small_blocks ? round_up(p.nValue * piece, block_bytes) / piece : p.nValue;
    for (uint64_t matrix = 0; matrix < p.ndNum; ++matrix) {
        const uint64_t from = matrix * p.srcNdMatrixStride * size, to = matrix * p.dstNzMatrixStride * size;
        for (uint64_t block = 0; block < blocks; ++block)
            touch(call, "dst", dst, Footprint(rows, row_step, piece).from(to + block * block_step), Access::Write);
        std::vector<uint8_t> values(rows * blocks * piece), column(p.nValue * size);
        for (uint64_t line = 0; line < (copy.is_by_columns ? p.dValue : p.nValue); ++line) {
            uint8_t* const target = copy.is_by_columns ? column.data() : &values[line * blocks * piece];
            read_bytes(call, "src", src, from + line * p.srcDValue * size, target,
                       copy.is_by_columns ? column.size() : row_bytes);
            for (uint64_t row = 0; copy.is_by_columns && row < p.nValue; ++row)
                std::memcpy(&values[row * blocks * piece + line * size], &column[row * size], size);
        }
        for (uint64_t row = 0; row < rows; ++row) {
            for (uint64_t block = 0; block < blocks; ++block)
                std::memcpy(dst.data + to + block * block_step + row * row_step,
                            &values[(row * blocks + block) * piece], piece);
        }
    }
}

void copy_from_nz(const Global& dst, const Local& src, const AscendC::Nz2NdParamsFull& p, Site site) {
    const Pipe pipe = copy_pipe(nullptr, &src);
    if (pipe == Pipe::All) return;
    const Call call("DataCopy", site, pipe);
    require(p.dValue % side == 0, call, "dValue is %u; it must be a multiple of 16", p.dValue);
    const uint64_t size = src.bits / 8, piece = side * size;
    for (uint64_t matrix = 0; matrix < p.ndNum; ++matrix) {
        for (uint64_t block = 0; block < p.dValue / side; ++block) {
            const uint64_t from = (matrix * p.srcNdMatrixStride * side + block * p.srcNStride) * piece;
            touch(call, "src", src, Footprint(p.nValue * piece).from(from), Access::Read);
            for (uint64_t row = 0; row < p.nValue; ++row) {
                write_global(call, dst, (matrix * p.dstNdMatrixStride + row * p.dstDStride) * size + block * piece,
                             src.data + from + row * piece, piece);
            }
        }
    }
}

}  // namespace nz_family
}  // namespace opkit::kernel
