// What the manual asks of a library function's operands: that they lie apart, and that its scratch space is large
// enough.
#pragma once

#include <initializer_list>

#include "opkit/library/engine.h"
#include "opkit/machine/access.h"

namespace opkit::kernel {

// The bytes of an operand that a call covers.
struct Span {
    const char* name;
    const Local* tensor;  // null for a scalar
    uint64_t bytes;

    bool meets(const Span& other) const {
        return tensor && other.tensor && overlaps(tensor->data, bytes, other.tensor->data, other.bytes);
    }
};

enum class InPlace : uint8_t {
    Allowed,
    Harmless,  // the manual forbids it, but CANN's code is done with the source when it first writes dst
    Forbidden,
};

inline void keep_apart(const Call& call, const Span& dst, const Span& source, InPlace rule = InPlace::Forbidden) {
    if (!dst.meets(source)) return;
    const bool coincides = dst.tensor->data == source.tensor->data;
    if (coincides && rule == InPlace::Allowed) return;
    report(coincides && rule == InPlace::Harmless ? Severity::Note : Severity::Warning, "operand-overlap", call.site,
           "%s: dst overlaps %s, which the manual forbids; give dst a buffer of its own", call.api, source.name);
}

// Checks the scratch space, and spoils what CANN's code would use of it.
inline void use_scratch(const LibraryCall& call, scratch::Size need, std::initializer_list<Span> operands) {
    if (need.most == 0 || architecture().vector_registers || !(call.scratch || core->pool)) return;
    Local space{Type::Uint8, Space::UB, 8};
    if (call.scratch)
        space = *call.scratch;
    else
        view_unallocated(space);
    if (space.bytes < need.least && !call.scratch) {
        return report(
            Severity::Error, "no-scratch-space", call.site,
            "%s needs %u bytes of scratch space from the unallocated part of the Unified Buffer, and %u are left",
            call.api, need.least, space.bytes);
    }
    if (space.bytes < need.least) {
        report(Severity::Warning, "scratch-size", call.site,
               "%s needs %u bytes of sharedTmpBuffer, and gets %u; tiling can ask its Get...TmpSize function", call.api,
               need.least, space.bytes);
    }
    const Span used{"sharedTmpBuffer", &space, least(space.bytes, need.most)};
    for (const Span& operand : operands) {
        if (!used.meets(operand)) continue;
        return report(Severity::Warning, "operand-overlap", call.site,
                      "%s: its scratch space overlaps %s, which the device overwrites", call.api, operand.name);
    }
    spoil(call, "scratch space", space, used.bytes);
}

// With isReuseSource, the source is scratch space too.
inline void spoil_source(const Call& call, const Span& source, const Span& dst) {
    if (!source.meets(dst)) spoil(call, "scratch space, by isReuseSource", *source.tensor, source.bytes);
}

}  // namespace opkit::kernel
