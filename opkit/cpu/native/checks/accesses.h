// For each byte, the last access of one kind to it.
#pragma once

#include <map>

#include "opkit/machine/global_memory.h"

namespace opkit::kernel {

// Ranges, and not a shadow of each block: most calls cover a whole tile, and use the same tiles again and again.
template <class Value> class Ranges {
public:
    bool empty() const { return ranges_.empty(); }

    // Calls visit(begin, end, value) for each part of the range that has a value.
    template <class Visit> void for_overlaps(uintptr_t begin, uintptr_t end, Visit visit) const {
        for (auto it = first_ending_after(ranges_, begin); it != ranges_.end() && it->first < end; ++it) {
            visit(greatest(begin, it->first), least(end, it->second.end), it->second.value);
        }
    }

    // A range that ends at most `gap` bytes earlier grows instead, if `continues` holds of its value.
    template <class Continues>
    void assign(uintptr_t begin, uintptr_t end, const Value& value, uint32_t gap, Continues continues) {
        auto it = first_ending_after(ranges_, begin);
        if (it != ranges_.end() && it->first == begin && it->second.end == end) {
            it->second.value = value;
            return;
        }
        it = erase_from(it, begin, end);
        if (it != ranges_.begin()) {
            Range& before = std::prev(it)->second;
            if (begin - before.end <= gap && continues(before.value)) {
                before.end = end;
                return;
            }
        }
        ranges_.emplace_hint(it, begin, Range{end, value});
    }

    void erase(uintptr_t begin, uintptr_t end) { erase_from(first_ending_after(ranges_, begin), begin, end); }

private:
    struct Range {
        uintptr_t end;
        Value value;
    };
    using Map = std::map<uintptr_t, Range>;
    Map ranges_;  // by begin; they never overlap

    template <class Any> static auto first_ending_after(Any& ranges, uintptr_t address) {
        const auto next = ranges.upper_bound(address);
        if (next == ranges.begin()) return next;
        const auto before = std::prev(next);
        return before->second.end > address ? before : next;
    }

    // Returns the first range after those bytes.
    typename Map::iterator erase_from(typename Map::iterator it, uintptr_t begin, uintptr_t end) {
        while (it != ranges_.end() && it->first < end) {
            if (it->second.end > end) ranges_.emplace_hint(std::next(it), end, it->second);
            if (it->first < begin)
                it++->second.end = begin;
            else
                it = ranges_.erase(it);
        }
        return it;
    }
};

struct PastAccess {
    uint64_t call;  // its number
    const char* api;
    Site site;
    uint32_t block;
    Pipe pipe;
    bool atomic;

    explicit PastAccess(const Touch& touch)
        : call(touch.call.number),
          api(touch.call.api),
          site(touch.call.site),
          block(core->block),
          pipe(touch.call.pipe),
          atomic(touch.atomic) {}
};

// Calls visit(begin, end) by address. What lies outside a tensor has other rules, and its address may be that of any
// other memory here.
template <class Visit> void for_ranges(const Touch& touch, Visit visit) {
    touch.footprint.for_each([&](int64_t offset, uint64_t bytes) {
        const Part part = touch.region ? touch.region->inside(touch.data + offset, bytes) : Part{0, bytes};
        const uintptr_t begin = reinterpret_cast<uintptr_t>(touch.data) + offset + part.skipped;
        if (part.bytes > 0) visit(begin, begin + part.bytes);
    });
}

// Whether it is to global memory that can change. A write to an input has a rule of its own.
inline bool is_shared(const Touch& touch) { return touch.region && touch.region->role != Role::Input; }

// What a write to global memory brings for an address.
inline const uint8_t* incoming_at(const Touch& touch, uintptr_t address) {
    return touch.incoming + (address - reinterpret_cast<uintptr_t>(touch.data));
}

inline bool changes(const Touch& touch, uintptr_t begin, uintptr_t end) {
    return touch.has_changed || !touch.incoming || touch.access == Access::Update ||
           std::memcmp(reinterpret_cast<const void*>(begin), incoming_at(touch, begin), end - begin) != 0;
}

}  // namespace opkit::kernel
