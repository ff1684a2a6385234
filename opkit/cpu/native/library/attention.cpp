// Flash softmax, dropout and quantisation.
#include <math.h>

#include "opkit/library/grid.h"

namespace opkit::kernel {
namespace {

constexpr uint32_t fractal_columns = 16;

// One number for each row, repeated over `copies` elements.
Grid per_row(const Call& call, const char* name, const Local& tensor, uint32_t rows, uint32_t copies, Access access) {
    return {call, name, tensor, dense(rows, copies), access};
}

uint32_t per_block(const Local& tensor) { return block_bytes * 8 / tensor.bits; }

float larger_or_nan(float a, float b) { return a > b || a != a ? a : b; }

// A 64-bit word holds a float in its lower half.
std::vector<float> per_channel(const Call& call, const char* name, const Local* tensor, float otherwise,
                               uint32_t channels) {
    std::vector<float> values(channels, otherwise);
    if (!tensor) return values;
    const Grid given(call, name, *tensor, dense(1, channels), Access::Read);
    for (uint32_t channel = 0; channel < channels; ++channel) {
        if (tensor->bits == 64)
            memcpy(&values[channel], given.at(0, channel), sizeof(float));
        else
            values[channel] = given.get(0, channel);
    }
    return values;
}

}  // namespace

inline namespace attention_family {

void flash_softmax(const LibraryCall& call, const Local& dst, const Local& src, const FlashState& state, Matrix shape,
                   FlashMode mode) {
    if (is_on_cube()) return;
    require(!state.own_maxima || !mode.fills_blocks, call,
            "with outReduceMax it does nothing unless the mode is SOFTMAX_OUTPUT_WITHOUT_BRC");
    require(shape.pitch % (mode.is_nz ? fractal_columns : per_block(src)) == 0, call,
            "srcK is %u elements; pad each row", shape.pitch);
    const uint32_t rows = shape.rows, copies = mode.fills_blocks ? per_block(state.sums) : 1;
    const uint32_t factor_copies = mode.fills_blocks ? per_block(state.factors) : 1;
    const Matrix stored = mode.is_nz ? dense(rows * shape.pitch / fractal_columns, fractal_columns) : shape;
    keep_apart(call, span_of("dst", &dst, stored), span_of("src", &src, stored), InPlace::Allowed);
    const Grid from(call, "src", src, stored, Access::Read), to(call, "dst", dst, stored, Access::Write);
    const uint32_t old_rows = mode.updates ? rows : 0;
    const Grid old_sums =
        per_row(call, "inExpSum", mode.updates ? state.old_sums : src, old_rows, copies, Access::Read);
    const Grid old_maxima =
        per_row(call, "inMax", mode.updates ? state.old_maxima : src, old_rows, copies, Access::Read);
    const Grid sums = per_row(call, "expSum", state.sums, rows, copies, Access::Write);
    const Grid maxima = per_row(call, "max", state.maxima, rows, copies, Access::Write);
    const Grid factors =
        per_row(call, "expMax", mode.updates ? state.factors : src, old_rows, factor_copies, Access::Write);
    const bool keeps_own = mode.updates && state.own_maxima;
    const Grid own =
        per_row(call, "outReduceMax", keeps_own ? *state.own_maxima : src, keeps_own ? rows : 0, 1, Access::Write);
    for (uint32_t row = 0; row < rows; ++row) {
        const auto line = [&](uint32_t column) { return mode.is_nz ? column / fractal_columns * rows + row : row; };
        const auto place = [&](uint32_t column) { return mode.is_nz ? column % fractal_columns : column; };
        float largest = -INFINITY, sum = 0;
        for (uint32_t column = 0; column < shape.columns; ++column)
            largest = larger_or_nan(largest, from.get(line(column), place(column)));
        if (keeps_own) own.set(row, 0, largest);
        if (mode.updates) {
            const float before = old_maxima.get(row, 0);
            largest = larger_or_nan(largest, before);
            const float factor = expf(before - largest);
            sum = factor * static_cast<float>(old_sums.get(row, 0));
            factors.fill(row, factor_copies, factor);
        }
        double total = sum;
        for (uint32_t column = 0; column < shape.columns; ++column) {
            const float weight = expf(static_cast<float>(from.get(line(column), place(column))) - largest);
            to.set(line(column), place(column), weight);
            total += weight;
        }
        sums.fill(row, copies, total);
        maxima.fill(row, copies, largest);
    }
}

bool replace_rows(const LibraryCall& call, const Local& results, const Local& maxima, bool is_dense, uint32_t marker,
                  float value, Matrix shape) {
    if (is_on_cube()) return false;
    const Grid marks(call, "max", maxima, {shape.rows, 1, is_dense ? 1 : per_block(maxima)}, Access::Read);
    bool found = false;
    for (uint32_t row = 0; row < shape.rows; ++row) {
        if (memcmp(marks.at(row, 0), &marker, maxima.bits / 8) != 0) continue;
        Local rest = results;
        advance(rest, row * shape.pitch);
        Grid(call, "softMaxRes", rest, dense(1, shape.columns), Access::Write).fill(0, shape.columns, value);
        found = true;
    }
    return found;
}

void drop_out(const LibraryCall& call, const Local& dst, const Local& src, const Local& mask, Matrix shape,
              bool by_bits, uint32_t mask_bits, float factor) {
    if (is_on_cube()) return;
    keep_apart(call, span_of("dst", &dst, shape), span_of("src", &src, shape), InPlace::Allowed);
    const Matrix used = mask_bits % 8
                            ? dense(1, (shape.rows * mask_bits + 7) / 8)
                            : Matrix{shape.rows, by_bits ? (shape.columns + 7) / 8 : shape.columns, mask_bits / 8};
    const Grid keeps(call, "mask", mask, used, Access::Read);
    const Grid from(call, "src", src, shape, Access::Read), to(call, "dst", dst, shape, Access::Write);
    for (uint32_t row = 0; row < shape.rows; ++row) {
        for (uint32_t column = 0; column < shape.columns; ++column) {
            const uint64_t bit = uint64_t{row} * mask_bits + (by_bits ? column : 8 * column);
            const uint8_t byte = *keeps.at(0, bit / 8);
            // A byte is a factor, so it does not clear a NaN.
            const Value kept = !by_bits              ? from.get(row, column) * byte
                               : byte >> bit % 8 & 1 ? from.get(row, column)
                                                     : 0;
            to.set(row, column, kept * factor);
        }
    }
}

void dequantize(const LibraryCall& call, const Local& dst, const Local& src, const Local* scales, float scale,
                Matrix shape, bool folds_one_row) {
    if (is_on_cube()) return;
    require(shape.pitch % per_block(src) == 0, call, "n is %u elements, which is no multiple of 32 bytes", shape.pitch);
    require(shape.columns > 0 && shape.columns <= shape.pitch, call, "calCount is %u; it must be from 1 to n, %u",
            shape.columns, shape.pitch);
    if (shape.columns == 0) return;
    if (folds_one_row && shape.rows == 1 && shape.columns % per_block(dst) == 0 && shape.pitch % shape.columns == 0)
        shape = dense(shape.pitch / shape.columns, shape.columns);
    const Matrix result{shape.rows, shape.columns, scratch::whole(shape.pitch, per_block(dst))};
    const std::vector<float> of_column = per_channel(call, "deqScale", scales, scale, shape.columns);
    const Grid from(call, "src", src, shape, Access::Read), to(call, "dst", dst, result, Access::Write);
    for (uint32_t row = 0; row < shape.rows; ++row) {
        for (uint32_t column = 0; column < shape.columns; ++column)
            to.set(row, column, static_cast<float>(from.get(row, column)) * of_column[column]);
    }
}

void widen_weights(const LibraryCall& call, const Local& dst, const Local& src, Quantization by, uint32_t k,
                   bool is_transposed, uint32_t groups) {
    if (is_on_cube()) return;
    if (groups > 1)
        stop("unsupported", call.site, "%s with several groups along k is out of scope for the CPU runtime", call.api);
    if (k == 0) return require(false, call, "k is 0");
    const uint32_t count = src.bytes * 8 / src.bits, channels = count / k;
    const std::vector<float> offsets = per_channel(call, "offset", by.offsets, by.offset, channels);
    const std::vector<float> scales = per_channel(call, "scale", by.scales, by.scale, channels);
    Local bytes = src;
    bytes.type = Type::Int8, bytes.bits = 8;
    const Grid from(call, "src", src.bits == 4 ? bytes : src, dense(1, src.bytes), Access::Read),
        to(call, "dst", dst, dense(1, count), Access::Write);
    for (uint32_t i = 0; i < channels * k; ++i) {
        const uint32_t channel = is_transposed ? i / k : i % channels;
        const float weight =
            src.bits == 4 ? static_cast<int8_t>(*from.at(0, i / 2) << (i % 2 ? 0 : 4)) >> 4 : from.get(0, i);
        const float moved = weight + offsets[channel];
        // bfloat16 is worked on as float, and half as it is.
        to.set(0, i, (dst.type == Type::Float16 ? float(half(moved)) : moved) * scales[channel]);
    }
}

void quantize_channels(const LibraryCall& call, const Local& dst, const Local& src, Quantization by, uint32_t channels,
                       uint32_t count) {
    if (is_on_cube()) return;
    if (channels == 0 || count % channels != 0)
        return require(false, call, "calCount must be a multiple of scaleCount");
    const std::vector<float> offsets = per_channel(call, "offset", by.offsets, by.offset, channels);
    const std::vector<float> scales = per_channel(call, "scale", by.scales, by.scale, channels);
    const Grid from(call, "src", src, dense(1, count), Access::Read),
        to(call, "dst", dst, dense(1, count), Access::Write);
    for (uint32_t i = 0; i < count; ++i)
        to.set(0, i, rintf(half(from.get(0, i)) * half(scales[i % channels]) + half(offsets[i % channels])));
}

}  // namespace attention_family
}  // namespace opkit::kernel
