// For each byte, the last access of one kind that one pipe made to it.
#pragma once

#include <map>

#include "opkit/machine/core.h"

namespace opkit::kernel {

struct PastAccess {
    uint64_t call;  // its number
    const char* api;
    Site site;
    bool atomic;
};

// Ranges, and not a shadow of each block: most calls cover a whole tile, and use the same tiles again and again.
class Accesses {
public:
    uint64_t latest_call() const { return latest_call_; }

    // Calls visit(begin, end, access) for each part of the range that has been accessed.
    template <class Visit> void for_overlaps(uintptr_t begin, uintptr_t end, Visit visit) const {
        for (auto it = ranges_.upper_bound(begin); it != ranges_.end() && it->second.begin < end; ++it) {
            visit(greatest(begin, it->second.begin), least(end, it->first), it->second.access);
        }
    }

    void record(uintptr_t begin, uintptr_t end, const PastAccess& access) {
        latest_call_ = access.call;
        auto it = ranges_.upper_bound(begin);
        if (it != ranges_.end() && it->second.begin < begin) {
            ranges_.emplace_hint(it, begin, it->second);
            it->second.begin = begin;
        }
        while (it != ranges_.end() && it->first < end) it = ranges_.erase(it);
        if (it != ranges_.end() && it->first == end) {
            it->second = {begin, access};
            return;
        }
        if (it != ranges_.end() && it->second.begin < end) it->second.begin = end;
        ranges_.emplace_hint(it, end, Range{begin, access});
    }

private:
    struct Range {
        uintptr_t begin;
        PastAccess access;
    };
    std::map<uintptr_t, Range> ranges_;  // by end; they never overlap
    uint64_t latest_call_ = 0;
};

}  // namespace opkit::kernel
