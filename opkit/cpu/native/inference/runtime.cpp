// All that an operator's inference calls, as one source.
#include "opkit/inference/prelude.h"
// The prelude comes first, as it renames what these define.
#include "opkit/host/context.cpp"
#include "opkit/host/log.cpp"
#include "opkit/host/shape_util.cpp"
#include "opkit/host/types.cpp"
#include "opkit/inference/infer.cpp"
#include "opkit/inference/node.cpp"
#include "opkit/inference/rules.cpp"
