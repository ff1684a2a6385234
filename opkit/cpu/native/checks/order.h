// What is sure to have happened before a call, on its own core and on the others. The race checkers ask it.
#pragma once

#include "opkit/checks/accesses.h"
#include "opkit/checks/checker.h"
#include "opkit/checks/pipe_order.h"

namespace opkit::kernel {

Checker& order_tracker();

// Whether this launch follows the pipes of a core one by one.
bool pipes_overlap();
// That of the running core.
PipeOrder& pipe_order();
// How often the running core has signalled to others. They learn at once of all that it does between two signals.
uint32_t signals_sent();
// Whether another block's access is complete before the call starts.
bool precedes(const PastAccess& earlier, const Call& call);
// The running core has read a flag in global memory that this block set by hand.
void acquire(uint32_t block);

}  // namespace opkit::kernel
