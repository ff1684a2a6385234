// Lets sync_removals.py switch off one synchronisation of a kernel at a time, and traces block 0.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>

namespace removals {

using namespace opkit::kernel;

inline bool is_removed(int number) {
    static const int removed = std::atoi(std::getenv("REMOVED_SYNC"));
    static FILE* const reached = std::fopen(std::getenv("REACHED_SYNCS"), "w");
    static bool is_seen[4096];
    if (!is_seen[number]) std::fprintf(reached, "%d\n", number), std::fflush(reached);
    is_seen[number] = true;
    return number == removed;
}

// Tensors still get from one step to the next, with no flag.
inline std::map<const void*, std::deque<AscendC::LocalTensor<uint8_t>>> handed_over;

template <class T> bool keep(const void* queue, const AscendC::LocalTensor<T>& tensor) {
    handed_over[queue].push_back(tensor.template ReinterpretCast<uint8_t>());
    return true;
}

template <class T> AscendC::LocalTensor<T> take(const void* queue) {
    if (handed_over[queue].empty()) std::abort();
    const AscendC::LocalTensor<uint8_t> tensor = handed_over[queue].front();
    handed_over[queue].pop_front();
    return tensor.ReinterpretCast<T>();
}

class Tracer final : public Checker {
    FILE* const file_ = std::fopen(std::getenv("SYNC_TRACE"), "w");

    bool begin(const char* kind, const Call& call) {
        const char* const pipes[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL"};
        if (AscendC::GetBlockIdx() != 0 || call.number > 3000) return false;
        return std::fprintf(file_, "\n%s %s %lu", kind, pipes[int(call.pipe)], call.number);
    }

    static uintptr_t key_of(const Event& event) {
        if (event.kind == Event::Kind::Queue) return reinterpret_cast<uintptr_t>(&event);
        return ((int(event.kind) * 16 + int(event.from)) * 16 + int(event.to)) * 16 + event.id;
    }

    void touched(const Touch& touch) override {
        if (!begin(touch.access == Access::Read ? "read" : touch.atomic ? "add" : "write", touch.call)) return;
        touch.footprint.for_each([&](int64_t offset, uint64_t bytes) {
            std::fprintf(file_, " %lu %lu", reinterpret_cast<uintptr_t>(touch.data + offset), bytes);
        });
    }

    void signalled(const Call& call, const Event& event) override {
        if (begin("signal", call)) std::fprintf(file_, " %lu %u", key_of(event), event.signals + 1);
    }

    void waited(const Call& call, const Condition& condition) override {
        if (condition.count > 0 && begin("wait", call))
            std::fprintf(file_, " %lu %u", key_of(*condition.events), condition.round);
    }

    void launch_ended(Report&) override { std::fflush(file_); }
};

inline void trace() {
    static Tracer tracer;
    if (checkers.back() != &tracer) checkers.push_back(&tracer);
}

}  // namespace removals
