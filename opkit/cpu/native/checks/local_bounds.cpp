// Accesses to a core's own memory: that they lie in it, aligned, and in a buffer that the kernel holds.
#include "opkit/checks/order.h"

namespace opkit::kernel {
namespace {

class LocalBounds final : public Checker {
    void touched(const Touch& touch) override {
        if (touch.space == Space::GM) return;
        const Call& call = touch.call;
        const Memory memory = touch.owner->memory(touch.space);
        const int64_t offset = touch.data - memory.data;
        const int64_t begin = offset + touch.footprint.begin(), end = offset + touch.footprint.end();
        if (begin < 0 || end < begin || end > memory.bytes) {
            stop("ub-out-of-bounds", call.site,
                 "%s %s %" PRIu64 " bytes of %s at offset %" PRId64 ", outside the %u bytes of %s", call.api,
                 touch.verb(), static_cast<uint64_t>(end - begin), touch.operand, begin, memory.bytes,
                 name_of(touch.space));
        }
        if (offset & (touch.alignment - 1)) {
            report(Severity::Error, "ub-misaligned", call.site,
                   "%s: %s starts at offset %" PRId64 ", which is not a multiple of %u bytes", call.api, touch.operand,
                   offset, touch.alignment);
        }
        if (const Buffer* buffer = touch.owner == core ? touch.tensor->buffer : nullptr)
            check_buffer(touch, begin - buffer->offset, end - buffer->offset);
    }

    static void check_buffer(const Touch& touch, int64_t begin, int64_t end) {
        const Call& call = touch.call;
        const Buffer& buffer = *touch.tensor->buffer;
        const bool reads = touch.access == Access::Read;
        if (begin < 0 || end > buffer.bytes) {
            report(reads ? Severity::Note : Severity::Warning, reads ? "ub-read-past-buffer" : "ub-write-past-buffer",
                   call.site, "%s %s bytes %" PRId64 " to %" PRId64 " of %s, whose buffer has %u", call.api,
                   touch.verb(), begin, end, touch.operand, buffer.bytes);
        }
        if (buffer.state == Buffer::State::Free) {
            // The vector pipe is the next to write an output buffer, and it does not overtake its own read.
            const bool harmless = reads && buffer.position == AscendC::TPosition::VECOUT && call.pipe != Pipe::MTE3;
            report(harmless ? Severity::Note : Severity::Warning, "use-after-free", call.site,
                   "%s %s %s after FreeTensor", call.api, touch.verb(), touch.operand);
        }
        if (buffer.state == Buffer::State::Queued) {
            // Where pipe-hazard is checked, it tells whether anything else orders this.
            const bool is_early = call.pipe == buffer.filled.to && !pipes_overlap();
            report(is_early ? Severity::Warning : Severity::Note, "use-while-queued", call.site,
                   "%s %s %s between EnQue and DeQue", call.api, touch.verb(), touch.operand);
        }
    }
};

}  // namespace

Checker& local_bounds_checker() {
    static LocalBounds checker;
    return checker;
}

}  // namespace opkit::kernel
