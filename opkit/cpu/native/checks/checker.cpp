#include "opkit/checks/checker.h"

#include "opkit/checks/order.h"

namespace opkit::kernel {

std::vector<Checker*> checkers;

void choose_checkers(Checker* observer) {
    // The first stops an access outside a core's memory, so the others never see one.
    checkers = {&local_bounds_checker(), &global_bounds_checker(), &global_writes_checker(), &leftovers_checker()};
    if (request->ordering != Ordering::Unchecked) {
        checkers.insert(checkers.end(), {&order_tracker(), &scalar_cache_checker(), &unwritten_reads_checker()});
        if (pipes_overlap()) checkers.push_back(&pipe_hazards_checker());
        if (request->blocks > 1) checkers.push_back(&core_races_checker());
    }
    if (observer) checkers.push_back(observer);
}

}  // namespace opkit::kernel
