// Gathering, scattering and transposing.
#include "opkit/vector/walk.h"

namespace opkit::kernel {
namespace {

uint32_t word_at(const uint8_t* words, uint64_t index) {
    uint32_t word;
    std::memcpy(&word, words + index * sizeof word, sizeof word);
    return word;
}

// The checked address of `bytes` at a byte offset into a tensor.
uint8_t* offset_into(const Call& call, const char* operand, const Local& tensor, uint32_t offset, uint32_t bytes,
                     Access access) {
    if (offset % bytes != 0) {
        report(Severity::Error, "gather-offset", call.site,
               "%s: the offset %u is in bytes and must be a multiple of %u", call.api, offset, bytes);
    }
    // Addresses have 32 bits, so a large offset steps back.
    const auto step = static_cast<int32_t>(offset);
    touch(call, operand, tensor, Footprint(bytes).from(step), access);
    return tensor.data + step;
}

// The elements that a Gather reads within its source. They are checked as runs, of which there are often few.
class GatheredElements {
public:
    GatheredElements(const Call& call, const Local& src) : call_(call), src_(src), size_(src.bits / 8) {
        const uint64_t start = src.data - core->ub(), ub_bytes = request->unit.ub_bytes;
        count_ = start < ub_bytes ? least<uint64_t>(src.bytes, ub_bytes - start) / size_ : 0;
        is_read_.resize(count_ + 1);
    }

    uint8_t* at(uint32_t offset) {
        const uint32_t index = offset / size_;
        if (index >= count_ || offset % size_ != 0) return offset_into(call_, "src", src_, offset, size_, Access::Read);
        is_read_[index] = true;
        first_ = least(first_, index);
        last_ = greatest(last_, index);
        return src_.data + offset;
    }

    void touch_runs() {
        for (uint32_t index = first_; index <= last_; ++index) {
            if (!is_read_[index]) continue;
            const uint32_t begin = index;
            while (is_read_[index]) is_read_[index++] = false;
            touch(call_, "src", src_, Footprint((index - begin) * size_).from(begin * size_), Access::Read);
        }
    }

private:
    std::vector<bool> is_read_;
    const Call& call_;
    const Local& src_;
    uint32_t size_, count_, first_ = UINT32_MAX, last_ = 0;
};

void check_images(const Call& call, const Local& dst, const Local& src, const Local& scratch,
                  const AscendC::TransposeParamsExt& shape, uint64_t bytes) {
    const uint32_t plane = shape.hSize * shape.wSize;
    require(shape.cSize <= 4095 && plane <= 4095 && plane * src.bits / 8 % block_bytes == 0, call,
            "cSize and hSize * wSize must be at most 4095, and the second a multiple of 32 bytes; they are %u and %u",
            shape.cSize, plane);
    if (overlaps(dst.data, bytes, src.data, bytes))
        report(Severity::Warning, "operand-overlap", call.site, "%s: dst and src share memory", call.api);
    // It transposes 16 blocks of each channel at a time.
    const uint32_t used = least<uint32_t>(scratch.bytes, shape.cSize * 16 * block_bytes);
    if (!architecture().vector_registers && shape.cSize > 1 && !overlaps(scratch.data, used, dst.data, bytes))
        spoil(call, "scratch space", scratch, used);
}

bool in_pattern(uint32_t pattern, uint64_t index) {
    return pattern <= 2 ? index % 2 == pattern - 1 : pattern == 7 || index % 4 == pattern - 3;
}

}  // namespace

inline namespace rearrange_family {

void gather(const VectorCall& call, const Local& dst, const Local& src, const Local& offsets, uint32_t base,
            bool scatter, const Extent& extent) {
    if (is_on_cube()) return;
    if (scatter ? !architecture().scatter : !architecture().gather) fail_unavailable(call);
    const Walk walk(call, extent, src.bits);
    if (walk.repeats == 0) return;
    const uint32_t size = src.bits / 8;
    const Stream ordered = scatter ? walk.stream("src", src, extent.dst, Access::Read)
                                   : walk.stream("dst", dst, extent.dst, Access::Write);
    walk.touch_packed("the offsets", offsets, 32, Access::Read);

    bool shared = false;
    GatheredElements sources(call, src);
    std::vector<bool> is_taken(scatter ? request->unit.ub_bytes : 0);
    for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
        const Lanes& lanes = walk.lanes(repeat);
        alignas(8) uint8_t gathered[repeat_bytes];
        lanes.for_each([&](uint32_t lane) {
            const uint32_t offset = base + word_at(offsets.data, repeat * walk.width + lane);
            uint8_t* const element =
                scatter ? offset_into(call, "dst", dst, offset, size, Access::Write) : sources.at(offset);
            // Within one repeat every element is read before any is written.
            shared |= repeat > 0 && element != ordered.at(repeat, lane) &&
                      overlaps(element, size, ordered.data, repeat * ordered.repeat_step);
            if (!scatter) return void(std::memcpy(gathered + lane * size, element, size));
            const bool is_repeated =
                is_taken[element - core->ub()] && std::memcmp(element, ordered.at(repeat, lane), size);
            require(!is_repeated, call, "the offset %u occurs twice, and either value may land there", offset);
            is_taken[element - core->ub()] = true;
            std::memmove(element, ordered.at(repeat, lane), size);
        });
        if (!scatter) ordered.unpack(repeat, lanes, gathered);
    }
    sources.touch_runs();
    if (shared || dst.data == src.data) {
        report(shared ? Severity::Error : Severity::Warning, "operand-overlap", call.site,
               "%s: dst and src share memory", call.api);
    }
}

void fill_blocks(const VectorCall& call, const Local& dst, const Local& src, const Local* offsets, int64_t repeats,
                 const AscendC::BrcbRepeatParams& strides) {
    if (is_on_cube()) return;
    const uint32_t count = checked_repeats(call, repeats), size = src.bits / 8;
    if (count == 0) return;
    const uint64_t block_step = greatest<uint32_t>(strides.dstBlkStride, 1) * block_bytes;
    const uint64_t repeat_step = strides.dstRepStride * block_bytes;
    Pattern filled;
    for (uint32_t block = 0; block < 8; ++block) filled.add(block * block_step, block_bytes);
    touch(call, "dst", dst, {count, repeat_step, filled, filled}, Access::Write);
    if (offsets)
        touch(call, "the offsets", *offsets, count * 8 * sizeof(uint32_t), Access::Read);
    else
        touch(call, "src", src, count * 8 * size, Access::Read);

    require(offsets || strides.dstBlkStride != 0, call, "dstBlkStride must not be 0");
    const uint64_t span = (count - 1) * repeat_step + filled.end;
    if (offsets ? dst.data == src.data : overlaps(dst.data, span, src.data, count * 8 * size))
        report(Severity::Warning, "operand-overlap", call.site, "%s: dst and src share memory", call.api);

    for (uint32_t repeat = 0; repeat < count; ++repeat) {
        uint8_t blocks[8][block_bytes];
        for (uint32_t block = 0; block < 8; ++block) {
            const uint32_t index = repeat * 8 + block;
            if (offsets) {
                const uint32_t offset = word_at(offsets->data, index);
                std::memcpy(blocks[block], offset_into(call, "src", src, offset, block_bytes, Access::Read),
                            block_bytes);
            } else {
                for (uint32_t byte = 0; byte < block_bytes; byte += size)
                    std::memcpy(blocks[block] + byte, src.data + index * size, size);
            }
        }
        for (uint32_t block = 0; block < 8; ++block) {
            std::memcpy(dst.data + repeat * repeat_step + block * block_step, blocks[block], block_bytes);
        }
    }
}

uint64_t gather_mask(const VectorCall& call, const Local& dst, const Local& src, const Local* pattern,
                     uint32_t built_in, bool counted, uint32_t count, const AscendC::GatherMaskParams& strides) {
    if (!pattern && (built_in < 1 || built_in > 7))
        stop("mask-range", call.site, "GatherMask has the patterns 1 to 7, not %u", built_in);
    const uint32_t size = src.bits / 8, width = repeat_bytes / size;
    const bool count_is_total = counted && architecture().gather_mask_counts_all;
    const uint64_t repeats = count_is_total ? round_up(count, width) / width : strides.repeatTimes;
    const Stream from{
        src.data, src.type, src.bits, strides.src0BlockStride * block_bytes, strides.src0RepeatStride * block_bytes, 0};
    core->counter_mode = false;

    std::vector<uint8_t> kept;
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        const uint64_t lanes = count_is_total ? least<uint64_t>(width, count - repeat * width)
                               : counted      ? count
                                              : width;
        if (lanes == 0) break;
        const uint64_t pattern_offset = repeat * strides.src1RepeatStride * block_bytes;
        const uint64_t blocks = round_up(lanes * size, block_bytes) / block_bytes;
        const Footprint elements(blocks, from.block_step, block_bytes, (lanes * size - 1) % block_bytes + 1);
        touch(call, "src0", src, elements.from(repeat * from.repeat_step), Access::Read);
        if (pattern)
            touch(call, "src1Pattern", *pattern, Footprint((lanes + 7) / 8).from(pattern_offset), Access::Read);
        for (uint64_t lane = 0; lane < lanes; ++lane) {
            if (pattern ? pattern->data[pattern_offset + lane / 8] >> lane % 8 & 1 : in_pattern(built_in, lane)) {
                kept.insert(kept.end(), from.at(repeat, lane), from.at(repeat, lane) + size);
            }
        }
    }
    touch(call, "dst", dst, kept.size(), Access::Write);
    if (!kept.empty()) std::memcpy(dst.data, kept.data(), kept.size());
    return core->gathered = kept.size() / size;
}

uint64_t last_gathered() { return core->gathered; }

void transpose(const VectorCall& call, const Local& dst, const Local& src, const Local* scratch,
               const AscendC::TransposeParamsExt& shape) {
    if (is_on_cube()) return;
    uint64_t batches = 1, rows = 16, columns = 16;
    if (shape.transposeType == AscendC::TransposeType::TRANSPOSE_NCHW2NHWC) {
        batches = shape.nSize, rows = shape.cSize, columns = shape.hSize * shape.wSize;
    } else if (shape.transposeType == AscendC::TransposeType::TRANSPOSE_NHWC2NCHW) {
        batches = shape.nSize, rows = shape.hSize * shape.wSize, columns = shape.cSize;
    }
    const uint64_t size = src.bits / 8, matrix = rows * columns, bytes = batches * matrix * size;
    touch(call, "src", src, bytes, Access::Read);
    touch(call, "dst", dst, bytes, Access::Write);
    const std::vector<uint8_t> original(src.data, src.data + bytes);
    const bool is_of_images = shape.transposeType == AscendC::TransposeType::TRANSPOSE_NCHW2NHWC ||
                              shape.transposeType == AscendC::TransposeType::TRANSPOSE_NHWC2NCHW;
    if (is_of_images && bytes > 0) check_images(call, dst, src, *scratch, shape, bytes);
    for (uint64_t i = 0; i < batches * matrix; ++i) {
        const uint64_t batch = i / matrix, row = i % matrix / columns, column = i % columns;
        std::memcpy(dst.data + (batch * matrix + column * rows + row) * size, &original[i * size], size);
    }
}

void transpose_blocks(const VectorCall& call, const uint64_t* dst, const uint64_t* src, uint32_t size,
                      const AscendC::TransDataTo5HDParams& params) {
    if (is_on_cube()) return;
    constexpr uint32_t rows = 16;
    // Of bytes, each repeat moves only half of every block.
    const uint32_t bytes = size == 1 ? rows : block_bytes;
    const auto block_at = [&](uint64_t address, uint64_t blocks, bool high_half, Access access) {
        Local block{Type::Uint8, Space::UB, 8};
        view_pointer(block, reinterpret_cast<const void*>(address + blocks * block_bytes));
        const Footprint moved = Footprint(bytes).from(high_half ? block_bytes - bytes : 0);
        touch(call, access == Access::Read ? "srcList" : "dstList", block, moved, access);
        return block.data;
    };
    for (uint32_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        // A single repeat starts one stride in.
        const uint64_t strides = params.repeatTimes == 1 ? 1 : repeat;
        uint8_t from[rows][block_bytes];
        uint8_t* to[rows];
        for (uint32_t row = 0; row < rows; ++row) {
            std::memcpy(from[row], block_at(src[row], strides * params.srcRepStride, params.srcHighHalf, Access::Read),
                        block_bytes);
            to[row] = block_at(dst[row], strides * params.dstRepStride, params.dstHighHalf, Access::Write);
        }
        for (uint32_t row = 0; row < rows; ++row) {
            for (uint32_t column = 0; column < least(block_bytes / size, rows); ++column) {
                if (size == 1)
                    to[column][params.dstHighHalf * rows + row] = from[row][params.srcHighHalf * rows + column];
                else if (size == 2)
                    std::memcpy(to[column] + row * 2, from[row] + column * 2, 2);
                else
                    std::memcpy(to[column * 2 + row / 8] + row % 8 * 4, from[row] + column * 4, 4);
            }
        }
    }
}

}  // namespace rearrange_family
}  // namespace opkit::kernel
