// Ascend C for the CPU. docs/cpu-checks.md lists the APIs and the hardware rules that they enforce.
#ifndef OPKIT_KERNEL_OPERATOR_H
#define OPKIT_KERNEL_OPERATOR_H

#include "opkit/language/compiler.h"

#include "opkit/cube/instructions.h"
#include "opkit/glue/library_structs.h"
#include "opkit/language/constants.h"
#include "opkit/language/debug.h"
#include "opkit/language/out_of_scope.h"
#include "opkit/language/scalar.h"
#include "opkit/library/attention.h"
#include "opkit/library/math.h"
#include "opkit/library/pointers.h"
#include "opkit/library/rows.h"
#include "opkit/machine/copy.h"
#include "opkit/machine/pipe.h"
#include "opkit/machine/sync.h"
#include "opkit/matmul/matmul.h"
#include "opkit/vector/arithmetic.h"
#include "opkit/vector/rearrange.h"
#include "opkit/vector/reduce.h"
#include "opkit/vector/select.h"

#if OPKIT_ARCH_VECTOR_REGISTERS
#include "opkit/language/limits.h"
#include "opkit/library/arrays.h"
#include "opkit/library/norms.h"
#include "opkit/machine/extras.h"
#include "opkit/reg/arithmetic.h"
#include "opkit/reg/transfers.h"
#endif
#if OPKIT_ARCH_REGBASE
#include "opkit/simt/math.h"
#endif

#endif
