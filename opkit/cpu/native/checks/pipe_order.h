// Which calls of a core are sure to have finished when a pipe starts its next one: a vector clock for each pipe.
#pragma once

#include <map>

#include "opkit/machine/events.h"

namespace opkit::kernel {

constexpr Pipe working_pipes[] = {Pipe::S, Pipe::V, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::Fix};
constexpr int pipe_count = sizeof working_pipes / sizeof(Pipe);
constexpr int index_of(Pipe pipe) { return pipe == Pipe::Fix ? pipe_count - 1 : static_cast<int>(pipe); }

struct Clock {
    uint64_t calls[pipe_count] = {};
    uint64_t meetings = 0;  // waits for other cores

    void merge(const Clock& other) {
        for (int i = 0; i < pipe_count; ++i) calls[i] = greatest(calls[i], other.calls[i]);
        meetings = greatest(meetings, other.meetings);
    }
};

class PipeOrder {
public:
    // The number of the last call of `earlier` that is complete before `pipe` starts another.
    uint64_t finished(Pipe earlier, Pipe pipe) const {
        // The scalar unit hands out every call, so what it has waited for holds for all.
        return greatest(known(pipe).calls[index_of(earlier)], known(Pipe::S).calls[index_of(earlier)]);
    }

    // As a flag or a barrier just before the call would.
    void order_before(const Call& call, Pipe earlier) { learn(call.pipe, completion(earlier, call.number - 1)); }

    uint64_t meetings_before(Pipe pipe) const { return completion(pipe, 0).meetings; }

    void signalled(const Call& call, const Event& event) {
        std::vector<Clock>& waiting = pending(event);
        // The key of a buffer outlives a Reset.
        if (event.signals == event.waits) waiting.clear();
        waiting.push_back(completion(call.pipe, call.number));
    }

    void waited(const Call& call, const Event& event) {
        std::vector<Clock>& waiting = pending(event);
        learn(call.pipe, waiting[waiting.size() - 1 - (event.signals - event.waits)]);
    }

    // What has finished once the pipe has done its calls up to `number`.
    Clock completion(Pipe pipe, uint64_t number) const {
        Clock clock = known(Pipe::S);
        if (pipe == Pipe::All) {
            for (uint64_t& calls : clock.calls) calls = number;
            for (const Clock& each : known_) clock.meetings = greatest(clock.meetings, each.meetings);
        } else {
            clock.merge(known(pipe));
            clock.calls[index_of(pipe)] = number;
        }
        return clock;
    }

    void learn(Pipe pipe, const Clock& clock) { known_[index_of(pipe == Pipe::All ? Pipe::S : pipe)].merge(clock); }

private:
    const Clock& known(Pipe pipe) const { return known_[index_of(pipe)]; }

    // Flags move in memory, and a barrier's event lasts for one call. A queue's events stay in their buffer.
    std::vector<Clock>& pending(const Event& event) {
        if (event.kind == Event::Kind::Queue) return pending_[reinterpret_cast<uintptr_t>(&event)];
        if (event.kind == Event::Kind::Barrier) return barrier_;
        return pending_[(static_cast<int>(event.from) * 16 + static_cast<int>(event.to)) * 16 + event.id];
    }

    Clock known_[pipe_count];
    // A clock for each signal since all were waited for.
    std::vector<Clock> barrier_;
    std::map<uintptr_t, std::vector<Clock>> pending_;
};

}  // namespace opkit::kernel
