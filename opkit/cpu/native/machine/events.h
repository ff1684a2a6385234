// The one signal and the one wait. Flags, queues and barriers are all made of them.
#pragma once

#include "opkit/machine/core.h"

namespace opkit::kernel {

// That each of some events has been signalled `round` times. With no events, only that the other cores have had a turn.
struct Condition {
    const Event* events = nullptr;
    uint32_t count = 0, round = 0;

    bool holds() const;
    bool is_between_cores() const { return count == 0 || events->kind == Event::Kind::BetweenCores; }
};

// The call's pipe signals once its earlier work is done.
void signal(const Call& call, Event& event);
// Holds back the later work of the call's pipe.
void wait(const Call& call, const Condition& condition);
// For the first signal that no wait has taken yet.
void wait_next(const Call& call, Event& event);

// A flag or a barrier that CANN has inside an API.
void order(const Call& api, Pipe from, Pipe to);

void forget_events();

}  // namespace opkit::kernel
