// Which calls of a core are sure to have finished when a pipe starts its next one: a vector clock for each pipe.
#pragma once

#include <map>

#include "opkit/machine/events.h"

namespace opkit::kernel {

constexpr Pipe working_pipes[] = {Pipe::S, Pipe::V, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::Fix};
constexpr int pipe_count = sizeof working_pipes / sizeof(Pipe);
constexpr int index_of(Pipe pipe) { return pipe == Pipe::Fix ? pipe_count - 1 : static_cast<int>(pipe); }

class PipeOrder {
public:
    // The number of the last call of `earlier` that is complete before `pipe` starts another.
    uint64_t finished(Pipe earlier, Pipe pipe) const {
        // The scalar unit hands out every call, so what it has waited for holds for all.
        return greatest(known(pipe).calls[index_of(earlier)], known(Pipe::S).calls[index_of(earlier)]);
    }

    // As a flag or a barrier just before the call would.
    void order_before(const Call& call, Pipe earlier) { learn(call.pipe, completion(earlier, call.number - 1)); }

    void signalled(const Call& call, const Event& event) {
        const Clock clock = completion(call.pipe, call.number);
        if (event.kind == Event::Kind::BetweenCores) {
            published_.merge(clock);
            if (call.pipe == Pipe::All) learn(Pipe::All, clock);
            return;
        }
        std::vector<Clock>& waiting = pending_[key_of(event)];
        // The key of a buffer outlives a Reset.
        if (event.signals == event.waits) waiting.clear();
        waiting.push_back(clock);
    }

    void waited(const Call& call, const Condition& condition) {
        if (condition.count == 0) return;
        if (call.pipe == Pipe::All) return learn(Pipe::All, completion(Pipe::All, call.number));
        if (condition.is_between_cores()) {
            // The other cores answer only after this one's own signals.
            return learn(architecture().regbase ? call.pipe : Pipe::S, published_);
        }
        const Event& event = *condition.events;
        std::vector<Clock>& waiting = pending_[key_of(event)];
        learn(call.pipe, waiting[waiting.size() - 1 - (event.signals - event.waits)]);
    }

private:
    struct Clock {
        uint64_t calls[pipe_count] = {};

        void merge(const Clock& other) {
            for (int i = 0; i < pipe_count; ++i) calls[i] = greatest(calls[i], other.calls[i]);
        }
    };

    const Clock& known(Pipe pipe) const { return known_[index_of(pipe)]; }

    // What has finished once the pipe has done its calls up to `number`.
    Clock completion(Pipe pipe, uint64_t number) const {
        Clock clock = known(Pipe::S);
        if (pipe == Pipe::All) {
            for (uint64_t& calls : clock.calls) calls = number;
        } else {
            clock.merge(known(pipe));
            clock.calls[index_of(pipe)] = number;
        }
        return clock;
    }

    void learn(Pipe pipe, const Clock& clock) { known_[index_of(pipe == Pipe::All ? Pipe::S : pipe)].merge(clock); }

    // Flags move in memory, and a barrier's event lasts for one call. A queue's events stay in their buffer.
    static uintptr_t key_of(const Event& event) {
        if (event.kind == Event::Kind::Queue) return reinterpret_cast<uintptr_t>(&event);
        if (event.kind == Event::Kind::Barrier) return 0;
        return 1 + (static_cast<int>(event.from) * 16 + static_cast<int>(event.to)) * 16 + event.id;
    }

    Clock known_[pipe_count], published_;
    std::map<uintptr_t, std::vector<Clock>> pending_;  // a clock for each signal since all were waited for
};

}  // namespace opkit::kernel
