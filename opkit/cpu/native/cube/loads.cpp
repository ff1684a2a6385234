// LoadData for matrices: whole fractals, as they are or transposed.
#include "opkit/cube/fractals.h"

namespace opkit::kernel {
inline namespace cube_family {
namespace {

constexpr uint32_t scale_fractal_bytes = side * 2;

constexpr uint32_t fractals_in_square(uint32_t bits) { return bits == 32 ? 2 : 16 / bits; }

// One instruction's moves. Fractals are counted from the start of their tensor.
class Mover {
public:
    Mover(const char* api, const Local& dst, const Anywhere& src, Site site)
        : call_(api, site, src.is_global() ? Pipe::MTE2 : Pipe::MTE1), dst_(dst), src_(src) {
        if (src.is_global()) {
            architecture().cube_takes_nz ? require_space(call_, "dst", dst, {Space::L1})
                                         : require_space(call_, "dst", dst, {Space::L1, Space::L0A, Space::L0B});
            return;
        }
        require_space(call_, "src", src.local, {Space::L1});
        require_space(call_, "dst", dst, {Space::L0A, Space::L0B});
    }

    const Call& call() const { return call_; }
    uint32_t square() const { return fractals_in_square(dst_.bits); }

    void copy(int64_t to, int64_t from) { read(from, claim(to)); }

    // A square's fractals lie side by side for 32 bits, and one below the other for fewer.
    void transpose(int64_t to, int64_t to_step, int64_t from, int64_t from_step) {
        const uint32_t bits = dst_.bits, width = per_block(bits), length = greatest(width, side);
        uint8_t source[4 * fractal_bytes], result[4 * fractal_bytes];
        const auto index = [&](uint32_t row, uint32_t column) {
            return (column / width * length + row) * width + column % width;
        };
        for (uint32_t part = 0; part < square(); ++part) read(from + part * from_step, source + part * fractal_bytes);
        for (uint32_t row = 0; row < length; ++row) {
            for (uint32_t column = 0; column < length; ++column)
                copy_element(bits, result, index(column, row), source, index(row, column));
        }
        for (uint32_t part = 0; part < square(); ++part)
            std::memcpy(claim(to + part * to_step), result + part * fractal_bytes, fractal_bytes);
    }

private:
    const Call call_;
    const Local& dst_;
    const Anywhere& src_;

    uint8_t* claim(int64_t index) {
        touch(call_, "dst", dst_, Footprint(fractal_bytes).from(index * fractal_bytes), Access::Write,
              dst_.space == Space::L1 ? block_bytes : fractal_bytes);
        return dst_.data + index * fractal_bytes;
    }

    void read(int64_t index, uint8_t* to) {
        if (src_.is_global())
            return read_global(call_, src_.global, index * fractal_bytes, to, fractal_bytes, GlobalRead::Blocks);
        touch(call_, "src", src_.local, Footprint(fractal_bytes).from(index * fractal_bytes), Access::Read);
        std::memcpy(to, src_.local.data + index * fractal_bytes, fractal_bytes);
    }
};

// With Nz in L0A, CANN passes the older parameters on to the newer instruction, which reads them in its own way.
void load_as_newer(const Local& dst, const Anywhere& src, const AscendC::LoadData2DParams& p, Site site) {
    const uint16_t step = p.dstGap + 1, rows = src.is_global() ? static_cast<uint8_t>(p.srcStride) : 1;
    const bool transposes = p.ifTranspose && !src.is_global();
    if (!transposes || dst.space != Space::L0B)
        return load_fractals(
            dst, src, {0, p.startIndex, rows, p.repeatTimes, static_cast<int16_t>(p.srcStride), step, transposes, 0},
            site);
    for (uint32_t repeat = 0; repeat < p.repeatTimes; ++repeat) {
        load_fractals(moved(dst, repeat * step * fractal_bytes).local, src,
                      {0, repeat, 1, 1, static_cast<int16_t>(p.srcStride), step, true, 0}, site);
    }
}

}  // namespace

CubeState& cube_state() {
    if (!core->cube_state) core->cube_state = std::make_shared<CubeState>();
    return *static_cast<CubeState*>(core->cube_state.get());
}

void require_space(const Call& call, const char* operand, const Local& tensor, std::initializer_list<Space> allowed) {
    for (const Space space : allowed) {
        if (tensor.space == space) return;
    }
    if (!tensor.data) stop("buffer-uninitialized", call.site, "%s: %s has no memory", call.api, operand);
    stop("api-unavailable", call.site, "%s: %s is in %s; architecture %u takes it in %s%s%s", call.api, operand,
         name_of(tensor.space), request->unit.arch, name_of(*allowed.begin()), allowed.size() > 1 ? " or " : "",
         allowed.size() > 1 ? name_of(allowed.begin()[1]) : "");
}

void load_fractals(const Local& dst, const Anywhere& src, const AscendC::LoadData2DParams& p, Site site) {
    if (!is_on_cube() || p.repeatTimes == 0) return;
    if (architecture().cube_takes_nz) return load_as_newer(dst, src, p, site);
    Mover mover("LoadData", dst, src, site);
    const bool transposes = p.ifTranspose && !src.is_global();
    if (transposes && dst.bits != 16)
        stop("api-constraint", site, "LoadData: ifTranspose is for 16-bit types; use LoadDataWithTranspose");
    for (int64_t repeat = 0; repeat < p.repeatTimes; ++repeat) {
        const int64_t to = repeat * (p.dstGap + 1), from = p.startIndex + (p.addrMode ? -repeat : repeat) * p.srcStride;
        transposes ? mover.transpose(to, 0, from, 0) : mover.copy(to, from);
    }
}

void load_fractals(const Local& dst, const Anywhere& src, const AscendC::LoadData2DParamsV2& p, Site site) {
    if (!is_on_cube() || p.mStep == 0 || p.kStep == 0) return;
    Mover mover("LoadData", dst, src, site);
    const bool transposes = p.ifTranspose && !src.is_global(), is_wide = dst.bits == 32;
    const uint32_t down = transposes && !is_wide ? mover.square() : 1, across = transposes && is_wide ? 2 : 1;
    require(p.mStep % down == 0 && p.kStep % across == 0, mover.call(),
            "to transpose this type, %s must be a multiple of %u", is_wide ? "kStep" : "mStep", down * across);
    const int64_t start = int64_t{p.kStartPosition} * std::abs(p.srcStride) + p.mStartPosition;
    for (int64_t k = 0; k < p.kStep; k += across) {
        for (int64_t m = 0; m < p.mStep; m += down) {
            const int64_t from = start + k * p.srcStride + m;
            if (!transposes)
                mover.copy(k * p.dstStride + m, from);
            else if (is_wide)
                mover.transpose(2 * m * p.dstStride + k / 2, p.dstStride, from, p.srcStride);
            else
                mover.transpose(m / down * p.dstStride + k * down, 1, from, 1);
        }
    }
}

void load_scales(const Local& dst, const Local& src, const AscendC::LoadData2DMxParams& p, Site site) {
    if (!is_on_cube()) return;
    const Call call("LoadData", site, Pipe::MTE1);
    require_space(call, "dst", dst, {Space::L0A, Space::L0B});
    std::vector<uint8_t>& scales = cube_state().scales[dst.space == Space::L0B];
    scales.resize(capacity_of(dst.space) / 16, 0xFF);
    const uint64_t base = (dst.data - core->memory(dst.space).data) / 16, bytes = p.yStep * scale_fractal_bytes;
    for (uint64_t x = 0; x < p.xStep && bytes > 0; ++x) {
        const uint64_t to = base + x * p.dstStride * scale_fractal_bytes;
        if (to + bytes > scales.size())
            stop("ub-out-of-bounds", site, "LoadData writes scales past the %zu bytes beside %s", scales.size(),
                 name_of(dst.space));
        read_bytes(call, "srcMx", src, ((p.xStartPosition + x) * p.srcStride + p.yStartPosition) * scale_fractal_bytes,
                   &scales[to], bytes);
    }
}

void load_transposed(const Local& dst, const Local& src, const AscendC::LoadData2dTransposeParams& p, Site site) {
    const uint32_t square = fractals_in_square(dst.bits);
    const uint16_t start = p.startIndex * square, step = p.srcStride * square;
    load_transposed(
        dst, src,
        AscendC::LoadData2dTransposeParamsV2{start, p.repeatTimes, step, p.dstGap, p.dstFracGap, 0, p.addrMode}, site);
}

void load_transposed(const Local& dst, const Local& src, const AscendC::LoadData2dTransposeParamsV2& p, Site site) {
    if (!is_on_cube() || p.repeatTimes == 0) return;
    const Anywhere source = src;
    Mover mover("LoadDataWithTranspose", dst, source, site);
    if (architecture().cube_takes_nz || dst.bits == 4) require_space(mover.call(), "dst", dst, {Space::L0B});
    const bool descends = p.addrMode && !architecture().cube_takes_nz;
    for (int64_t repeat = 0; repeat < p.repeatTimes; ++repeat) {
        mover.transpose(repeat * (p.dstGap + 1), p.dstFracGap + 1,
                        p.startIndex + (descends ? -repeat : repeat) * p.srcStride, p.srcFracGap + 1);
    }
}

void fill_fractals(const Local& dst, uint32_t repeats, uint32_t blocks, uint32_t gap, const void* value, Site site) {
    if (!is_on_cube()) return;
    const Call call("Fill", site, dst.space == Space::L1 ? Pipe::MTE2 : Pipe::MTE1);
    architecture().cube_takes_nz ? require_space(call, "dst", dst, {Space::L1})
                                 : require_space(call, "dst", dst, {Space::L1, Space::L0A, Space::L0B});
    const uint64_t unit = dst.space == Space::L1 ? block_bytes : fractal_bytes, size = (dst.bits + 7) / 8;
    touch(call, "dst", dst, {repeats, (blocks + gap) * unit, blocks * unit}, Access::Write, unit);
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        for (uint64_t at = 0; at < blocks * unit; at += size)
            std::memcpy(dst.data + repeat * (blocks + gap) * unit + at, value, size);
    }
}

}  // namespace cube_family
}  // namespace opkit::kernel
