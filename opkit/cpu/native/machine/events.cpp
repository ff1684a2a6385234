#include "opkit/machine/events.h"

#include "opkit/checks/checker.h"
#include "opkit/machine/scheduler.h"

namespace opkit::kernel {

bool Condition::holds() const {
    for (uint32_t i = 0; i < count; ++i) {
        if (events[i].signals < round) return false;
    }
    return true;
}

void signal(const Call& call, Event& event) {
    for (Checker* checker : checkers) checker->signalled(call, event);
    ++event.signals;
    event.signalled_at = call.site;
}

void wait(const Call& call, const Condition& condition) {
    if (condition.is_between_cores()) {
        suspend_until(call, condition);
    } else if (!condition.holds()) {
        // Within a core, calls run in the order of the program, so no signal can still come.
        const Event& flag = *condition.events;
        stop("flag-never-set", call.site, "the wait for flag %s_%s with id %d never ends: nothing has set it",
             name_of(flag.from), name_of(flag.to), flag.id);
    }
    for (Checker* checker : checkers) checker->waited(call, condition);
}

void wait_next(const Call& call, Event& event) { wait(call, {&event, 1, ++event.waits}); }

void order(const Call& api, Pipe from, Pipe to) {
    Event event{Event::Kind::Barrier, from, to};
    signal({api.api, api.site, from}, event);
    wait_next({api.api, api.site, to}, event);
}

}  // namespace opkit::kernel
