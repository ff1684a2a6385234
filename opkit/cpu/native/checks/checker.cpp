#include "opkit/checks/checker.h"

namespace opkit::kernel {

std::vector<Checker*> checkers;

void choose_checkers(Checker* observer) {
    // The first stops an access outside a core's memory, so the others never see one.
    checkers = {&local_bounds_checker(), &global_bounds_checker(), &global_writes_checker(), &leftovers_checker()};
    if (request->ordering != Ordering::Unchecked && architecture().pipe_rules)
        checkers.push_back(&pipe_hazards_checker());
    if (observer) checkers.push_back(observer);
}

}  // namespace opkit::kernel
