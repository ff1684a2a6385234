// A checker observes a launch: each access, each signal and each wait. It changes nothing, and only reports.
#pragma once

#include "opkit/machine/access.h"
#include "opkit/machine/events.h"

namespace opkit::kernel {

class Checker {
public:
    virtual void launch_began() {}
    virtual void core_began() {}
    // Before the access happens. Those of registers and threads come afterwards, joined into runs.
    virtual void touched(const Touch&) {}
    // Before the event counts the signal.
    virtual void signalled(const Call&, const Event&) {}
    virtual void waited(const Call&, const Condition&) {}
    // The core keeps coming back to the same address, and is about to let the others run.
    virtual void polled(const Call&) {}
    // DataCacheCleanAndInvalid, of the line that holds an address, or of all for null.
    virtual void cleaned(const Call&, const uint8_t*) {}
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
Checker& core_races_checker();
Checker& scalar_cache_checker();
Checker& unwritten_reads_checker();

// What a checker keeps for each unfinished core.
template <class State> class PerCore {
public:
    void clear() { states_.clear(); }
    State& begin_core() {
        if (core->seat >= states_.size()) states_.resize(core->seat + 1);
        return states_[core->seat] = State();
    }
    State& own() { return states_[core->seat]; }
    std::vector<State>& all() { return states_; }

private:
    std::vector<State> states_;
};

}  // namespace opkit::kernel
