#include "opkit/matmul/jobs.h"

#include <algorithm>
#include <deque>

#include "opkit/checks/checker.h"

namespace opkit::kernel {
inline namespace matmul_family {
namespace {

struct MatmulState {
    std::deque<Progression> objects;
    std::vector<MatmulCallbacks> clients;
    std::deque<Job> jobs;
    bool is_working = false;
    Event arrivals[2] = {{Event::Kind::BetweenCores}, {Event::Kind::BetweenCores}};  // of a cube core's vector cores
};

MatmulState& state_of(Core& owner) {
    if (!owner.matmul_state) owner.matmul_state = std::make_shared<MatmulState>();
    return *static_cast<MatmulState*>(owner.matmul_state.get());
}

// Reports an access to a result that nothing has waited for. Its values would only show as poison, far from the cause.
class EarlyAccesses final : public Checker {
    void touched(const Touch& touch) override {
        if (!touch.region || !core->matmul_state || state_of(*core).is_working) return;
        for (const Job& job : state_of(*core).jobs) {
            const int64_t begin = touch.data - job.result, end = begin + touch.footprint.end();
            if (job.rows == 0 || end <= 0) continue;
            const uint64_t row = begin < 0 ? 0 : begin / job.pitch + (begin % job.pitch >= job.row_bytes);
            if (row >= job.rows || static_cast<int64_t>(row * job.pitch) >= end) continue;
            report_at(Severity::Warning, "pipe-hazard", place_of(touch.call.site), {job.site, "the earlier call"},
                      "%s %s bytes of '%s', which an earlier asynchronous %s may still be writing; ask for its wait "
                      "there, and put Wait%s() between them",
                      touch.call.api, touch.verb(), touch.region->name, job.api, job.api);
        }
    }
} early_accesses;

void finish_first(MatmulState& state) {
    const Job job = std::move(state.jobs.front());
    state.jobs.pop_front();
    state.is_working = true;
    job.run();
    state.is_working = false;
    state.objects[job.object - 1].unclaimed += job.completion == Completion::AtWait;
}

}  // namespace

Progression& progression_of(const MatmulSetup& setup) { return state_of(*core).objects[setup.number - 1]; }

uint32_t add_object() {
    state_of(*core).objects.emplace_back();
    return state_of(*core).objects.size();
}

uint32_t add_client(const MatmulCallbacks& callbacks) {
    state_of(*core).clients.push_back(callbacks);
    return state_of(*core).clients.size();
}

MatmulCallbacks callbacks_of(const MatmulSetup& setup) {
    const std::vector<MatmulCallbacks>& served = state_of(*core->cube).clients;
    return setup.served_as > 0 && setup.served_as <= served.size() ? served[setup.served_as - 1] : setup.callbacks;
}

void post(Job job) {
    const bool is_watched = std::find(checkers.begin(), checkers.end(), &early_accesses) != checkers.end();
    if (!is_watched && request->ordering != Ordering::Unchecked) checkers.push_back(&early_accesses);
    core->finish = finish_jobs;
    state_of(*core).jobs.push_back(std::move(job));
}

void finish_jobs() {
    MatmulState& state = state_of(*core);
    while (!state.jobs.empty() && !state.is_working) finish_first(state);
}

bool finish_one(const MatmulSetup& setup) {
    MatmulState& state = state_of(*core);
    uint32_t& unclaimed = progression_of(setup).unclaimed;
    while (unclaimed == 0 && !state.jobs.empty()) finish_first(state);
    return unclaimed > 0 && unclaimed--;
}

void send_message(const Call& api) { order(api, Pipe::MTE3, Pipe::Fix); }
void await_answer(const Call& api) { order(api, Pipe::Fix, Pipe::S); }

void meet_other_vector(const Call& api) {
    if (request->task_ratio < 2) return;
    Event* const arrivals = state_of(*core->cube).arrivals;
    order(api, Pipe::MTE2, Pipe::Fix);
    signal({api.api, api.site, Pipe::Fix}, arrivals[core->sub_block]);
    wait({api.api, api.site, Pipe::S}, {arrivals, 2, ++arrivals[core->sub_block].waits});
}

}  // namespace matmul_family
}  // namespace opkit::kernel
