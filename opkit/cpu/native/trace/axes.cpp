// The multi-dimensional copy into the Unified Buffer. Its elements are shown to the checkers as runs.
#include "opkit/trace/traces.h"

namespace opkit::kernel {
namespace {

// Calls visit(offset in dst, offset in src, elements, whether they are padding), with offsets in elements.
template <class Visit>
void walk_axes(const CopyAxis* axes, int axis, uint64_t to, uint64_t from, bool pads, Visit& visit) {
    const CopyAxis& own = axes[axis];
    const bool is_dense = axis == 0 && own.source_step == 1 && own.destination_step == 1;
    for (int64_t index = -int64_t{own.left}; index < own.size + own.right; to += own.destination_step, ++index) {
        const int64_t nearest = least<int64_t>(greatest<int64_t>(index, 0), own.size - 1);
        const uint64_t source = from + nearest * own.source_step;
        if (axis > 0) {
            walk_axes(axes, axis - 1, to, source, pads || nearest != index, visit);
        } else if (is_dense && index == 0 && !pads) {
            visit(to, source, own.size, false);
            to += own.size - 1, index += own.size - 1;
        } else {
            visit(to, source, 1, pads || nearest != index);
        }
    }
}

}  // namespace

inline namespace axes_family {

void copy_axes(const Local& dst, const Global& src, const CopyAxis* axes, const void* padding, Site site) {
    if (is_on_cube()) return;
    const Call call("DataCopy", site, Pipe::MTE2);
    const uint32_t size = (dst.bits + 7) / 8;
    uint64_t last_written = 0;
    for (const CopyAxis* axis = axes; axis < axes + most_copy_axes; ++axis) {
        if (axis->size == 0) return;
        last_written += (uint64_t{axis->left} + axis->size + axis->right - 1) * axis->destination_step;
    }
    if (!dst.data || last_written >= request->unit.ub_bytes)
        touch(call, "dst", dst, (last_written + 1) * size, Access::Write, 1);

    ByteSet written, read;
    auto note = [&](uint64_t to, uint64_t from, uint32_t count, bool is_padding) {
        written.add(dst.data + to * size, count * size);
        if (!is_padding || !padding) read.add(address_in(src, from * size), count * size);
    };
    walk_axes(axes, most_copy_axes - 1, 0, 0, false, note);
    for (const auto& [begin, end] : written.runs())
        touch(call, "dst", dst, Footprint(end - begin).from(begin - dst.data), Access::Write, 1);
    bool is_inside = true;
    for (const auto& [begin, end] : read.runs()) is_inside &= show_global_read(call, src, begin, end - begin);

    auto copy = [&](uint64_t to, uint64_t from, uint32_t count, bool is_padding) {
        if (is_padding && padding)
            std::memcpy(dst.data + to * size, padding, size);
        else if (is_inside)
            std::memcpy(dst.data + to * size, address_in(src, from * size), count * size);
        else
            read_global(call, src, from * size, dst.data + to * size, count * size, GlobalRead::Exact);
    };
    walk_axes(axes, most_copy_axes - 1, 0, 0, false, copy);
}

}  // namespace axes_family
}  // namespace opkit::kernel
