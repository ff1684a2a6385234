// A checker observes a launch: each access, each signal and each wait. It changes nothing, and only reports.
#pragma once

#include "opkit/machine/access.h"
#include "opkit/machine/events.h"

namespace opkit::kernel {

class Checker {
public:
    virtual void launch_began() {}
    // Before the access happens.
    virtual void touched(const Touch&) {}
    // Before the event counts the signal.
    virtual void signalled(const Call&, const Event&) {}
    virtual void waited(const Call&, const Condition&) {}
    virtual void core_ended() {}
    virtual void launch_ended(Report&) {}

protected:
    ~Checker() = default;
};

// Those of the running launch.
extern std::vector<Checker*> checkers;
void choose_checkers(Checker* observer);

Checker& local_bounds_checker();
Checker& global_bounds_checker();
Checker& global_writes_checker();
Checker& leftovers_checker();
Checker& pipe_hazards_checker();

}  // namespace opkit::kernel
