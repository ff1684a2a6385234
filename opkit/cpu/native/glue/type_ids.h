// The numbers of dtypes and formats, which host and kernel code share.
#pragma once

#include "opkit/generated/dtypes.h"

#define OPKIT_DTYPE(name, number, bits) C_DT_##name = number,
enum C_DataType { OPKIT_DTYPES(OPKIT_DTYPE) C_DT_MAX };
#undef OPKIT_DTYPE

#define OPKIT_FORMAT(name) C_FORMAT_##name,
enum C_Format { OPKIT_FORMATS(OPKIT_FORMAT) C_FORMAT_MAX = 0xff };
#undef OPKIT_FORMAT
