// LoadData for convolutions. Each place of a window on an image is a row of a matrix, of which a part is loaded.
#include "opkit/cube/fractals.h"

namespace opkit::kernel {
inline namespace cube_family {
namespace {

class Unfolding {
public:
    Unfolding(const Call& call, const Local& src, const ImageWindow& window)
        : call_(call),
          src_(src),
          p_(window),
          image_(cube_state().images[window.fMatrixCtrl]),
          filter_w_(window.filterW + 256 * window.filterSizeW),
          filter_h_(window.filterH + 256 * window.filterSizeH),
          across_(places(image_.width + image_.pads[0] + image_.pads[1], filter_w_, p_.dilationFilterW, p_.strideW)),
          down_(places(image_.height + image_.pads[2] + image_.pads[3], filter_h_, p_.dilationFilterH, p_.strideH)) {}
    ~Unfolding() { show_reads(); }

    bool is_empty() const { return !(image_.height && image_.width && filter_w_ && filter_h_ && p_.channelSize); }

    // A block of a row. The image has planes of whole blocks of channels, and a last one that packs the rest.
    void read_block(uint64_t row, uint64_t column, uint8_t* to) {
        const uint64_t width = per_block(src_.bits), taps = filter_w_ * filter_h_, whole = p_.channelSize / width;
        const uint64_t plane = least(column / width / taps, whole),
                       channels = plane < whole ? width : p_.channelSize % width;
        std::memcpy(to, cube_state().padding, block_bytes);
        if (channels == 0 || row >= across_ * down_) return;
        for (uint64_t done = 0; done < width; done += channels) {
            const uint64_t tap = (column + done - plane * taps * width) / channels;
            const uint64_t y = row / across_ * p_.strideH + tap / filter_w_ * p_.dilationFilterH - image_.pads[2];
            const uint64_t x = row % across_ * p_.strideW + tap % filter_w_ * p_.dilationFilterW - image_.pads[0];
            if (tap >= taps || y >= image_.height || x >= image_.width) continue;
            const uint64_t element = plane * image_.height * image_.width * width + (y * image_.width + x) * channels;
            read(element * src_.bits / 8, to + done * src_.bits / 8, least(channels, width - done) * src_.bits / 8);
        }
    }

private:
    const Call& call_;
    const Local& src_;
    const ImageWindow& p_;
    const CubeState::Image image_;
    const uint64_t filter_w_, filter_h_, across_, down_;
    int64_t begin_ = 0, end_ = 0;  // of the reads that the checkers have yet to see

    static uint64_t places(int64_t length, int64_t filter, int64_t dilation, int64_t step) {
        return greatest<int64_t>(length - (filter - 1) * dilation - 1, 0) / greatest<int64_t>(step, 1) + 1;
    }

    void show_reads() {
        touch(call_, "src", src_, Footprint(end_ - begin_).from(begin_), Access::Read);
        begin_ = end_;
    }

    void read(int64_t offset, uint8_t* to, uint32_t bytes) {
        const Memory memory = core->memory(Space::L1);
        const int64_t start = src_.data - memory.data, boundary = cube_state().boundary;
        if (boundary > 0 && start + offset >= boundary) offset -= boundary;
        if (offset != end_) show_reads(), begin_ = offset;
        end_ = offset + bytes;
        if (start + end_ > memory.bytes || start + offset < 0) show_reads();
        std::memcpy(to, src_.data + offset, bytes);
    }
};

// Rows of whole blocks, in whole fractals.
struct Unfolded {
    uint64_t rows, columns, pitch;
    std::vector<uint8_t> bytes;

    Unfolded(uint64_t height, uint64_t width, uint32_t bits)
        : rows(height),
          columns(width),
          pitch(round_up(width * bits, block_bytes * 8) / 8),
          bytes(round_up(height, side) * pitch) {}

    Unfolded transposed(uint32_t bits) const {
        Unfolded result(columns, rows, bits);
        for (uint64_t row = 0; row < rows; ++row) {
            for (uint64_t column = 0; column < columns; ++column)
                copy_element(bits, &result.bytes[column * result.pitch], row, &bytes[row * pitch], column);
        }
        return result;
    }
};

Unfolded unfold(Unfolding& image, const ImageWindow& p, uint32_t bits) {
    const AscendC::LoadDataRepeatParam repeats = cube_state().repeats;
    const uint64_t width = per_block(bits), down = repeats.repeatMode ? 1 : repeats.repeatTime,
                   across = repeats.repeatMode ? repeats.repeatTime : 1;
    const uint64_t height = round_up(p.mExtension, side), length = round_up(p.kExtension, width);
    Unfolded matrix((down - 1) * height + p.mExtension, (across - 1) * length + p.kExtension, bits);
    for (uint64_t column = 0; column < matrix.columns; column += width) {
        for (uint64_t row = 0; row < matrix.rows; ++row) {
            image.read_block(p.mStartPt + row / height * repeats.repeatStride * side + row % height,
                             p.kStartPt + column / length * repeats.repeatStride * width + column % length,
                             &matrix.bytes[row * matrix.pitch + column / width * block_bytes]);
        }
    }
    return matrix;
}

}  // namespace

void set_image(const uint8_t* pads, uint16_t height, uint16_t width, bool of_right) {
    cube_state().images[of_right] = {{pads[0], pads[1], pads[2], pads[3]}, height, width};
}

void set_image_padding(const void* value, uint32_t bytes) {
    for (uint32_t at = 0; at < block_bytes; at += bytes) std::memcpy(cube_state().padding + at, value, bytes);
}

void set_image_repeats(const AscendC::LoadDataRepeatParam& repeats) { cube_state().repeats = repeats; }
void set_image_boundary(uint32_t bytes) { cube_state().boundary = architecture().cube_takes_nz ? 0 : bytes; }

ImageWindow window_of(const AscendC::LoadData3DParamsV2Pro& p) {
    const auto extent = [&](int index) { return static_cast<uint16_t>(p.extConfig >> 16 * index); };
    const auto filter = [&](int index) { return static_cast<uint8_t>(p.filterConfig >> 8 * index); };
    return {{},
            0,
            0,
            p.channelSize,
            extent(0),
            extent(1),
            extent(2),
            extent(3),
            filter(0),
            filter(1),
            filter(2),
            filter(3),
            filter(4),
            filter(5),
            p.enTranspose,
            p.enSmallK,
            p.filterSizeW,
            p.filterSizeH,
            p.fMatrixCtrl};
}

void load_image(const Local& dst, const Local& src, const ImageWindow& p, bool has_step, Site site) {
    if (!is_on_cube() || p.mExtension == 0 || p.kExtension == 0 || cube_state().repeats.repeatTime == 0) return;
    const Call call("LoadData", site, Pipe::MTE1);
    require_space(call, "src", src, {Space::L1});
    require_space(call, "dst", dst, {Space::L0A, Space::L0B});
    Unfolding image(call, src, p);
    if (image.is_empty()) return;
    const bool takes_nz = architecture().cube_takes_nz, transposes = p.enTranspose || dst.space == Space::L0B;
    require(!transposes || takes_nz || dst.bits >= 16, call, "it transposes only types of 16 and 32 bits");
    require(p.kStartPt % per_block(dst.bits) == 0, call, "kStartPt is %u, and must start a block", p.kStartPt);
    if (uint64_t{p.mExtension} * p.kExtension * cube_state().repeats.repeatTime * dst.bits / 8 > capacity_of(dst.space))
        stop("ub-out-of-bounds", site, "LoadData writes more than the %u bytes of %s", capacity_of(dst.space),
             name_of(dst.space));
    Unfolded matrix = unfold(image, p, dst.bits);
    if (transposes) matrix = matrix.transposed(dst.bits);

    const uint64_t down = pieces(matrix.rows, side), across = matrix.pitch / block_bytes;
    uint64_t row_step = 1, column_step = down;
    if (takes_nz) {
        column_step =
            has_step ? cube_state().repeats.dstStride : pieces(p.enTranspose ? p.kExtension : p.mExtension, side);
    } else if (dst.space == Space::L0A) {
        // A transposed row has whole squares, which is why Mmad has kDirectionAlign.
        row_step = transposes ? pieces(round_up(matrix.columns, side), per_block(dst.bits)) : across;
        column_step = 1;
    }
    for (uint64_t row = 0; row < down; ++row) {
        for (uint64_t column = 0; column < across; ++column) {
            const uint64_t to = (row * row_step + column * column_step) * fractal_bytes;
            touch(call, "dst", dst, Footprint(fractal_bytes).from(to), Access::Write, fractal_bytes);
            for (uint64_t line = 0; line < side; ++line)
                std::memcpy(dst.data + to + line * block_bytes,
                            &matrix.bytes[(row * side + line) * matrix.pitch + column * block_bytes], block_bytes);
        }
    }
}

}  // namespace cube_family
}  // namespace opkit::kernel
