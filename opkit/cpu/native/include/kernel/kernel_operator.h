// Ascend C for the CPU. docs/cpu-checks.md lists the APIs and the hardware rules that they enforce.
#ifndef OPKIT_KERNEL_OPERATOR_H
#define OPKIT_KERNEL_OPERATOR_H

#include "opkit/language.h"

#include "opkit/api/arithmetic.h"
#include "opkit/api/constants.h"
#include "opkit/api/copy.h"
#include "opkit/api/debug.h"
#include "opkit/api/math.h"
#include "opkit/api/matrix.h"
#include "opkit/api/out_of_scope.h"
#include "opkit/api/pipe.h"
#include "opkit/api/pointers.h"
#include "opkit/api/rearrange.h"
#include "opkit/api/reduce.h"
#include "opkit/api/scalar.h"
#include "opkit/api/select.h"
#include "opkit/api/sync.h"

#endif
