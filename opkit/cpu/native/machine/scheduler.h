// Runs cores one at a time, each on a fiber, in the order of their blocks.
#pragma once

#include "opkit/machine/events.h"

namespace opkit::kernel {

// False if the launch was stopped.
bool run_cores();
// Where the chain of frames ends, on the stack that is running.
const void*& first_frame();
[[noreturn]] void abandon_launch();
// Lets the other cores run, and returns once the condition holds. Stops the launch when no core can go on.
void suspend_until(const Call& call, const Condition& condition);

}  // namespace opkit::kernel
